import type { Decoded } from "../protocol/reader.ts";
import { WireError } from "../protocol/wire-error.ts";
import { messageOf, printable } from "../sdk/core/printable.ts";
import { explainFault } from "../sdk/tools/server-faults.ts";
import { maskQuotedSecret } from "../sdk/tools/trace/secrets.ts";
import { ServerWatch } from "../sdk/tools/trace/server-watch.ts";
import { dial } from "../sdk/transport/dial.ts";
import type { Dial } from "../sdk/transport/dial-with-timeout.ts";
import { tappedDial } from "../sdk/transport/tap.ts";
import { EXIT_FAILURE, reportFailure } from "./failure.ts";
import { type TraceFlags, tracerFor, writeToStandardError } from "./trace.ts";

/** The codes of the failures that the server's bytes can explain, besides those of a `WireError`. */
const SERVER_FAILURES: readonly unknown[] = ["timeout", "connect-failed", "connection-lost", "server-silent"];

/**
 * What the commands that connect share, so that none hides a server's faults. It traces if the flags say so, reports
 * faults and errors, and follows a failure with the bytes that did come.
 */
export class Inspection {
  /** Connections must be opened with this dial. */
  readonly dial: Dial;
  private readonly flags: TraceFlags;
  private readonly write: (lines: string) => void;
  /** The watch on the newest connection. */
  private watch: ServerWatch | undefined;
  /** The watch whose bytes were shown last. */
  private shown: ServerWatch | undefined;
  /** The explanation in the server's latest `error`. */
  private lastError: string | undefined;

  constructor(flags: TraceFlags, write = writeToStandardError) {
    const tracer = tracerFor(flags, write);
    this.flags = flags;
    this.write = write;
    this.dial = tappedDial(dial, (target) => {
      const fail = (text: string): void => {
        process.exitCode = EXIT_FAILURE;
        write(`zstar: ${printable(this.mask(text))}\n`);
      };
      const watch: ServerWatch = new ServerWatch(target, {
        showSecrets: flags.showSecrets,
        onFault: (explanation) => fail(explainFault(explanation)),
        onLateError: ({ code, message }) => fail(`the server says: ${code}: ${message}`),
        onCut: (explanation, isFault) => {
          if (isFault) fail(explainFault(explanation));
          else this.warn("the server's last message was not whole yet when the connection closed");
          this.showInput(watch);
        },
        onWarning: (text) => this.warn(text),
      });
      this.watch = watch;
      return tracer === undefined ? [watch] : [tracer.clientTap(target), watch];
    });
  }

  warn(text: string): void {
    this.write(`zstar: warning: ${printable(text)}\n`);
  }

  reportFault(explanation: string): Promise<void> | undefined {
    return reportFailure(this.mask(explanation));
  }

  /** Takes each of the server's messages, and returns the error that it describes if it is an `error`. */
  noteReply(reply: Decoded): WireError | undefined {
    if (reply instanceof WireError || reply.name !== "error") return undefined;
    const error = new WireError(String(reply.values[0]), String(reply.values[1] ?? ""));
    this.lastError = error.message;
    return error;
  }

  /** Does what `noteReply` does, and reports an `error`. */
  reportReply(reply: Decoded): Promise<void> | undefined {
    const error = this.noteReply(reply);
    return error && reportFailure(error, "the server says");
  }

  /** Whether a connection has ended with an `error` that the server sent. */
  isServersError(error: unknown): boolean {
    return error instanceof WireError && error.message === this.lastError;
  }

  /** Reports the failure of a connection, unless it is an `error` that `reportReply` has reported. */
  reportEnd(error: unknown): void {
    if (this.isServersError(error)) return;
    const isFault = error instanceof WireError && error.code !== "timeout";
    void reportFailure(isFault ? this.mask(explainFault(error)) : messageOf(error));
    if (error instanceof WireError || SERVER_FAILURES.includes((error as { code?: unknown }).code)) this.showInput();
  }

  /** Shows the server's latest bytes, unless the trace or an earlier report already has. */
  showInput(watch = this.watch): void {
    const [summary, ...rows] = watch?.describeInput() ?? [];
    if (summary === undefined || this.flags.trace || this.shown === watch) return;
    this.shown = watch;
    this.write(`zstar: ${summary}\n${rows.map((row) => `  < ${row}\n`).join("")}`);
  }

  private mask(explanation: string): string {
    return this.flags.showSecrets ? explanation : maskQuotedSecret(explanation);
  }
}
