import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../../core/log.ts";
import type { NodeAddress } from "../../core/node-address.ts";
import { messageOf } from "../../core/printable.ts";
import { type Batch, FORMAT_VERSION, NAMED_HEAD, type Records, type Store, type StoreEvents } from "../store.ts";
import { metadataFor, type StoreMetadata, type VersionedGame } from "../versions.ts";
import { commandsOf, type Prefixes } from "./commands.ts";
import { LeaseWatchdog } from "./lease-watchdog.ts";
import type { RedisConnection } from "./redis-connection.ts";
import type { ScriptName } from "./scripts.ts";

/** Where a node can be reached: by other nodes, and by players. */
export interface NodeEndpoint {
  host: string;
  port: number;
  address?: string;
}

export interface LeaseTimes {
  readonly leaseMs: number;
  /** For how long the lease is kept while the game's code blocks the process. */
  readonly maxBlockedMs: number;
}

/**
 * One stay of a node in the cluster, from joining until it is taken for dead. All that Redis counts for a node is kept
 * here, so that nothing of one stay can be carried into the next.
 */
interface Lease {
  readonly id: string;
  readonly epoch: string;
  readonly joinNumber: number;
  /** The most scripts of this node that Redis has been seen to count. A lower count means that it has lost data. */
  steps: number;
  /** The number of the last commit that is known to be durable. */
  lastCommit: number;
  /** It counts from before the renewal was sent, so it ends no later than Redis's own reckoning. */
  validUntil: number;
}

const BEATS_A_LEASE = 5;
const RETRY_MS = 100;
/** The load of a node that is stopping, so that it is given no room. */
const RETIRED = 1e12;
const LOSSES = {
  lost: "this node was silent past its lease, so others have its rooms; it drops its connections and joins again",
  behind:
    "Redis has lost changes that it had acknowledged, as after a flush, a restore or a failover to a replica that lagged; this node drops its connections and goes on from what Redis has",
};

const randomId = (): string => randomBytes(12).toString("base64url");

/** One node's side of the store that a cluster shares. It has a new id after each loss of its lease, so an old one stays dead. */
export class RedisStore implements Store {
  readonly isShared = true;
  readonly jobMonitor: LeaseWatchdog;
  /** For the links between nodes. */
  secret = "";
  /** The living nodes, as of the last heartbeat. */
  nodes = new Map<string, NodeEndpoint & { readonly load: number }>();
  onBeat: (() => void) | undefined;
  private readonly link: RedisConnection;
  private readonly game: VersionedGame;
  private readonly whereabouts: NodeEndpoint;
  private readonly leaseMs: number;
  private readonly log: Log;
  private readonly prefixes: Prefixes;
  /** Each ends a wait for a named object. */
  private readonly awaited = new Map<string, () => void>();
  private events: StoreEvents | undefined;
  /** Undefined between a loss and the next joining. */
  private lease: Lease | undefined;
  private highestPlayerId = 0;
  private hasReportedRefusal = false;
  private isRetired = false;
  private isClosed = false;

  constructor(link: RedisConnection, game: VersionedGame, whereabouts: NodeEndpoint, times: LeaseTimes, log: Log) {
    const keys = `zstar:{${game.hooks.name}}:`;
    this.link = link;
    this.game = game;
    this.whereabouts = whereabouts;
    this.leaseMs = times.leaseMs;
    this.log = log;
    // All databases of a Redis share its channels.
    this.prefixes = { keys, channels: `${keys}${link.target.database}:` };
    this.jobMonitor = new LeaseWatchdog(times.leaseMs / BEATS_A_LEASE, times.maxBlockedMs, log);
    link.onMessage = (channel, text) => this.hear(channel.slice(this.prefixes.channels.length), text);
  }

  get isLeased(): boolean {
    return performance.now() < (this.lease?.validUntil ?? 0);
  }

  get addresses(): string[] {
    return [...this.nodes.values()].flatMap(({ address, load }) =>
      address === undefined || load >= RETIRED ? [] : address,
    );
  }

