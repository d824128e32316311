import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { withCode } from "../../../protocol/errors.ts";
import type { Log } from "../../core/log.ts";
import { messageOf } from "../../core/printable.ts";
import { unavailable } from "../errors.ts";
import { findRisks, type RedisFacts, readFacts } from "./redis-settings.ts";
import type { RedisTarget } from "./redis-url.ts";
import { SCRIPTS, type ScriptName } from "./scripts.ts";

/** How long Redis may take to accept a connection or to answer, before the connection counts as broken. */
const TIMEOUT_MS = 5000;
const REDIAL_MS = 100;
/** Matches the errors that a primary returns after it has become a replica. */
const DEMOTED = /\b(READONLY|MASTERDOWN|UNBLOCKED)\b/;

/** Two checked connections to one primary. Redis needs a separate one for subscriptions. */
interface Connections {
  readonly target: RedisTarget;
  readonly commands: Redis;
  readonly subscriber: Redis;
}

/**
 * A node's connection to its Redis. It runs the scripts, holds the subscriptions, reconnects after a break and follows
 * a failover. ioredis is not allowed to reconnect by itself, because no command may be sent on a new connection before
 * the server's settings are checked and the database is selected.
 */
export class RedisConnection {
  onMessage: ((channel: string, text: string) => void) | undefined;
  /** Called when the subscriptions are back after a break, during which messages may have been missed. */
  onReconnect: (() => void) | undefined;
  readonly target: RedisTarget;
  private readonly acceptsDataLoss: boolean;
  private readonly log: Log;
  private readonly channels = new Set<string>();
  private readonly clients = new Set<Redis>();
  private current: Connections | undefined;
  /** The error of the last attempt to reconnect. */
  private failure: Error | undefined;
  private hasWarned = false;
  private isClosed = false;

  constructor(target: RedisTarget, acceptsDataLoss: boolean, log: Log) {
    this.target = target;
    this.acceptsDataLoss = acceptsDataLoss;
    this.log = log;
  }

  /** The server in use, which after a failover differs from the one in the URL. Undefined while disconnected. */
  get primary(): RedisTarget | undefined {
    return this.current?.target;
  }

  /** The local IP address of the connection to Redis. */
  get localAddress(): string | undefined {
    return this.current?.commands.stream.localAddress;
  }

  /**
   * Connects. Rejects with `store-unavailable` if Redis cannot be used, or `store-unsafe` if its settings can lose
   * data.
   */
  async open(): Promise<void> {
    try {
      const connections = await this.connect(this.target);
      const { commands, subscriber } = connections;
      if (this.channels.size > 0) await subscriber.subscribe(...this.channels);
      if (commands.status !== "ready" || subscriber.status !== "ready" || this.isClosed) throw this.unreachable();
      for (const client of [commands, subscriber]) client.once("end", () => void this.reconnect(connections));
      this.current = connections;
      this.failure = undefined;
    } catch (error) {
      this.disconnect();
      throw error;
    }
  }

  /** Runs one of the scripts, and resolves to its result. Rejects at once while disconnected. */
  async run(script: ScriptName, args: readonly string[]): Promise<unknown> {
    const { current } = this;
    if (current === undefined) throw this.failure ?? this.unreachable();
    const { commands } = current;
    const call = commands[`zstar_${script}` as never] as (args: readonly string[]) => Promise<unknown>;
    try {
      return await call.call(commands, args);
    } catch (error) {
      if ((error as Error).name !== "ReplyError") throw this.unreachable(error);
      if (DEMOTED.test(messageOf(error))) void this.reconnect(current);
      throw error;
    }
  }

  /**
   * Subscribes or unsubscribes. Resolves when Redis has answered, or at once while disconnected. Subscriptions are
   * restored after a reconnect.
   */
  async setSubscribed(channel: string, isSubscribed: boolean): Promise<void> {
    const subscriber = this.current?.subscriber;
    if (isSubscribed) this.channels.add(channel);
    else this.channels.delete(channel);
    if (isSubscribed) await subscriber?.subscribe(channel);
    else await subscriber?.unsubscribe(channel);
  }

