// Decides whether a Redis server can lose a write that it has acknowledged.
import type { Redis } from "ioredis";

/** What a Redis server reports about itself. A setting is missing if neither CONFIG nor INFO shows it. */
export interface RedisFacts {
  readonly settings: ReadonlyMap<string, string>;
  /** The address of the server's primary, if the server is a replica. */
  readonly primary: { readonly host: string; readonly port: number } | undefined;
}

interface Requirement {
  readonly safe: RegExp;
  readonly advice: string;
  /** Set for a setting that INFO shows too. A server that does not show it in either way counts as unsafe. */
  readonly mustBeKnown?: true;
}

const REQUIREMENTS: Readonly<Record<string, Requirement>> = {
  appendonly: { safe: /^yes$/, advice: "yes", mustBeKnown: true },
  appendfsync: { safe: /^always$/, advice: "always" },
  "no-appendfsync-on-rewrite": { safe: /^no$/, advice: "no" },
  // The volatile policies evict only keys that expire, and a cluster has none.
  "maxmemory-policy": { safe: /^(noeviction|volatile-.*)$/, advice: "noeviction", mustBeKnown: true },
};

/**
 * Asks a server for its settings. A denied command is not an error, because hosted services often deny CONFIG. Rejects
 * only if the connection fails.
 */
export async function readFacts(redis: Redis): Promise<RedisFacts> {
  const orDenied = <T>(answer: Promise<T>): Promise<T | undefined> =>
    answer.catch((error: Error) => (error.name === "ReplyError" ? undefined : Promise.reject(error)));
  const [info = "", ...configs] = await Promise.all([
    orDenied(redis.info()),
    ...Object.keys(REQUIREMENTS).map((name) => orDenied(redis.config("GET", name) as Promise<string[]>)),
  ]);
  const field = (name: string): string | undefined => new RegExp(`^${name}:(.*)`, "m").exec(info)?.[1];
  const settings = new Map<string, string>();
  const hasLog = field("aof_enabled");
  const policy = field("maxmemory_policy");
  if (hasLog !== undefined) settings.set("appendonly", hasLog === "1" ? "yes" : "no");
  if (policy !== undefined) settings.set("maxmemory-policy", policy);
  for (const config of configs) {
    const [name, value] = config ?? [];
    if (name !== undefined && value !== undefined) settings.set(name, value);
  }
  const host = field("master_host");
  return { settings, primary: host === undefined ? undefined : { host, port: Number(field("master_port")) } };
}

/** Returns a phrase for an error message about each setting that lets the server lose data. */
export function findRisks({ settings }: RedisFacts): string[] {
  return Object.entries(REQUIREMENTS).flatMap(([name, { safe, advice, mustBeKnown }]) => {
    const value = settings.get(name);
    if (value === undefined) return mustBeKnown ? `neither CONFIG nor INFO shows its ${name}` : [];
    return safe.test(value) ? [] : `it has ${name} ${value}, and needs ${advice}`;
  });
}
