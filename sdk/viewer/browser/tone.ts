// Synthesises the tones that `soundTone` messages define.

import { excerpt } from "../../../protocol/wire-error.ts";
import { seededRandom } from "../../core/random.ts";

export const MAX_SECONDS = 10;
/** The length of the fade-in. A sound that starts at full volume clicks. */
const ATTACK_SECONDS = 0.003;

/** The waveforms. Each takes the phase, from 0 to 1, and a random number that changes with each half period. */
const WAVES: Readonly<Record<string, (phase: number, random: number) => number>> = {
  sine: (phase) => Math.sin(2 * Math.PI * phase),
  square: (phase) => (phase < 0.5 ? 1 : -1),
  sawtooth: (phase) => 2 * phase - 1,
  triangle: (phase) => 4 * Math.abs(phase - 0.5) - 1,
  noise: (_part, random) => 2 * random - 1,
};

/** Validates the values of a `soundTone` at once, and returns a function that computes its samples later. */
export function synthesise(
  wave: string,
  from: number,
  to: number,
  seconds: number,
  rate: number,
): () => Float32Array<ArrayBuffer> {
  const shape = Object.hasOwn(WAVES, wave) ? WAVES[wave] : undefined;
  if (shape === undefined) throw new Error(`there is no wave ${excerpt(wave)}`);
  const [first = 0, last = 0] = [from, to].map((pitch) => Math.min(rate / 2, Math.max(0, pitch)));
  const length = Math.max(1, Math.round(Math.min(MAX_SECONDS, seconds) * rate));
  return () => {
    const random = seededRandom(1);
    let phase = 0;
    let level = random();
    return new Float32Array(length).map((_, at) => {
      const half = Math.floor(2 * phase);
      phase += (first + ((last - first) * at) / length) / rate;
      if (Math.floor(2 * phase) !== half) level = random();
      return shape(phase % 1, level) * (1 - at / length) * Math.min(1, at / (ATTACK_SECONDS * rate));
    });
  };
}
