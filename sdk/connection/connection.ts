import type { Encoding } from "../../protocol/codec.ts";
import type { Greeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";
import { type Ending, Session, type SessionEvents } from "../../protocol/session.ts";
import type { Carrier } from "./carriers/carrier.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Source } from "./fairness/sources.ts";
import { isKeepAlivePong } from "./keep-alive.ts";
import { MessageStream, type MessageStreamEvents } from "./message-stream.ts";

/** What a `Connection` tells its owner: the stream's events and the session's. The connection handles `send` itself. */
export interface ConnectionEvents extends MessageStreamEvents, Omit<SessionEvents, "send"> {}

/**
 * A `MessageStream` that follows the protocol's rules, through a `Session`: greetings, signatures, `ping`, `bye` and
 * errors. Servers, clients and gathering proxies use one for each carrier, and see only checked messages.
 */
export class Connection extends MessageStream<ConnectionEvents> implements SessionEvents {
  readonly session: Session;
  /** The path under which the client sees this server, if that is not the root. `olleh` names it (CAR-17). */
  basePath: string | undefined;
  private hasSaidBye = false;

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

  /**
   * Sends a well-formed message without checking its direction or its signature, for tools that test how a peer reacts.
   */
  sendUnchecked({ name, signature, values }: Message): void {
    this.enqueue(this.endpoint.encoder.wrap(direct(name, signature, values)));
  }

  /** Answers the client's greeting. `onOpen` runs after the answer is sent and before any other message is handled. */
  accept(greeting: Greeting, onOpen: () => void): void {
    this.opened();
    const { basePath } = this;
    const options = basePath === undefined ? greeting.options : new Map(greeting.options).set("basePath", basePath);
    this.pump(() => this.session.accept({ ...greeting, options }, onOpen));
  }

  override greeted(greeting: Greeting): void {
    if (this.isOpen) this.opened();
    super.greeted(greeting);
  }

  override deliver(message: Message): void {
    if (!isKeepAlivePong(message)) super.deliver(message);
  }

  override closed(ending: Ending): void {
    this.hasSaidBye = ending.by === "self" && ending.error === undefined;
    super.closed(ending);
  }

  /**
   * A server closes when it has finished with a client's `bye` (CONN-45). A WebSocket cannot half-close, and its close
   * is answered at once, so a client that ended it would not learn when that is.
   */
  protected override get leavesEndToPeer(): boolean {
    return this.hasSaidBye && this.endpoint.role === "client" && !this.canHalfClose;
  }
}
