// Reads what follows a player's name on a line.

import { coreVocabulary } from "../../../../protocol/vocabulary.ts";
import { excerpt } from "../../../../protocol/wire-error.ts";
import { didYouMean } from "../../suggest.ts";
import type { Comparison, Pattern, PlayerAction, RefusalPattern, Text } from "../steps.ts";
import { readJson, readString, unescapeJson } from "./json.ts";
import type { LineReader } from "./line-reader.ts";
import { readMessage } from "./message.ts";
import { LineError } from "./scope.ts";

const VERBS: Readonly<Record<string, (reader: LineReader) => PlayerAction>> = {
  joins: readJoin,
  calls: readCall,
  sets: readSet,
  state: readState,
  sees: readScene,
  skips: () => ({ kind: "skip" }),
  drops: () => ({ kind: "drop" }),
  resumes: () => ({ kind: "resume" }),
  reconnects: () => ({ kind: "reconnect" }),
  leaves: (reader) => ({ kind: "leave", reason: reader.isAtSuffix ? undefined : reader.word("send") }),
  is: readClosed,
};

export function readAction(reader: LineReader, player: string): PlayerAction {
  if (reader.token(/>/y)) return readSend(reader);
  if (reader.token(/</y)) return readExpectation(reader);
  const verb = reader.token(/\S*/y)?.[0] ?? "";
  if (Object.hasOwn(VERBS, verb)) return (VERBS[verb] as (typeof VERBS)[string])(reader);
  const guess = didYouMean(verb, Object.keys(VERBS)) || didYouMean(player, ["wait", "timeout"]);
  const verbs = Object.keys(VERBS).join(", ").replace(/is$/, "is closed");
  const found = verb === "" ? "nothing" : excerpt(verb);
  throw new LineError(`${found} follows ${player}${guess || `; write > to send, < to expect, or one of: ${verbs}`}`);
}

function readSend(reader: LineReader): PlayerAction {
  const message = readMessage(reader, "send");
  const isBye = message.name === "bye" && (message.signature === "" || message.signature === "s");
  return isBye ? { kind: "leave", reason: message.values[0] } : { kind: "send", message };
}

function readExpectation(reader: LineReader): PlayerAction {
  const isNothing = reader.keyword("nothing");
  if (!isNothing && !reader.keyword("no")) return { kind: "expect", message: readMessage(reader, "match") };
  const message = isNothing ? undefined : readMessage(reader, "match");
  return { kind: "absent", message, forMs: reader.keyword("for") ? reader.duration() : undefined };
}

function readJoin(reader: LineReader): PlayerAction {
  const options = new Map<string, Pattern>();
  while (!reader.isAtSuffix && !reader.isAt(/->/y)) {
    const key = reader.token(/([^\s="']+)=/y)?.[1];
    // The word is not shown, because it can be the rest of a token that has a space.
    if (key === undefined)
      throw new LineError("write each option as KEY=VALUE, with a value that has spaces in quotes");
    if (options.has(key)) throw new LineError(`the option ${key} is given twice`);
    options.set(key, reader.take(/\s|$/y) ? { kind: "text", parts: [] } : readString(reader, "send"));
  }
  if (!reader.token(/->/y)) return { kind: "join", options };
  if (!reader.keyword("refused")) throw reader.unexpected("refused");
  return { kind: "join", options, refusal: readRefusal(reader) };
}

function readCall(reader: LineReader): PlayerAction {
  if (reader.isAtSuffix || reader.isAt(/->|\{/y)) throw reader.unexpected("the name of a call");
  const name = reader.word("send");
  const input = reader.isAtSuffix || reader.isAt(/->/y) ? undefined : readJson(reader, "send");
  if (!reader.token(/->/y)) return { kind: "call", name, input };
  if (reader.keyword("refused")) return { kind: "call", name, input, refusal: readRefusal(reader) };
  return { kind: "call", name, input, result: readJson(reader, "match") };
}

function readRefusal(reader: LineReader): RefusalPattern {
  const code = reader.isAtSuffix ? undefined : reader.word("match");
  const text = reader.isAtSuffix ? undefined : reader.word("match");
  return { code, text };
}

function readSet(reader: LineReader): PlayerAction {
  if (reader.isAtEnd) throw reader.unexpected("the name of a control");
  const control = reader.word("send");
  if (!reader.isAt(/-?\d+(?!\S)|\$/y)) throw reader.unexpected("the control's value, which is a whole number");
  return { kind: "set", control, value: readJson(reader, "send") };
}

function readScene(reader: LineReader): PlayerAction {
  const isAbsent = reader.keyword("no");
  const message = readMessage(reader, "match");
  const kept = [...coreVocabulary.values()].filter(({ key }) => key?.aspect).map(({ name }) => name);
  if (message.name.includes("*") || kept.includes(message.name)) return { kind: "scene", message, isAbsent };
  const remedy = didYouMean(message.name, kept) || "; expect it with <";
  throw new LineError(`${message.name} is not a message that a scene keeps${remedy}`);
}

function readState(reader: LineReader): PlayerAction {
  const path = readPath(reader);
  if (reader.keyword("is")) {
    if (path.length === 0 || !reader.keyword("missing")) throw reader.unexpected("PATH is missing, or PATH == VALUE");
    return { kind: "state", path, check: undefined };
  }
  const sign = reader.token(/[=!<>]=|[=<>]/y)?.[0];
  if (sign === undefined) throw reader.unexpected("==, !=, <, <=, >, >= or is missing");
  const comparison = (sign === "=" ? "==" : sign) as Comparison;
  if (/[<>]/.test(sign) && !reader.isAt(/[-\d$]/y)) throw reader.unexpected(`a number after ${sign}`);
  return { kind: "state", path, check: { comparison, value: readJson(reader, /[<>]/.test(sign) ? "send" : "match") } };
}

/** Reads a path such as `players.$ada.id.hand[0]` or `scores["a.b"]`. It is empty for the whole state. */
function readPath(reader: LineReader): Text[] {
  const path: Text[] = [];
  if (reader.token(/(?=[=!<>]|$)/y)) return path;
  do {
    const isBracketed = reader.take(/\[/y) !== undefined;
    const isQuoted = reader.take(/"/y) !== undefined;
    const key = isQuoted
      ? reader.quoted('"', "match", unescapeJson)
      : reader.textUntil(/[\s.[\]=!<>‘’“”]|$/y, "match", (raw) => raw);
    if (key.parts.length === 0 && !isQuoted) throw reader.unexpected("a key of the path");
    if (isBracketed && !reader.take(/\]/y)) throw reader.unexpected("]");
    path.push(key);
  } while (reader.take(/\.|(?=\[)/y));
  return path;
}

function readClosed(reader: LineReader): PlayerAction {
  if (!reader.keyword("closed")) throw reader.unexpected("is closed");
  return { kind: "closed", reason: reader.isAtSuffix ? undefined : reader.word("match") };
}
