import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../printable.ts";
import type { CompiledGame } from "../server/compile-game.ts";
import type { Log } from "../server/log.ts";
import type { Batch, Elsewhere, Records, Store, StoreEvents } from "../store/store.ts";
import { type Label, labelFor } from "../store/versions.ts";
import { commandsOf } from "./commands.ts";
import type { RedisLink } from "./redis-link.ts";
import type { SCRIPTS } from "./scripts.ts";

/** Where a node can be reached: by other nodes, and by players. */
export interface Whereabouts {
  host: string;
  port: number;
  address?: string;
}

const BEATS_A_LEASE = 5;
const RETRY_MS = 100;
/** The load of a node that is stopping, so that it is given no room. */
const RETIRED = 1e12;

const randomId = (): string => randomBytes(12).toString("base64url");
const forEver = new Promise<never>(() => {});

/** One node's side of the store that a cluster shares. It has a new id after each loss of its lease, so an old one stays dead. */
export class RedisStore implements Store {
  readonly isShared = true;
  /** For the links between nodes. */
  secret = "";
  /** The living nodes, as of the last heartbeat. */
  nodes = new Map<string, Whereabouts & { readonly load: number }>();
  onBeat: (() => void) | undefined;
  private readonly link: RedisLink;
  private readonly game: CompiledGame;
  private readonly whereabouts: Whereabouts;
  private readonly leaseMs: number;
  private readonly log: Log;
  private readonly prefix: string;
  /** Each ends a wait for a named object. */
  private readonly awaited = new Map<string, () => void>();
  private readonly numbers = new WeakMap<Batch, number>();
  private events: StoreEvents | undefined;
  /** Undefined between a loss and the next joining. */
  private id: string | undefined;
  private lastCommit = 0;
  private leasedUntil = 0;
  private isRetired = false;
  private isClosed = false;

  constructor(link: RedisLink, game: CompiledGame, whereabouts: Whereabouts, leaseMs: number, log: Log) {
    this.link = link;
    this.game = game;
    this.whereabouts = whereabouts;
    this.leaseMs = leaseMs;
    this.log = log;
    this.prefix = `zstar:{${game.hooks.name}}:`;
    link.listener.on("message", (channel: string, text: string) => this.hear(channel.slice(this.prefix.length), text));
  }

  /** It counts from before the renewal was sent, so it ends no later than Redis's own reckoning. */
  get isLeased(): boolean {
    return performance.now() < this.leasedUntil;
  }

  get addresses(): string[] {
    return [...this.nodes.values()].flatMap(({ address, load }) =>
      address === undefined || load >= RETIRED ? [] : address,
    );
  }

  /** Rejects if the game may not use what is there. */
  async join(): Promise<void> {
    const { link, prefix } = this;
    const [id, start] = [randomId(), performance.now()];
    const found = await link.commands.get(`${prefix}label`);
    const label = JSON.stringify(labelFor(this.game, found === null ? undefined : (JSON.parse(found) as Label)));
    const secret = await link.run("join", [prefix, id, this.entry, found ?? "", label, randomId() + randomId()]);
    if (secret === null) return this.join();
    [this.id, this.secret, this.lastCommit, this.leasedUntil] = [id, secret as string, 0, start + this.leaseMs];
    await link.listener.subscribe(`${prefix}node:${id}`);
  }

  start(events: StoreEvents): void {
    this.events = events;
    void this.keepBeating();
  }

  async beat(): Promise<void> {
    const start = performance.now();
    const [nodes, due] = (await this.run("beat", [this.entry])) as [string, string[]];
    this.leasedUntil = start + this.leaseMs;
    this.nodes = new Map(Object.entries(JSON.parse(nodes)));
    this.onBeat?.();
    for (const room of this.isRetired ? [] : due) this.events?.due(room);
  }

  async retire(): Promise<boolean> {
    this.isRetired = true;
    await this.beat().catch(() => {});
    return [...this.nodes].some(([id, { load }]) => id !== this.id && load < RETIRED);
  }

