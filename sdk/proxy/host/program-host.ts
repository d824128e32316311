import { createReader, type Encoding } from "../../../protocol/codec.ts";
import type { Decoded } from "../../../protocol/reader.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import { createEndpoint, type Endpoint } from "../../connection/endpoint.ts";
import { RawMessageStream } from "../../connection/raw-message-stream.ts";
import type { Cancel } from "../../core/clock.ts";
import { deferred } from "../../core/deferred.ts";
import type { HostLimits } from "../../core/limits.ts";
import { messageOf } from "../../core/printable.ts";
import type { ConnectionRegistry, Service } from "../../transport/connection-registry.ts";
import type { ListenerContext } from "../../transport/listener-context.ts";
import { Multiplexer } from "../multiplexer.ts";
import { type Command, Program } from "./program.ts";

export interface Hosting {
  readonly command: Command;
  readonly name: string;
  readonly encoding: Encoding;
  readonly restart: boolean;
}

/** How long a program can leave its first input unanswered before its author gets a hint. */
const HINT_MS = 2000;
const FLUSH_HINT =
  `the program has written no whole message in the ${HINT_MS / 1000} s since its first input. If it should have: end ` +
  "each message with an empty line; flush standard output, which is buffered when it is no terminal (python3 -u, or " +
  "print(..., flush=True); in C, fflush(stdout); in Perl, $| = 1); and read line by line (mawk needs -W interactive)";
/** The pause before a restart doubles between these, and starts anew after a run of `STEADY_MS`. */
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
const STEADY_MS = 10_000;

/** Runs a program at the far end of a switchboard, and again if asked to. */
export class ProgramHost implements Service {
  readonly registry: ConnectionRegistry;
  /** Resolves, to the cause, when the program has ended by itself and will not be started again. */
  readonly failure = deferred<string>();
  private readonly context: ListenerContext<HostLimits>;
  private readonly hosting: Hosting;
  private readonly endpoint: Endpoint;
  private readonly multiplexer: Multiplexer;
  private running: { program: Program; link: RawMessageStream; gone: Promise<void> } | undefined;
  private starting: Promise<void> = Promise.resolve();
  private cancelRestart: Cancel | undefined;
  /** Undefined until the program has had input, and harmless from the first message after that. */
  private cancelHint: Cancel | undefined;
  private unreadable: string | undefined;
  private pauseMs = FIRST_PAUSE_MS;
  private isClosing = false;

  constructor(context: ListenerContext<HostLimits>, hosting: Hosting) {
    const { vocabulary, limits, clock, log } = context;
    this.context = context;
    this.hosting = hosting;
    this.endpoint = createEndpoint("client", vocabulary, limits, clock, { forProgram: true });
    this.multiplexer = new Multiplexer(context, {
      name: hosting.name,
      farEnd: "the program",
      encoder: this.endpoint.encoder,
      encoding: hosting.encoding,
      onPosted: () => {
        this.cancelHint ??= clock.after(HINT_MS, () => log({ level: "warn", message: FLUSH_HINT }));
      },
    });
    this.registry = this.multiplexer.registry;
  }

  async start(): Promise<void> {
    const { clock, limits } = this.context;
    const { command, encoding } = this.hosting;
    const program = await Program.start(command);
    const startedAt = clock.now();
    // As a file, so that a stray first line stops nothing, and the program's end also ends its last message.
    const reader = createReader(encoding, { maxMessageBytes: limits.messageBytes, numbered: true });
    const { promise: gone, resolve: onGone } = deferred<void>();
    const events = {
      receive: (decoded: Decoded) => this.receive(decoded, program),
      drained: () => this.multiplexer.drained(),
      ended: () => link.close(),
      closed: () => {},
      released: () => onGone(),
    };
    const link: RawMessageStream = new RawMessageStream(this.endpoint, program, encoding, events, { reader });
    this.running = { program, link, gone };
    void gone.then(async () =>
      this.ended(`the program ${this.unreadable ?? (await program.finished)}`, clock.now() - startedAt),
    );
    this.multiplexer.connect(link);
  }

  async close(reason = "the host is stopping"): Promise<void> {
    this.isClosing = true;
    this.cancelRestart?.();
    await this.starting;
    // Every player's `bye` is on its way to the program when this call returns, ahead of the end of its input.
    const playersGone = this.registry.close(reason);
    this.running?.link.endOutput();
    this.running?.program.destroy();
    await Promise.all([playersGone, this.running?.gone]);
    this.cancelHint?.();
  }

  private receive(decoded: Decoded, program: Program): void {
    this.cancelHint?.();
    if (!(decoded instanceof WireError && decoded.fatal)) {
      this.multiplexer.receive(decoded);
      return;
    }
    // Binary output that cannot be framed has no next message to go on with.
    this.unreadable = `was stopped, since its output cannot be read: ${decoded.message}`;
    program.destroy();
  }

  private ended(cause: string, ranMs: number): void {
    const { clock, log } = this.context;
    this.running = this.unreadable = undefined;
    this.cancelHint?.();
    if (this.isClosing) return;
    if (!this.hosting.restart) {
      this.failure.resolve(cause);
      return;
    }
    if (ranMs >= STEADY_MS) this.pauseMs = FIRST_PAUSE_MS;
    log({ level: "warn", message: `${cause}; starting it again in ${this.pauseMs / 1000} s` });
    this.multiplexer.stage.room.chat("The game has stopped, and is starting again.");
    this.multiplexer.disconnect();
    this.cancelRestart = clock.after(this.pauseMs, () => {
      this.starting = this.start().catch((error) => this.ended(messageOf(error), 0));
    });
    this.pauseMs = Math.min(LONGEST_PAUSE_MS, 2 * this.pauseMs);
  }
}
