import { once } from "node:events";
import { createWriteStream, type WriteStream } from "node:fs";
import { createWriter } from "../../protocol/codec.ts";
import type { Message } from "../../protocol/message.ts";
import { systemClock } from "../clock.ts";
import { asGreeting } from "../messages.ts";
import { explainFileFailure } from "../printable.ts";
import type { Tap } from "../proxy/relay.ts";
import { type Entry, markFor, openingMark } from "./format.ts";

/** Options of a greeting that would let a reader of the file pose as the player. */
const CREDENTIAL = /^(token|resume)=/;

/** Writes a capture as the traffic happens, so that a crash loses only its end. */
export class CaptureWriter {
  /** Resolves if the file can take no more, as on a full disk. */
  readonly failed: Promise<Error>;
  private readonly stream: WriteStream;
  // People read captures in a terminal.
  private readonly writer = createWriter("text", { forTerminal: true });
  private draining: Promise<unknown> | undefined;
  private startedAt: number | undefined;
  private last: Entry | undefined;
  private connections = 0;

  static async open(file: string, server: string, overwrite: boolean): Promise<CaptureWriter> {
    const stream = createWriteStream(file, { flags: overwrite ? "w" : "wx", highWaterMark: 1024 * 1024 });
    await once(stream, "open").catch((cause) => {
      throw cannotWrite(file, cause);
    });
    const capture = new CaptureWriter(file, stream);
    capture.write(openingMark(server, systemClock.date()));
    return capture;
  }

  private constructor(file: string, stream: WriteStream) {
    this.stream = stream;
    this.failed = new Promise((resolve) => stream.on("error", (cause) => resolve(cannotWrite(file, cause))));
  }

  /** For one connection, which gets its number with its first message. */
  tap(): Tap {
    let connection: number | undefined;
    return {
      message: (from, message) => {
        connection ??= ++this.connections;
        return this.add({ connection, seconds: this.seconds(), from, message });
      },
      closed: () =>
        void (connection !== undefined && this.add({ connection, seconds: this.seconds(), from: "closed" })),
    };
  }

  /** Resolves to the cause if the file is not whole. */
  async close(): Promise<Error | undefined> {
    if (!this.stream.closed) await new Promise<void>((resolve) => this.stream.end().once("close", resolve));
    return this.stream.errored ? this.failed : undefined;
  }

  private seconds(): number {
    const now = systemClock.now();
    this.startedAt ??= now;
    return Math.round(now - this.startedAt) / 1000;
  }

  private add(entry: Entry): Promise<unknown> | undefined {
    const { last } = this;
    const { connection, from, seconds, message } = entry;
    this.last = entry;
    const isMarked = last?.connection === connection && last.from === from && last.seconds === seconds;
    if (!isMarked) this.writer.write(markFor(entry));
    return this.write(message && withoutCredentials(message));
  }

  private write(message: Message | undefined): Promise<unknown> | undefined {
    if (message !== undefined) this.writer.write(message);
    const bytes = this.writer.take();
    if (!this.stream.writable || this.stream.write(bytes)) return undefined;
    const done = (): void => {
      this.draining = undefined;
    };
    this.draining ??= once(this.stream, "drain").then(done, done);
    return this.draining;
  }
}

function withoutCredentials(message: Message): Message {
  if (asGreeting(message) === undefined || message.values.length < 2) return message;
  const options = (message.values[1] as string[]).filter((option) => !CREDENTIAL.test(option));
  return { ...message, values: message.values.with(1, options) };
}

function cannotWrite(file: string, cause: unknown): Error {
  return new Error(`cannot write ${file}: ${explainFileFailure(cause)}`, { cause });
}
