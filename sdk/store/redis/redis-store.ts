// The store of a cluster: several server processes (nodes) that share one Redis.
//
// Each node holds a lease, which it renews with a heartbeat five times in each lease period. A room or a named object
// belongs to at most one living node. When a lease expires, another node removes the expired node from the cluster. The
// removed node's rooms become due, which means that the other nodes load them. Records are read and written only by Lua
// scripts (scripts.ts) that first check that the caller is still a member. This fencing keeps a node that was only
// frozen from overwriting its successor's data. Such a node discards what it has in memory and joins again with a new
// id.
//
// `RedisConnection` runs the scripts, and `LeaseWatchdog` renews the lease while the main thread is blocked.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { withCode } from "../../../protocol/errors.ts";
import type { Log } from "../../core/log.ts";
import type { NodeAddress } from "../../core/node-address.ts";
import { messageOf } from "../../core/printable.ts";
import { unavailable } from "../errors.ts";
import {
  type Batch,
  FORMAT_VERSION,
  type KeyRange,
  keyAfter,
  NAMED_HEAD,
  type RangeResult,
  type Records,
  type Store,
  type StoreEvents,
} from "../store.ts";
import { metadataFor, type StoreMetadata, type VersionedGame } from "../versions.ts";
import { commandsOf, type Prefixes } from "./commands.ts";
import { LeaseWatchdog } from "./lease-watchdog.ts";
import type { RedisConnection } from "./redis-connection.ts";
import type { ScriptName } from "./scripts.ts";

/** Where a node can be reached. Other nodes connect to `host` and `port`, and players connect to `address`. */
export interface NodeEndpoint {
  host: string;
  port: number;
  address?: string;
}

export interface LeaseTimes {
  readonly leaseMs: number;
  /** How long the lease is still renewed while the game's code blocks the process. */
  readonly maxBlockedMs: number;
}

/**
 * One membership of a node in the cluster, from joining until the lease is lost. Every counter that Redis keeps for the
 * node is mirrored here, so that none can be carried over into the next membership.
 */
interface Lease {
  readonly id: string;
  /** The cluster's epoch when this node joined. Redis changes the epoch when it is found to have lost data. */
  readonly epoch: string;
  /** Redis's count of joins just after this node joined. A lower count later means that Redis has lost data. */
  readonly joinNumber: number;
  /**
   * Redis counts the scripts that this node runs, and this is the highest count that it has returned. A lower count
   * later means that Redis has lost data.
   */
  scriptCount: number;
  /** The number of the last commit that is known to be durable. */
  lastCommit: number;
  /**
   * When the lease ends, on the `performance.now()` clock. It is measured from before the renewal was sent, so it is
   * never later than the expiry in Redis.
   */
  validUntil: number;
}

const HEARTBEATS_PER_LEASE = 5;
const RETRY_MS = 100;
/** The pub/sub channel on which commits announce their changes to the directory. */
const DIRECTORY_CHANNEL = "directory";
/** The load that a stopping node reports, which is so high that it is given no new room. */
const RETIRED_LOAD = 1e12;
/** The log message for each answer with which a fenced script refuses this node. */
const LOSS_MESSAGES = {
  lost: "this node was silent past its lease, so others have its rooms; it drops its connections and joins again",
  behind:
    "Redis has lost changes that it had acknowledged, as after a flush, a restore or a failover to a replica that lagged; this node drops its connections and goes on from what Redis has",
};

const randomId = (): string => randomBytes(12).toString("base64url");

/** One node's access to the store that its cluster shares. `ClusterNode` makes it and calls `join`. */
export class RedisStore implements Store {
  readonly isShared = true;
  readonly jobMonitor: LeaseWatchdog;
  /** The cluster's shared secret, which authenticates the tunnels between nodes. */
  secret = "";
  /** The living nodes, as of the last heartbeat. */
  nodes = new Map<string, NodeEndpoint & { readonly load: number }>();
  onHeartbeat: (() => void) | undefined;
  private readonly connection: RedisConnection;
  private readonly game: VersionedGame;
  private readonly endpoint: NodeEndpoint;
  private readonly leaseMs: number;
  private readonly log: Log;
  private readonly prefixes: Prefixes;
  /** For each named object that this node is waiting for, the function that ends the wait. */
  private readonly namedWaiters = new Map<string, () => void>();
  private events: StoreEvents | undefined;
  /** Undefined from the loss of a lease until the node has joined again. */
  private lease: Lease | undefined;
  /** Pending while this node adds the named objects of format 1 to the index. */
  private indexing: Promise<void> | undefined;
  private highestPlayerId = 0;
  private hasReportedRefusal = false;
  private isRetired = false;
  private isClosed = false;

