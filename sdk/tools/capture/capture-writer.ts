import { once } from "node:events";
import type { WriteStream } from "node:fs";
import { open } from "node:fs/promises";
import { createWriter } from "../../../protocol/codec.ts";
import { withCode } from "../../../protocol/errors.ts";
import type { Message } from "../../../protocol/message.ts";
import { systemClock } from "../../core/clock.ts";
import { deferred } from "../../core/deferred.ts";
import { explainFileFailure } from "../../core/printable.ts";
import { contentOf, type Entry, type MessageEntry, markFor, openingMark } from "./format.ts";
import { HeldEntries } from "./held-entries.ts";
import { SecretNumbers } from "./known-secrets.ts";

/** Only the owner may read a capture, because it holds everything that players have sent. */
const FILE_MODE = 0o600;

/** Writes a capture as the traffic happens, so that a crash loses only its end. */
export class CaptureWriter {
  readonly secretNumbers = new SecretNumbers();
  /** Resolves if the file can take no more, as on a full disk. */
  readonly failed: Promise<Error>;
  private readonly stream: WriteStream;
  // Strings are escaped for a terminal, because people print captures there.
  private readonly writer = createWriter("text", { forTerminal: true });
  /** Set while the stream's write buffer is full. The traffic that is being recorded waits for this promise. */
  private draining: Promise<unknown> | undefined;
  private readonly held = new HeldEntries(systemClock, (entry) => this.writeEntry(entry));
  private startedAt: number | undefined;
  private last: Entry | undefined;
  private connections = 0;
  private bytesLeft: number;
  private readonly onFull: () => void;

  /**
   * Creates the file. At `maxBytes` the capture fails, and the file then ends with the last whole message that fitted.
   */
  static async open(file: string, server: string, overwrite: boolean, maxBytes: number): Promise<CaptureWriter> {
    const handle = await open(file, overwrite ? "w" : "wx", FILE_MODE).catch((cause) => {
      throw cannotWrite(file, cause);
    });
    // An overwritten file would keep its old mode, so the mode is set again. The mode of a device, or of another user's
    // file, is left as it is.
    if ((await handle.stat()).isFile()) await handle.chmod(FILE_MODE).catch(() => {});
    const capture = new CaptureWriter(file, handle.createWriteStream({ highWaterMark: 1024 * 1024 }), maxBytes);
    capture.write([openingMark(server, systemClock.date())]);
    return capture;
  }

  private constructor(file: string, stream: WriteStream, maxBytes: number) {
    const { promise, resolve } = deferred<Error>();
    this.stream = stream;
    this.bytesLeft = maxBytes;
    this.failed = promise;
    this.onFull = () =>
      resolve(
        withCode(
          "limit-reached",
          new Error(`${file} has reached its limit of ${maxBytes} bytes; --max-size raises that`),
        ),
      );
    stream.on("error", (cause) => resolve(cannotWrite(file, cause)));
  }

  nextConnection(): number {
    return ++this.connections;
  }

  /** Adds an event. Returns a promise if the caller should wait before it adds more. */
  add(entry: Entry): Promise<unknown> | undefined {
    this.held.add(entry);
    return this.draining;
  }

  /** Adds a line of a command line, which `redactLines` can change for a few seconds. */
  addLine(entry: MessageEntry, isTypedAhead: boolean): Promise<unknown> | undefined {
    this.held.addLine(entry, isTypedAhead);
    return this.draining;
  }

  redactLines(connection: number, which: "typed-ahead" | "all"): string[] {
    return this.held.redactLines(connection, which);
  }

  keepLines(connection: number): void {
    this.held.keepLines(connection);
  }

  /** Closes the file. Resolves to an error if the capture is incomplete. */
  async close(): Promise<Error | undefined> {
    this.held.release(Number.POSITIVE_INFINITY);
    if (!this.stream.closed) await new Promise<void>((resolve) => this.stream.end().once("close", resolve));
    return this.stream.errored || this.bytesLeft < 0 ? this.failed : undefined;
  }

  /** Returns the time since the first event. */
  seconds(): number {
    const now = systemClock.now();
    this.startedAt ??= now;
    return Math.round(now - this.startedAt) / 1000;
  }

  /**
   * Writes an event. A mark (the connection, the sender and the time) comes before it, unless the last mark still
   * applies.
   */
  private writeEntry(entry: Entry): void {
    const { last } = this;
    const { connection, from, seconds } = entry;
    this.last = entry;
    const isMarked = last?.connection === connection && last.from === from && last.seconds === seconds;
    this.write(isMarked ? contentOf(entry) : [markFor(entry), ...contentOf(entry)]);
  }

  private write(messages: readonly Message[]): void {
    for (const message of messages) this.writer.write(message);
    const bytes = this.writer.take();
    this.bytesLeft -= bytes.length;
    if (this.bytesLeft < 0) this.onFull();
    if (this.bytesLeft < 0 || !this.stream.writable || this.stream.write(bytes)) return;
    const done = (): void => {
      this.draining = undefined;
    };
    this.draining ??= once(this.stream, "drain").then(done, done);
  }
}

function cannotWrite(file: string, cause: unknown): Error {
  return withCode("file-failed", new Error(`cannot write ${file}: ${explainFileFailure(cause)}`, { cause }));
}
