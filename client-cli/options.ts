// Parsers for flag values, and the flags that the commands share for connecting to a server. The flags for listening
// are in listening.ts.
import { readFileSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { PORTABLE_MESSAGE_BYTES } from "../protocol/message.ts";
import type { ConnectOptions } from "../sdk/client/client.ts";
import { MAX_DELAY } from "../sdk/core/clock.ts";
import { parseKeyValuePairs } from "../sdk/core/options.ts";
import { parseUrl } from "../sdk/core/url.ts";
import type { UpstreamOptions } from "../sdk/index.ts";
import { cannotRead, UsageError } from "./failure.ts";

/** Makes a parser for a whole number from `min` to `max`. */
export function wholeNumber(min: number, max: number = MAX_DELAY): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

/** Makes a parser that reads a number of seconds and returns milliseconds. */
export function seconds(minMs: number): (text: string) => number {
  return (text) => {
    const milliseconds = /^(\d+\.?\d*|\.\d+)$/.test(text) ? Math.ceil(Number(text) * 1000) : Number.NaN;
    if (milliseconds >= minMs && milliseconds <= MAX_DELAY) return milliseconds;
    throw new InvalidArgumentError(
      `It must be a number of seconds from ${minMs / 1000} to ${Math.floor(MAX_DELAY / 1000)}.`,
    );
  };
}

/** The parser for a flag that can be given several times. It collects the values in an array. */
export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function maxMessageOption(): Option {
  return new Option("--max-message <bytes>", "the largest message (default: 1048576)").argParser(
    wholeNumber(PORTABLE_MESSAGE_BYTES),
  );
}

/** Reads a file that the user has named. An error names the file and the cause. */
export function readFile(path: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (error) {
    throw cannotRead(path, error);
  }
}

export interface UpstreamFlags {
  binary?: boolean;
  ca?: string;
  insecure?: boolean;
}

export interface ClientFlags extends UpstreamFlags {
  name?: string;
  token?: string;
  option?: string[];
  timeout: number;
  maxMessage?: number;
}

export function waitOption(description: string): Option {
  return new Option("--wait <seconds>", description).argParser(seconds(0)).default(0);
}

export function tokenOption(): Option {
  return new Option("--token <token>", "a credential for the server's login").env("ZSTAR_TOKEN");
}

export function gatherTokenOption(description: string): Option {
  return new Option("--gather-token <token>", description).env("ZSTAR_GATHER_TOKEN");
}

/** Adds the flags that say how to reach a server: the encoding, and which certificates to trust. */
export function addUpstreamFlags(command: Command): Command {
  return command
    .option("--binary", "speak binary on a ws:// or wss:// URL")
    .option("--ca <file>", "trust this certificate, in PEM, over TLS")
    .option("--insecure", "do not check the server's certificate");
}

/** Adds the flags whose values go into the client's greeting. */
export function addGreetingFlags(command: Command): Command {
  return command
    .option("--name <name>", "the player's name")
    .addOption(tokenOption())
    .option("--option <key=value>", "another option for the greeting; can be repeated", (pair, earlier?: string[]) => {
      if (!pair.includes("=")) throw new InvalidArgumentError("It must have the form key=value.");
      return repeatable(pair, earlier);
    });
}

/**
 * Adds every client flag except `--max-message`. The listening flags include that flag too, and a command that can both
 * connect and listen must not get it twice.
 */
export function addJoinFlags(command: Command, timeoutSeconds = 10): Command {
  return addUpstreamFlags(addGreetingFlags(command)).addOption(
    new Option("--timeout <seconds>", "how long an answer may take")
      .argParser(seconds(1))
      .default(timeoutSeconds * 1000, String(timeoutSeconds)),
  );
}

/** Adds all the flags of a command that only connects to a server. */
export function addClientFlags(command: Command): Command {
  return addJoinFlags(command).addOption(maxMessageOption());
}

/**
 * Throws a usage error if one of the named flags is on the command line. A command with two modes calls this so that a
 * flag of the other mode is not silently ignored. `why` follows the flag's name in the message.
 */
export function refuseFlags(command: Command, names: readonly string[], why: string): void {
  const misplaced = command.options.find(
    (option) => names.includes(option.name()) && command.getOptionValueSource(option.attributeName()) === "cli",
  );
  if (misplaced !== undefined) throw new UsageError(`${misplaced.long} ${why}`);
}

export function upstreamOptions({ binary, ca, insecure }: UpstreamFlags): UpstreamOptions {
  return {
    encoding: binary ? "binary" : undefined,
    tls: { ca: ca === undefined ? undefined : readFile(ca), rejectUnauthorized: !insecure },
  };
}

/** Converts the flags to the options of `connect`. Throws a `TypeError` if the URL is not valid. */
export function connectOptions(url: string, flags: ClientFlags): ConnectOptions {
  parseUrl(url, flags.binary ? "binary" : undefined);
  return {
    ...upstreamOptions(flags),
    name: flags.name,
    token: flags.token,
    options: parseKeyValuePairs(flags.option),
    limits: { greetingMs: flags.timeout, messageBytes: flags.maxMessage },
  };
}
