// Turns the text of a scenario into its steps. Every mistake that needs no server to find is found here.

import { withCode } from "../../../../protocol/errors.ts";
import { printable } from "../../../core/printable.ts";
import { didYouMean } from "../../suggest.ts";
import { maskTokenOptions } from "../secrets.ts";
import type { Place, PlayerAction, Scenario, Step } from "../steps.ts";
import { readAction } from "./actions.ts";
import { LineReader } from "./line-reader.ts";
import { type Environment, LineError, Scope } from "./scope.ts";

export const PLAYER_NAME = String.raw`[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*`;

const PLAYER = new RegExp(PLAYER_NAME, "uy");
const MAX_SHOWN_CHARACTERS = 200;

/** The steps that mean nothing for a player who has only just joined. A misspelt name would let some of them pass. */
const NEVER_FIRST: readonly PlayerAction["kind"][] = ["absent", "resume", "reconnect"];

/** Decodes a file, which is UTF-8 unless it starts with the byte-order mark of UTF-16. */
export function decodeScenario(bytes: Uint8Array, file: string): string {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()] ?? "utf-8";
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text;
  } catch {
    // The error below names the cause, which the decoder's own error does not.
  }
  throw badSyntax(`${file}: the file is not UTF-8 text; save it as UTF-8`);
}

/** Throws a `SyntaxError` with the code `bad-syntax` that names the file and shows the first faulty line. */
export function parseScenario(text: string, file: string, environment: Environment): Scenario {
  const parser = new Parser(environment);
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const source = line.trim();
    try {
      if (source !== "" && !source.startsWith("#")) parser.readLine({ line: index + 1, source });
    } catch (error) {
      if (!(error instanceof LineError)) throw error;
      const shown = maskTokenOptions(source).slice(0, MAX_SHOWN_CHARACTERS).toWellFormed();
      throw badSyntax(`${file}:${index + 1}: ${maskTokenOptions(error.message)}`, shown);
    }
  }
  const { steps, scope } = parser;
  if (scope.players.size === 0) throw badSyntax(`${file}: the scenario has no steps, so it would test nothing`);
  return { steps, environment: scope.environment };
}

function badSyntax(...lines: string[]): SyntaxError {
  return withCode("bad-syntax", new SyntaxError(lines.map(printable).join("\n")));
}

class Parser {
  readonly steps: Step[] = [];
  readonly scope: Scope;
  private timeoutMs: number | undefined;

  constructor(environment: Environment) {
    this.scope = new Scope(environment);
  }

  readLine(place: Place): void {
    const reader = new LineReader(place.source, this.scope);
    const name = reader.take(PLAYER)?.[0];
    if (name === undefined) throw reader.unexpected("a player's name, wait, timeout or # for a comment");
    const isArrow = reader.isAt(/[<>]/y);
    if (name === "wait" && !isArrow) this.steps.push({ ...place, kind: "wait", forMs: reader.duration() });
    else if (name === "timeout" && !isArrow) this.timeoutMs = reader.duration();
    else this.readPlayerLine(reader, place, name);
    if (!reader.isAtEnd) throw reader.unexpected("the end of the line");
  }

  private readPlayerLine(reader: LineReader, place: Place, player: string): void {
    const { scope, timeoutMs } = this;
    const isNew = !scope.players.has(player);
    scope.addPlayer(player);
    const action = readAction(reader, player);
    if (action.kind === "absent" && reader.keyword("within")) throw new LineError("write for here, in place of within");
    const withinMs = reader.keyword("within") ? reader.duration() : undefined;
    if (isNew && NEVER_FIRST.includes(action.kind)) {
      const others = [...scope.players].filter((name) => name !== player);
      const remedy = didYouMean(player, others) || `; put "${player} joins" on an earlier line`;
      throw new LineError(`${player} has not joined${remedy}`);
    }
    const common = { ...place, player, timeoutMs };
    if (isNew && action.kind !== "join")
      this.steps.push({ ...common, kind: "join", options: new Map(), withinMs: undefined });
    this.steps.push({ ...common, ...action, withinMs });
  }
}
