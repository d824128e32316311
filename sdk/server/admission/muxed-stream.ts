import type { Encoding } from "../../../protocol/codec.ts";
import type { Greeting } from "../../../protocol/greeting.ts";
import type { Message } from "../../../protocol/message.ts";
import { type Ending, Session, type SessionEvents } from "../../../protocol/session.ts";
import type { ErrorCode } from "../../../protocol/wire-error.ts";
import type { Connection, ConnectionEvents } from "../../connection/connection.ts";
import type { Source } from "../../connection/fairness/sources.ts";
import { TimeShare } from "../../connection/fairness/time-share.ts";
import { explainInputOverflow } from "../../connection/holds.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import { type Pair, pairKey } from "../../connection/pair.ts";
import { SessionDriver } from "../../connection/session-driver.ts";
import type { Cancel } from "../../core/clock.ts";
import { Fifo } from "../../core/fifo.ts";
import { weigh } from "../../core/messages.ts";
import type { ServerContext } from "../context.ts";
import type { PlayerStream } from "./player-stream.ts";

/** What the streams of one `GatheredLink` share. */
export interface SharedLink {
  readonly context: ServerContext;
  readonly connection: Connection;
  /** The open streams, by the keys of their pairs. Each stream adds and removes itself. */
  readonly streams: Map<number, MuxedStream>;
}

/**
 * One player's session on a gathered link. It takes the place of a `Connection` for that player: the `GatheredLink`
 * gives it the messages that have the player's pair, and it puts that pair on everything that it sends over the shared
 * connection.
 */
export class MuxedStream extends SessionDriver<ConnectionEvents> implements PlayerStream, SessionEvents {
  readonly session: Session;
  readonly source: Source;
  readonly workClass = "interactive";
  /** Output is queued on the shared connection, which accounts for that memory. */
  readonly sharedBytes = 0;
  /** The memory of the received messages that wait to be handled. */
  ownBytes = 0;
  /** The memory of each waiting message, oldest first. */
  private weights: Fifo<number> | undefined;
  private readonly time: TimeShare;
  private readonly link: SharedLink;
  private readonly pair: Pair;
  private readonly cancelDeadline: Cancel;

  constructor(link: SharedLink, { address, port }: Pair, source: Source, events: ConnectionEvents) {
    super(events);
    const { vocabulary, clock, limits } = link.context;
    const deadline = clock.now() + limits.greetingMs;
    this.link = link;
    this.pair = { address, port };
    this.source = source;
    this.time = new TimeShare(link.context, this);
    this.session = new Session("server", this, { vocabulary, deadline });
    this.cancelDeadline = clock.after(limits.greetingMs, () => this.session.advance(deadline));
    link.streams.set(pairKey(this.pair), this);
  }

  get encoding(): Encoding {
    return this.link.connection.encoding;
  }

  get isBehind(): boolean {
    return this.link.connection.isBehind;
  }

  get isDatagram(): boolean {
    return this.link.connection.isDatagram;
  }

  /**
   * Takes one of the player's messages. The shared connection cannot pause for one player, so a player's session is
   * closed if too much of its input waits to be handled.
   */
  receive(message: Message): void {
    const { limits, memory } = this.link.context;
    this.pump(() => {
      if (this.ownBytes <= limits.queueBytes) this.session.receive([message]);
      else this.session.fail("too-slow", explainInputOverflow(this.heldBy));
    });
    if (this.session.waiting === 0) return;
    const weight = weigh(message);
    this.weights ??= new Fifo();
    this.weights.push(weight);
    this.ownBytes += weight;
    memory.noteGrowth(weight);
  }

  drained(): void {
    this.events.drained?.();
  }

  evict(code: ErrorCode, explanation: string): void {
    this.session.fail(code, explanation);
  }

  enqueue(outgoing: Outgoing): void {
    if (this.session.state !== "closed") this.link.connection.enqueue(outgoing.routedTo(this.pair));
  }

  accept(greeting: Greeting, onOpen: () => void): void {
    this.cancelDeadline();
    this.session.accept(greeting, onOpen);
  }

  destroy(): void {
    this.session.abandon();
  }

  send(message: Message): void {
    this.link.connection.enqueue(this.link.context.encoder.wrap({ ...message, ...this.pair }));
  }

  closed(ending: Ending): void {
    this.cancelDeadline();
    this.link.streams.delete(pairKey(this.pair));
    this.events.closed(ending);
    // The stream has no carrier of its own to wait for.
    this.events.released(false);
  }

  handled(): void {
    this.time.check();
  }

  /** The time that the task takes counts against this player, and not against the others on its link. */
  protected pump(task: () => void): void {
    if (this.time.isWorking) {
      task();
      return;
    }
    this.time.begin();
    try {
      task();
    } finally {
      this.time.end();
    }
    const { weights, session } = this;
    while (weights !== undefined && weights.length > session.waiting) this.ownBytes -= weights.shift() as number;
  }
}
