// The game's sounds, which clients synthesise from `soundTone` messages.
import type { Sender } from "zstar";

type Tone = readonly [id: number, wave: string, fromHertz: number, toHertz: number, seconds: number];

const TONES = {
  miss: [1, "noise", 2400, 900, 0.12],
  hit: [2, "noise", 700, 150, 0.22],
  fall: [3, "sine", 420, 60, 0.6],
  grab: [4, "triangle", 520, 1040, 0.2],
  capture: [5, "square", 520, 1560, 0.5],
  whistle: [6, "sine", 1500, 1750, 0.45],
} satisfies Record<string, Tone>;

export type Sound = keyof typeof TONES;

export function defineSounds(to: Sender): void {
  for (const tone of Object.values<Tone>(TONES)) to.send("soundTone", ...tone);
}

export function play(to: Sender, sound: Sound): void {
  to.send("soundPlay", TONES[sound][0], 0.35);
}