  /** Rejects if the game may not use what is there. */
  async join(hasWaited = false): Promise<void> {
    const { link, prefixes } = this;
    const id = randomId();
    const start = performance.now();
    const text = (await link.run("label", [prefixes.keys])) as string | null;
    const found = text === null ? undefined : (JSON.parse(text) as StoreMetadata);
    const isOlder = found !== undefined && found.format < FORMAT_VERSION;
    const answer = await link.run("join", [
      ...this.scriptArguments(id),
      this.entry,
      text ?? "",
      JSON.stringify(metadataFor(this.game, found)),
      randomId() + randomId(),
      `${this.highestPlayerId}`,
      `${Number(isOlder)}`,
    ]);
    if (answer === null) return this.join(hasWaited);
    if (typeof answer === "number") {
      if (hasWaited) throw new Error("nodes of an earlier release of zstar still use it; stop all of them first");
      // A node that has just been killed still has its lease.
      await sleep(answer + RETRY_MS);
      return this.join(true);
    }
    const [secret, epoch, joinNumber] = answer as [string, string, number];
    this.secret = secret;
    this.lease = { id, epoch, joinNumber, steps: 0, lastCommit: 0, validUntil: start + this.leaseMs };
    this.feedWatchdog();
    await link.setSubscribed(`${prefixes.channels}node:${id}`, true);
  }

  start(events: StoreEvents): void {
    this.events = events;
    void this.keepBeating();
  }

  async beat(): Promise<void> {
    const { lease } = this;
    const start = performance.now();
    const [nodes, due] = (await this.run(lease, "beat", [this.entry])) as [string, string[]];
    (lease as Lease).validUntil = start + this.leaseMs;
    this.nodes = new Map(Object.entries(JSON.parse(nodes)));
    this.onBeat?.();
    for (const room of this.isRetired ? [] : due) this.events?.onRoomDue(room);
  }

  async retire(): Promise<boolean> {
    this.isRetired = true;
    await this.beat().catch(() => {});
    return [...this.nodes].some(([id, { load }]) => id !== this.lease?.id && load < RETIRED);
  }

  async takeRoom(name: string, mustExist: boolean): Promise<Records | NodeAddress> {
    const answer = (await this.runWithRetry(await this.nextLease(), "takeRoom", [name, `${Number(mustExist)}`])) as
      | ["elsewhere", node: string, entry: string]
      | ["here", records: string[], stalledJobs: string];
    if (answer[0] === "elsewhere") return { ...(JSON.parse(answer[2]) as NodeEndpoint), node: answer[1] };
    if (answer[2] !== "") this.jobMonitor.stalledJobs = new Set(answer[2].split(" "));
    return recordsOf(answer[1]);
  }

  async takeNamed(key: string): Promise<Records> {
    const lease = await this.nextLease();
    for (;;) {
      const given = new Promise<void>((resolve) => this.awaited.set(key, resolve));
      const taken = (await this.runWithRetry(lease, "takeNamed", [key])) as [string | null, string[], number] | null;
      if (taken === null) {
        // The holder can die, and word from it can be lost.
        await Promise.race([given, sleep(RETRY_MS)]);
        continue;
      }
      const [head, records, othersWaiting] = taken;
      this.awaited.delete(key);
      if (othersWaiting > 0) this.events?.onNamedWanted(key);
      return head === null ? new Map() : recordsOf(records).set(NAMED_HEAD, head);
    }
  }

  async nextPlayerId(): Promise<number> {
    const id = (await this.runWithRetry(await this.nextLease(), "nextPlayerId", [])) as number;
    this.highestPlayerId = Math.max(this.highestPlayerId, id);
    return id;
  }

  /** Only one batch is on its way at a time, so a batch that is tried again gets the same number. */
  async commit(batch: Batch): Promise<void> {
    const lease = this.lease ?? (await this.nextLease());
    const number = lease.lastCommit + 1;
    await this.run(lease, "commit", [`${number}`].concat(commandsOf(batch, this.prefixes, lease.id)));
    lease.lastCommit = number;
  }

  setSubscribed(channel: string, isWanted: boolean): void {
    this.link.setSubscribed(`${this.prefixes.channels}channel:${channel}`, isWanted).catch(() => {});
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.events = undefined;
    await this.run(this.lease, "leave", []).catch(() => {});
    this.lease = undefined;
    this.link.close();
    await this.jobMonitor.close();
  }

