import type { Vector } from "zstar";
import type { Body, Gait, Pose } from "zstar/walk";
import { Kit } from "./kit.ts";

export const GAIT = { speed: 6.5, jump: 5.8, gravity: 17, eyes: 1.625 };
export const FALLEN_GAIT = { speed: 0, jump: 0, eyes: 0.35 };

/** The body that moves a fighter: the SDK's `Avatar` for a player, or a `Bot`. */
export interface Mover extends Body {
  readonly heading: number;
  readonly pitch: number;
  readonly eyes: Vector;
  /** The past moment at which this fighter's screen shows the others. Its bullets are checked against that moment. */
  momentSeen(now: number): number;
  setGait(changes: Partial<Gait>): void;
  place(position: Vector, heading: number): void;
}

/** One participant in a match, whether a player or a bot. */
export class Fighter {
  /** The lowest number that was free when the fighter joined. It decides the figure's ids and colour. */
  readonly seat: number;
  readonly name: string;
  readonly mover: Mover;
  kit = new Kit();
  kills = 0;
  deaths = 0;
  /** When the fighter respawns. Undefined while it is alive. */
  returnsAt: number | undefined;
  /** This fighter's recent positions, as they were sent to clients. `SharedView` sets this field. */
  shown: { at(moment: number): Pose | undefined } | undefined;

  constructor(seat: number, name: string, mover: Mover) {
    this.seat = seat;
    this.name = name;
    this.mover = mover;
  }

  get isAlive(): boolean {
    return this.returnsAt === undefined;
  }

  /** The position of the fighter's feet as clients showed it at a past moment. */
  placeAt(moment: number): Vector {
    return this.shown?.at(moment)?.position ?? this.mover.position;
  }
}