  constructor(connection: RedisConnection, game: VersionedGame, endpoint: NodeEndpoint, times: LeaseTimes, log: Log) {
    const keys = `zstar:{${game.hooks.name}}:`;
    this.connection = connection;
    this.game = game;
    this.endpoint = endpoint;
    this.leaseMs = times.leaseMs;
    this.log = log;
    // Pub/sub channels are shared by all databases of a Redis, so their names include the database number.
    this.prefixes = { keys, channels: `${keys}${connection.target.database}:` };
    this.jobMonitor = new LeaseWatchdog(times.leaseMs / HEARTBEATS_PER_LEASE, times.maxBlockedMs, log);
    connection.onMessage = (channel, text) => this.handleMessage(channel.slice(this.prefixes.channels.length), text);
    connection.onReconnect = () => this.events?.onDirectoryStale?.();
  }

  get isLeased(): boolean {
    return performance.now() < (this.lease?.validUntil ?? 0);
  }

  get addresses(): string[] {
    return [...this.nodes.values()].flatMap(({ address, load }) =>
      address === undefined || load >= RETIRED_LOAD ? [] : address,
    );
  }

  /**
   * Joins the cluster with a new id and a new lease. Rejects with `store-incompatible` if the game may not use the
   * stored data, or `store-in-use` if nodes with an older format are still running.
   */
  async join(hasWaited = false): Promise<void> {
    const { connection, prefixes } = this;
    const id = randomId();
    await connection.setSubscribed(prefixes.channels + DIRECTORY_CHANNEL, true);
    const start = performance.now();
    const text = (await connection.run("label", [prefixes.keys])) as string | null;
    const found = text === null ? undefined : (JSON.parse(text) as StoreMetadata);
    const isOlder = found !== undefined && found.format < FORMAT_VERSION;
    const answer = await connection.run("join", [
      ...this.scriptArguments(id),
      this.entry,
      text ?? "",
      JSON.stringify(metadataFor(this.game, found)),
      randomId() + randomId(),
      `${this.highestPlayerId}`,
      `${Number(isOlder)}`,
    ]);
    // Another node has changed the metadata since it was read, so start again.
    if (answer === null) return this.join(hasWaited);
    if (typeof answer === "number") {
      if (hasWaited)
        throw withCode(
          "store-in-use",
          new Error("nodes of an earlier release of zstar still use it; stop all of them first"),
        );
      // A node that has just been killed still has its lease, so wait once for that lease to expire.
      await sleep(answer + RETRY_MS);
      return this.join(true);
    }
    const [secret, epoch, joinNumber] = answer as [string, string, number];
    this.secret = secret;
    this.lease = { id, epoch, joinNumber, scriptCount: 0, lastCommit: 0, validUntil: start + this.leaseMs };
    this.updateWatchdog();
    // A node also joins again after Redis has lost data, and no notification tells which entries were lost.
    this.events?.onDirectoryStale?.();
    await connection.setSubscribed(`${prefixes.channels}node:${id}`, true);
  }

  start(events: StoreEvents): void {
    this.events = events;
    void this.runHeartbeat();
  }

  /** Sends one heartbeat: renews the lease, updates the list of nodes, and reports the rooms that are due. */
  async heartbeat(): Promise<void> {
    const { lease } = this;
    const start = performance.now();
    const [nodes, due] = (await this.run(lease, "beat", [this.entry])) as [string, string[]];
    (lease as Lease).validUntil = start + this.leaseMs;
    this.nodes = new Map(Object.entries(JSON.parse(nodes)));
    this.onHeartbeat?.();
    for (const room of this.isRetired ? [] : due) this.events?.onRoomDue(room);
  }

