// Plain data as JSON. Each container is a record of its own, so sharing and circles survive.
import { types } from "node:util";
import { deserialize, serialize } from "node:v8";
import { createReader, createWriter } from "../../../protocol/codec.ts";
import { invalidData } from "../../../protocol/errors.ts";
import type { Message } from "../../../protocol/message.ts";
import { entriesOf, isContainer, type Kind } from "../../state/path.ts";
import { NODES, toTracked } from "../../state/tracking/node.ts";

/** Its kind, the path of its shape or an empty string, and then its items, its members, or its keys and values. */
export type Flat = [kind: Kind, shape: string, ...values: unknown[]];

const MAKERS = { o: () => ({}), a: () => [], m: () => new Map(), s: () => new Set() };

/** Gives a container the number of its record. */
export type IdOf = (container: object) => number;

/** Undefined for an instance of a class. */
export function kindOf(container: object): Kind | undefined {
  const prototype = Object.getPrototypeOf(container);
  if (prototype === Object.prototype || prototype === null) return "o";
  return prototype === Array.prototype
    ? "a"
    : prototype === Map.prototype
      ? "m"
      : prototype === Set.prototype
        ? "s"
        : undefined;
}

/** Dates and binary data. A state cannot hold them, but a player's data can. */
export function isBuiltInValue(value: object): boolean {
  return value instanceof Date || ArrayBuffer.isView(value) || types.isArrayBuffer(value);
}

/**
 * What JSON lacks stands in an array: `[id]`, `[]` for undefined, `["n", bigint]`, `["d", number]`, and `["v", base64]` for
 * a built-in value in V8's serialisation, which later versions of Node.js promise to read.
 */
export function encodeValue(value: unknown, idOf: IdOf): unknown {
  if (isContainer(value))
    return isBuiltInValue(value) ? ["v", serialize(value).toString("base64")] : [idOf(toTracked(value))];
  if (typeof value === "bigint") return ["n", `${value}`];
  if (typeof value === "function" || typeof value === "symbol") throw invalidData(`a ${typeof value} cannot be stored`);
  if (typeof value === "number" && (Object.is(value, -0) || !Number.isFinite(value)))
    return ["d", Object.is(value, -0) ? "-0" : `${value}`];
  return value === undefined ? [] : value;
}

export function flatten(kind: Kind, shape: string, entries: Iterable<readonly [unknown, unknown]>, idOf: IdOf): Flat {
  const flat: Flat = [kind, shape];
  for (const [key, value] of entries) {
    if (kind === "o" || kind === "m") flat.push(encodeValue(key, idOf));
    flat.push(encodeValue(value, idOf));
  }
  return flat;
}

/** Makes all that the roots lead to, and returns it by id. */
export function unflatten(
  roots: readonly number[],
  flatOf: (id: number) => Flat | undefined,
): Map<number, { value: object; flat: Flat }> {
  const made = new Map<number, { value: object; flat: Flat }>();
  const containerOf = (id: number): object => {
    const flat = made.get(id)?.flat ?? flatOf(id);
    if (flat === undefined) throw new Error(`the store lacks record ${id}`);
    if (!made.has(id)) made.set(id, { value: MAKERS[flat[0]](), flat });
    return made.get(id)?.value as object;
  };
  const decode = (value: unknown): unknown => {
    if (!Array.isArray(value)) return value;
    const [tag, text] = value;
    if (value.length === 1) return containerOf(tag);
    if (tag === "n") return BigInt(text);
    if (tag === "d") return Number(text);
    return tag === "v" ? deserialize(Buffer.from(text, "base64")) : undefined;
  };
  for (const id of roots) containerOf(id);
  // The map grows while it is read, so that depth costs no stack.
  for (const { value, flat } of made.values()) {
    for (let at = 2; at < flat.length; at++) {
      const first = decode(flat[at]);
      if (Array.isArray(value)) value.push(first);
      else if (value instanceof Set) value.add(first);
      else if (value instanceof Map) value.set(first, decode(flat[++at]));
      else
        Object.defineProperty(value, first as string, {
          value: decode(flat[++at]),
          enumerable: true,
          writable: true,
          configurable: true,
        });
    }
  }
  return made;
}

/** A part of a room's state keeps its shape wherever it is put, and so its transient and local fields stay out. */
export function storedEntries(container: object): Iterable<readonly [unknown, unknown]> {
  const node = NODES.get(container);
  if (node === undefined) return entriesOf(container);
  return node.shape.isAllStored ? node.entries() : [...node.entries()].filter(([key]) => node.shape.of(key).isStored);
}

/** Throws a `TypeError` for what is not plain data. */
export function encodeWhole(root: object): string {
  const ids = new Map([[root, 0]]);
  const idOf = (container: object): number => ids.get(container) ?? ids.set(container, ids.size).size - 1;
  const flats = Array.from(ids.keys(), (container) => {
    const kind = kindOf(container);
    if (kind === undefined) throw invalidData("an instance of a class cannot be stored");
    return flatten(kind, "", storedEntries(container), idOf);
  });
  return JSON.stringify(flats);
}

export function decodeWhole(text: string): unknown {
  const flats = JSON.parse(text) as Flat[];
  return unflatten([0], (id) => flats[id]).get(0)?.value;
}

const [writer, reader] = [
  createWriter("binary", { preamble: false }),
  createReader("binary", { source: "packets", maxMessageBytes: 2 ** 31 - 1 }),
];

export function encodeMessage(message: Message): string {
  writer.write(message);
  return Buffer.from(writer.take()).toString("base64");
}

export const decodeMessage = (text: string): Message => reader.push(Buffer.from(text, "base64"))[0] as Message;
