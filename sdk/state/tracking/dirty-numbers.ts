// The fast path for numbers in objects that have no shape. When a write replaces a number with a number, both are noted
// in one typed array. The shared encoder writes its messages straight from that array, and does not visit the objects'
// baselines.
import type { Message } from "../../../protocol/message.ts";
import { FieldBatch } from "../encoding/field-batch.ts";
import { ANY } from "../shape.ts";

/** How many changed keys of one object this path can hold. An object with more takes the normal path. */
const MAX_KEYS = 8;
/**
 * Each changed object has `MAX_KEYS` cells for its current numbers, then as many for the numbers that were last sent.
 */
const CELLS_PER_OBJECT = 2 * MAX_KEYS;
/**
 * The cache of key lists is emptied past this size, so that objects that keep using new keys cannot fill the memory.
 */
const MAX_KEY_LISTS = 4096;

/**
 * The keys that have changed in an object, in the order of their first change. Objects in which the same keys change in
 * the same order share one list, and so share one message. The lists form a tree, in which each child has one more key
 * than its parent.
 */
export class KeyList {
  readonly keys: readonly string[];
  /** Collects the objects with this list while a patch is written. */
  batch: FieldBatch | undefined;
  readonly children = new Map<string, KeyList>();
  /**
   * The key of the last look-up in `children`. It is cached because the next object nearly always changes that key too.
   */
  lastKey: string | undefined;
  /** The child that `lastKey` leads to. */
  lastChild: KeyList | undefined;

  constructor(keys: readonly string[]) {
    this.keys = keys;
  }
}

/** The fields that {@link DirtyNumbers} needs on each object. */
export interface DirtyObject {
  /** The object's id in the shared encoder, or -1 if the object cannot use this fast path. */
  readonly sharedId: number;
  /** The keys that have changed since the last patch. Undefined while the object has no cells. */
  changedKeys: KeyList | undefined;
  /** The index of the object's first cell. */
  firstCell: number;
}

/**
 * Holds the numbers that have replaced other numbers since the last patch. `ObjectNode` adds to it, and the shared
 * `DeltaEncoder` empties it with `write`.
 */
export class DirtyNumbers {
  private objects: DirtyObject[] = [];
  private cells = new Float64Array(0);
  private empty = new KeyList([]);
  private keyListCount = 0;

  get isEmpty(): boolean {
    return this.objects.length === 0;
  }

  /**
   * Records a change. Returns false, and records nothing, if too many other keys of the object have changed already.
   */
  note(object: DirtyObject, key: string, previous: number, value: number): boolean {
    const list = object.changedKeys ?? this.allocate(object);
    const { keys } = list;
    const { cells } = this;
    let at = 0;
    while (at < keys.length && keys[at] !== key) at++;
    if (at === MAX_KEYS) return false;
    if (at === keys.length) {
      object.changedKeys = list.lastKey === key ? list.lastChild : this.extend(list, key);
      cells[object.firstCell + MAX_KEYS + at] = previous;
    }
    cells[object.firstCell + at] = value;
    return true;
  }

  /** Forgets an object's changes and returns their keys, so that the caller can report them on the normal path. */
  withdraw(object: DirtyObject): readonly string[] {
    const keys = object.changedKeys?.keys ?? [];
    if (object.changedKeys !== undefined) object.changedKeys = this.empty;
    return keys;
  }

  /** Appends the messages for all recorded changes, and forgets those changes. */
  write(messages: Message[], pieceBytes: number): void {
    const { objects, cells } = this;
    const batches: FieldBatch[] = [];
    for (const object of objects) {
      const list = this.withoutUndone(object);
      object.changedKeys = undefined;
      if (list.keys.length === 0 || object.sharedId < 0) continue;
      list.batch ??= new FieldBatch(list.keys, ANY);
      if (list.batch.rows === 0) batches.push(list.batch.begin(pieceBytes));
      if (list.batch.add(object.sharedId, cells, object.firstCell)) messages.push(list.batch.take());
    }
    for (const batch of batches) if (batch.rows > 0) messages.push(batch.take());
    // Free the array if a burst of changes has left it much larger than is needed.
    if (cells.length > CELLS_PER_OBJECT * (1024 + 8 * objects.length)) this.cells = new Float64Array(0);
    if (this.keyListCount > MAX_KEY_LISTS) {
      this.empty = new KeyList([]);
      this.keyListCount = 0;
    }
    this.objects = [];
  }

  /**
   * Returns an object's changed keys, without those whose numbers are back at the value that was sent. The remaining
   * numbers are moved together in the cells, to match the result.
   */
  private withoutUndone({ changedKeys, firstCell }: DirtyObject): KeyList {
    const { cells } = this;
    const { keys } = changedKeys as KeyList;

    let at = 0;
    while (at < keys.length && cells[firstCell + at] !== cells[firstCell + MAX_KEYS + at]) at++;
    if (at === keys.length) return changedKeys as KeyList;
    let list = this.empty;
    for (const [index, key] of keys.entries()) {
      if (Object.is(cells[firstCell + index], cells[firstCell + MAX_KEYS + index])) continue;
      cells[firstCell + list.keys.length] = cells[firstCell + index] as number;
      list = this.extend(list, key);
    }
    return list;
  }

  /** Gives an object its cells, and returns the empty key list. */
  private allocate(object: DirtyObject): KeyList {
    object.firstCell = CELLS_PER_OBJECT * (this.objects.push(object) - 1);
    if (object.firstCell === this.cells.length) {
      const larger = new Float64Array(2 * object.firstCell + 8 * CELLS_PER_OBJECT);
      larger.set(this.cells);
      this.cells = larger;
    }
    return this.empty;
  }

  /** Returns the list that has one more key, and makes it on first use. */
  private extend(list: KeyList, key: string): KeyList {
    let child = list.children.get(key);
    if (child === undefined) {
      child = new KeyList([...list.keys, key]);
      list.children.set(key, child);
      this.keyListCount++;
    }
    list.lastKey = key;
    list.lastChild = child;
    return child;
  }
}
