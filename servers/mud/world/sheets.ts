import { hashOf } from "../words.ts";
import { isValid, ROSTER } from "./entries.ts";

/** The value of one key. The rank works like a version number. */
export interface Entry {
  readonly rank: number;
  readonly text: string;
}

export interface Change {
  readonly sheet: string;
  readonly key: string;
  readonly before: Entry | undefined;
  readonly after: Entry;
  /** True if this device made the change, and false if it came from a peer. */
  readonly isOwn: boolean;
}

export const BUCKETS = 16;
const MAX_KEYS = { roster: 256, world: 2048 };
/**
 * A sheet keeps the `kill/` entries of this many past lives of a monster. If both sides of a network partition record
 * the same kill, the conflict is settled only if they meet again within this many lives.
 */
const KEPT_KILLS = 16;

export const bucketOf = (key: string): number => hashOf(key) & (BUCKETS - 1);

/**
 * The group's shared data, of which every member holds a copy. A sheet is a map from keys to entries. There is one for
 * the roster, and one for each world.
 *
 * Of two entries with the same key, the higher rank wins, and at equal ranks the text that sorts later. So devices that
 * have seen the same entries hold the same sheets, in whatever order the entries came. `Gossip` spreads the entries.
 */
export class Sheets {
  readonly listeners: ((change: Change) => void)[] = [];
  private readonly all: Map<string, Map<string, Entry>>;
  /** Caches the results of `checksumsOf`. */
  private readonly checksums = new Map<string, number[]>();

  constructor(all: Sheets["all"]) {
    this.all = all;
  }

  get(sheet: string, key: string): Entry | undefined {
    return this.all.get(sheet)?.get(key);
  }

  entries(sheet: string, prefix = ""): [key: string, entry: Entry][] {
    return [...(this.all.get(sheet) ?? [])].filter(([key]) => key.startsWith(prefix));
  }

  /**
   * Writes an entry of this device's own. The default rank is one above the current entry's, so the new entry replaces
   * it.
   */
  write(sheet: string, key: string, text: string, rank = (this.get(sheet, key)?.rank ?? 0) + 1): void {
    this.merge(sheet, key, { rank, text }, true);
  }

  /** Stores an entry and tells the listeners, if the entry is valid and wins against the current one. */
  merge(sheet: string, key: string, after: Entry, isOwn = false): void {
    const before = this.get(sheet, key);
    const wins =
      before === undefined || after.rank > before.rank || (after.rank === before.rank && after.text > before.text);
    const isFull =
      before === undefined && (this.all.get(sheet)?.size ?? 0) >= MAX_KEYS[sheet === ROSTER ? "roster" : "world"];
    if (!wins || isFull || !isValid(sheet, key, after.rank, after.text) || this.isForgotten(sheet, key)) return;
    if (!this.all.has(sheet)) this.all.set(sheet, new Map());
    this.all.get(sheet)?.set(key, after);
    if (key.startsWith("life/"))
      for (const [old] of this.entries(sheet, "kill/"))
        if (this.isForgotten(sheet, old)) this.all.get(sheet)?.delete(old);
    this.checksums.delete(sheet);
    for (const listener of this.listeners) listener({ sheet, key, before, after, isOwn });
  }

  drop(sheet: string): void {
    this.all.delete(sheet);
    this.checksums.delete(sheet);
  }

  /** A checksum for each bucket of a sheet's keys. Two devices compare these to find where their copies differ. */
  checksumsOf(sheet: string): number[] {
    let checksums = this.checksums.get(sheet);
    if (checksums !== undefined) return checksums;
    checksums = Array<number>(BUCKETS).fill(0);
    for (const [key, { rank, text }] of this.entries(sheet))
      checksums[bucketOf(key)] = ((checksums[bucketOf(key)] as number) + hashOf(`${key} ${rank} ${text}`)) | 0;
    this.checksums.set(sheet, checksums);
    return checksums;
  }

  private isForgotten(sheet: string, key: string): boolean {
    const [kind, slot, life] = key.split("/");
    return kind === "kill" && Number(life) < (this.get(sheet, `life/${slot}`)?.rank ?? 0) - KEPT_KILLS;
  }
}
