import { basename } from "node:path";
import type { Encoding } from "../../../protocol/codec.ts";
import { invalidArgument } from "../../../protocol/errors.ts";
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
  /** The server's name, which players see. By default, the name of the program's file or of its script's. */
  name?: string;
  /** Starts the program again when it ends, and introduces the players to it anew. */
  restart?: boolean;
  /** Of the program's input and output. Text by default. */
  encoding?: Encoding;
  /** The names of messages to send as unreliable over UDP. */
  unreliable?: readonly string[];
  /** The program's working folder. */
  cwd?: string;
  /** Changes to the program's environment. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Takes what the program writes to standard error, which otherwise goes to this process's. */
  onStandardError?: (bytes: Uint8Array) => void;
  /** Changes to the default limits. */
  limits?: Partial<HostLimits>;
}

/** A running host. Closing it ends the program and all that it has started. */
export interface Host extends Listener {
  /** Resolves when the host has stopped: to an error if that was because the program ended. It never rejects. */
  readonly closed: Promise<Error | undefined>;
}

/**
 * Makes a program's standard input and output a multiplayer server. The command is the program and its arguments,
 * and no shell reads it. Rejects if the program cannot be started.
 */
export async function host(command: readonly string[], options: HostOptions = {}): Promise<Host> {
  checkOptions("host", options, {
    ...LISTEN_OPTIONS,
    limits: true,
    cwd: true,
    encoding: true,
    env: true,
    name: true,
    onStandardError: true,
    restart: true,
    unreliable: true,
  });
  const { restart = false, encoding = "text", cwd, env, onStandardError } = options;
  const [file, ...args] = Array.isArray(command) ? command : [];
  if (typeof file !== "string" || file === "")
    throw invalidArgument('the command is a list, such as ["sh", "game.sh"]');
  if (encoding !== "text" && encoding !== "binary") throw invalidArgument('the encoding is "text" or "binary"');
  const name = (options.name ?? basename(args.find((word) => /^[\w./-]+\.[a-z]+$/.test(word)) ?? file)).toWellFormed();

  const { service, listener } = await listen(options, async (log) => {
    const context = relayContext(resolveLimits(HOST_LIMITS, options.limits), log, options.unreliable);
    const hosted = new ProgramHost(context, {
      command: { file, args, cwd, env, onStandardError },
      name,
      encoding,
      restart,
    });
    await hosted.start();
    return hosted;
  });
  const { promise: closed, resolve: onClosed } = deferred<Error | undefined>();
  void service.failure.promise.then(async (cause) => {
    await listener.close("the game has ended");
    onClosed(new Error(cause));
  });
  return { ...listener, closed, close: (reason) => listener.close(reason).then(() => onClosed(undefined)) };
}
