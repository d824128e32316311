// Lists named objects in pages. With a store it decodes what the store has, and takes no object from any node. Without
// one it copies the objects in memory.
import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import type { ListNamedOptions, NamedPage } from "../../core/api/named.ts";
import { checkOptions } from "../../core/options.ts";
import { wellFormed } from "../../core/well-formed.ts";
import { copyState } from "../../state/compare.ts";
import { compareKeys } from "../../store/sorted-keys.ts";
import { type KeyRange, keyAfter, type RangeResult } from "../../store/store.ts";
import { loadNamed } from "../persistence/stored-named.ts";
import { isObjectName, keyPrefixOf, NAME_RULE } from "../transactions/named-keys.ts";
import type { OutsideContext } from "./outside-context.ts";

const DEFAULT_LIMIT = 100;
const MAX_LIMIT = 1000;

export const LIST_OPTIONS = { prefix: true, after: true, limit: true } as const;

/** The checked options of a listing. An empty `after` comes before every name. */
export interface ListQuery {
  readonly prefix: string;
  readonly after: string;
  readonly limit: number;
}

/** Throws `invalid-argument` for options that are not valid. */
export function parseListOptions(options: ListNamedOptions): ListQuery {
  checkOptions("listNamed", options, LIST_OPTIONS);
  const { prefix = "", after = "", limit = DEFAULT_LIMIT } = options;
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT)
    throw invalidArgument(
      `the limit of listNamed is a whole number from 1 to ${MAX_LIMIT}, not ${describeValue(limit)}`,
    );
  return { prefix: parseText("prefix", prefix), after: parseText("after", after), limit };
}

function parseText(option: string, given: string): string {
  const text = wellFormed(given);
  if (text === "" || isObjectName(text)) return text;
  throw invalidArgument(
    `the option ${option} of listNamed is empty or has ${NAME_RULE}, unlike ${describeValue(given)}`,
  );
}

/** Reads one page of the objects that the context's game uses. Rejects if one of them cannot be decoded or migrated. */
export async function readPage({ game, named, groupCommit }: OutsideContext, query: ListQuery): Promise<NamedPage> {
  const owner = named.owners.ownerFor(game);
  const keyPrefix = keyPrefixOf(owner);
  const prefix = keyPrefix + query.prefix;
  const afterCursor = keyAfter(keyPrefix + query.after);
  const from = compareKeys(afterCursor, prefix) > 0 ? afterCursor : prefix;
  const skipped = named.owners.foreignPrefixesOf(owner);

  async function pageOf<Raw>(read: RangeReader<Raw>, decode: (raw: Raw, name: string) => unknown): Promise<NamedPage> {
    // One more object than the page holds shows whether there is a next page.
    const found = await readSkipping(read, { prefix, from, limit: query.limit + 1 }, skipped);
    const items = found.slice(0, query.limit).map(([key, raw]) => {
      const name = key.slice(keyPrefix.length);
      return { name, value: decode(raw, name) as object };
    });
    return { items, next: found.length > items.length ? items.at(-1)?.name : undefined };
  }

  if (groupCommit === undefined) return pageOf((range) => named.readInMemory(range), copyState);
  return pageOf(
    (range) => groupCommit.store.readNamed(range),
    (records, name) => loadNamed(owner, name, records, true).value,
  );
}

type RangeReader<Raw> = (range: KeyRange) => RangeResult<Raw> | Promise<RangeResult<Raw>>;

/**
 * Reads a range until it has `limit` objects or has ended. It jumps over the keys that start with one of the `skipped`
 * prefixes, so their number does not add to the cost.
 */
async function readSkipping<Raw>(
  read: RangeReader<Raw>,
  range: KeyRange,
  skipped: readonly string[],
): Promise<RangeResult<Raw>["objects"]> {
  const { prefix, limit } = range;
  const found: RangeResult<Raw>["objects"] = [];
  let from: string | undefined = range.from;
  while (from?.startsWith(prefix) && found.length < limit) {
    const { objects, next }: RangeResult<Raw> = await read({ prefix, from, limit: limit - found.length });
    from = next;
    for (const [key, raw] of objects) {
      const skippedPrefix = skipped.find((one) => key.startsWith(one));
      if (skippedPrefix !== undefined) {
        from = keyPast(skippedPrefix);
        break;
      }
      found.push([key, raw]);
    }
  }
  return found;
}

/** The first key that comes after all keys with this prefix, whose last character is a dot or a slash. */
function keyPast(prefix: string): string {
  return prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1);
}
