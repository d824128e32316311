// Writes a capture's events as the lines of a scenario.

import type { Message } from "../../../../protocol/message.ts";
import { readJson } from "../../../core/call-json.ts";
import { parseJson } from "../values.ts";
import type { Event } from "./events.ts";
import { LEVELS, type LevelAt, type Loosening } from "./loosening.ts";
import { PlayerWriter } from "./player-writer.ts";
import { ValueWriter } from "./value-writer.ts";

/** A shorter pause between two actions gets no `wait`. */
const MIN_WAIT_SECONDS = 0.3;

const HEADER = [
  "# Made from a capture. Delete the lines and the waits that do not matter.",
  "# The state and the scene are left out. To check them, add state and sees lines.",
];

/** How many of the numbers that a line has given up are kept in its comment. */
const MAX_RECORDED = 12;

export interface Draft {
  readonly text: string;
  /** The event behind each line, by the line's number. */
  readonly events: ReadonlyMap<number, Event>;
  /** The variables that the scenario takes from the environment, with their recorded values where the capture has them. */
  readonly environment: ReadonlyMap<string, string | undefined>;
}

/** `loosening` says what runs against the server have shown to differ. Without it, the draft trusts no number. */
export function writeDraft(events: readonly Event[], loosening: Loosening | undefined): Draft {
  const writer = new LineWriter(events, loosening);
  const lines: { text: string; event?: Event }[] = [];
  let lastActionAt = events[0]?.seconds ?? 0;
  for (const event of events) {
    if (event.kind === "expect" && loosening?.isDropped(event)) continue;
    if (event.kind !== "expect") {
      const pause = event.seconds - lastActionAt;
      lastActionAt = event.seconds;
      if (lines.at(-1)?.event?.kind === "expect") lines.push({ text: "" });
      if (pause >= MIN_WAIT_SECONDS) lines.push({ text: `wait ${Math.ceil(pause * 10) / 10}s` });
    }
    for (const text of writer.lines(event)) lines.push({ text, event });
  }
  const { environment } = writer.values.texts;
  const header = [...HEADER];
  if (environment.size > 0) header.push(`# Set these in the environment: ${[...environment.keys()].join(", ")}`);
  lines.unshift(...header.map((text) => ({ text })));
  return {
    text: `${lines.map(({ text }) => text).join("\n")}\n`,
    events: new Map(lines.flatMap(({ event }, index) => (event === undefined ? [] : [[index + 1, event]]))),
    environment,
  };
}

class LineWriter {
  readonly values: ValueWriter;
  private readonly players: PlayerWriter;
  private readonly loosening: Loosening | undefined;

  constructor(events: readonly Event[], loosening: Loosening | undefined) {
    const sent = events.flatMap(({ kind, message }) => (kind === "send" || kind === "call" ? (message ?? []) : []));
    this.values = new ValueWriter(sent, loosening !== undefined);
    this.players = new PlayerWriter(events, this.values);
    this.loosening = loosening;
  }

  lines(event: Event): string[] {
    const { kind, visit } = event;
    if (kind === "join" || kind === "leave" || kind === "drop") return this.players[kind](visit);
    const line = this.players.nameOf(visit) + this.action(event, event.message as Message);
    const recorded = this.values.givenUp.splice(0).slice(0, MAX_RECORDED);
    return [recorded.length === 0 ? line : `${line}  # recorded: ${recorded.join(" ")}`];
  }

  /** Writes what follows the player's name. */
  private action(event: Event, message: Message): string {
    const { values, loosening } = this;
    const levelAt = loosening?.levelsOf(event) ?? (() => LEVELS.exact);
    if (event.kind === "set") return ` sets ${values.word(event.control as string)} ${message.values[1]}`;
    if (event.isHiddenLine) {
      const line = `> chatMSG si $${values.texts.hiddenLine()} ${message.values[1] ?? 0}`;
      return `${line}  # left out of the capture, in case it was a password`;
    }
    if (event.kind === "expect") {
      // An error's explanation is for people, and can have a line number that depends on all earlier traffic.
      if (message.name === "error") return `< error ss ${values.word(String(message.values[0]))} *`;
      return `< ${values.message(message, levelAt)}`;
    }
    // A call whose outcome differs between runs is sent as a plain message, so that any answer will do.
    const call = event.kind === "call" && !loosening?.isDropped(event) ? this.call(event, message, levelAt) : undefined;
    return call ?? `> ${values.message(message)}`;
  }

  /** Returns undefined if the call has had no answer, or its input is not JSON. */
  private call({ answer }: Event, message: Message, levelAt: LevelAt): string | undefined {
    const { values } = this;
    const [, name, json = "null"] = message.values as [number, string, string?];
    const input = readJson(json, "the input");
    if (answer === undefined || input.problem !== undefined) return undefined;
    const call = ` calls ${values.word(name)}${input.value === null ? "" : ` ${values.json(parseJson(json))}`}`;
    const outcome = answer.values[1] as string;
    if (answer.name === "refusal")
      return levelAt(["code"]) === LEVELS.exact ? `${call} -> refused ${values.word(outcome)}` : `${call} -> refused`;
    const value = readJson(outcome, "the result").problem === undefined ? parseJson(outcome) : null;
    return value === null ? call : `${call} -> ${values.json(value, levelAt)}`;
  }
}
