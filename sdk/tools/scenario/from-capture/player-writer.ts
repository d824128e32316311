import type { Event, Visit } from "./events.ts";
import { jsonIn, type ValueWriter } from "./value-writer.ts";

/** The options of a greeting that a client writes by itself, and those that are secret. */
const OWN_OPTIONS = ["version", "urlPath", "handled", "attempt", "uncounted", "resume", "token", "takeover", "name"];

const RESERVED_NAMES = ["wait", "timeout", "env", "unique"];

/** Gives each recorded connection a player, and writes the lines on which players come and go. */
export class PlayerWriter {
  private readonly values: ValueWriter;
  private readonly names = new Map<Visit, string>();
  /** For a visit that resumes or takes over a player, that player's visit before. */
  private readonly earlier = new Map<Visit, Visit>();
  /** The visits that a later one resumes. Their `drops` has to stand before that `resumes`. */
  private readonly resumed = new Set<Visit>();
  /** The visits that end with no `bye`, and whose `drops` has not been written yet. */
  private readonly toDrop = new Set<Visit>();
  /** The names of the players who are connected, or are going to resume. */
  private readonly taken = new Set<string>();

  constructor(events: readonly Event[], values: ValueWriter) {
    this.values = values;
    const lastVisits = new Map<string, Visit>();
    for (const { kind, visit } of events) {
      const options = visit.olleh?.options;
      if (kind === "drop") this.toDrop.add(visit);
      if (kind !== "join" || !options?.has("id")) continue;
      const player = `${options.get("id")} ${options.get("room")}`;
      const earlier = lastVisits.get(player);
      lastVisits.set(player, visit);
      if (earlier === undefined) continue;
      if (options.get("resumed") === "1") {
        this.resumed.add(earlier);
        this.toDrop.add(earlier);
      }
      if (options.get("resumed") === "1" || options.get("takeover") === "1") this.earlier.set(visit, earlier);
    }
  }

  /** A visit has its name from its join on. */
  nameOf(visit: Visit): string {
    return this.names.get(visit) as string;
  }

  join(visit: Visit): string[] {
    const { hello, olleh, refusal } = visit;
    const earlier = this.earlier.get(visit);
    if (earlier !== undefined && this.resumed.has(earlier)) {
      // The old connection of a session can be seen to close only after the new one has begun.
      this.names.set(visit, this.nameOf(earlier));
      return [...this.drop(earlier), `${this.nameOf(visit)} resumes`];
    }
    const name = this.freeName(hello.name);
    const words = [name, "joins"];
    if (hello.name !== name) words.push(this.option("name", hello.name));
    for (const [key, value] of hello.options) {
      if (!OWN_OPTIONS.includes(key) && /^[\w.-]+$/.test(key)) words.push(this.option(key, value));
    }
    if (earlier !== undefined) words.push(`takeover=$${this.nameOf(earlier)}.resume`);
    if (this.toDrop.has(visit) && !olleh?.options.has("window")) words.push("resume=off");
    if (refusal === undefined) {
      this.admit(visit, name);
      return [words.join(" ")];
    }
    // A refusal that gives no word for its cause is likely to be the login's, and a capture has no tokens.
    const [, , cause] = refusal.values;
    if (typeof cause !== "string") return [`# ${words.join(" ")} token=... -> refused`];
    return [`${words.join(" ")} -> refused ${this.values.word(cause)}`];
  }

  leave(visit: Visit): string[] {
    this.taken.delete(this.nameOf(visit));
    return [`${this.nameOf(visit)} leaves`];
  }

  drop(visit: Visit): string[] {
    if (!this.toDrop.delete(visit)) return [];
    if (!this.resumed.has(visit)) this.taken.delete(this.nameOf(visit));
    return [`${this.nameOf(visit)} drops`];
  }

  private option(key: string, value: string): string {
    const { values } = this;
    const content = jsonIn(value);
    // An invitation that no player of this capture was given is a secret of its own.
    const isSecret = key === "invitation" && !values.texts.variables.has(value);
    if (isSecret) return `${key}=$${values.texts.secret(key, value)}`;
    return `${key}=${content === undefined ? values.word(value, key) : values.json(content, undefined, [key])}`;
  }

  /** Notes the values that the server has given a player, which later lines write as that player's variables. */
  private admit(visit: Visit, name: string): void {
    const { texts, ids } = this.values;
    const asked = visit.hello.options;
    const given = visit.olleh?.options ?? new Map<string, string>();
    this.names.set(visit, name);
    this.taken.add(name);
    // A player who joins again gets new values, so its variables no longer stand for the old ones.
    for (const [id, variable] of ids) if (variable === `$${name}.id`) ids.delete(id);
    for (const [value, variable] of texts.variables) if (variable.startsWith(`${name}.`)) texts.variables.delete(value);

    if (given.has("id")) ids.set(Number(given.get("id")), `$${name}.id`);
    if (given.get("player") !== visit.hello.name) texts.name(given.get("player"), `${name}.name`);
    if (asked.has("roomJoin") && given.get("room") !== asked.get("room")) texts.name(given.get("room"), `${name}.room`);
    texts.name(given.get("invitation"), `${name}.invitation`);
  }

  private freeName(recorded: string): string {
    const isUsable = /^[\p{L}_][\p{L}\p{N}_]{0,31}$/u.test(recorded) && !RESERVED_NAMES.includes(recorded);
    const stem = isUsable ? recorded : "player";
    let name = stem;
    for (let number = 2; this.taken.has(name); number++) name = `${stem}${number}`;
    return name;
  }
}
