import { basename } from "node:path";
import { type Greeting, readGreeting } from "../../../protocol/greeting.ts";
import type { Message } from "../../../protocol/message.ts";
import type { Settling } from "../../../protocol/session.ts";
import { conform } from "../../../protocol/vocabulary.ts";
import type { WireError } from "../../../protocol/wire-error.ts";
import type { Carrier } from "../../connection/carriers/carrier.ts";
import { LISTENER_LIMITS, type ListenerLimits, resolveLimits } from "../../core/limits.ts";
import { asGreeting } from "../../core/messages.ts";
import { checkOptions } from "../../core/options.ts";
import { messageOf } from "../../core/printable.ts";
import { relayContext } from "../../proxy/context.ts";
import { ProxiedPlayer } from "../../proxy/proxied-player.ts";
import type { ConnectionInfo } from "../../transport/connection-info.ts";
import { ConnectionRegistry } from "../../transport/connection-registry.ts";
import { listen } from "../../transport/listen.ts";
import type { Listener, ListenOptions } from "../../transport/listener.ts";
import { LISTEN_OPTIONS } from "../../transport/listener.ts";
import type { Fault } from "./format.ts";
import { badCapture, pacer, readCapture } from "./read-capture.ts";
import { explainSkipped, resendFault } from "./resend-fault.ts";

/** Options of {@link serveReplay}. */
export interface ServeReplayOptions extends ListenOptions {
  /** How many times as fast as the recording to play. The default is 1, and `Infinity` plays without pauses. */
  speed?: number;
  /** Which connection of the capture to serve, counting from 1. The default is the first that received a message. */
  connection?: number;
  /** Changes to the default limits. */
  limits?: Partial<ListenerLimits>;
}

interface Playback {
  readonly file: string;
  readonly connection: number;
  readonly speed: number;
}

/**
 * Starts a server that sends each client what one connection of a capture received, from its start, and then says
 * `bye`. Faults in the file are logged once and skipped.
 *
 * @throws An error with the code `file-failed` if the file cannot be read, `bad-capture` if it is not a capture or has
 * nothing to serve, or Node's code, such as `EADDRINUSE`, if it cannot listen.
 *
 * @example
 * ```ts
 * const server = await serveReplay("game.zstar", { port: 7777 });
 * ```
 */
export async function serveReplay(file: string, options: ServeReplayOptions = {}): Promise<Listener> {
  checkOptions("serveReplay", options, { ...LISTEN_OPTIONS, limits: true, connection: true, speed: true });
  const { speed = 1, connection: wanted } = options;
  const limits = resolveLimits(LISTENER_LIMITS, options.limits);
  // This checks the speed before the server starts.
  pacer(speed, undefined);
  const { listener } = await listen(options, async (log) => {
    const onFault = ({ code, message }: WireError): void =>
      log({ level: "warn", message: `${file}: ${code}: ${message}` });
    let found: number | undefined;
    for await (const { connection, from } of readCapture(file, limits.messageBytes, onFault)) {
      if (from === "server" && connection === (wanted ?? connection)) found ??= connection;
    }
    if (found === undefined) {
      throw badCapture(
        `${file} holds nothing from the server${wanted === undefined ? "" : ` to connection ${wanted}`}`,
      );
    }
    const playback = { file, connection: found, speed };
    const registry: ConnectionRegistry = new ConnectionRegistry(
      relayContext(limits, log),
      `a replay of ${basename(file)}`,
      (carrier, info) => new Spectator(registry, playback, carrier, info),
    );
    return { registry, close: (reason = "the replay is stopping") => registry.close(reason) };
  });
  return listener;
}

/**
 * One client of `serveReplay`. Each spectator reads the file by itself, so that the capture is never held in memory.
 */
class Spectator extends ProxiedPlayer {
  private readonly playback: Playback;
  private readonly leaving = new AbortController();
  private onDrained = (): void => {};

  constructor(registry: ConnectionRegistry, playback: Playback, carrier: Carrier, info: ConnectionInfo) {
    super(registry, carrier, info);
    this.playback = playback;
  }

  protected admit(): void {
    this.play().then(
      () => this.bye("the capture has ended"),
      (error) => {
        if (!this.isClosed) this.context.log({ level: "error", message: messageOf(error) });
        this.bye("the capture cannot be read");
      },
    );
  }

  /** The client's messages are ignored, because a recording cannot answer them. */
  deliver(): void {}

  /** Keeps the connection open for a client that has only closed its sending side, as `nc` does. */
  settle(before: Settling): void {
    if (before === "end" && this.stream.isOpen) this.stream.hold("linger");
  }

  drained(): void {
    this.onDrained();
  }

  protected onLeft(): void {
    this.leaving.abort();
    this.onDrained();
  }

  private async play(): Promise<void> {
    const { file, connection, speed } = this.playback;
    const waitFor = pacer(speed, this.leaving.signal);
    for await (const entry of readCapture(file, this.context.limits.messageBytes, () => {})) {
      if (entry.connection !== connection || entry.from === "client") continue;
      await waitFor(entry.seconds);
      if (entry.fault !== undefined) this.sendFault(entry.fault);
      else if (entry.message !== undefined) this.send(entry.message);
      else return;
      if (!this.stream.isBehind) continue;
      await new Promise<void>((resolve) => {
        this.onDrained = resolve;
        if (this.isClosed) resolve();
      });
    }
  }

  private sendFault(fault: Fault): void {
    const whyNot = this.stream.isOpen ? resendFault(this.stream, fault) : "it came before the server's greeting";
    if (whyNot !== undefined) this.context.log({ level: "warn", message: explainSkipped(fault, whyNot) });
  }

  private send(message: Message): void {
    const entry = this.context.vocabulary.get(message.name);
    const full = entry && conform(message, entry);
    // A recorded `bye` or refusal closes this connection too. Recorded pongs are skipped: they answered another client.
    if ((full !== undefined && this.closeIfFinal(full)) || message.name === "pong") return;
    const olleh = asGreeting(message);
    if (!this.stream.isOpen) this.accept("a spectator", olleh === undefined ? UNNAMED : replayedGreeting(olleh));
    if (olleh === undefined) this.stream.send(message);
  }
}

/** A replay answers no calls, whatever the recorded server has said. */
function replayedGreeting(olleh: Message): Greeting {
  const { name, options } = readGreeting(olleh);
  return { name, options: new Map([...options].filter(([key]) => key !== "calls")) };
}

const UNNAMED: Greeting = { name: "replay", options: new Map() };
