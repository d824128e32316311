import type { Encoding } from "../../protocol/codec.ts";
import type { Message } from "../../protocol/message.ts";
import type { Decoded } from "../../protocol/reader.ts";
import { type Ending, type SessionState, toMessage } from "../../protocol/session.ts";
import { type ErrorCode, WireError } from "../../protocol/wire-error.ts";
import type { Carrier } from "./carriers/carrier.ts";
import type { Endpoint } from "./endpoint.ts";
import type { StreamSession } from "./input-pump.ts";
import { MessageStream, type MessageStreamEvents, type MessageStreamOptions } from "./message-stream.ts";

export interface RawStreamEvents extends MessageStreamEvents {
  /** Each message as it was sent, and each fault, which nobody has answered. */
  receive(decoded: Decoded): void;
  /** The peer will send no more. The passage stays open until it is closed. */
  ended(cause: string | undefined): void;
}

export interface RawStreamOptions extends MessageStreamOptions {
  /** When the first message must have come. */
  readonly deadline?: number;
}

/** Messages on a carrier with none of a session's rules, for relays, whose two ends apply those. */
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

  /** Sends what waits, then the farewell, and closes. */
  close(farewell?: Message): void {
    this.session.close({ by: "self", reason: "" }, farewell);
  }
}

class RawSession implements StreamSession {
  state: SessionState = "greeting";
  private readonly wire: RawMessageStream;
  private readonly events: RawStreamEvents;
  private readonly onFirst: () => void;
  /** Last first. */
  private waiting: (Decoded | { readonly endedBecause: string | undefined })[] = [];
  private holds = 0;
  private running = false;

  constructor(wire: RawMessageStream, events: RawStreamEvents, onFirst: () => void) {
    this.wire = wire;
    this.events = events;
    this.onFirst = onFirst;
  }

  get ready(): boolean {
    return this.holds === 0 && this.state !== "closed";
  }

  receive(found: readonly Decoded[]): void {
    if (this.state === "greeting" && found.length > 0) {
      this.state = "open";
      this.onFirst();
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
    if (farewell !== undefined) this.wire.send(farewell);
    this.wire.closed(ending);
  }

  private run(): void {
    if (this.running) return;
    this.running = true;
    try {
      for (let next = this.next(); next !== undefined; next = this.next()) {
        if ("endedBecause" in next) this.events.ended(next.endedBecause);
        else this.events.receive(next);
        this.wire.handled();
      }
    } finally {
      this.running = false;
    }
  }

  private next(): RawSession["waiting"][number] | undefined {
    return this.ready ? this.waiting.pop() : undefined;
  }
}
