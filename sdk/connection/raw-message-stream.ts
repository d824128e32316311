import type { Encoding } from "../../protocol/codec.ts";
import type { Message } from "../../protocol/message.ts";
import type { Decoded } from "../../protocol/reader.ts";
import { type Ending, type SessionState, toMessage } from "../../protocol/session.ts";
import { type ErrorCode, WireError } from "../../protocol/wire-error.ts";
import type { Carrier } from "./carriers/carrier.ts";
import type { Endpoint } from "./endpoint.ts";
import type { StreamSession } from "./input-pump.ts";
import { MessageStream, type MessageStreamEvents, type MessageStreamOptions } from "./message-stream.ts";

/** What a `RawMessageStream` tells its owner. */
export interface RawStreamEvents extends MessageStreamEvents {
  /** Receives each message exactly as it was sent, and each fault. The stream has not answered the fault. */
  receive(decoded: Decoded): void;
  /** The peer will send no more. The stream stays open until its owner closes it. */
  ended(cause: string | undefined): void;
}

export interface RawStreamOptions extends MessageStreamOptions {
  /** The time by which the first message must have arrived. */
  readonly deadline?: number;
}

/**
 * A `MessageStream` that applies none of the protocol's rules. A relay uses one on each side, because the client and
 * the server at its two ends apply the rules themselves.
 */
export class RawMessageStream extends MessageStream<RawStreamEvents> {
  readonly session: RawSession;

  constructor(
    endpoint: Endpoint,
    carrier: Carrier,
    encoding: Encoding,
    events: RawStreamEvents,
    options: RawStreamOptions = {},
  ) {
    super(endpoint, carrier, encoding, events, options);
    this.session = new RawSession(this, events, () => this.opened());
    this.start(options.deadline, () => this.session.fail("timeout", "no whole first message came in time"));
  }

  /** Sends the queued messages, then `farewell` if there is one, and closes. */
  close(farewell?: Message): void {
    this.session.close({ by: "self", reason: "" }, farewell);
  }
}

/**
 * Stands in for a `Session`. It passes each message on unchecked and in order, and queues messages while the stream is
 * held.
 */
class RawSession implements StreamSession {
  state: SessionState = "greeting";
  private readonly stream: RawMessageStream;
  private readonly events: RawStreamEvents;
  private readonly onFirstMessage: () => void;
  /** The input that has not been passed on, newest first, so that `pop` takes the oldest. */
  private waiting: (Decoded | { readonly endedBecause: string | undefined })[] = [];
  private holds = 0;
  private isRunning = false;

  constructor(stream: RawMessageStream, events: RawStreamEvents, onFirstMessage: () => void) {
    this.stream = stream;
    this.events = events;
    this.onFirstMessage = onFirstMessage;
  }

  get ready(): boolean {
    return this.holds === 0 && this.state !== "closed";
  }

  receive(found: readonly Decoded[]): void {
    if (this.state === "greeting" && found.length > 0) {
      this.state = "open";
      this.onFirstMessage();
    }
    this.waiting = [...found.toReversed(), ...this.waiting];
    this.run();
  }

  endInput(cause?: string): void {
    this.waiting.unshift({ endedBecause: cause });
    this.run();
  }

  hold(): void {
    this.holds++;
  }

  release(): void {
    this.holds--;
    this.run();
  }

  fail(code: ErrorCode | (string & {}), explanation: string): void {
    const error = new WireError(code, explanation);
    this.close({ by: "self", reason: explanation, error }, toMessage(error));
  }

  abandon(reason = "the connection was lost"): void {
    this.close({ by: "lost", reason });
  }

  close(ending: Ending, farewell?: Message): void {
    if (this.state === "closed") return;
    this.state = "closed";
    this.waiting = [];
    if (farewell !== undefined) this.stream.send(farewell);
    this.stream.closed(ending);
  }

  private run(): void {
    if (this.isRunning) return;
    this.isRunning = true;
    try {
      for (let next = this.next(); next !== undefined; next = this.next()) {
        if ("endedBecause" in next) this.events.ended(next.endedBecause);
        else this.events.receive(next);
        this.stream.handled();
      }
    } finally {
      this.isRunning = false;
    }
  }

  private next(): RawSession["waiting"][number] | undefined {
    return this.ready ? this.waiting.pop() : undefined;
  }
}
