import { readGreeting } from "../../../../protocol/greeting.ts";
import type { Message } from "../../../../protocol/message.ts";
import type { Secrets } from "../secrets.ts";
import type { Place, PlayerStep, Step } from "../steps.ts";
import { type Display, showTime } from "./display.ts";
import { Failure } from "./failure.ts";
import { Inbox, MAX_INBOX_BYTES } from "./inbox.ts";
import { hasName } from "./match.ts";
import { Player } from "./player.ts";
import { Waiter } from "./waiter.ts";

/** How long the players get to leave at the end. A server that hangs has failed the scenario by then. */
const LEAVING_MS = 3000;

/** How many different names and signatures of a server's messages are remembered. */
const MAX_LABELS = 1000;

/**
 * All players of one run. It keeps their actions in the order of the file, and fails the run as soon as one of them gets
 * something that no line accepts: a faulty message, an `error`, or the end of its connection.
 */
export class Players {
  readonly waiter = new Waiter(() => this.guard());
  /** The signatures with which each name has arrived. */
  readonly seen = new Map<string, Set<string>>();
  /** The number of the running line. An `error` or a close can still be matched by this line or a later one. */
  line = 0;
  /** Whether waiting fails on what no line accepts. It is turned off once the run has its verdict. */
  isGuarding = true;
  private readonly current = new Map<string, Player>();
  /** The earlier stays of players who have joined again. */
  private readonly retired: Player[] = [];
  private readonly steps: readonly PlayerStep[];
  /** For each player, the last line that could accept an `error`, and the last that could accept a close. */
  private readonly lastErrorLine = new Map<string, number>();
  private readonly lastEndLine = new Map<string, number>();
  private readonly display: Display;
  private readonly secrets: Secrets;
  private readonly signal: AbortSignal | undefined;
  private labels = 0;

  constructor(steps: readonly Step[], display: Display, secrets: Secrets, signal: AbortSignal | undefined) {
    this.steps = steps.filter((step) => step.kind !== "wait");
    this.display = display;
    this.secrets = secrets;
    this.signal = signal;
    for (const step of this.steps) {
      const takesError = step.kind === "expect" ? step.message.name === "error" : step.kind === "join" && step.refusal;
      const takesBye = step.kind === "closed" || (step.kind === "expect" && hasName(step.message, "bye"));
      if (takesError) this.lastErrorLine.set(step.player, step.line);
      if (takesError || takesBye) this.lastEndLine.set(step.player, step.line);
    }
  }

  get size(): number {
    return this.current.size;
  }

  get connected(): Player[] {
    return [...this.current.values()].filter(({ status }) => status === "open");
  }

  find(name: string): Player | undefined {
    return this.current.get(name);
  }

  /** The parser puts a join before each player's first step, so the player exists. */
  get(name: string): Player {
    return this.current.get(name) as Player;
  }

  /** Returns the player if it is connected, and otherwise fails. */
  require(name: string): Player {
    const player = this.get(name);
    if (player.status === "open") return player;
    throw new Failure(`${name} to be connected`, this.absence(player));
  }

  /** Says why a player is not connected. */
  absence({ name, status, ending }: Player): string {
    if (status === "left") return `${name} has left; write "${name} joins" to come back`;
    if (status === "dropped") return `${name} has dropped; write "${name} resumes" or "${name} reconnects" first`;
    return ending?.what ?? "no answer to the greeting";
  }

  /** Starts a new stay under a name. Whatever is wrong with that name's earlier stay fails the run now. */
  add(name: string, place: Place): Player {
    const earlier = this.current.get(name);
    if (earlier !== undefined) {
      this.check(earlier, Number.POSITIVE_INFINITY);
      this.retired.push(earlier);
    }
    const patterns = this.steps.flatMap((step) =>
      step.player === name && (step.kind === "expect" || step.kind === "absent") ? (step.message ?? []) : [],
    );
    const wanted = new Map<string, boolean>();
    const inbox = new Inbox((message) => {
      const isWanted = wanted.get(message) ?? patterns.some((pattern) => hasName(pattern, message));
      wanted.set(message, isWanted);
      return isWanted;
    });
    if (earlier !== undefined) inbox.inherit(earlier.inbox);
    const player = new Player({
      name,
      inbox,
      place,
      waiter: this.waiter,
      currentLine: () => this.line,
      onMessage: (message) => this.note(message),
    });
    this.current.set(name, player);
    return player;
  }

