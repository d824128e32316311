// The shared feed's quick way with the numbers of plain objects.
import type { Message } from "../../../protocol/message.ts";
import { FieldBatch } from "../encoding/field-batch.ts";
import { ANY } from "../shape.ts";

const MAX_KEYS = 8;
/** An object's numbers as they are now, and then as they were sent. */
const BLOCK = 2 * MAX_KEYS;
/** So that objects with ever new keys cannot fill the memory. */
const MAX_KEY_LISTS = 4096;

/** The keys that have changed in an object, in that order. Objects that change alike share one. */
export class KeyList {
  readonly keys: readonly string[];
  lane: FieldBatch | undefined;
  readonly longer = new Map<string, KeyList>();
  /** The last one that was asked for, which is nearly always the next one too. */
  lastKey: string | undefined;
  lastLonger: KeyList | undefined;

  constructor(keys: readonly string[]) {
    this.keys = keys;
  }
}

/** An object, as the tally knows it. */
export interface Account {
  /** In the shared feed, or -1. */
  readonly sharedId: number;
  /** Undefined while it has no block. */
  changed: KeyList | undefined;
  block: number;
}

/** The numbers that have been put in the place of numbers since the last patch. */
export class DirtyNumbers {
  private accounts: Account[] = [];
  private cells = new Float64Array(0);
  private empty = new KeyList([]);
  private keyLists = 0;

  get isEmpty(): boolean {
    return this.accounts.length === 0;
  }

  /** False if the object has changed too much for this. */
  note(account: Account, key: string, previous: number, value: number): boolean {
    const list = account.changed ?? this.open(account);
    const { keys } = list;
    const { cells } = this;
    let at = 0;
    while (at < keys.length && keys[at] !== key) at++;
    if (at === MAX_KEYS) return false;
    if (at === keys.length) {
      account.changed = list.lastKey === key ? list.lastLonger : this.extend(list, key);
      cells[account.block + MAX_KEYS + at] = previous;
    }
    cells[account.block + at] = value;
    return true;
  }

  /** Forgets an object's changes, and returns their keys. */
  withdraw(account: Account): readonly string[] {
    const keys = account.changed?.keys ?? [];
    if (account.changed !== undefined) account.changed = this.empty;
    return keys;
  }

  write(messages: Message[], pieceBytes: number): void {
    const { accounts, cells } = this;
    const lanes: FieldBatch[] = [];
    for (const account of accounts) {
      const list = this.withoutUndone(account);
      account.changed = undefined;
      if (list.keys.length === 0 || account.sharedId < 0) continue;
      list.lane ??= new FieldBatch(list.keys, ANY);
      if (list.lane.rows === 0) lanes.push(list.lane.begin(pieceBytes));
      if (list.lane.add(account.sharedId, cells, account.block)) messages.push(list.lane.take());
    }
    for (const lane of lanes) if (lane.rows > 0) messages.push(lane.take());
    if (cells.length > BLOCK * (1024 + 8 * accounts.length)) this.cells = new Float64Array(0);
    if (this.keyLists > MAX_KEY_LISTS) [this.empty, this.keyLists] = [new KeyList([]), 0];
    this.accounts = [];
  }

  /** Leaves out, also from the block, the numbers that have come back to what was sent. */
  private withoutUndone({ changed, block }: Account): KeyList {
    const { cells } = this;
    const { keys } = changed as KeyList;

    let at = 0;
    while (at < keys.length && cells[block + at] !== cells[block + MAX_KEYS + at]) at++;
    if (at === keys.length) return changed as KeyList;
    let list = this.empty;
    for (const [index, key] of keys.entries()) {
      if (Object.is(cells[block + index], cells[block + MAX_KEYS + index])) continue;
      cells[block + list.keys.length] = cells[block + index] as number;
      list = this.extend(list, key);
    }
    return list;
  }

  private open(account: Account): KeyList {
    account.block = BLOCK * (this.accounts.push(account) - 1);
    if (account.block === this.cells.length) {
      const larger = new Float64Array(2 * account.block + 8 * BLOCK);
      larger.set(this.cells);
      this.cells = larger;
    }
    return this.empty;
  }

  private extend(list: KeyList, key: string): KeyList {
    let longer = list.longer.get(key);
    if (longer === undefined) {
      longer = new KeyList([...list.keys, key]);
      list.longer.set(key, longer);
      this.keyLists++;
    }
    [list.lastKey, list.lastLonger] = [key, longer];
    return longer;
  }
}
