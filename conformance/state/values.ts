// Decodes the ids and values in a patch's messages.
import { quote } from "../wire/describe.ts";
import { fault } from "./fault.ts";
import type { StateNode, StateValue } from "./node.ts";

/** The last items of a message that carries values. An array that the message leaves out counts as empty. */
export type Packed = [kinds: string, ints?: number[], floats?: number[], doubles?: number[], strings?: string[]];

const ARRAYS = ["ints", "floats", "doubles", "strings"];
const ARRAY_OF: Record<string, number> = { i: 0, r: 0, f: 1, d: 2, s: 3, l: 3 };
const CONSTANTS: Record<string, StateValue> = { T: true, F: false, n: null, u: undefined };

export function idsOf(gaps: readonly number[]): number[] {
  let id = 0;
  return gaps.map((gap) => {
    id += gap;
    return id;
  });
}

/** Requires that every letter of `kinds` is valid, even a letter that no value uses. */
export function checkKinds(kinds: string, invalidKind: RegExp, amount: number): void {
  const [invalid] = invalidKind.exec(kinds) ?? [];
  if (invalid !== undefined) fault(`${quote(invalid)} is not a valid kind`);
  if (kinds === "" && amount > 0) fault("the kinds are empty");
}

export function unpack(
  [kinds, ...arrays]: Packed,
  find: (id: number) => StateNode,
  amount = kinds.length,
): StateValue[] {
  checkKinds(kinds, /[^ifdslrTFnu]/u, amount);
  const taken = ARRAYS.map(() => 0);
  const values = Array.from({ length: amount }, (_, at): StateValue => {
    const kind = kinds.charAt(at % kinds.length);
    const from = ARRAY_OF[kind];
    if (from === undefined) return CONSTANTS[kind];
    const element = arrays[from]?.[(taken[from] as number)++] ?? fault(`the values need more ${ARRAYS[from]}`);
    if (kind === "r") return find(element as number);
    return kind === "l" ? bigIntegerOf(element as string) : element;
  });
  const spare = ARRAYS.find((_, from) => taken[from] !== (arrays[from]?.length ?? 0));
  return spare === undefined ? values : fault(`some ${spare} are left over`);
}

/** Parses a 64-bit integer, which must be in the canonical form of TEXT-12. */
function bigIntegerOf(digits: string): bigint {
  const isGood = /^(0|-?[1-9]\d{0,18})$/.test(digits) && BigInt.asIntN(64, BigInt(digits)) === BigInt(digits);
  return isGood ? BigInt(digits) : fault(`${quote(digits)} is not a valid big integer`);
}
