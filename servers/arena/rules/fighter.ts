import type { Vector } from "zstar";
import type { Body, Gait, Pose } from "zstar/walk";
import { Kit } from "./kit.ts";

export const GAIT = { speed: 6.5, jump: 5.8, gravity: 17, eyes: 1.625 };
export const FALLEN_GAIT = { speed: 0, jump: 0, eyes: 0.35 };

/** A player's avatar, or a bot's. */
export interface Mover extends Body {
  readonly heading: number;
  readonly pitch: number;
  readonly eyes: Vector;
  /** The moment at which it sees the others. */
  momentSeen(now: number): number;
  setGait(changes: Partial<Gait>): void;
  place(position: Vector, heading: number): void;
}

export class Fighter {
  /** The lowest number that was free. */
  readonly seat: number;
  readonly name: string;
  readonly mover: Mover;
  kit = new Kit();
  kills = 0;
  deaths = 0;
  /** Set while it is dead. */
  returnsAt: number | undefined;
  /** Where the others are shown it. */
  shown: { at(moment: number): Pose | undefined } | undefined;

  constructor(seat: number, name: string, mover: Mover) {
    [this.seat, this.name, this.mover] = [seat, name, mover];
  }

  get isAlive(): boolean {
    return this.returnsAt === undefined;
  }

  /** Of its feet, as clients have shown it at a moment. */
  placeAt(moment: number): Vector {
    return this.shown?.at(moment)?.position ?? this.mover.position;
  }
}
