// Writes a capture's events as the lines of a scenario.

import type { Message } from "../../../../protocol/message.ts";
import { parseJson } from "../run/match.ts";
import type { Event, Visit } from "./events.ts";
import type { Loosening } from "./loosening.ts";
import { SECRET_KEY, ValueWriter } from "./value-writer.ts";

/** A shorter pause between two actions gets no `wait`. */
const MIN_WAIT_SECONDS = 0.3;

/** The options of a greeting that a client writes by itself, and those that are secret. */
const OWN_OPTIONS = ["version", "urlPath", "handled", "attempt", "uncounted", "resume", "token", "takeover", "name"];

const RESERVED_NAMES = ["wait", "timeout", "env", "unique"];

export interface Draft {
  readonly text: string;
  /** The event behind each line, by the line's number. */
  readonly events: ReadonlyMap<number, Event>;
  /** The variables that the scenario takes from the environment, with their recorded values where the capture has them. */
  readonly environment: ReadonlyMap<string, string | undefined>;
}

/** `loosening` says what runs against the server have shown to differ. Without it, the draft trusts no number. */
export function writeDraft(events: readonly Event[], loosening: Loosening | undefined): Draft {
  const writer = new DraftWriter(events, loosening);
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
    lines.push({ text: writer.line(event), event });
  }
  const { environment } = writer.values.texts;
  const header = ["# Made from a capture. Delete the lines and the waits that do not matter."];
  if (environment.size > 0) header.push(`# Set these in the environment: ${[...environment.keys()].join(", ")}`);
  lines.unshift(...header.map((text) => ({ text })));
  return {
    text: `${lines.map(({ text }) => text).join("\n")}\n`,
    events: new Map(lines.flatMap(({ event }, index) => (event === undefined ? [] : [[index + 1, event]]))),
    environment,
  };
}

class DraftWriter {
  readonly values: ValueWriter;
  private readonly loosening: Loosening | undefined;
  /** The player of each visit so far. */
  private readonly players = new Map<Visit, string>();
  /** The visits that a later one resumes or takes over. */
  private readonly continued = new Map<Visit, Visit>();
  /** The players who have not left or been refused. */
  private readonly present = new Set<string>();
  private readonly dropped = new Set<Visit>();

  constructor(events: readonly Event[], loosening: Loosening | undefined) {
    this.loosening = loosening;
    const sent = events.flatMap(({ kind, message }) => (kind === "send" || kind === "call" ? (message ?? []) : []));
    this.values = new ValueWriter(sent, loosening !== undefined);
    const lastOfId = new Map<string, Visit>();
    for (const { kind, visit } of events) {
      const options = kind === "join" ? visit.olleh?.options : undefined;
      const id = `${options?.get("id")} ${options?.get("room")}`;
      const earlier = lastOfId.get(id);
      if (earlier && (options?.get("resumed") === "1" || options?.get("takeover") === "1"))
        this.continued.set(visit, earlier);
      if (options?.has("id")) lastOfId.set(id, visit);
    }
    for (const { kind, visit } of events) if (kind === "drop") this.dropped.add(visit);
  }

  line(event: Event): string {
    const { values } = this;
    values.givenUp = [];
    const text =
      event.kind === "join" ? this.join(event.visit) : this.step(event, this.players.get(event.visit) as string);
    return values.givenUp.length === 0 ? text : `${text}  # recorded: ${values.givenUp.slice(0, 12).join(" ")}`;
  }

  private step(event: Event, player: string): string {
    const { values, loosening } = this;
    const message = event.message as Message;
    const levelAt = loosening?.levelsOf(event) ?? (() => 0);
    switch (event.kind) {
      case "leave":
        this.present.delete(player);
        return `${player} leaves`;
      case "drop":
        // The old connection of a session can be seen to close only after the new one has begun.
        return [...this.players].findLast(([, name]) => name === player)?.[0] === event.visit ? `${player} drops` : "";
      case "set":
        return `${player} sets ${values.string(event.control as string, [], undefined, false)} ${message.values[1]}`;
      case "call":
        return this.call(event, player);
      case "expect":
        // An error's explanation is for people, and can have a line number that depends on all earlier traffic.
        if (message.name === "error")
          return `${player}< error ss ${values.string(String(message.values[0]), [], undefined, false)} *`;
        return `${player}< ${values.message(message, levelAt)}`;
      default:
        return `${player}> ${values.message(message)}`;
    }
  }