  private get entry(): string {
    return JSON.stringify({
      ...this.whereabouts,
      lease: this.leaseMs,
      load: this.isRetired ? RETIRED : (this.events?.load() ?? 0),
    });
  }

  private scriptArguments(id: string): string[] {
    return [this.prefixes.keys, this.prefixes.channels, id];
  }

  /** The present lease, or after a loss the next. */
  private async nextLease(): Promise<Lease> {
    while (this.lease === undefined && !this.isClosed) await sleep(RETRY_MS);
    if (this.lease === undefined) throw new Error("the server has closed");
    return this.lease;
  }

  /** Runs a fenced script. Rejects unless the lease is still this node's when the answer comes. */
  private async run(lease: Lease | undefined, script: ScriptName, words: readonly string[]): Promise<unknown> {
    if (lease !== undefined && lease === this.lease) {
      const fence = [...this.scriptArguments(lease.id), lease.epoch, `${lease.joinNumber}`, `${lease.steps}`];
      const answer = (await this.link.run(script, fence.concat(words))) as keyof typeof LOSSES | [number, unknown];
      if (typeof answer === "string") this.lose(lease, LOSSES[answer]);
      else if (lease === this.lease) {
        lease.steps = Math.max(lease.steps, answer[0]);
        return answer[1];
      }
    }
    throw new Error("this node has lost its lease");
  }

  /** Waits for a Redis that is away. Rejects once the lease is lost, since whoever asked has then been dropped. */
  private async runWithRetry(lease: Lease, script: ScriptName, words: readonly string[]): Promise<unknown> {
    for (; ; await sleep(RETRY_MS)) {
      try {
        const answer = await this.run(lease, script, words);
        this.hasReportedRefusal = false;
        return answer;
      } catch (error) {
        if (lease !== this.lease) throw error;
        // The heartbeat reports a Redis that is away, but not one that refuses only this script.
        if ((error as Error).name !== "ReplyError" || this.hasReportedRefusal) continue;
        this.hasReportedRefusal = true;
        this.log({ level: "error", message: `Redis refuses ${script}, so players wait: ${messageOf(error)}` });
      }
    }
  }

  private lose(lease: Lease, message: string): void {
    if (lease !== this.lease) return;
    this.lease = undefined;
    if (this.isClosed) return;
    this.log({ level: "error", message });
    this.awaited.clear();
    this.link.setSubscribed(`${this.prefixes.channels}node:${lease.id}`, false).catch(() => {});
    this.events?.onLeaseLost();
  }

  private feedWatchdog(): void {
    const { primary } = this.link;
    if (primary === undefined || this.lease === undefined) return;
    this.jobMonitor.feed(primary, this.scriptArguments(this.lease.id));
  }

  private async keepBeating(): Promise<void> {
    let lastFailure: string | undefined;
    while (!this.isClosed) {
      const { lease } = this;
      try {
        this.feedWatchdog();
        await (lease === undefined ? this.join() : this.beat());
        if (lastFailure !== undefined) this.log({ level: "warn", message: "the lease has been renewed" });
        lastFailure = undefined;
      } catch (error) {
        // A lease that has just been lost has been reported, and the node joins again at once.
        if (lease !== this.lease) continue;
        const failure = `the lease cannot be renewed, so nothing is acknowledged: ${messageOf(error)}`;
        if (failure !== lastFailure && !this.isClosed) this.log({ level: "error", message: failure });
        lastFailure = failure;
      }
      await sleep(this.leaseMs / BEATS_A_LEASE, undefined, { ref: false });
    }
  }

  private hear(channel: string, text: string): void {
    const [first, rest] = text.split(/ (.*)/s) as [string, string];
    if (channel.startsWith("channel:")) {
      if (first !== this.lease?.id) this.events?.onBroadcast(channel.slice("channel:".length), rest);
    } else if (first === "given" && this.awaited.has(rest)) this.awaited.get(rest)?.();
    // Also one that has been given to this node after it stopped waiting.
    else this.events?.onNamedWanted(rest);
  }
}

/** Takes the answer of HGETALL. */
function recordsOf(flat: readonly string[]): Records {
  const records: Records = new Map();
  for (let at = 0; at < flat.length; at += 2) records.set(flat[at] as string, flat[at + 1] as string);
  return records;
}
