// The rules for which messages a resumable session counts, and for the options that say so (spec/resume.md).
import type { Greeting } from "../../protocol/greeting.ts";
import type { Role } from "../../protocol/session.ts";
import { coreVocabulary, type Vocabulary } from "../../protocol/vocabulary.ts";

/** These messages belong to one connection, and mean nothing on the next. */
const CONNECTION_MESSAGES = ["hello", "olleh", "bye", "error", "ping", "pong", "timeAsk", "timeNow"];
const NEVER_COUNTED = new Set([
  ...CONNECTION_MESSAGES,
  ...[...coreVocabulary.values()].filter(({ key }) => key).map(({ name }) => name),
]);
const NO_NAMES: ReadonlySet<string> = new Set();

/** Whether a message counts. `uncounted` has the names that its sender has listed in its greeting. */
export function isCountedName(name: string, sender: Role, uncounted: ReadonlySet<string>): boolean {
  return !NEVER_COUNTED.has(name) && !uncounted.has(name) && (name !== "resumeAck" || sender === "server");
}

/**
 * Lists the game's messages that this side does not count for resuming, for the greeting's option `uncounted`. These
 * are the unreliable messages, and on a server also the keyed ones. Only a server drops a keyed message in favour of a
 * newer one, so a client's keyed messages count like any other.
 */
export function uncountedNames(role: Role, vocabulary: Vocabulary): string[] {
  const uncounted = [...vocabulary.values()].filter(
    ({ name, key, unreliable }) => ((key && role === "server") || unreliable) && !NEVER_COUNTED.has(name),
  );
  return uncounted.map(({ name }) => name);
}

/** Reads the value of the option `uncounted`. */
export function parseUncounted(option: string | undefined): ReadonlySet<string> {
  return option ? new Set(option.split(",")) : NO_NAMES;
}

/**
 * Whether a server can go on with a session in which it has listed these names as uncounted (RESUME-17). It cannot if an
 * update of the game has made one of them an ordinary reliable message, because a break could lose that message.
 */
export function canKeepUncounted(listed: ReadonlySet<string>, vocabulary: Vocabulary): boolean {
  return [...listed].every((name) => {
    const entry = vocabulary.get(name);
    return entry === undefined || entry.direction === "client" || entry.key !== null || entry.unreliable === true;
  });
}

/** Reads a count from a greeting's options. Returns NaN if the option is missing, malformed or past 32 bits. */
export function countOf({ options }: Greeting, name: "handled" | "attempt"): number {
  const digits = options.get(name) ?? "";
  return /^\d{1,10}$/.test(digits) && Number(digits) < 2 ** 32 ? Number(digits) : Number.NaN;
}