  async takeRoom(name: string, mustExist: boolean): Promise<Records | Elsewhere> {
    const [where, found, entry] = (await this.insist(() => this.run("takeRoom", [name, `${Number(mustExist)}`]))) as [
      string,
      string[] | string,
      string,
    ];
    if (where === "elsewhere") return { ...(JSON.parse(entry) as Whereabouts), node: found as string };
    return new Map(
      Array.from({ length: found.length / 2 }, (_, at) => [found[2 * at] as string, found[2 * at + 1] as string]),
    );
  }

  async takeNamed(key: string): Promise<string | undefined> {
    // Between a loss and the next joining it would ask under one id, and wait under another.
    while (this.id === undefined && !this.isClosed) await sleep(RETRY_MS);
    for (const { id } = this; id === this.id; ) {
      const given = new Promise<void>((resolve) => this.awaited.set(key, resolve));
      const taken = (await this.insist(() => this.run("takeNamed", [key]))) as [string | null, number] | null;
      if (taken === null) {
        // The holder can die, and word from it can be lost.
        await Promise.race([given, sleep(RETRY_MS)]);
        continue;
      }
      this.awaited.delete(key);
      if (taken[1] > 0) this.events?.wanted(key);
      return taken[0] ?? undefined;
    }
    return forEver;
  }

  nextPlayerId(): Promise<number> {
    return this.insist(() => this.link.commands.incr(`${this.prefix}last-player`));
  }

  async commit(batch: Batch): Promise<void> {
    const number = this.numbers.get(batch) ?? ++this.lastCommit;
    this.numbers.set(batch, number);
    await this.run("commit", [`${number}`].concat(commandsOf(batch, this.prefix, this.id ?? "")));
  }

  listenTo(channel: string, isWanted: boolean): void {
    this.link.listener[isWanted ? "subscribe" : "unsubscribe"](`${this.prefix}channel:${channel}`).catch(() => {});
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.events = undefined;
    await this.run("leave", []).catch(() => {});
    this.link.close();
  }

  private get entry(): string {
    return JSON.stringify({
      ...this.whereabouts,
      lease: this.leaseMs,
      load: this.isRetired ? RETIRED : (this.events?.load() ?? 0),
    });
  }

  private async run(script: keyof typeof SCRIPTS, words: readonly string[]): Promise<unknown> {
    const { id } = this;
    const answer = id === undefined ? "lost" : await this.link.run(script, [this.prefix, id].concat(words));
    if (answer !== "lost" && id === this.id) return answer;
    if (id !== undefined && id === this.id) this.lose(id);
    throw new Error("this node has lost its lease");
  }

  /** It never ends if the lease is lost meanwhile, since whoever asked has then gone. */
  private async insist<T>(call: () => Promise<T>): Promise<T> {
    for (const { id } = this; !this.isClosed && (id === undefined || id === this.id); await sleep(RETRY_MS)) {
      try {
        return await call();
      } catch {
        // The heartbeat tells the log.
      }
    }
    return forEver;
  }

  private lose(id: string): void {
    [this.id, this.leasedUntil] = [undefined, 0];
    if (this.isClosed) return;
    this.log({
      level: "error",
      message:
        "this node was silent past its lease, so others have its rooms; it drops its connections and joins again",
    });
    this.link.listener.unsubscribe(`${this.prefix}node:${id}`).catch(() => {});
    this.events?.lost();
  }

  private async keepBeating(): Promise<void> {
    for (let isAway = false; !this.isClosed; await sleep(this.leaseMs / BEATS_A_LEASE, undefined, { ref: false })) {
      try {
        await (this.id === undefined ? this.join() : this.beat());
        if (isAway) this.log({ level: "warn", message: "the lease has been renewed" });
        isAway = false;
      } catch (error) {
        if (!isAway && !this.isClosed)
          this.log({
            level: "error",
            message: `the lease cannot be renewed, so nothing is acknowledged: ${messageOf(error)}`,
          });
        isAway = true;
      }
    }
  }

  private hear(channel: string, text: string): void {
    const [first, rest] = text.split(/ (.*)/s) as [string, string];
    if (channel.startsWith("channel:")) {
      if (first !== this.id) this.events?.heard(channel.slice("channel:".length), rest);
    } else if (first === "given" && this.awaited.has(rest)) this.awaited.get(rest)?.();
    // Also one that has been given to this node after it stopped waiting.
    else this.events?.wanted(rest);
  }
}
