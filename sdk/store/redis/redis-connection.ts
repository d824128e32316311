import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import type { Log } from "../../core/log.ts";
import { messageOf } from "../../core/printable.ts";
import { findRisks, type RedisFacts, readFacts } from "./redis-settings.ts";
import type { RedisTarget } from "./redis-url.ts";
import { SCRIPTS, type ScriptName } from "./scripts.ts";

const SILENCE_MS = 5000;
const REDIAL_MS = 100;
/** The errors of a primary that has become a replica. */
const DEMOTED = /\b(READONLY|MASTERDOWN|UNBLOCKED)\b/;

/** Two checked connections to one primary. Redis needs a separate one for subscriptions. */
interface Connections {
  readonly target: RedisTarget;
  readonly commands: Redis;
  readonly subscriber: Redis;
}

/**
 * A node's connection to its Redis, which is made anew after each break. No command is sent on a connection until its
 * database is selected and its server's settings are checked, so ioredis is not left to reconnect by itself.
 */
export class RedisConnection {
  onMessage: ((channel: string, text: string) => void) | undefined;
  readonly target: RedisTarget;
  private readonly acceptsDataLoss: boolean;
  private readonly log: Log;
  private readonly channels = new Set<string>();
  private readonly clients = new Set<Redis>();
  private current: Connections | undefined;
  /** Why the last attempt to connect again has failed. */
  private failure: Error | undefined;
  private hasWarned = false;
  private isClosed = false;

  constructor(target: RedisTarget, acceptsDataLoss: boolean, log: Log) {
    this.target = target;
    this.acceptsDataLoss = acceptsDataLoss;
    this.log = log;
  }

  /** The server that is in use now, which after a failover is not the one in the URL. Undefined during a break. */
  get primary(): RedisTarget | undefined {
    return this.current?.target;
  }

  /** This machine's address on the way to Redis. */
  get localAddress(): string | undefined {
    return this.current?.commands.stream.localAddress;
  }

  /** Rejects with the cause if Redis cannot be reached or must not be used. */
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

  /** Rejects at once during a break. */
  async run(script: ScriptName, words: readonly string[]): Promise<unknown> {
    const { current } = this;
    if (current === undefined) throw this.failure ?? this.unreachable();
    const { commands } = current;
    const call = commands[`zstar_${script}` as never] as (words: readonly string[]) => Promise<unknown>;
    try {
      return await call.call(commands, words);
    } catch (error) {
      if ((error as Error).name !== "ReplyError") throw this.unreachable(error);
      if (DEMOTED.test(messageOf(error))) void this.reconnect(current);
      throw error;
    }
  }

  /** Resolves when Redis has answered, or at once during a break. A new connection subscribes again. */
  async setSubscribed(channel: string, isWanted: boolean): Promise<void> {
    const subscriber = this.current?.subscriber;
    if (isWanted) this.channels.add(channel);
    else this.channels.delete(channel);
    await (isWanted ? subscriber?.subscribe(channel) : subscriber?.unsubscribe(channel));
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
  }

  /** After a planned failover the address in the URL can lead to a replica, which names its primary. */
  private async connect(target: RedisTarget): Promise<Connections> {
    const commands = await this.dial(target, SILENCE_MS);
    const facts = await readFacts(commands).catch((cause) => Promise.reject(this.unreachable(cause)));
    if (facts.primary !== undefined) {
      this.disconnect();
      if (target !== this.target) throw new Error(`Redis at ${placeOf(target)} is a replica, and takes no writes`);
      return this.connect({ ...target, ...facts.primary });
    }
    this.checkSettings(target, facts);
    // Some services deny SELECT, and a new connection is in database 0 without it.
    if (target.database !== 0) {
      await commands.select(target.database).catch((cause) => {
        throw new Error(`cannot use database ${target.database} of Redis at ${placeOf(target)}: ${messageOf(cause)}`);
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
      ...{ host, port, username, password, tls, socketTimeout },
      lazyConnect: true,
      retryStrategy: null,
      enableOfflineQueue: false,
      connectTimeout: SILENCE_MS,
      keepAlive: SILENCE_MS,
    });
    let cause: unknown;
    client.on("error", (error) => {
      cause ??= error;
    });
    this.clients.add(client);
    await client.connect().catch((error) => {
      throw new Error(`cannot reach Redis at ${placeOf(target)}: ${messageOf(cause ?? error)}`);
    });
    return client;
  }

  private checkSettings(target: RedisTarget, facts: RedisFacts): void {
    const risks = findRisks(facts);
    const danger = `Redis at ${placeOf(target)} can lose acknowledged changes: ${risks.join("; ")}`;
    if (risks.length > 0 && !this.acceptsDataLoss)
      throw new Error(`${danger}. Change that, or accept the risk with --accept-data-loss (cluster.acceptDataLoss)`);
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
    return new Error(`Redis at ${placeOf(this.target)} cannot be reached`, { cause });
  }
}

function placeOf({ host, port }: RedisTarget): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}
