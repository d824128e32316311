// Parses the `redis` option of a server.
import { isIP } from "node:net";
import { invalidArgument } from "../../../protocol/errors.ts";
import { excerpt } from "../../../protocol/wire-error.ts";

/** A Redis server, and how to log in to it. */
export interface RedisTarget {
  readonly host: string;
  readonly port: number;
  readonly username: string | undefined;
  readonly password: string | undefined;
  readonly database: number;
  /** Undefined without TLS. `servername` is sent as SNI, which cannot carry an IP address. */
  readonly tls: { readonly servername: string | undefined } | undefined;
}

const DEFAULT_PORT = 6379;

/** Throws `invalid-argument` for a bad URL. The message never quotes the part of the URL that can hold a password. */
export function parseRedisUrl(text: string): RedisTarget {
  const url = URL.parse(text);
  if (url === null || !/^rediss?:$/.test(url.protocol) || url.hostname === "" || url.hash !== "") {
    throw invalidArgument(
      "a Redis URL has the form redis://user:password@host:6379/0, or rediss:// for TLS. In a password, write # / ? and % as percent escapes",
    );
  }
  const unknownParameter = [...url.searchParams.keys()].find((name) => name !== "db");
  if (unknownParameter !== undefined)
    throw invalidArgument(`a Redis URL has no parameter ${excerpt(unknownParameter)}`);
  const database = url.pathname.replace(/^\/|\/$/g, "") || (url.searchParams.get("db") ?? "0");
  if (!/^\d{1,9}$/.test(database))
    throw invalidArgument("the path of a Redis URL must be a database number, such as /0");
  const host = url.hostname.replace(/^\[|\]$/g, "");
  return {
    host,
    port: url.port === "" ? DEFAULT_PORT : Number(url.port),
    username: decode(url.username),
    password: decode(url.password),
    database: Number(database),
    tls: url.protocol === "rediss:" ? { servername: isIP(host) ? undefined : host } : undefined,
  };
}

function decode(credential: string): string | undefined {
  try {
    return decodeURIComponent(credential) || undefined;
  } catch {
    throw invalidArgument("the user or the password in the Redis URL has a bad percent escape; write % as %25");
  }
}
