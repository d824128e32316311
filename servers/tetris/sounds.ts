// The game's sounds, which clients synthesise from `soundTone` messages.
import type { Sender } from "zstar";
import type { BoardEvent } from "./rules/board.ts";
import { isHard } from "./rules/scoring.ts";

type Tone = readonly [wave: string, fromHertz: number, toHertz: number, seconds: number, volume: number];

const TONES = {
  slide: ["triangle", 330, 300, 0.03, 0.2],
  turn: ["triangle", 480, 640, 0.05, 0.25],
  hold: ["sine", 620, 380, 0.1, 0.35],
  drop: ["noise", 900, 150, 0.09, 0.25],
  lock: ["sine", 170, 70, 0.1, 0.6],
  clear: ["triangle", 520, 1040, 0.25, 0.5],
  hardClear: ["square", 392, 1568, 0.45, 0.25],
  levelUp: ["sine", 660, 1980, 0.6, 0.4],
  garbage: ["sawtooth", 120, 55, 0.25, 0.4],
  beat: ["sine", 440, 440, 0.15, 0.4],
  go: ["sine", 880, 880, 0.35, 0.4],
  win: ["triangle", 392, 1175, 0.9, 0.5],
  lose: ["sawtooth", 300, 45, 0.9, 0.3],
} as const satisfies Record<string, Tone>;

export type Sound = keyof typeof TONES;

const NAMES = Object.keys(TONES) as Sound[];

export function defineSounds(room: Sender): void {
  for (const [id, name] of NAMES.entries()) {
    const [wave, from, to, seconds] = TONES[name];
    room.send("soundTone", id, wave, from, to, seconds);
  }
}

export function playSound(listener: Sender, name: Sound): void {
  listener.send("soundPlay", NAMES.indexOf(name), TONES[name][4]);
}

/**
 * Plays an event's sound. Everyone hears a clear. Only the board's own player hears the other events, because hearing
 * them from two boards would be too noisy.
 */
export function playEvent(room: Sender, player: Sender | undefined, event: BoardEvent): void {
  if (event.type === "clear") playSound(room, isHard(event.clear) ? "hardClear" : "clear");
  else if (player !== undefined && event.type !== "spawn" && event.type !== "collapse") playSound(player, event.type);
}
