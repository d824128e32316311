import type { Player, Room, Sender } from "zstar";
import { type Pose, Track } from "zstar/walk";
import { box, column } from "./blocks.ts";
import { type Face, meshOf, type Rgb, shaded } from "./faces.ts";

const [CLOTHES, FLESH] = [2, 3];
const WHITE: Rgb = [1, 1, 1];
const DARK: Rgb = [0.13, 0.11, 0.12];

export const COLORS: readonly Rgb[] = [
  [0.9, 0.25, 0.22],
  [0.25, 0.55, 0.95],
  [0.3, 0.8, 0.35],
  [0.98, 0.8, 0.2],
  [0.72, 0.4, 0.95],
  [0.98, 0.55, 0.15],
  [0.2, 0.85, 0.85],
  [0.98, 0.5, 0.72],
];

/** A person fills the usual body, and faces -z. `extras` are what keeps its own colours, such as a hat or a gun. */
export function defineFigure(to: Sender, skin: Rgb, extras: readonly Face[]): void {
  const pair = (make: (side: number) => Face[]): Face[] => [-1, 1].flatMap(make);
  const across = (side: number, from: number, to: number): [number, number] => (side < 0 ? [-to, -from] : [from, to]);
  const clothes = [
    ...column(0, [0.78, 1.42], 0, [0.21, 0.27], WHITE, 6),
    ...pair((side) => box(across(side, 0.03, 0.19), [0.12, 0.8], [-0.1, 0.1], shaded(WHITE, 0.5))),
    ...pair((side) => box(across(side, 0.25, 0.37), [0.85, 1.4], [-0.08, 0.08], shaded(WHITE, 0.85))),
  ];
  const flesh = [
    ...box([-0.14, 0.14], [1.44, 1.75], [-0.14, 0.14], skin),
    ...pair((side) => box(across(side, 0.02, 0.2), [0, 0.12], [-0.2, 0.11], DARK)),
    ...extras,
  ];
  to.send("meshInline", CLOTHES, ...meshOf(clothes));
  to.send("meshInline", FLESH, ...meshOf(flesh));
}

/** How the others see someone. It is two objects, `id` and the one after it, of which the second is the first's child. */
export class Figure {
  readonly id: number;
  readonly track: Track;
  private readonly room: Room;
  private readonly others: Sender;

  /** Its `owner` looks out from inside it, and so is not sent it. */
  constructor(room: Room, id: number, color: Rgb, owner?: Player) {
    [this.room, this.id, this.track] = [room, id, new Track(id, CLOTHES)];
    this.others = owner === undefined ? room : room.except(owner);
    room.send("objectColor", id, [...color, 1]);
    room.send("objectParent", id + 1, id);
    room.send("object", id + 1, FLESH, [0, 0, 0]);
    // A player that resumes can be sent the whole scene again, with its own place in it.
    owner?.send("objectScale", id, [0, 0, 0]);
  }

  place(pose: Pose, moment: number): void {
    this.track.update(this.others, pose, moment);
  }

  remove(): void {
    for (const id of [this.id, this.id + 1]) this.room.send("objectRemove", id);
  }
}
