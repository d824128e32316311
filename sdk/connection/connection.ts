import type { Encoding } from "../../protocol/codec.ts";
import type { Greeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";
import { Session, type SessionEvents } from "../../protocol/session.ts";
import type { Carrier } from "./carriers/carrier.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Source } from "./fairness/sources.ts";
import { MessageStream, type MessageStreamEvents } from "./message-stream.ts";

/** The session's events, but for sending. */
export interface ConnectionEvents extends MessageStreamEvents, Omit<SessionEvents, "send"> {}

/** A session on a carrier. Servers and clients see only messages. */
export class Connection extends MessageStream<ConnectionEvents> implements SessionEvents {
  readonly session: Session;

  constructor(
    endpoint: Endpoint,
    carrier: Carrier,
    encoding: Encoding,
    events: ConnectionEvents,
    deadline: number | undefined,
    source?: Source,
  ) {
    super(endpoint, carrier, encoding, events, { source });
    this.session = new Session(endpoint.role, this, { vocabulary: endpoint.vocabulary, deadline });
    this.start(deadline, () => this.session.advance(deadline as number));
  }

  /** Sends a well-formed message whatever its direction, for testing how a peer takes it. */
  sendUnchecked({ name, signature, values }: Message): void {
    this.enqueue(this.endpoint.encoder.wrap(direct(name, signature, values)));
  }

  /** Answers the client's greeting. */
  accept(greeting: Greeting, onOpen: () => void): void {
    this.opened();
    this.pump(() => this.session.accept(greeting, onOpen));
  }

  override greeted(greeting: Greeting): void {
    if (this.isOpen) this.opened();
    super.greeted(greeting);
  }
}
