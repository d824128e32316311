import { randomUUID } from "node:crypto";
import type { Encoding } from "../../protocol/codec.ts";
import { type Greeting, readGreeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";
import type { Decoded } from "../../protocol/reader.ts";
import { closes, isGreeting, type Role, toMessage } from "../../protocol/session.ts";
import { WireError } from "../../protocol/wire-error.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { uncountedNames } from "../connection/counting.ts";
import type { Source } from "../connection/fairness/sources.ts";
import { isProgram } from "../connection/keep-alive.ts";
import { RawMessageStream } from "../connection/raw-message-stream.ts";
import { isResumable, replaceFaulty } from "../connection/skipped-messages.ts";
import type { Cancel } from "../core/clock.ts";
import { asGreeting, isBye } from "../core/messages.ts";
import { cleanName } from "../core/player-name.ts";
import { messageOf } from "../core/printable.ts";
import type { ConnectionInfo } from "../transport/connection-info.ts";
import type { AcceptedConnection, ConnectionRegistry } from "../transport/connection-registry.ts";
import { RelayedPaths } from "./relayed-paths.ts";
import type { Upstream } from "./upstream.ts";

/** Sees the messages of one `Relay`, as the recorder does. If a method returns a promise, the sender waits for it. */
export interface RelayObserver {
  message(from: Role, message: Message): Promise<unknown> | undefined;
  fault(from: Role, fault: WireError, encoding: Encoding): Promise<unknown> | undefined;
  closed(): void;
}

/**
 * Opens a connection to the server for one player, and passes messages between it and the player's connection (ROUTE-20
 * to ROUTE-23). The two connections can differ in carrier and encoding. Unlike a `ProxiedPlayer`, a relay runs no
 * session: the player and the server greet each other and answer each other's pings. The relay itself answers only the
 * faulty messages, which it cannot pass on.
 */
export class Relay implements AcceptedConnection {
  readonly source: Source;
  private readonly registry: ConnectionRegistry;
  private readonly upstream: Upstream;
  private readonly info: ConnectionInfo;
  private readonly paths: RelayedPaths;
  private readonly observer: RelayObserver | undefined;
  private readonly playerCarrier: Carrier;
  private readonly player: RawMessageStream;
  private server: RawMessageStream | undefined;
  private name: string | undefined;
  /** Whether the player has greeted as a program does, and so can be sent pings. */
  private isProgram = false;
  /** Whether the player has greeted with a resume token. */
  private isResuming = false;
  private dialling: AbortController | undefined;
  /**
   * The streams, the player's or the server's, that are not read until the opposite side has caught up with its output.
   */
  private readonly held = new Set<RawMessageStream>();
  /** A random value in the relay's own pings, by which it tells their pongs from the ones that are for the player. */
  private pingMarker: string | undefined;
  /** Numbers the relay's own pings, so that a late `pong` does not end a later wait. */
  private barrierCount = 0;
  /** The wait that `afterReplies` has started, if one is in progress. */
  private barrier: { readonly pass: () => void; readonly cancel: Cancel } | undefined;
  private cancelTimer: Cancel | undefined;
  /** The name of the last message that was passed to the player. */
  private lastFromServer: string | undefined;
  /** The first greeting that was passed on from each side. */
  private readonly greetings: Partial<Record<Role, Greeting>> = {};
  private hasPlayerFinished = false;
  /** How many of the relay's streams still exist. The registry counts the relay until both are gone. */
  private streamCount = 1;

  constructor(
    registry: ConnectionRegistry,
    upstream: Upstream,
    carrier: Carrier,
    info: ConnectionInfo,
    observer?: RelayObserver,
  ) {
    this.registry = registry;
    this.upstream = upstream;
    this.info = info;
    this.playerCarrier = carrier;
    this.paths = new RelayedPaths(upstream, info.paths);
    this.observer = observer;
    this.source = registry.sourceOf(info.address);
    this.player = new RawMessageStream(
      registry.context,
      carrier,
      info.encoding,
      {
        receive: (decoded) => {
          this.observeFault(decoded, this.player);
          if (this.dialling === undefined) this.open(decoded);
          else this.fromPlayer(decoded);
        },
        ended: (cause) => (cause === undefined ? this.finishSending() : this.player.close()),
        isResumable: () => isResumable(this.greetings.client),
        drained: () => this.resumeReading(this.server),
        closed: () => this.playerClosed(),
        released: () => this.release(),
      },
      { deadline: info.deadline, source: this.source },
    );
  }

  get ownBytes(): number {
    return this.player.ownBytes + (this.server?.ownBytes ?? 0);
  }

  get sharedBytes(): number {
    return this.player.sharedBytes + (this.server?.sharedBytes ?? 0);
  }

  evictForMemory(): void {
    this.player.evictForMemory();
    this.server?.destroy();
  }

  evict(reason: string): boolean {
    this.player.evict("refused", reason);
    this.server?.destroy();
    return true;
  }

  refuse(reason: string): void {
    this.player.session.fail("refused", reason);
  }

  bye(reason: string): void {
    const farewell = direct("bye", "s", [reason.toWellFormed()]);
    this.server?.close(farewell);
    if (this.lastFromServer !== undefined) this.player.close(farewell);
    else this.refuse(reason);
  }

  destroy(): void {
    this.player.destroy();
    this.player.close();
    this.server?.destroy();
  }

  /** The relay pings for itself, since its server need not send any ping. */
  keepAlive(): void {
    const { lastFromServer } = this;
    const isInGame = lastFromServer !== undefined && lastFromServer !== "bye" && !this.hasPlayerFinished;
    if (!isInGame) return;
    this.pingMarker ??= randomUUID();
    this.player.keepAlive(this.isProgram ? direct("ping", "s", [this.pingMarker]) : undefined);
  }

  /**
   * Handles the player's first message. The server is dialled only at this point, so that a client that sends nothing
   * costs the server nothing.
   */
  private open(first: Decoded): void {
    this.registry.noteGreeting(this);
    const greeting = first instanceof WireError ? undefined : asGreeting(first);
    if (first instanceof WireError && (closes(first) || isGreeting(first.messageName))) {
      this.player.session.fail(first.code, first.message);
      return;
    }
    if (greeting !== undefined && readGreeting(greeting).options.has("gather")) {
      this.refuse("a gathered link cannot pass through this proxy; connect it to the server itself");
      return;
    }
    const hello = greeting && readGreeting(greeting);
    this.name = hello && cleanName(hello.name);
    this.isProgram = isProgram(this.info.encoding, hello);
    this.isResuming = (hello?.options.get("resume") ?? "new") !== "new";
    this.dialling = new AbortController();
    this.player.hold("upstream");
    this.upstream
      .dial(this.playerCarrier, this.dialling.signal, (carrier) => {
        this.attach(carrier);
        const located = greeting && this.paths.fromPlayer(greeting);
        for (const decoded of this.firstMessages(located === greeting ? first : (located as Message), located))
          this.fromPlayer(decoded instanceof WireError ? decoded : this.paths.toServer(decoded));
        this.player.release("upstream");
      })
      .catch((error) => this.giveUp(messageOf(error), "the proxy cannot reach its server"));
  }

  private attach(carrier: Carrier): void {
    this.streamCount++;
    this.server = new RawMessageStream(
      this.upstream.endpoint,
      carrier,
      this.upstream.target.encoding,
      {
        receive: (decoded) => this.fromServer(decoded),
        ended: (cause) => this.serverEnded(cause),
        isResumable: () => isResumable(this.greetings.server),
        drained: () => this.resumeReading(this.player),
        closed: () => {},
        released: () => this.release(),
      },
      { source: this.source },
    );
    this.log("info", "is connected to the server");
    if (this.player.session.state === "closed") this.server.close();
  }

  /**
   * Returns what to send to the server for the player's first message. If only a URL names the room, the room is added
   * to the greeting, because the server does not see that URL. If the player has sent no greeting, the relay makes a
   * `hello` to carry the room.
   */
  private firstMessages(given: Decoded, givenGreeting: Message | undefined): Decoded[] {
    // A relay that makes messages unreliable can lose some that the two ends count for resuming. Their counts would
    // then differ, so such a relay takes `resume` out of the greeting.
    const isLossy =
      givenGreeting !== undefined && uncountedNames("server", this.registry.context.vocabulary).length > 0;
    const greeting = isLossy ? withoutResume(givenGreeting) : givenGreeting;
    const first = isLossy ? (greeting as Message) : given;
    const room = this.info.room || this.upstream.target.room;
    const option = `room=${room}`;
    const isNamed = greeting !== undefined && Boolean(readGreeting(greeting).options.get("room"));
    if (room === "" || isNamed) return [first];
    if (greeting !== undefined) {
      const [name, options] = greeting.values as [string, string[]];
      return [{ ...greeting, values: [name, [...options, option]] }];
    }
    const isFaultyGreeting = !(first instanceof WireError) && isGreeting(first.name);
    return isFaultyGreeting ? [first] : [direct("hello", "s[*s", ["", [option]]), first];
  }

  private fromPlayer(decoded: Decoded): void {
    const { player } = this;
    if (this.hasPlayerFinished || this.isOwnPong(decoded)) return;
    const fault =
      decoded instanceof WireError ? decoded : this.forward(decoded, player, this.server as RawMessageStream);
    if (fault !== undefined) {
      this.keepCounts(fault, "client", player, this.server as RawMessageStream);
      // The error must arrive where the reply to the faulty message would have been, after the earlier replies
      // (CONN-15).
      this.afterReplies(() => reportFault(player, fault));
    } else if (isBye(decoded as Message)) {
      this.finishSending(true);
    }
  }

  private fromServer(decoded: Decoded): void {
    const server = this.server as RawMessageStream;
    this.observeFault(decoded, server);
    if (this.isOwnPong(decoded)) {
      if ((decoded as Message).values[1] === this.barrierCount) this.barrier?.pass();
      return;
    }
    const isFirst = this.lastFromServer === undefined;
    const fault =
      decoded instanceof WireError
        ? decoded
        : this.forward(isFirst ? this.paths.toPlayer(decoded) : decoded, server, this.player);
    if (fault === undefined) {
      this.lastFromServer = decoded.name;
      return;
    }
    this.keepCounts(fault, "server", server, this.player);
    reportFault(server, fault);
    const cause = `the server sent a fault: ${fault.code}: ${fault.message}`;
    if (closes(fault)) this.giveUp(cause, "the proxy cannot pass on what its server sends");
    else this.log("warn", `missed a message, because ${cause}`);
  }

  /** Passes on a message in place of a faulty one, if the two sides count their messages for resuming. */
  private keepCounts(fault: WireError, sender: Role, from: RawMessageStream, to: RawMessageStream): void {
    const replacement = closes(fault) ? undefined : replaceFaulty(fault.messageName, sender, this.greetings[sender]);
    // The observer has seen the faulty message, which is what was really sent.
    if (replacement !== undefined) this.forward(replacement, from, to, false);
  }

  private observeFault(decoded: Decoded, from: RawMessageStream): void {
    if (!(decoded instanceof WireError)) return;
    const observing = this.observer?.fault(from === this.player ? "client" : "server", decoded, from.encoding);
    if (observing !== undefined) from.holdUntil("backpressure", observing);
  }

  private isOwnPong(decoded: Decoded): boolean {
    if (decoded instanceof WireError || this.pingMarker === undefined) return false;
    return decoded.name === "pong" && decoded.values[0] === this.pingMarker;
  }

  /**
   * Forwards a message, and stops reading its sender while the receiver is behind. Returns a fault if it is too large.
   */
  private forward(
    message: Message,
    from: RawMessageStream,
    to: RawMessageStream,
    isObserved = true,
  ): WireError | undefined {
    const { encoder, limits } = this.registry.context;
    const plain = direct(message.name, message.signature, message.values);
    const outgoing = encoder.relay(plain, from.cameUnreliably(message));
    const sender = from === this.player ? "client" : "server";
    const observing = isObserved ? this.observer?.message(sender, plain) : undefined;
    if (observing !== undefined) from.holdUntil("backpressure", observing);
    if (outgoing.bytes(to.encoding).length > limits.messageBytes) {
      const cause = `in ${to.encoding}, ${message.name} is larger than the limit of ${limits.messageBytes} bytes`;
      return new WireError("too-large", cause);
    }
    to.enqueue(outgoing);
    const greeting = asGreeting(plain);
    if (greeting !== undefined) this.greetings[sender] ??= readGreeting(greeting);
    if (to.isBehind && !this.held.has(from)) {
      this.held.add(from);
      from.hold("backpressure");
    }
    return undefined;
  }

  private resumeReading(side: RawMessageStream | undefined): void {
    if (side !== undefined && this.held.delete(side)) side.release("backpressure");
  }

  /**
   * Stops reading the player until the server has replied to all of the player's earlier messages. The relay sends its
   * own `ping`, whose `pong` comes after those replies.
   */
  private afterReplies(onPassed: () => void): void {
    const { clock, limits } = this.registry.context;
    const pass = (): void => {
      cancel();
      this.barrier = undefined;
      onPassed();
      this.player.release("pending-replies");
    };
    // A server that never answers `ping` must not freeze its player.
    const cancel = clock.after(limits.closingMs, pass);
    this.barrier = { pass, cancel };
    this.pingMarker ??= randomUUID();
    this.player.hold("pending-replies");
    this.server?.send(direct("ping", "si", [this.pingMarker, ++this.barrierCount]));
  }

  /** Handles the end of the player's input. The player still gets the server's remaining replies (CONN-24, CONN-25). */
  private finishSending(saidBye = false): void {
    const { server, player } = this;
    const { clock, limits } = this.registry.context;
    if (this.hasPlayerFinished) return;
    this.hasPlayerFinished = true;
    if (server === undefined) {
      player.close();
    } else if (server.canHalfClose) {
      server.endOutput();
    } else if (saidBye) {
      this.cancelTimer = clock.after(limits.closingMs, () => player.close());
    } else {
      this.afterReplies(() => player.close());
    }
  }

  private serverEnded(cause: string | undefined): void {
    const isExpected = this.hasPlayerFinished || this.lastFromServer === "bye" || this.lastFromServer === "error";
    if (!isExpected) this.log("warn", `has lost the server: ${cause ?? "it closed with no bye"}`);
    if (this.lastFromServer === undefined) this.turnAway("the server closed the connection");
    else this.player.close();
  }

  /** Refuses the player. Only the log gets `cause`, because it can name addresses that players need not know. */
  private giveUp(cause: string, forPlayer: string): void {
    if (this.player.session.state === "closed") return;
    this.log("warn", `is turned away: ${cause}`);
    this.turnAway(forPlayer);
  }

  /**
   * Closes the connection of a player whose server has failed. A refusal would be final for a client that is trying to
   * resume while its server restarts, so such a client gets only a close (RESUME-14).
   */
  private turnAway(reason: string): void {
    if (this.isResuming && this.lastFromServer === undefined) this.player.close();
    else this.refuse(reason);
  }

  private playerClosed(): void {
    this.cancelTimer?.();
    this.barrier?.cancel();
    if (this.server === undefined) this.dialling?.abort();
    else this.log("info", "left");
    this.server?.close();
    this.observer?.closed();
  }

  private release(): void {
    if (--this.streamCount === 0) this.registry.release(this);
  }

  private log(level: "warn" | "info", event: string): void {
    const who = `${this.name || "a client"} at ${this.info.address ?? "a local socket"}`;
    this.registry.context.log({ level, message: `${who} ${event}` });
  }
}

function withoutResume(greeting: Message): Message {
  const [name, options] = greeting.values as [string, string[]];
  return { ...greeting, values: [name, options.filter((option) => !/^resume(=|$)/.test(option))] };
}

/** Tells the sender of a faulty message about the fault, and closes its connection if the fault is one that closes. */
function reportFault(sender: RawMessageStream, fault: WireError): void {
  if (closes(fault)) {
    sender.session.fail(fault.code, fault.message);
  } else if (fault.messageName !== "error") {
    // A faulty `error` gets no answer, or two peers could exchange errors for ever (CONN-18).
    sender.send(toMessage(fault));
  }
}
