// The human figure that shows a player or a bot in the inn and in the arena.
import type { Player, Room, Sender } from "zstar";
import { type Pose, Track } from "zstar/walk";
import { box, column } from "./blocks.ts";
import { type Face, meshOf, type Rgb, shaded } from "./faces.ts";

// Mesh ids. The clothes are white, so that each object's own colour tints them.
const CLOTHES = 2;
const UNTINTED = 3;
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

/**
 * Sends the figure's two meshes. The figure has the size of the default body of `zstar/walk`, and faces -z. `extras`
 * are further faces that are not tinted, such as a hat or a gun.
 */
export function defineFigure(to: Sender, skin: Rgb, extras: readonly Face[]): void {
  const pair = (make: (side: number) => Face[]): Face[] => [-1, 1].flatMap(make);
  const across = (side: number, from: number, to: number): [number, number] => (side < 0 ? [-to, -from] : [from, to]);
  const clothes = [
    ...column(0, [0.78, 1.42], 0, [0.21, 0.27], WHITE, 6),
    ...pair((side) => box(across(side, 0.03, 0.19), [0.12, 0.8], [-0.1, 0.1], shaded(WHITE, 0.5))),
    ...pair((side) => box(across(side, 0.25, 0.37), [0.85, 1.4], [-0.08, 0.08], shaded(WHITE, 0.85))),
  ];
  const untinted = [
    ...box([-0.14, 0.14], [1.44, 1.75], [-0.14, 0.14], skin),
    ...pair((side) => box(across(side, 0.02, 0.2), [0, 0.12], [-0.2, 0.11], DARK)),
    ...extras,
  ];
  to.send("meshInline", CLOTHES, ...meshOf(clothes));
  to.send("meshInline", UNTINTED, ...meshOf(untinted));
}

/**
 * One figure in the scene. It is two objects. The clothes have the id `id`. The untinted parts are a child of the
 * clothes, and have the next id.
 */
export class Figure {
  readonly id: number;
  readonly track: Track;
  private readonly room: Room;
  private readonly others: Sender;

  /** The `owner` is the player whose camera is inside the figure. That player is not sent the figure's position. */
  constructor(room: Room, id: number, color: Rgb, owner?: Player) {
    this.room = room;
    this.id = id;
    this.track = new Track(id, CLOTHES);
    this.others = owner === undefined ? room : room.except(owner);
    room.send("objectColor", id, [...color, 1]);
    room.send("objectParent", id + 1, id);
    room.send("object", id + 1, UNTINTED, [0, 0, 0]);
    // A player that resumes can be sent the whole scene again, which includes the position of its own figure. So the
    // figure is scaled to zero for its owner, who must not see it.
    owner?.send("objectScale", id, [0, 0, 0]);
  }

  place(pose: Pose, moment: number): void {
    this.track.update(this.others, pose, moment);
  }

  remove(): void {
    for (const id of [this.id, this.id + 1]) this.room.send("objectRemove", id);
  }
}
