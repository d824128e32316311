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
  else if (Array.isArray(container))
    writeItems(
      container,
      entries.map(([, item]) => item),
    );
  else writeFields(container, entries);
}

/** Passes each key and value of a container through `replace`, and keeps their order. */
export function mapContents(container: object, replace: (value: unknown) => unknown): void {
  writeContents(
    container,
    Array.from(entriesOf(container), ([key, value]) => [replace(key), replace(value)]),
  );
}

/** Returns a function that gives a container its present contents back. */
export function saveContents(container: object): () => void {
  if (Array.isArray(container)) {
    const items = container.slice();
    return () => writeItems(container, items);
  }
  const entries = [...entriesOf(container)];
  return () => writeContents(container, entries);
}

/**
 * Counts the times that keys have been put back into a Map or a Set, in all and for each collection. A key can get its
 * old place only if the keys after it are added again too, and a running iterator then visits all of those again.
 */
export const refills = { total: 0, byCollection: new WeakMap<object, number>() };

/** The entries that are already in order stay, so that a loop which is reading the collection keeps its place. */
function writeCollection(collection: Map<unknown, unknown> | Set<unknown>, entries: Entries): void {
  let inOrder = 0;
  for (const key of collection.keys()) {
    if (inOrder < entries.length && key === entries[inOrder]?.[0]) inOrder++;
    else collection.delete(key);
  }
  if (inOrder < entries.length) {
    refills.total++;
    refills.byCollection.set(collection, (refills.byCollection.get(collection) ?? 0) + 1);
  }
  for (const [key, value] of entries) {
    if (collection instanceof Set) {
      if (!collection.has(value)) collection.add(value);
    } else if (!collection.has(key) || !Object.is(collection.get(key), value)) collection.set(key, value);
  }
}

/** Gives an array the items of another, and the same holes. */
export function writeItems(target: unknown[], items: readonly unknown[]): void {
  Reflect.set(target, "length", items.length);
  for (let at = 0; at < items.length; at++) {
    if (!(at in items)) Reflect.deleteProperty(target, at);
    else if (!Object.is(target[at], items[at]) || !(at in target)) Reflect.set(target, at, items[at]);
  }
}

function writeFields(object: object, entries: Entries): void {
  // Deleting a field makes an object slower in V8, so the fields that are already in order stay.
  const keys = Object.keys(object);
  let inOrder = 0;
  while (inOrder < keys.length && keys[inOrder] === entries[inOrder]?.[0]) inOrder++;
  for (const key of keys.slice(inOrder).reverse()) Reflect.deleteProperty(object, key);
  for (const [key, value] of entries) {
    if (!Object.hasOwn(object, key as string)) defineField(object, key as string, value);
    else if (!Object.is(Reflect.get(object, key as string), value)) Reflect.set(object, key as string, value);
  }
}

/** Makes an ordinary field. An assignment could instead call a setter of the object's class, or set `__proto__`. */
export function defineField(object: object, key: string, value: unknown): boolean {
  return Reflect.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}