  async retire(): Promise<boolean> {
    this.isRetired = true;
    await this.heartbeat().catch(() => {});
    return [...this.nodes].some(([id, { load }]) => id !== this.lease?.id && load < RETIRED_LOAD);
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
      const given = new Promise<void>((resolve) => this.namedWaiters.set(key, resolve));
      const taken = (await this.runWithRetry(lease, "takeNamed", [key])) as [string | null, string[], number] | null;
      if (taken === null) {
        // Poll as well as wait, because the holder can die and its notification can be lost.
        await Promise.race([given, sleep(RETRY_MS)]);
        continue;
      }
      const [head, records, othersWaiting] = taken;
      this.namedWaiters.delete(key);
      if (othersWaiting > 0) this.events?.onNamedWanted(key);
      return head === null ? new Map() : recordsOf(records).set(NAMED_HEAD, head);
    }
  }

  async readNamed(range: KeyRange): Promise<RangeResult<Records>> {
    const lease = await this.nextLease();
    const answer = (await this.runWithRetry(lease, "readNamed", [range.prefix, range.from, `${range.limit}`])) as
      | [objects: [key: string, head: string, records: string[]][], lastKey?: string]
      | null;
    if (answer === null) {
      this.indexing ??= this.indexNamed(lease).finally(() => {
        this.indexing = undefined;
      });
      await this.indexing;
      return this.readNamed(range);
    }
    const [objects, lastKey] = answer;
    return {
      objects: objects.map(([key, head, records]) => [key, recordsOf(records).set(NAMED_HEAD, head)]),
      next: lastKey === undefined ? undefined : keyAfter(lastKey),
    };
  }

  async nextPlayerId(): Promise<number> {
    const id = (await this.runWithRetry(await this.nextLease(), "nextPlayerId", [])) as number;
    this.highestPlayerId = Math.max(this.highestPlayerId, id);
    return id;
  }

  /** Reads the directory in parts, so that Redis can serve other nodes in between. */
  async readDirectory(): Promise<Map<string, string>> {
    const lease = await this.nextLease();
    const entries = new Map<string, string>();
    let cursor = "0";
    try {
      do {
        const [next, flat] = (await this.runWithRetry(lease, "scanDirectory", [cursor])) as [string, string[]];
        for (const [room, entry] of recordsOf(flat)) entries.set(room, entry);
        cursor = next;
      } while (cursor !== "0");
    } catch {
      // The lease has been lost, so the read starts again under the next one.
      return this.readDirectory();
    }
    return entries;
  }

  async readTombstone(key: string): Promise<string | undefined> {
    return ((await this.runWithRetry(await this.nextLease(), "readTombstone", [key])) as string | null) ?? undefined;
  }

  /** Only one batch is in flight at a time. So a retried batch gets the same number, and Redis applies it only once. */
  async commit(batch: Batch): Promise<void> {
    const lease = this.lease ?? (await this.nextLease());
    const number = lease.lastCommit + 1;
    await this.run(lease, "commit", [`${number}`].concat(commandsOf(batch, this.prefixes, lease.id)));
    lease.lastCommit = number;
  }

  setSubscribed(channel: string, isSubscribed: boolean): void {
    this.connection.setSubscribed(`${this.prefixes.channels}channel:${channel}`, isSubscribed).catch(() => {});
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.events = undefined;
    await this.run(this.lease, "leave", []).catch(() => {});
    this.lease = undefined;
    this.connection.close();
    await this.jobMonitor.close();
  }

  /** This node's entry in the `nodes` hash, as JSON. */
  private get entry(): string {
    return JSON.stringify({
      ...this.endpoint,
      lease: this.leaseMs,
      load: this.isRetired ? RETIRED_LOAD : (this.events?.load() ?? 0),
    });
  }

  /** Completes the index of named objects in small steps. If it is interrupted, the next listing starts it again. */
  private async indexNamed(lease: Lease): Promise<void> {
    let cursor = "0";
    do cursor = (await this.runWithRetry(lease, "indexNamed", [cursor])) as string;
    while (cursor !== "0");
  }

  private scriptArguments(id: string): string[] {
    return [this.prefixes.keys, this.prefixes.channels, id];
  }

  /** Resolves to the current lease. If the lease has been lost, waits until the node has joined again. */
  private async nextLease(): Promise<Lease> {
    while (this.lease === undefined && !this.isClosed) await sleep(RETRY_MS);
    if (this.lease === undefined) throw withCode("closed", new Error("the server has closed"));
    return this.lease;
  }

  /** Runs a fenced script. Rejects unless this node still has the same lease when the answer arrives. */
  private async run(lease: Lease | undefined, script: ScriptName, args: readonly string[]): Promise<unknown> {
    if (lease !== undefined && lease === this.lease) {
      const fence = [...this.scriptArguments(lease.id), lease.epoch, `${lease.joinNumber}`, `${lease.scriptCount}`];
      const answer = (await this.connection.run(script, fence.concat(args))) as
        | keyof typeof LOSS_MESSAGES
        | [number, unknown];
      if (typeof answer === "string") this.loseLease(lease, LOSS_MESSAGES[answer]);
      else if (lease === this.lease) {
        lease.scriptCount = Math.max(lease.scriptCount, answer[0]);
        return answer[1];
      }
    }
    throw unavailable("this node has lost its lease");
  }

  /**
   * Retries a script until Redis answers. Rejects once the lease is lost, because the caller's room or connection has
   * then been dropped.
   */
  private async runWithRetry(lease: Lease, script: ScriptName, args: readonly string[]): Promise<unknown> {
    for (; ; await sleep(RETRY_MS)) {
      try {
        const answer = await this.run(lease, script, args);
        this.hasReportedRefusal = false;
        return answer;
      } catch (error) {
        if (lease !== this.lease) throw error;
        // The heartbeat already logs an unreachable Redis. It would not notice a Redis that refuses only this script.
        if ((error as Error).name !== "ReplyError" || this.hasReportedRefusal) continue;
        this.hasReportedRefusal = true;
        this.log({ level: "error", message: `Redis refuses ${script}, so players wait: ${messageOf(error)}` });
      }
    }
  }

  private loseLease(lease: Lease, message: string): void {
    if (lease !== this.lease) return;
    this.lease = undefined;
    if (this.isClosed) return;
    this.log({ level: "error", message });
    this.namedWaiters.clear();
    this.connection.setSubscribed(`${this.prefixes.channels}node:${lease.id}`, false).catch(() => {});
    this.events?.onLeaseLost();
  }

  private updateWatchdog(): void {
    const { primary } = this.connection;
    if (primary === undefined || this.lease === undefined) return;
    this.jobMonitor.reportAlive(primary, this.scriptArguments(this.lease.id));
  }

  private async runHeartbeat(): Promise<void> {
    let lastFailure: string | undefined;
    while (!this.isClosed) {
      const { lease } = this;
      try {
        this.updateWatchdog();
        await (lease === undefined ? this.join() : this.heartbeat());
        if (lastFailure !== undefined) this.log({ level: "warn", message: "the lease has been renewed" });
        lastFailure = undefined;
      } catch (error) {
        // The lease has just been lost, which `loseLease` has logged. Join again at once.
        if (lease !== this.lease) continue;
        const failure = `the lease cannot be renewed, so nothing is acknowledged: ${messageOf(error)}`;
        if (failure !== lastFailure && !this.isClosed) this.log({ level: "error", message: failure });
        lastFailure = failure;
      }
      await sleep(this.leaseMs / HEARTBEATS_PER_LEASE, undefined, { ref: false });
    }
  }

  /**
   * Handles a pub/sub message. On a game's channel the text is the sender's id and the message. On this node's own
   * channel it is `given KEY` or `wanted KEY`, about a named object. On the directory's channel it is a room and its entry,
   * as a JSON array.
   */
  private handleMessage(channel: string, text: string): void {
    const [first, rest] = text.split(/ (.*)/s) as [string, string];
    if (channel === DIRECTORY_CHANNEL) {
      const [room, entry] = JSON.parse(text) as [string, string?];
      this.events?.onDirectoryChange?.(room, entry);
    } else if (channel.startsWith("channel:")) {
      if (first !== this.lease?.id) this.events?.onBroadcast(channel.slice("channel:".length), rest);
    } else if (first === "given" && this.namedWaiters.has(rest)) {
      this.namedWaiters.get(rest)?.();
    } else {
      // This also passes on an object that was given to this node after it had stopped waiting.
      this.events?.onNamedWanted(rest);
    }
  }
}

/** Converts the answer of HGETALL, in which fields and values alternate. */
function recordsOf(flat: readonly string[]): Records {
  const records: Records = new Map();
  for (let at = 0; at < flat.length; at += 2) records.set(flat[at] as string, flat[at + 1] as string);
  return records;
}
