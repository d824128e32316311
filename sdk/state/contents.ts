// Reads and writes the contents of any kind of container, without changing which object it is.
import { entriesOf, type Kind } from "./path.ts";

export type Entries = readonly (readonly [key: unknown, value: unknown])[];

export function kindOfContainer(container: object): Kind {
  if (Array.isArray(container)) return "a";
  if (container instanceof Map) return "m";
  return container instanceof Set ? "s" : "o";
}

/** Sets one key of an object, an array or a Map. Returns false if the object is frozen. */
export function setEntry(container: object, key: unknown, value: unknown): boolean {
  if (!(container instanceof Map)) return Reflect.set(container, key as PropertyKey, value);
  container.set(key, value);
  return true;
}

/** Gives a container exactly these entries, in this order. A frozen object stays as it is. */
export function writeContents(container: object, entries: Entries): void {
  if (container instanceof Map || container instanceof Set) writeCollection(container, entries);
  else if (Array.isArray(container)) writeItems(container, entries);
  else writeFields(container, entries);
}

/** Passes each key and value of a container through `replace`, and keeps their order. */
export function mapContents(container: object, replace: (value: unknown) => unknown): void {
  writeContents(
    container,
    Array.from(entriesOf(container), ([key, value]) => [replace(key), replace(value)]),
  );
}

function writeCollection(collection: Map<unknown, unknown> | Set<unknown>, entries: Entries): void {
  collection.clear();
  for (const [key, value] of entries) {
    if (collection instanceof Map) collection.set(key, value);
    else collection.add(value);
  }
}

function writeItems(items: unknown[], entries: Entries): void {
  Reflect.set(items, "length", entries.length);
  // An item that is right already is not written, so a hole stays a hole.
  for (const [at, [, item]] of entries.entries()) if (!Object.is(items[at], item)) Reflect.set(items, at, item);
}

function writeFields(object: object, entries: Entries): void {
  // Deleting a field makes an object slower in V8, so the fields that are already in order stay.
  const keys = Object.keys(object);
  let inOrder = 0;
  while (inOrder < keys.length && keys[inOrder] === entries[inOrder]?.[0]) inOrder++;
  for (const key of keys.slice(inOrder).reverse()) Reflect.deleteProperty(object, key);
  for (const [key, value] of entries) {
    if (Object.hasOwn(object, key as string)) Reflect.set(object, key as string, value);
    else defineField(object, key as string, value);
  }
}

/** Makes an ordinary field. An assignment could instead call a setter of the object's class, or set `__proto__`. */
export function defineField(object: object, key: string, value: unknown): boolean {
  return Reflect.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}