  close(): void {
    this.isClosed = true;
    this.disconnect();
  }

  private async reconnect(broken: Connections): Promise<void> {
    if (this.current !== broken) return;
    this.disconnect();
    while (!this.isClosed && this.current === undefined) {
      await this.open().catch((error: Error) => {
        this.failure = error;
        return sleep(REDIAL_MS, undefined, { ref: false });
      });
    }
    if (!this.isClosed) this.onReconnect?.();
  }

  /**
   * Opens both connections. After a planned failover the URL can lead to a replica, and its primary is then used
   * instead.
   */
  private async connect(target: RedisTarget): Promise<Connections> {
    const commands = await this.dial(target, TIMEOUT_MS);
    const facts = await readFacts(commands).catch((cause) => Promise.reject(this.unreachable(cause)));
    if (facts.primary !== undefined) {
      this.disconnect();
      if (target !== this.target)
        throw unavailable(`Redis at ${formatAddress(target)} is a replica, and accepts no writes`);
      return this.connect({ ...target, ...facts.primary });
    }
    this.checkSettings(target, facts);
    // Some hosted services deny SELECT. A new connection is already in database 0, so that one needs no SELECT.
    if (target.database !== 0) {
      await commands.select(target.database).catch((cause) => {
        throw unavailable(
          `cannot use database ${target.database} of Redis at ${formatAddress(target)}: ${messageOf(cause)}`,
        );
      });
    }
    for (const [name, lua] of Object.entries(SCRIPTS))
      commands.defineCommand(`zstar_${name}`, { numberOfKeys: 0, lua });
    const subscriber = await this.dial(target, undefined);
    subscriber.on("message", (channel: string, text: string) => this.onMessage?.(channel, text));
    return { target, commands, subscriber };
  }

  private async dial(target: RedisTarget, socketTimeout: number | undefined): Promise<Redis> {
    const { host, port, username, password, tls } = target;
    const client = new Redis({
      host,
      port,
      username,
      password,
      tls,
      socketTimeout,
      lazyConnect: true,
      retryStrategy: null,
      enableOfflineQueue: false,
      connectTimeout: TIMEOUT_MS,
      keepAlive: TIMEOUT_MS,
    });
    let cause: unknown;
    client.on("error", (error) => {
      cause ??= error;
    });
    this.clients.add(client);
    await client.connect().catch((error) => {
      throw unavailable(`cannot reach Redis at ${formatAddress(target)}: ${messageOf(cause ?? error)}`);
    });
    return client;
  }

  private checkSettings(target: RedisTarget, facts: RedisFacts): void {
    const risks = findRisks(facts);
    const danger = `Redis at ${formatAddress(target)} can lose acknowledged changes: ${risks.join("; ")}`;
    if (risks.length > 0 && !this.acceptsDataLoss) {
      const advice = "Change that, or accept the risk with --accept-data-loss (cluster.acceptDataLoss)";
      throw withCode("store-unsafe", new Error(`${danger}. ${advice}`));
    }
    if (this.hasWarned) return;
    this.hasWarned = true;
    if (risks.length > 0) this.log({ level: "warn", message: danger });
    else if (!facts.settings.has("appendfsync"))
      this.log({ level: "warn", message: "Redis denies CONFIG, so check yourself that it has appendfsync always" });
  }

  private disconnect(): void {
    this.current = undefined;
    for (const client of this.clients) client.disconnect();
    this.clients.clear();
  }

  private unreachable(cause?: unknown): Error {
    return unavailable(`Redis at ${formatAddress(this.target)} cannot be reached`, { cause });
  }
}

function formatAddress({ host, port }: RedisTarget): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}
