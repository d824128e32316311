import { basename } from "node:path";
import type { Encoding } from "../../../protocol/codec.ts";
import { invalidArgument, withCode } from "../../../protocol/errors.ts";
import { deferred } from "../../core/deferred.ts";
import { HOST_LIMITS, type HostLimits, resolveLimits } from "../../core/limits.ts";
import { checkOptions } from "../../core/options.ts";
import { listen } from "../../transport/listen.ts";
import type { Listener, ListenOptions } from "../../transport/listener.ts";
import { LISTEN_OPTIONS } from "../../transport/listener.ts";
import { relayContext } from "../context.ts";
import { ProgramHost } from "./program-host.ts";

/** Options of {@link host}. */
export interface HostOptions extends ListenOptions {
  /** The server's name, which players see. By default it is the file name of the script, or else of the program. */
  name?: string;
  /** Starts the program again when it ends, and introduces the players to it anew. */
  restart?: boolean;
  /** Tells players that the program answers calls. It then has to answer each `call` with a `result` or a `refusal`. */
  calls?: boolean;
  /** The encoding of the program's input and output. It is text by default. */
  encoding?: Encoding;
  /** The names of messages to send as unreliable over UDP. */
  unreliable?: readonly string[];
  /** The program's working folder. */
  cwd?: string;
  /** Changes to the program's environment. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Receives what the program writes to standard error. By default that goes to this process's standard error. */
  onStandardError?: (bytes: Uint8Array) => void;
  /** Changes to the default limits. */
  limits?: Partial<HostLimits>;
}

/** A running host. Closing it ends the program and every process that the program has started. */
export interface Host extends Listener {
  /**
   * Resolves when the host has stopped, and never rejects. If the host stopped because the program ended, the result is
   * an error with the code `program-failed`.
   */
  readonly closed: Promise<Error | undefined>;
}

/**
 * Makes a program's standard input and output a multiplayer server. The command is the program and its arguments,
 * and no shell reads it.
 *
 * @throws A `TypeError` with the code `invalid-argument` for a bad command or option.
 * @throws An error with the code `program-failed` if the program cannot be started.
 * @throws An error with the system's code, such as `EADDRINUSE`, if the port cannot be opened.
 * @example
 * ```ts
 * const hosted = await host(["python3", "-u", "game.py"], { port: 3000, restart: true });
 * console.log(hosted.url);
 * ```
 */
export async function host(command: readonly string[], options: HostOptions = {}): Promise<Host> {
  checkOptions("host", options, {
    ...LISTEN_OPTIONS,
    limits: true,
    calls: true,
    cwd: true,
    encoding: true,
    env: true,
    name: true,
    onStandardError: true,
    restart: true,
    unreliable: true,
  });
  const { restart = false, calls = false, encoding = "text", cwd, env, onStandardError } = options;
  const [file, ...args] = Array.isArray(command) ? command : [];
  if (typeof file !== "string" || file === "")
    throw invalidArgument('the command must be a list, such as ["sh", "game.sh"]');
  if (encoding !== "text" && encoding !== "binary") throw invalidArgument('the encoding must be "text" or "binary"');
  const name = (options.name ?? programName(file, args)).toWellFormed();

  const { service, listener } = await listen(options, async (log) => {
    const context = relayContext(resolveLimits(HOST_LIMITS, options.limits), log, options.unreliable);
    const hosted = new ProgramHost(context, {
      command: { file, args, cwd, env, onStandardError },
      name,
      encoding,
      restart,
      calls,
    });
    await hosted.start();
    return hosted;
  });
  const { promise: closed, resolve: onClosed } = deferred<Error | undefined>();
  void service.failure.promise.then(async (cause) => {
    await listener.close("the game has ended");
    onClosed(withCode("program-failed", new Error(cause)));
  });
  return { ...listener, closed, close: (reason) => listener.close(reason).then(() => onClosed(undefined)) };
}

/** Returns the file name of a command's script, or else of its program. */
export function programName(file: string, args: readonly string[]): string {
  return basename(args.find((word) => /^[\w./-]+\.[a-z]+$/.test(word)) ?? file);
}
