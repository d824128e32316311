import { didYouMean } from "../../suggest.ts";
import type { Variable } from "../steps.ts";

/** A mistake in one line. The parser adds the file and the line's number. */
export class LineError extends Error {}

export type Environment = Readonly<Record<string, string | undefined>>;

/** The variable whose value differs in each run of a file. */
export const UNIQUE = "unique";
/** The variable whose members are the environment's variables. */
export const ENV = "env";

/** The names that the lines so far have introduced. With it, a misspelt variable is found before anything connects. */
export class Scope {
  readonly players = new Set<string>();
  /** The environment's variables that the file uses. */
  readonly environment = new Map<string, string>();
  private readonly captures = new Set<string>();
  private readonly available: Environment;

  constructor(available: Environment) {
    this.available = available;
  }

  addPlayer(name: string): void {
    if (this.captures.has(name)) throw new LineError(`${name} is a captured value; give the player another name`);
    this.players.add(name);
  }

  addCapture(name: string): void {
    if (this.hasMembers(name) || name === UNIQUE) throw new LineError(`$${name} is taken; capture under another name`);
    this.captures.add(name);
  }

  /** Whether a dot after `$name` starts a member. After any other variable, the dot is part of the text around it. */
  hasMembers(name: string): boolean {
    return name === ENV || this.players.has(name);
  }

  use(name: string, members: readonly string[]): Variable {
    const [member] = members;
    if (this.captures.has(name) || name === UNIQUE) return { kind: "variable", name, members };
    if (!this.hasMembers(name)) {
      const guess = didYouMean(name, [...this.captures, ...this.players, UNIQUE]);
      const remedy = guess || `; capture it first with $${name}=*, or write \\$ for a dollar sign`;
      throw new LineError(`$${name} has no value${remedy}`);
    }
    if (member === undefined)
      throw new LineError(`$${name} needs a member, as in $${name}.${name === ENV ? "TOKEN" : "id"}`);
    if (name === ENV) {
      const value = this.available[member];
      if (typeof value !== "string") throw new LineError(`the environment variable ${member} is not set`);
      this.environment.set(member, value);
    }
    return { kind: "variable", name, members };
  }
}
