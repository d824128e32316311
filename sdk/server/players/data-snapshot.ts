import { types } from "node:util";
import { isContainer } from "../../state/path.ts";
import { attachedNodeOf } from "../../state/tracking/node.ts";
import type { ClassNames } from "../persistence/class-table.ts";
import { kindOf } from "../persistence/graph.ts";

/** Replaces the value of a getter in a snapshot. A getter is the game's code, so a snapshot must not run it. */
const GETTER = Symbol("getter");

type ResizableBuffer = ArrayBufferLike & { resizable?: boolean; detached?: boolean; resize?(length: number): void };

/** The contents of one object at one moment. */
interface Contents {
  /** The values that can lead to further objects. */
  readonly values: readonly unknown[];
  isCurrent(): boolean;
  restore(): void;
}

/**
 * A record of what `player.data` held at one moment. It can tell whether the data has changed since, which a store
 * asks, and can restore the old contents in the same objects, which undoes a failed transaction.
 *
 * Writes to the data are not tracked, so comparing is the only way to find a change. A snapshot looks inside an
 * instance only if its class is one of `classes`, because any other instance can lead to a socket or to the whole server.
 */
export class DataSnapshot {
  readonly value: unknown;
  /**
   * Whether the data refers to part of a state. The state's tracker undoes that part, and `isCurrent` ignores its
   * changes.
   */
  readonly hasTrackedParts: boolean = false;
  private readonly parts: Contents[] = [];

  constructor(value: unknown, classes: ClassNames) {
    this.value = value;
    const found = new Set([value].filter(isContainer));
    // The loop also visits the objects that it adds to the set.
    for (const object of found) {
      const isTracked = attachedNodeOf(object) !== undefined;
      const contents = isTracked ? trackedPart(object) : contentsOf(object, classes);
      this.hasTrackedParts ||= isTracked;
      if (contents === undefined) continue;
      this.parts.push(contents);
      for (const inner of contents.values) if (isContainer(inner)) found.add(inner);
    }
  }

  isCurrent(): boolean {
    for (const part of this.parts) if (!part.isCurrent()) return false;
    return true;
  }

  restore(): void {
    for (const part of this.parts) if (!part.isCurrent()) part.restore();
  }
}

/** A part of a state is restored by its tracker. Once it leaves the state, the data needs a snapshot that covers it. */
function trackedPart(object: object): Contents {
  return { values: [], isCurrent: () => attachedNodeOf(object) !== undefined, restore() {} };
}

/** Records one object's own contents. Returns undefined for an object that a snapshot does not look inside. */
function contentsOf(object: object, classes: ClassNames): Contents | undefined {
  if (object instanceof Date) {
    const time = object.getTime();
    return { values: [], isCurrent: () => Object.is(object.getTime(), time), restore: () => object.setTime(time) };
  }
  if (ArrayBuffer.isView(object) || types.isAnyArrayBuffer(object)) return bytesOf(object);
  const kind = kindOf(object, classes);
  if (kind === "o") return fieldsOf(object as Record<string, unknown>);
  if (kind === "a") return itemsOf(object as unknown[]);
  return kind === undefined ? undefined : entriesOf(object as Map<unknown, unknown> | Set<unknown>);
}

function bytesOf(binary: ArrayBufferView | ArrayBufferLike): Contents {
  const buffer = (ArrayBuffer.isView(binary) ? binary.buffer : binary) as ResizableBuffer;
  // A buffer can be resized or transferred, so the bytes are looked up each time.
  const read = (): Uint8Array => {
    if (buffer.byteLength === 0) return new Uint8Array();
    if (!ArrayBuffer.isView(binary) || buffer.resizable) return new Uint8Array(buffer);
    return new Uint8Array(buffer, binary.byteOffset, binary.byteLength);
  };
  const copy = Buffer.from(read());
  return {
    values: [],
    isCurrent: () => copy.equals(read()),
    restore() {
      if (buffer.resizable && !buffer.detached) buffer.resize?.(copy.length);
      const bytes = read();
      bytes.set(copy.subarray(0, bytes.length));
    },
  };
}

function fieldsOf(object: Record<string, unknown>): Contents {
  const keys = Object.keys(object);
  const values = keys.map((key) => {
    const field = Object.getOwnPropertyDescriptor(object, key) as PropertyDescriptor;
    return "value" in field ? field.value : GETTER;
  });
  return {
    values,
    isCurrent() {
      let at = 0;
      for (const key in object) {
        // The loop lists the inherited keys last, such as methods that were assigned to a prototype.
        if (key !== keys[at]) return at === keys.length && !Object.hasOwn(object, key);
        if (values[at] !== GETTER && !Object.is(object[key], values[at])) return false;
        at++;
      }
      return at === keys.length;
    },
    restore() {
      const wanted = new Set(keys);
      for (const key of Object.keys(object)) if (!wanted.has(key)) Reflect.deleteProperty(object, key);
      // If the order of the keys has changed, each key is deleted and added again to restore that order.
      const isInOrder = Object.keys(object).every((key, at) => key === keys[at]);
      for (const [at, key] of keys.entries()) {
        if (values[at] === GETTER) continue;
        if (!isInOrder) Reflect.deleteProperty(object, key);
        Reflect.set(object, key, values[at]);
      }
    },
  };
}

function itemsOf(array: unknown[]): Contents {
  const values = [...array];
  return {
    values,
    isCurrent: () => array.length === values.length && values.every((value, at) => Object.is(array[at], value)),
    restore() {
      Reflect.set(array, "length", 0);
      for (const [at, value] of values.entries()) Reflect.set(array, at, value);
    },
  };
}

function entriesOf(collection: Map<unknown, unknown> | Set<unknown>): Contents {
  const values = [...collection.entries()].flat();
  return {
    values,
    isCurrent() {
      if (2 * collection.size !== values.length) return false;
      let at = 0;
      for (const [key, value] of collection.entries()) {
        if (!Object.is(key, values[at]) || !Object.is(value, values[at + 1])) return false;
        at += 2;
      }
      return true;
    },
    restore() {
      collection.clear();
      for (let at = 0; at < values.length; at += 2) {
        if (collection instanceof Map) collection.set(values[at], values[at + 1]);
        else collection.add(values[at]);
      }
    },
  };
}