  private call(event: Event, player: string): string {
    const { values, loosening } = this;
    const { answer } = event;
    const message = event.message as Message;
    const input = parseJson(String(message.values[2] ?? "null"));
    if (answer === undefined || input === undefined || loosening?.isDropped(event))
      return `${player}> ${values.message(message)}`;
    const name = values.string(String(message.values[1]), [], undefined, false);
    const call = `${player} calls ${name}${input === null ? "" : ` ${values.json(input)}`}`;
    const levelAt = loosening?.levelsOf(event) ?? (() => 0);
    if (answer.name === "refusal")
      return `${call} -> refused${levelAt(["code"]) > 0 ? "" : ` ${values.string(String(answer.values[1]), [], undefined, false)}`}`;
    const result = values.json(parseJson(String(answer.values[1])) ?? null, levelAt);
    return result === "*" ? call : `${call} -> ${result}`;
  }

  private join(visit: Visit): string {
    const { values } = this;
    const { hello, olleh, refusal } = visit;
    const earlier = this.continued.get(visit);
    const earlierPlayer = earlier && this.players.get(earlier);
    if (earlierPlayer !== undefined && olleh?.options.get("resumed") === "1") {
      this.players.set(visit, earlierPlayer);
      return `${earlierPlayer} resumes`;
    }
    const player = this.freeName(hello.name);
    const word = (key: string, value: string): string => `${key}=${values.string(value, [key], undefined, false)}`;
    const words = [player, "joins"];
    if (hello.name !== player) words.push(word("name", hello.name));
    for (const [key, value] of hello.options) {
      if (OWN_OPTIONS.includes(key) || !/^[\w.-]+$/.test(key)) continue;
      const content = value.startsWith("{") ? parseJson(value) : undefined;
      if (key === "invitation" && !values.texts.variables.has(value))
        words.push(`${key}=${values.string(value, ["invitation_secret"], undefined, false)}`);
      else
        words.push(content === undefined || SECRET_KEY.test(key) ? word(key, value) : `${key}=${values.json(content)}`);
    }
    if (earlierPlayer !== undefined) words.push(`takeover=$${earlierPlayer}.resume`);
    if (this.dropped.has(visit) && olleh?.options.has("window") === false) words.push("resume=off");
    if (refusal !== undefined) words.push("-> refused");
    else this.admit(visit, player);
    return words.join(" ");
  }

  /** Notes the values that the server has given a player, which later lines write as that player's variables. */
  private admit(visit: Visit, player: string): void {
    const { texts, ids } = this.values;
    const { hello, olleh: { options } = hello } = visit;
    this.players.set(visit, player);
    this.present.add(player);
    // A player who joins again gets new values, so its variables no longer stand for the old ones.
    for (const [id, variable] of ids) if (variable === `$${player}.id`) ids.delete(id);
    for (const [value, variable] of texts.variables)
      if (variable.startsWith(`${player}.`)) texts.variables.delete(value);
    if (options.has("id")) ids.set(Number(options.get("id")), `$${player}.id`);
    const given = {
      name: options.get("player") === hello.name ? undefined : options.get("player"),
      room:
        hello.options.has("roomJoin") && options.get("room") !== hello.options.get("room")
          ? options.get("room")
          : undefined,
      invitation: options.get("invitation"),
    };
    for (const [member, value] of Object.entries(given)) texts.name(value ?? "", `${player}.${member}`);
  }

  private freeName(recorded: string): string {
    const stem =
      /^[\p{L}_][\p{L}\p{N}_]{0,31}$/u.test(recorded) && !RESERVED_NAMES.includes(recorded) ? recorded : "player";
    let name = stem;
    for (let number = 2; this.present.has(name); number++) name = `${stem}${number}`;
    return name;
  }
}
