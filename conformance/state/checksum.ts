// The checksum that `stateSum` carries, as spec/state.md defines it.
import { StateNode, type StateValue } from "./node.ts";

const FNV_START = 2_166_136_261;
const LETTERS = new Map<StateValue, string>([
  [true, "T"],
  [false, "F"],
  [null, "n"],
  [undefined, "u"],
]);

/** Returns the checksum of the nodes with ids from `first` to `last`, as a signed 32-bit integer. */
export function checksum(nodes: ReadonlyMap<number, StateNode>, first: number, last: number): number {
  const ids =
    nodes.size <= last - first ? nodes.keys() : Array.from({ length: last - first + 1 }, (_, at) => first + at);
  let sum = 0;
  for (const id of ids) {
    const node = id >= first && id <= last ? nodes.get(id) : undefined;
    if (node === undefined) continue;
    node.sum ??= sumOf(node);
    sum = (sum + node.sum) | 0;
  }
  return sum;
}

function sumOf({ id, kind, entries, items }: StateNode): number {
  const start = addId(FNV_START, id);
  let sum = mix(addLetter(start, kind));
  for (const [index, item] of items.entries()) sum = (sum + mix(addValue(addValue(start, index), item))) | 0;
  for (const [key, value] of entries) {
    const keyed = addValue(start, key);
    sum = (sum + mix(kind === "s" ? keyed : addValue(keyed, value))) | 0;
  }
  return sum;
}

const addByte = (hash: number, byte: number): number => Math.imul(hash ^ byte, 16_777_619);
const addLetter = (hash: number, letter: string): number => addByte(hash, letter.charCodeAt(0));
const addId = (hash: number, id: number): number =>
  [id >>> 24, (id >>> 16) & 255, (id >>> 8) & 255, id & 255].reduce(addByte, hash);

function addValue(hash: number, value: StateValue): number {
  if (value instanceof StateNode) return addId(addLetter(hash, "r"), value.id);
  if (typeof value === "number") {
    const bytes = Buffer.allocUnsafe(8);
    bytes.writeDoubleBE(value);
    return bytes.reduce(addByte, addLetter(hash, "d"));
  }
  const letter = LETTERS.get(value);
  if (letter !== undefined) return addLetter(hash, letter);
  const opened = addLetter(hash, typeof value === "string" ? "s" : "l");
  return addByte(Buffer.from(String(value)).reduce(addByte, opened), 0xff);
}

function mix(hash: number): number {
  const once = Math.imul(hash ^ (hash >>> 16), 0x85eb_ca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2_ae35);
  return twice ^ (twice >>> 16);
}
