import { createReader } from "../../../protocol/codec.ts";
import type { Message } from "../../../protocol/message.ts";
import type { Decoded, Reader } from "../../../protocol/reader.ts";
import { Session } from "../../../protocol/session.ts";
import { withCalls } from "../../../protocol/vocabulary.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import { offersCalls } from "../../core/call-messages.ts";
import { isBye } from "../../core/messages.ts";
import type { Direction, TapInfo } from "../../transport/tap.ts";

/** The answers to further calls are not counted. */
const MAX_CALL_IDS = 10_000;
/** After this many reports, the exit status is settled and the user has enough to read. */
const MAX_REPORTS = 20;

export interface AuditEvents {
  onFault(explanation: string): void;
  /** The server has sent an `error` after the client's `bye`. */
  onLateError(error: WireError): void;
  /** The server's stream stops inside a message. The server is to blame only if it has ended the stream itself. */
  onCut(explanation: string, isFault: boolean): void;
}

/**
 * Reads both streams of a client's connection, to find the faults that the client itself does not look at: those after
 * either side's `bye`, and a second answer to a call.
 */
export class StreamAudit {
  private readonly events: AuditEvents;
  private readonly hasPackets: boolean;
  private readonly readers: Record<Direction, Reader>;
  /** Checks the server's messages as the client's own session did until it closed. */
  private readonly session: Session;
  /** How many answers each call's id is still owed. */
  private readonly owed = new Map<number, number>();
  private offersCalls = false;
  private hasClientLeft = false;
  private hasServerLeft = false;
  private isOver = false;
  private reports = 0;

  constructor({ carrier, encoding }: TapInfo, events: AuditEvents) {
    this.events = events;
    this.hasPackets = carrier === "websocket";
    const source = this.hasPackets ? "packets" : "connection";
    this.readers = { sent: createReader(encoding, { source }), received: createReader(encoding, { source }) };
    this.session = new Session("client", {
      send() {},
      greeted: (greeting) => {
        this.offersCalls = offersCalls(greeting);
        if (this.offersCalls) this.session.vocabulary = withCalls(this.session.vocabulary);
      },
      deliver: (message) => this.onDelivered(message),
      fault: (error) => this.onFault(error),
      closed: ({ error }) => error && this.onFault(error),
    });
  }

  push(direction: Direction, bytes: Uint8Array): void {
    const reader = this.readers[direction];
    const found = [...reader.push(bytes), ...(this.hasPackets ? reader.end() : [])];
    for (const decoded of found) {
      if (direction === "received") this.onReceived(decoded);
      else if (!(decoded instanceof WireError)) this.onSent(decoded);
    }
  }

  /** Takes the end of the server's stream. `isOrderly` is false if the connection broke, or this side gave up on it. */
  end(isOrderly: boolean): void {
    if (this.isOver) return;
    this.isOver = true;
    const [cut] = this.readers.received.end();
    if (cut instanceof WireError && (this.hasClientLeft || this.hasServerLeft))
      this.events.onCut(`${cut.code}: ${cut.message}`, isOrderly);
  }

  private onSent(message: Message): void {
    this.hasClientLeft ||= isBye(message);
    const [id] = message.values;
    if (message.name === "call" && typeof id === "number" && (this.owed.has(id) || this.owed.size < MAX_CALL_IDS))
      this.owed.set(id, (this.owed.get(id) ?? 0) + 1);
  }

  private onReceived(decoded: Decoded): void {
    const isFault = decoded instanceof WireError;
    // The size limit of this reader is not that of the connection.
    if (isFault && decoded.code === "too-large") return;
    if (this.hasServerLeft) this.report(`it sent ${isFault ? "more bytes" : decoded.name} after its bye (CONN-23)`);
    else this.session.receive([decoded]);
  }

  private onDelivered({ name, values }: Message): void {
    if (name === "bye") this.hasServerLeft = true;
    else if (name === "result" || name === "refusal") this.countAnswer(name, values[0] as number);
    else if (name === "error" && this.hasClientLeft && this.mayReport())
      this.events.onLateError(new WireError(String(values[0]), String(values[1] ?? "")));
  }

  /** An id that this connection has not used can be that of a call from before the session was resumed. */
  private countAnswer(name: string, id: number): void {
    const count = this.offersCalls ? this.owed.get(id) : undefined;
    if (count === 0) this.report(`the call with the id ${id} got a second answer, a ${name} (CALL-3)`);
    else if (count !== undefined) this.owed.set(id, count - 1);
  }

  /** Until its `bye`, the client reports each fault itself. */
  private onFault({ code, message }: WireError): void {
    if (this.hasClientLeft) this.report(`${code}: ${message}`);
  }

  private report(explanation: string): void {
    if (this.mayReport()) this.events.onFault(explanation);
  }

  private mayReport(): boolean {
    return ++this.reports <= MAX_REPORTS;
  }
}
