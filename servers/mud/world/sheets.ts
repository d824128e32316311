import { hashOf } from "../words.ts";
import { isValid, ROSTER } from "./entries.ts";

export interface Entry {
  readonly rank: number;
  readonly text: string;
}

export interface Change {
  readonly sheet: string;
  readonly key: string;
  readonly before: Entry | undefined;
  readonly after: Entry;
  /** It was made here, and did not come from a peer. */
  readonly isOwn: boolean;
}

export const BUCKETS = 16;
const MAX_KEYS = { roster: 256, world: 2048 };
/** Of each monster. Two claims to one kill are settled if they meet within so many of its lives. */
const KEPT_KILLS = 16;

export const bucketOf = (key: string): number => hashOf(key) & (BUCKETS - 1);

/**
 * The group's shared data: a roster, and a sheet for each world. Of two entries with one key, the higher rank wins, and then the
 * later text in the alphabet. So devices that have seen the same entries hold the same sheets, in whatever order those came.
 */
export class Sheets {
  readonly listeners: ((change: Change) => void)[] = [];
  private readonly all: Map<string, Map<string, Entry>>;
  private readonly sums = new Map<string, number[]>();

  constructor(all: Sheets["all"]) {
    this.all = all;
  }

  get(sheet: string, key: string): Entry | undefined {
    return this.all.get(sheet)?.get(key);
  }

  entries(sheet: string, prefix = ""): [key: string, entry: Entry][] {
    return [...(this.all.get(sheet) ?? [])].filter(([key]) => key.startsWith(prefix));
  }

  /** Without a rank, it takes the place of what is there. */
  write(sheet: string, key: string, text: string, rank = (this.get(sheet, key)?.rank ?? 0) + 1): void {
    this.merge(sheet, key, { rank, text }, true);
  }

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
    this.sums.delete(sheet);
    for (const listener of this.listeners) listener({ sheet, key, before, after, isOwn });
  }

  drop(sheet: string): void {
    this.all.delete(sheet);
    this.sums.delete(sheet);
  }

  /** A checksum for each bucket of its keys, by which two devices find where they differ. */
  sumsOf(sheet: string): number[] {
    let sums = this.sums.get(sheet);
    if (sums !== undefined) return sums;
    sums = Array<number>(BUCKETS).fill(0);
    for (const [key, { rank, text }] of this.entries(sheet))
      sums[bucketOf(key)] = ((sums[bucketOf(key)] as number) + hashOf(`${key} ${rank} ${text}`)) | 0;
    this.sums.set(sheet, sums);
    return sums;
  }

  private isForgotten(sheet: string, key: string): boolean {
    const [kind, slot, life] = key.split("/");
    return kind === "kill" && Number(life) < (this.get(sheet, `life/${slot}`)?.rank ?? 0) - KEPT_KILLS;
  }
}
