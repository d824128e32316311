// Reads and checks the arcade's configuration file, which lists other servers.

/** A server for the arcade to list beside its own games. */
export interface Listed {
  readonly name: string;
  readonly url: string;
  readonly description?: string;
}

export interface ArcadeConfig {
  readonly servers?: readonly Listed[];
}

const MAX_SERVERS = 100;
const MAX_CHARACTERS = { name: 24, url: 2000, description: 70 };
const EXAMPLE = '{ "servers": [{ "name": "pong", "url": "zstar://example.org:7777/" }] }';

/** Reads the JSON of `--config`. Throws an error that names what is wrong. */
export function readConfig(text: string): ArcadeConfig {
  if (text.includes("\0")) throw new Error("it seems to be UTF-16; save it as UTF-8");
  const { servers, ...rest } = JSON.parse(text) ?? {};
  if (!Array.isArray(servers) || Object.keys(rest).length > 0) throw new Error(`it must have the form ${EXAMPLE}`);
  if (servers.length > MAX_SERVERS) throw new Error(`it names more than ${MAX_SERVERS} servers`);
  for (const [index, server] of servers.entries()) {
    const problem = problemOf({ description: "", ...server });
    if (problem !== undefined) throw new Error(`server ${index + 1} ${problem}`);
  }
  // People copy the http URL of a server's page. The server takes WebSockets at the same address.
  return { servers: servers.map((server) => ({ ...server, url: server.url.replace(/^http/, "ws") })) };
}

/** Says what is wrong with one entry of `servers`, as the end of a sentence. Undefined if nothing is. */
function problemOf(server: Record<string, unknown>): string | undefined {
  const stray = Object.keys(server).find((key) => !Object.hasOwn(MAX_CHARACTERS, key));
  if (stray !== undefined) return `has ${JSON.stringify(stray)}, but can have only name, url and description`;
  for (const [key, most] of Object.entries(MAX_CHARACTERS)) {
    const value = server[key];
    const isText = typeof value === "string" && value.isWellFormed() && (value !== "" || key === "description");
    if (!isText || value.length > most) return `needs a ${key} that is text of at most ${most} characters`;
  }
  const isUrl =
    /^(zstar(\+bin)?(\+tls|\+udp|\+unix)?|(ws|http)s?):\/\/./.test(`${server.url}`) && URL.canParse(`${server.url}`);
  return isUrl ? undefined : "needs a url such as zstar://example.org:7777/ or wss://example.org/";
}
