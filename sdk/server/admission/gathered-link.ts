import { type Greeting, readGreeting } from "../../../protocol/greeting.ts";
import type { Message } from "../../../protocol/message.ts";
import { type Ending, Session, type SessionEvents, type Settling } from "../../../protocol/session.ts";
import type { ErrorCode, WireError } from "../../../protocol/wire-error.ts";
import type { Connection, ConnectionEvents } from "../../connection/connection.ts";
import { SHORT_OF_MEMORY } from "../../connection/fairness/memory-budget.ts";
import type { Source } from "../../connection/fairness/sources.ts";
import { TimeShare } from "../../connection/fairness/time-share.ts";
import { addHold, type HoldReason, type Holds, holdReasons, removeHold } from "../../connection/holds.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import { type Pair, pairKey } from "../../connection/pair.ts";
import type { Cancel } from "../../core/clock.ts";
import { Fifo } from "../../core/fifo.ts";
import { weigh } from "../../core/messages.ts";
import { isSameSecret } from "../../core/secret.ts";
import {
  type AcceptedConnection,
  type ConnectionInfo,
  type ConnectionRegistry,
  FULL,
} from "../../transport/connection-registry.ts";
import type { ServerContext } from "../context.ts";
import type { PlayerStream } from "./player-stream.ts";

interface LinkHost {
  readonly context: ServerContext;
  readonly registry: ConnectionRegistry;
}

export type MakePlayerConnection = (
  info: Pick<ConnectionInfo, "address">,
  connect: (events: ConnectionEvents) => PlayerStream,
) => AcceptedConnection;

/** Why a proxy's greeting is refused, if it is (ROUTE-15). */
export function checkGatherToken(expected: string | undefined, given: string | undefined): string | undefined {
  if (expected === undefined) return "this server takes no gathered link; give it a gather token";
  if (given === undefined) return "a gathered link needs a token, and the proxy gave none";
  return isSameSecret(given, expected) ? undefined : "the token for a gathered link is wrong";
}

/** A proxy's connection that carries many players. To the game each is a player like any other. */
export class GatheredLink {
  readonly connection: Connection;
  readonly host: LinkHost;
  readonly lines = new Map<number, MuxedStream>();
  private readonly makeVisitor: MakePlayerConnection;

  constructor(host: LinkHost, connection: Connection, makeVisitor: MakePlayerConnection) {
    this.host = host;
    this.connection = connection;
    this.makeVisitor = makeVisitor;
  }

  open(): void {
    const { connection } = this;
    const { game, limits } = this.host.context;
    connection.session.gather((message) => this.receive(message));
    const options = new Map(Object.entries({ gather: "sessions", limit: `${limits.messageBytes}` }));
    connection.accept({ name: game.hooks.name, options }, () => {});
  }

  /** The link has caught up, and so has each player on it. */
  drained(): void {
    for (const line of this.lines.values()) line.drained();
  }

  close(reason: string): void {
    for (const line of this.lines.values()) line.session.abandon(`its gathered link has closed: ${reason}`);
  }

  private receive(message: Message): void {
    const key = pairKey(message);
    if (!this.lines.has(key) && message.name === "hello") {
      const { registry, context } = this.host;
      const address = message.signature === "s[*s" ? readGreeting(message).options.get("address") : undefined;
      const refusal = registry.makeSpaceFor(address) ? undefined : FULL;
      const source = registry.sourceOf(address);
      const visitor = this.makeVisitor({ address }, (events) => new MuxedStream(this, message, source, events));
      // Each player brings the queue that it would have had alone. It stays, since what was sent to it still waits.
      const { connection, lines } = this;
      connection.queueBytes = Math.max(connection.queueBytes, (lines.size + 1) * context.limits.queueBytes);
      registry.add(visitor, refusal);
    }
    // ROUTE-3
    this.lines.get(key)?.receive(message);
  }
}

/** One player's session on a gathered link. */
class MuxedStream implements PlayerStream, SessionEvents {
  readonly session: Session;
  readonly source: Source;
  readonly workClass = "interactive";
  readonly sharedBytes = 0;
  /** The memory of the messages that wait to be handled, and that of each of them. */
  ownBytes = 0;
  private weights: Fifo<number> | undefined;
  private holds: Holds;
  private readonly time: TimeShare;
  private readonly link: GatheredLink;
  private readonly pair: Pair;
  private readonly events: ConnectionEvents;
  private readonly cancelTimer: Cancel;

  constructor(link: GatheredLink, { address, port }: Pair, source: Source, events: ConnectionEvents) {
    const { vocabulary, clock, limits } = link.host.context;
    const deadline = clock.now() + limits.greetingMs;
    this.link = link;
    this.pair = { address, port };
    this.source = source;
    this.time = new TimeShare(link.host.context, this);
    this.events = events;
    this.session = new Session("server", this, { vocabulary, deadline });
    this.cancelTimer = clock.after(limits.greetingMs, () => this.session.advance(deadline));
    link.lines.set(pairKey(this.pair), this);
  }

  get encoding(): Connection["encoding"] {
    return this.link.connection.encoding;
  }

  get isBehind(): boolean {
    return this.link.connection.isBehind;
  }

  get isDatagram(): boolean {
    return this.link.connection.isDatagram;
  }

  /** The link cannot pause for one player, so what waits for the game has a limit instead. */
  receive(message: Message): void {
    const { limits, memory } = this.link.host.context;
    this.work(() => {
      if (this.ownBytes <= limits.queueBytes) this.session.receive([message]);
      else this.session.fail("too-slow", "messages arrive faster than they are handled");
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

  evictForMemory(): void {
    this.evict("too-slow", SHORT_OF_MEMORY);
  }

  evict(code: ErrorCode, explanation: string): void {
    this.session.fail(code, explanation);
  }

  enqueue(outgoing: Outgoing): void {
    if (this.session.state !== "closed") this.link.connection.enqueue(outgoing.routedTo(this.pair));
  }

  accept(greeting: Greeting, onOpen: () => void): void {
    this.cancelTimer();
    this.session.accept(greeting, onOpen);
  }

  get heldBy(): HoldReason[] {
    return holdReasons(this.holds);
  }

  hold(reason: HoldReason): void {
    this.holds = addHold(this.holds, reason);
    this.session.hold();
  }

  release(reason: HoldReason): void {
    this.holds = removeHold(this.holds, reason);
    this.work(() => this.session.release());
  }

  releaseAfter(reason: HoldReason, task: () => void): void {
    this.work(() => {
      task();
      this.holds = removeHold(this.holds, reason);
      this.session.release();
    });
  }

  destroy(): void {
    this.session.abandon();
  }

  send(message: Message): void {
    this.link.connection.enqueue(this.link.host.context.encoder.wrap({ ...message, ...this.pair }));
  }

  greeted(greeting: Greeting): void {
    this.events.greeted(greeting);
  }

  deliver(message: Message): void {
    this.events.deliver(message);
    this.time.check();
  }

  answer(message: Message): boolean {
    this.time.check();
    return this.events.answer?.(message) ?? false;
  }

  fault(error: WireError): void {
    this.events.fault(error);
  }

  settle(before: Settling): void {
    this.events.settle?.(before);
  }

  closed(ending: Ending): void {
    this.cancelTimer();
    this.link.lines.delete(pairKey(this.pair));
    this.events.closed(ending);
    this.events.released(false);
  }

  /** The time that the task takes counts against this player, and not against the others on its link. */
  private work(task: () => void): void {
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
