import fc from "fast-check";
import { expect, test } from "vitest";
import { Sheets } from "./sheets.ts";

const WORLD = "0123456789abcdef";
const rank = fc.nat(2);
const anyEntry = fc.oneof(
  fc.tuple(fc.constantFrom("tile/1", "tile/2"), rank, fc.constantFrom("grass", "water", "open A mill", "lava")),
  fc.tuple(fc.constant("life/0"), fc.nat(40), fc.constant("")),
  fc.tuple(fc.constantFrom("kill/0/1", "kill/0/20"), rank, fc.constantFrom(`${WORLD} ada rat`, `${WORLD} bob rat`)),
);

function merged(entries) {
  const all = new Map();
  const sheets = new Sheets(all);
  for (const [key, rank, text] of entries) sheets.merge(WORLD, key, { rank, text });
  return [Object.fromEntries(all.get(WORLD) ?? []), sheets.checksumsOf(WORLD)];
}

test("entries give the same sheet in any order, however often they come", () => {
  const orders = fc
    .array(anyEntry)
    .chain((all) => fc.tuple(fc.constant(all), fc.shuffledSubarray([...all, ...all], { minLength: 2 * all.length })));
  fc.assert(
    fc.property(orders, ([one, other]) => void expect(merged(other)).toEqual(merged(one))),
    { seed: 1, numRuns: 500 },
  );
});
