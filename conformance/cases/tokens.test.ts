import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { findWeakness } from "./tokens.ts";

const SPELLINGS = {
  hexadecimal: (bytes) => bytes.toString("hex"),
  base64url: (bytes) => bytes.toString("base64url"),
  decimal: (bytes) => String(BigInt(`0x${bytes.toString("hex")}`)),
};

test.for(Object.entries(SPELLINGS))("128 bits pass in %s, and 64 do not", ([, spell]) => {
  const weaknessOf = (size) => findWeakness(Array.from({ length: 4 }, () => spell(randomBytes(size))));
  expect(Array.from({ length: 1000 }, () => weaknessOf(16)).filter(Boolean)).toEqual([]);
  expect(weaknessOf(8)).toMatch(/room for \d+ bits/);
});
