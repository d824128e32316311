import { Redis } from "ioredis";
import { messageOf } from "../printable.ts";
import type { Log } from "../server/log.ts";
import { SCRIPTS } from "./scripts.ts";

/** What the guarantees need. */
const SETTINGS = { appendonly: "yes", appendfsync: "always", "maxmemory-policy": "noeviction" };
const SILENCE_MS = 5000;

/** Two connections to Redis: one for scripts, and one that listens. A call fails at once while Redis is away. */
export class RedisLink {
  readonly commands: Redis;
  readonly listener: Redis;
  private readonly place: string;

  /** Throws a `TypeError` for a bad URL. */
  constructor(url: string) {
    const parsed = URL.parse(url);
    // The URL can hold a password.
    if (parsed === null || !/^rediss?:$/.test(parsed.protocol))
      throw new TypeError("a Redis URL has the form redis://host:6379, or rediss:// for TLS");
    const options = { lazyConnect: true, retryStrategy: () => 100, connectTimeout: SILENCE_MS, keepAlive: SILENCE_MS };
    this.place = parsed.host;
    this.commands = new Redis(url, {
      ...options,
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      autoResendUnfulfilledCommands: false,
      socketTimeout: SILENCE_MS,
    });
    this.listener = new Redis(url, { ...options, maxRetriesPerRequest: null });
    for (const [name, lua] of Object.entries(SCRIPTS))
      this.commands.defineCommand(`zstar_${name}`, { numberOfKeys: 0, lua });
  }

  async open(log: Log): Promise<void> {
    let cause: unknown;
    for (const connection of [this.commands, this.listener]) {
      connection.on("error", (error) => {
        cause = error;
      });
    }
    await Promise.all([this.commands.connect(), this.listener.connect()]).catch((error) => {
      throw new Error(`cannot reach Redis at ${this.place}: ${messageOf(cause ?? error)}`);
    });
    for (const [name, wanted] of Object.entries(SETTINGS)) {
      // A hosted Redis may not tell.
      const [, found = wanted] = (await this.commands.config("GET", name).catch(() => [])) as string[];
      if (found !== wanted)
        log({
          level: "warn",
          message: `Redis has ${name} ${found}, and can lose acknowledged changes; set it to ${wanted}`,
        });
    }
  }

  async run(name: keyof typeof SCRIPTS, words: readonly string[]): Promise<unknown> {
    const { commands } = this;
    try {
      return await (commands[`zstar_${name}` as never] as (words: readonly string[]) => Promise<unknown>).call(
        commands,
        words,
      );
    } catch (cause) {
      throw commands.status === "ready" ? cause : new Error(`Redis at ${this.place} cannot be reached`, { cause });
    }
  }

  close(): void {
    this.commands.disconnect();
    this.listener.disconnect();
  }
}
