// The game's sounds, which clients synthesise from `soundTone` messages.
import type { Sender } from "zstar";
import { FLOOR } from "./arena.ts";
import type { Point } from "./geometry.ts";
import { CAMERA } from "./scenery.ts";

type Tone = readonly [id: number, wave: string, fromHertz: number, toHertz: number, seconds: number];

const TONES = {
  shell: [1, "square", 420, 70, 0.16],
  mortar: [2, "sine", 1500, 400, 1.3],
  thud: [3, "noise", 900, 300, 0.12],
  clang: [4, "sawtooth", 260, 110, 0.18],
  blast: [5, "noise", 500, 50, 0.6],
  wreck: [6, "noise", 900, 30, 1.2],
  coin: [7, "triangle", 700, 1500, 0.25],
  buzz: [8, "square", 120, 90, 0.15],
  fanfare: [9, "triangle", 260, 1050, 1.2],
} satisfies Record<string, Tone>;

type Sound = keyof typeof TONES;

export function defineSounds(to: Sender): void {
  for (const tone of Object.values<Tone>(TONES)) to.send("soundTone", ...tone);
}

export function play(to: Sender, sound: Sound, volume = 0.5): void {
  to.send("soundPlay", TONES[sound][0], volume);
}

/**
 * Plays a sound at a point of the arena. The camera is too far away to hear that point, so the sound is placed in a
 * scaled-down copy of the arena, one metre below the camera.
 */
export function playAt(to: Sender, sound: Sound, { x, z }: Point, volume: number): void {
  const scale = 2 / FLOOR.width;
  to.send("soundAt", TONES[sound][0], [CAMERA[0] + x * scale, CAMERA[1] - 1, CAMERA[2] + z * scale], volume);
}
