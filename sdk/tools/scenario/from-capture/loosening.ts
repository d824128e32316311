import { coreVocabulary } from "../../../../protocol/vocabulary.ts";
import type { Failure, ValuePath } from "../run/failure.ts";
import type { Event } from "./events.ts";

/**
 * How much of an expected value is given up. At `exact`, only what is plainly volatile is. At `loose`, so are the numbers
 * in a text, and a number that is a player's id becomes that player's variable. At `any`, the whole value is.
 */
export const LEVELS = { exact: 0, loose: 1, any: 2 };

/** Tells the level for the value at a path of the line that is being written. */
export type LevelAt = (path: ValuePath) => number;

/** Past this level a value is only a `*`, so a line that still fails has to go. */
const LAST_LEVEL = LEVELS.any + 1;

/**
 * What runs against the server have shown to differ from the capture. A value that differs in one of a game's messages
 * or calls is loosened in all of that name, because a die that has come up the same three times is still a die.
 */
export class Loosening {
  private readonly levels = new Map<Event | string, Map<string, number>>();
  private readonly dropped = new Set<Event>();
  /** How many expectations of each name have been dropped. After two, all of that name are. */
  private readonly misses = new Map<Event | string, number>();

  isDropped(event: Event): boolean {
    return this.dropped.has(event) || (this.misses.get(groupOf(event)) ?? 0) >= 2;
  }

  levelsOf(event: Event): LevelAt {
    const levels = this.levels.get(groupOf(event));
    return (path) => levels?.get(keyOf(path)) ?? LEVELS.exact;
  }

  /** Loosens or drops the line that has failed. Returns false if the failure is not one of a differing reply. */
  learn(event: Event | undefined, { more }: Failure): boolean {
    const isLoosenable = event?.kind === "call" || (event?.kind === "expect" && more.isMiss);
    if (event === undefined || !isLoosenable || more.place !== undefined || this.isDropped(event)) return false;
    const group = groupOf(event);
    const levels = this.levels.get(group) ?? new Map<string, number>();
    this.levels.set(group, levels);
    const keys = [...new Set(more.differing?.map(keyOf))].filter((key) => (levels.get(key) ?? 0) < LAST_LEVEL);
    for (const key of keys) levels.set(key, (levels.get(key) ?? 0) + 1);
    if (keys.length > 0) return true;
    this.dropped.add(event);
    this.misses.set(group, (this.misses.get(group) ?? 0) + 1);
    return true;
  }
}

/** A core message such as `chatMSG` says something else each time, so each is loosened by itself. */
function groupOf(event: Event): Event | string {
  const { name = "", values = [] } = event.message ?? {};
  if (event.kind === "call") return `call ${values[1]}`;
  return coreVocabulary.has(name) ? event : name;
}

function keyOf(path: ValuePath): string {
  return JSON.stringify(path);
}
