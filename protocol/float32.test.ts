import fc from "fast-check";
import { expect, test } from "vitest";
import { shortestFloat32 } from "./float32.ts";
import { createMessage, encode } from "./index.ts";

const fromBits = (bits) => new Float32Array(Uint32Array.of(bits).buffer)[0];

/** TEXT-14 in exact integers: every float32 is a whole number of 1e-149. */
function shortestByDefinition(value) {
  const exact = BigInt(value * 2 ** 149) * 5n ** 149n;
  for (let dropped = String(exact).length - 1; ; dropped--) {
    const unit = 10n ** BigInt(dropped);
    const below = exact / unit;
    const twiceRest = (exact % unit) * 2n;
    const aboveFirst = twiceRest > unit || (twiceRest === unit && below % 2n === 1n);
    const found = (aboveFirst ? [below + 1n, below] : [below, below + 1n])
      .map((digits) => Number(`${digits}e${dropped - 149}`))
      .find((candidate) => Math.fround(candidate) === value);
    if (found !== undefined) return found;
  }
}

function check(value) {
  const shortest = shortestByDefinition(value);
  expect(shortestFloat32(value)).toBe(shortest);
  const text = Buffer.from(encode("text", [createMessage("t", "ff", value, -value)])).toString();
  expect(text).toBe(`0 0 t ff\n${shortest}\n${-shortest}\n\n`);
}

test("powers of two and of ten, and their neighbours, get the shortest decimal", () => {
  const twos = Array.from({ length: 254 }, (_, index) => (index + 1) << 23);
  const tens = Array.from({ length: 83 }, (_, index) => new Uint32Array(Float32Array.of(10 ** (index - 44)).buffer)[0]);
  for (const bits of [...twos, ...tens]) for (const step of [-2, -1, 0, 1, 2]) check(fromBits(bits + step));
});

test("random float32s get the shortest decimal", () => {
  const anyBits = fc.oneof(fc.integer({ min: 1, max: 0x7f7fffff }), fc.integer({ min: 0x38000000, max: 0x4c000000 }));
  fc.assert(fc.property(fc.noBias(anyBits).map(fromBits), check), { seed: 32, numRuns: 20_000 });
});
