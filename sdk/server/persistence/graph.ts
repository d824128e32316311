// Encodes a graph of data as JSON. Each container (an object, an instance, an array, a Map or a Set) is flattened on its
// own and refers to other containers by id, so shared references and cycles survive.
import { types } from "node:util";
import { deserialize, serialize } from "node:v8";
import { invalidData, withCode } from "../../../protocol/errors.ts";
import { defineField } from "../../state/contents.ts";
import { entriesOf, isContainer, type Kind } from "../../state/path.ts";
import { prototypeOf } from "../../state/prototypes.ts";
import type { FieldShape } from "../../state/shape.ts";
import { NODES, type StateNode } from "../../state/tracking/node.ts";
import { type ClassNames, NO_CLASSES } from "./class-table.ts";

/** What a container is: its kind, `z` for an object with no prototype, or a colon and the name of an instance's class. */
export type Tag = Kind | "z" | `:${string}`;

/**
 * One container, flattened: its tag, the path of its shape or an empty string, and then its encoded values. Those are
 * an array's items, a Set's members, or the alternating keys and values of an object or a Map.
 */
export type Flat = [tag: Tag, shape: string, ...values: unknown[]];

const EMPTY_CONTAINERS = {
  o: () => ({}),
  a: () => [],
  m: () => new Map(),
  s: () => new Set(),
  z: () => Object.create(null),
};

/** Returns the prototype for the stored name of a class. */
export type ResolveClass = (name: string) => object;

/** Returns the id of a container's record, and assigns one if the container has none. */
export type IdOf = (container: object) => number;

/**
 * Tells an object, an array, a Map and a Set apart. An instance of one of `classes` counts as an object. Returns
 * undefined for an instance of any other class.
 */
export function kindOf(container: object, classes = NO_CLASSES): Kind | undefined {
  const prototype = prototypeOf(container);
  if (prototype === Object.prototype || prototype === null) return "o";
  if (prototype === Array.prototype) return "a";
  if (prototype === Map.prototype) return "m";
  if (prototype === Set.prototype) return "s";
  return classes.nameOf(prototype) === undefined ? undefined : "o";
}

/** Returns the tag for a container of this kind. Undefined for an instance whose class is not one of `classes`. */
export function tagOf(container: object, kind: Kind, classes: ClassNames): Tag | undefined {
  const prototype = prototypeOf(container);
  if (kind !== "o" || prototype === Object.prototype) return kind;
  if (prototype === null) return "z";
  const name = classes.nameOf(prototype);
  return name === undefined ? undefined : `:${name}`;
}

/** Makes an empty container. An instance is made without its constructor, which could need arguments or have effects. */
function createContainer(tag: Tag, resolveClass: ResolveClass): object {
  return tag.startsWith(":") ? Object.create(resolveClass(tag.slice(1))) : EMPTY_CONTAINERS[tag as Kind | "z"]();
}

/** Whether a value is a Date or binary data. A state cannot hold these, but a player's data can. */
export function isBuiltInValue(value: object): boolean {
  return value instanceof Date || ArrayBuffer.isView(value) || types.isArrayBuffer(value);
}

/**
 * Encodes one value for a `Flat`. A value that JSON cannot express becomes an array: `[id]` for a container, `[]` for
 * undefined, `["n", digits]` for a bigint, `["d", text]` for -0, NaN or an infinity, and `["v", base64]` for a Date or
 * binary data. The last uses V8's serialisation, which later versions of Node.js promise to read.
 */
export function encodeValue(value: unknown, idOf: IdOf): unknown {
  if (isContainer(value)) return isBuiltInValue(value) ? ["v", serialize(value).toString("base64")] : [idOf(value)];
  if (typeof value === "bigint") return ["n", `${value}`];
  if (typeof value === "function" || typeof value === "symbol") throw invalidData(`a ${typeof value} cannot be stored`);
  if (Object.is(value, -0)) return ["d", "-0"];
  if (typeof value === "number" && !Number.isFinite(value)) return ["d", `${value}`];
  return value === undefined ? [] : value;
}

export function flatten(tag: Tag, shape: string, entries: Entries, idOf: IdOf): Flat {
  const flat: Flat = [tag, shape];
  for (const [key, value] of entries) {
    if (tag !== "a" && tag !== "s") flat.push(encodeValue(key, idOf));
    flat.push(encodeValue(value, idOf));
  }
  return flat;
}

/**
 * Rebuilds every container that can be reached from the roots, and returns them by id. Throws if a record is missing.
 */
export function unflatten(
  roots: readonly number[],
  flatOf: (id: number) => Flat | undefined,
  resolveClass: ResolveClass,
): Map<number, { value: object; flat: Flat }> {
  const made = new Map<number, { value: object; flat: Flat }>();
  const containerOf = (id: number): object => {
    const flat = made.get(id)?.flat ?? flatOf(id);
    if (flat === undefined) throw withCode("store-damaged", new Error(`the store lacks record ${id}`));
    if (!made.has(id)) made.set(id, { value: createContainer(flat[0], resolveClass), flat });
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
  // The Map grows while it is read. That takes the place of recursion, so deep data cannot overflow the stack.
  for (const { value, flat } of made.values()) {
    for (let at = 2; at < flat.length; at++) {
      const first = decode(flat[at]);
      if (Array.isArray(value)) value.push(first);
      else if (value instanceof Set) value.add(first);
      else if (value instanceof Map) value.set(first, decode(flat[++at]));
      else defineField(value, first as string, decode(flat[++at]));
    }
  }
  return made;
}

/**
 * A container's entries without its transient and local fields. A part of a room's state keeps its shape wherever it is
 * put.
 */
export function storedEntries(container: object): Iterable<readonly [unknown, unknown]> {
  return withoutUnstored(entriesOf(container), NODES.get(container)?.shape);
}

/** A node's committed entries without its transient and local fields. */
export const storedEntriesOf = (node: StateNode): Entries => withoutUnstored(node.entries(), node.shape);

type Entries = Iterable<readonly [unknown, unknown]>;

function withoutUnstored(entries: Entries, shape: FieldShape | undefined): Entries {
  return shape === undefined || shape.isAllStored ? entries : [...entries].filter(([key]) => shape.of(key).isStored);
}

/**
 * Encodes a container and all that it refers to as one text. Throws a `TypeError` for anything that cannot be stored.
 */
export function encodeWhole(root: object, classes: ClassNames): string {
  const ids = new Map([[root, 0]]);
  const idOf = (container: object): number => {
    const id = ids.get(container) ?? ids.size;
    ids.set(container, id);
    return id;
  };
  // `idOf` adds to `ids` while it is read, so every container that is reached gets flattened.
  const flats = Array.from(ids.keys(), (container) => {
    const tag = tagOf(container, kindOf(container) ?? "o", classes);
    if (tag === undefined) throw invalidData("an instance of an unknown class cannot be stored");
    return flatten(tag, "", storedEntries(container), idOf);
  });
  return JSON.stringify(flats);
}

export function decodeWhole(text: string, resolveClass: ResolveClass): unknown {
  const flats = JSON.parse(text) as Flat[];
  return unflatten([0], (id) => flats[id], resolveClass).get(0)?.value;
}
