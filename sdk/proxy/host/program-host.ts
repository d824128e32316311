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
import { ProgramReader } from "./program-reader.ts";

/** Which program a `ProgramHost` runs, and how. `HostOptions` describes the fields. */
export interface ProgramHostOptions {
  readonly command: Command;
  readonly name: string;
  readonly encoding: Encoding;
  readonly restart: boolean;
  readonly calls: boolean;
  /** Is called for each part of the program's output that the host skips. */
  readonly onFault?: (fault: WireError) => void;
}

/** How long a program can leave its first input unanswered before its author gets a hint. */
const HINT_MS = 2000;
const FLUSH_HINT =
  `the program has written no whole message in the ${HINT_MS / 1000} s since its first input. If it should have: end ` +
  "each message with an empty line; flush standard output, which is buffered when it is not a terminal (python3 -u, or " +
  "print(..., flush=True); in C, fflush(stdout); in Perl, $| = 1); and read line by line (mawk needs -W interactive)";
/** The pause before a restart starts at this length, and doubles each time up to `LONGEST_PAUSE_MS`. */
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
/** After a program has run for this long, its next restart has the shortest pause again. */
const STEADY_MS = 10_000;

/**
 * The service behind `host`. It starts the `Program`, makes its pipes the link of a `Multiplexer`, and restarts it if
 * asked to.
 */
export class ProgramHost implements Service {
  readonly registry: ConnectionRegistry;
  /** Resolves, to the cause, when the program has ended by itself and will not be started again. */
  readonly failure = deferred<string>();
  private readonly context: ListenerContext<HostLimits>;
  private readonly options: ProgramHostOptions;
  private readonly endpoint: Endpoint;
  private readonly multiplexer: Multiplexer;
  private running: { program: Program; link: RawMessageStream; gone: Promise<void> } | undefined;
  private starting: Promise<void> = Promise.resolve();
  private cancelRestart: Cancel | undefined;
  /**
   * Cancels the timer for `FLUSH_HINT`. The timer starts with the first message to the program. This field is never
   * cleared, so that the timer starts only once.
   */
  private cancelHint: Cancel | undefined;
  /** Says why the program was stopped, if that was because its output could not be read. */
  private stopReason: string | undefined;
  private pauseMs = FIRST_PAUSE_MS;
  private isClosing = false;

  constructor(context: ListenerContext<HostLimits>, options: ProgramHostOptions) {
    const { vocabulary, limits, clock, log } = context;
    this.context = context;
    this.options = options;
    this.endpoint = createEndpoint("client", vocabulary, limits, clock, { forProgram: true });
    this.multiplexer = new Multiplexer(context, {
      name: options.name,
      farEnd: "the program",
      encoder: this.endpoint.encoder,
      encoding: options.encoding,
      onFault: options.onFault,
      onEnqueued: () => {
        this.cancelHint ??= clock.after(HINT_MS, () => log({ level: "warn", message: FLUSH_HINT }));
      },
    });
    if (options.calls) this.multiplexer.offerCalls(true);
    this.registry = this.multiplexer.registry;
  }

  async start(): Promise<void> {
    const { clock, limits } = this.context;
    const { command, encoding } = this.options;
    const program = await Program.start(command);
    const startedAt = clock.now();
    // The output is read as a file is, and not as a connection. A stray first line is then not fatal, and the end of
    // the output also ends the last message.
    const reader =
      encoding === "text"
        ? new ProgramReader(limits.messageBytes, (address) => this.multiplexer.hasGiven(address))
        : createReader(encoding, { maxMessageBytes: limits.messageBytes });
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
      this.ended(`the program ${this.stopReason ?? (await program.finished)}`, clock.now() - startedAt),
    );
    this.multiplexer.connect(link);
  }

  /** Closes the program's input, and goes on delivering its output to the players. */
  endInput(): void {
    this.running?.link.flush();
    this.running?.program.end();
  }

  async close(reason = "the host is stopping"): Promise<void> {
    this.isClosing = true;
    this.cancelRestart?.();
    await this.starting;
    // `registry.close` queues every player's `bye` before it returns, so the program gets those before the end of its
    // input.
    const playersGone = this.registry.close(reason);
    this.running?.link.endOutput();
    this.running?.program.destroy();
    await Promise.all([playersGone, this.running?.gone]);
    this.cancelHint?.();
  }

  private receive(decoded: Decoded, program: Program): void {
    // A stray line does not show that the program ends and flushes its messages.
    if (!(decoded instanceof WireError && decoded.code === "bad-header")) this.cancelHint?.();
    if (!(decoded instanceof WireError && decoded.fatal)) {
      this.multiplexer.receive(decoded);
      return;
    }
    // After a bad frame in binary output, the start of the next message cannot be found.
    this.stopReason = `was stopped, since its output cannot be read: ${decoded.message}`;
    program.destroy();
  }

  private ended(cause: string, ranMs: number): void {
    const { clock, log } = this.context;
    this.running = undefined;
    this.stopReason = undefined;
    this.cancelHint?.();
    if (this.isClosing) return;
    if (!this.options.restart) {
      this.failure.resolve(cause);
      return;
    }
    if (ranMs >= STEADY_MS) this.pauseMs = FIRST_PAUSE_MS;
    log({ level: "warn", message: `${cause}; starting it again in ${this.pauseMs / 1000} s` });
    this.multiplexer.hostedRoom.room.chat("The game has stopped, and is starting again.");
    this.multiplexer.disconnect();
    this.cancelRestart = clock.after(this.pauseMs, () => {
      this.starting = this.start().catch((error) => this.ended(messageOf(error), 0));
    });
    this.pauseMs = Math.min(LONGEST_PAUSE_MS, 2 * this.pauseMs);
  }
}
