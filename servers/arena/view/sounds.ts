// The arena's sounds, which clients synthesise from `soundTone` messages.
import type { Sender, Vector } from "zstar";
import { distance } from "../rules/vectors.ts";

/** For each sound: its wave, its first and last frequency, its length in seconds, and how many metres it carries. */
const TONES = {
  pistol: ["noise", 3000, 400, 0.14, 40],
  machineGun: ["noise", 1800, 500, 0.09, 40],
  launcher: ["sawtooth", 90, 320, 0.5, 40],
  blast: ["noise", 600, 35, 0.9, 60],
  step: ["noise", 380, 120, 0.07, 12],
  reload: ["square", 180, 420, 0.12, 8],
  pickup: ["triangle", 600, 1300, 0.18, 12],
  fall: ["sawtooth", 300, 50, 0.6, 25],
  hurt: ["square", 160, 90, 0.12, 0],
  hit: ["sine", 1500, 1500, 0.06, 0],
  pulse: ["sine", 900, 45, 1.6, 0],
} as const satisfies Record<string, readonly [wave: string, from: number, to: number, seconds: number, range: number]>;

export type Sound = keyof typeof TONES;

const idOf = (sound: Sound): number => Object.keys(TONES).indexOf(sound);

export function defineSounds(to: Sender): void {
  for (const [id, [wave, from, end, seconds]] of Object.values(TONES).entries())
    to.send("soundTone", id, wave, from, end, seconds);
}

export function play(to: Sender, sound: Sound, volume: number): void {
  to.send("soundPlay", idOf(sound), volume);
}

/** Plays a sound at a position, but only if a listener at `ears` is near enough to hear it. */
export function playAt(to: Sender, sound: Sound, place: Vector, ears: Vector): void {
  if (distance(place, ears) <= TONES[sound][4]) to.send("soundAt", idOf(sound), place, 1);
}