  /** Waits until the server has handled all that the players have sent, except for one player's messages. */
  async settle(timeoutMs: number, except?: Player): Promise<void> {
    const findBehind = (): Player | undefined =>
      this.connected.find((player) => player !== except && player.unconfirmed.length > 0);
    await this.waiter.until(() => findBehind() === undefined, timeoutMs);
    const behind = findBehind();
    if (behind === undefined) return;
    const expected = `the pong of a ping that ${behind.name} sent after this line, within ${showTime(timeoutMs)}`;
    const details = ["A server must answer each ping (CONN-20). Has it hung, or not flushed its output?"];
    throw new Failure(expected, "no pong", { place: behind.unconfirmed[0], details });
  }

  /** Waits until a player has received what the server has sent in reply to anybody's messages so far. */
  async catchUp(player: Player, place: Place, timeoutMs: number): Promise<void> {
    await this.settle(timeoutMs, player);
    if (player.status === "open") player.confirm(place);
    await this.settle(timeoutMs);
  }

  /** Waits for the last replies, and then fails on anything that no line has accepted. */
  async finish(place: Place, timeoutMs: number): Promise<void> {
    this.line = Number.POSITIVE_INFINITY;
    await this.settle(timeoutMs);
    for (const player of this.connected) player.confirm(place);
    await this.settle(timeoutMs);
  }

  /** Makes the connected players leave, and fails on what the server sends them before it closes. */
  async leaveAll(place: Place): Promise<void> {
    const leaving = this.connected;
    for (const player of leaving) player.leave(place);
    await this.waiter.until(() => leaving.every(({ isReleased }) => isReleased), LEAVING_MS);
  }

  /** Ends what is left of the players. One that is away resumes first, or the server would keep it during the next file. */
  async close(): Promise<void> {
    const all = [...this.retired, ...this.current.values()];
    const away = all.filter((player) => player.canResume && (player.status === "dropped" || player.status === "ended"));
    this.isGuarding = false;
    for (const player of away) player.resume({ line: 0, source: "" });
    await this.waiter.until(() => away.every(({ status }) => status !== "resuming"), LEAVING_MS);
    const staying = all.filter(({ status }) => status !== "left");
    for (const player of all) player.close();
    await this.waiter.until(() => staying.every(({ isReleased }) => isReleased), LEAVING_MS);
    for (const player of all) player.client?.connection.destroy();
  }

  private guard(): void {
    if (!this.isGuarding) return;
    this.signal?.throwIfAborted();
    for (const player of this.current.values()) this.check(player, this.line);
  }

  /** Throws if a player has something that neither `line` nor a later one could accept. */
  private check(player: Player, line: number): void {
    const { name, fault, inbox, ending } = player;
    if (fault !== undefined) throw new Failure(`only valid messages to ${name}`, fault.what, { place: fault.cause });
    if (inbox.isFull) {
      const actual = `more than ${MAX_INBOX_BYTES / 2 ** 20} MiB; write "${name} skips" now and then`;
      throw new Failure(`no more messages to ${name} than can be kept`, actual);
    }
    for (const { message, cause, passedBy } of inbox.errors) {
      if (passedBy === undefined && line <= (this.lastErrorLine.get(name) ?? 0)) continue;
      const details = [`If that is right, expect it: ${name}< error ss ${this.display.word(message.values[0])} *`];
      throw new Failure(`no error for ${name}`, this.display.message(message), { place: cause, details });
    }
    if (ending === undefined || player.isEndExpected || line <= (this.lastEndLine.get(name) ?? 0)) return;
    if (player.client === undefined) throw new Failure(`${name} to join`, ending.what, { place: ending.cause });
    const details = [`If that is right, expect it: ${name} is closed`];
    throw new Failure(`${name} to stay connected`, ending.what, { details });
  }

  private note(message: Message): void {
    const { name, signature } = message;
    if (name === "olleh" && signature.startsWith("s[*s")) this.secrets.add(readGreeting(message).options.get("resume"));
    if (this.seen.get(name)?.has(signature) || this.labels++ >= MAX_LABELS) return;
    this.seen.set(name, (this.seen.get(name) ?? new Set<string>()).add(signature));
  }
}
