import { randomUUID } from "node:crypto";
import { readGreeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";
import type { Decoded } from "../../protocol/reader.ts";
import { closes, isGreeting, type Role, toMessage } from "../../protocol/session.ts";
import { WireError } from "../../protocol/wire-error.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import type { Source } from "../connection/fairness/sources.ts";
import { uncountedNames } from "../connection/journal.ts";
import { RawMessageStream } from "../connection/raw-message-stream.ts";
import type { Cancel } from "../core/clock.ts";
import { asGreeting, isBye } from "../core/messages.ts";
import { cleanName } from "../core/player-name.ts";
import { messageOf } from "../core/printable.ts";
import type { AcceptedConnection, ConnectionInfo, ConnectionRegistry } from "../transport/connection-registry.ts";
import type { Upstream } from "./upstream.ts";

/** Sees one connection's messages. Their sender waits for a promise. */
export interface RelayObserver {
  message(from: Role, message: Message): Promise<unknown> | undefined;
  closed(): void;
}

/** One player's connection, joined to one of its own to the server. The two ends apply the rules to each other. */
export class Relay implements AcceptedConnection {
  readonly source: Source;
  private readonly registry: ConnectionRegistry;
  private readonly upstream: Upstream;
  private readonly info: ConnectionInfo;
  private readonly tap: RelayObserver | undefined;
  private readonly player: RawMessageStream;
  private server: RawMessageStream | undefined;
  private name: string | undefined;
  private dialling: AbortController | undefined;
  /** The sides that are not read until the other has caught up. */
  private readonly held = new Set<RawMessageStream>();
  /** Tells the relay's own pings from the player's. */
  private marker: string | undefined;
  private barriers = 0;
  private barrier: { readonly pass: () => void; readonly cancel: Cancel } | undefined;
  private cancelTimer: Cancel | undefined;
  /** The name of the last message that was passed to the player. */
  private lastFromServer: string | undefined;
  private hasPlayerFinished = false;
  private unreleased = 1;

  constructor(
    registry: ConnectionRegistry,
    upstream: Upstream,
    carrier: Carrier,
    info: ConnectionInfo,
    tap?: RelayObserver,
  ) {
    this.registry = registry;
    this.upstream = upstream;
    this.info = info;
    this.tap = tap;
    this.source = registry.sourceOf(info.address);
    this.player = new RawMessageStream(
      registry.context,
      carrier,
      info.encoding,
      {
        receive: (decoded) => (this.dialling === undefined ? this.open(decoded) : this.fromPlayer(decoded)),
        ended: (cause) => (cause === undefined ? this.finishSending() : this.player.close()),
        drained: () => this.resume(this.server),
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

  giveWay(): void {
    this.player.giveWay();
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

  /** The server is dialled only now, so that a silent socket costs it nothing. */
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
    this.name = greeting && cleanName(readGreeting(greeting).name);
    this.dialling = new AbortController();
    this.player.hold("upstream");
    this.upstream
      .dial(this.dialling.signal, (carrier) => {
        this.attach(carrier);
        for (const decoded of this.opening(first, greeting)) this.fromPlayer(decoded);
        this.player.release("upstream");
      })
      .catch((error) => this.giveUp(messageOf(error), "the proxy cannot reach its server"));
  }

  private attach(carrier: Carrier): void {
    this.unreleased++;
    this.server = new RawMessageStream(
      this.upstream.endpoint,
      carrier,
      this.upstream.target.encoding,
      {
        receive: (decoded) => this.fromServer(decoded),
        ended: (cause) => this.serverEnded(cause),
        drained: () => this.resume(this.player),
        closed: () => {},
        released: () => this.release(),
      },
      { source: this.source },
    );
    this.log("info", "is connected to the server");
    if (this.player.session.state === "closed") this.server.close();
  }

  /** A room that only a URL names goes into the greeting, which is all that the server sees. */
  private opening(given: Decoded, givenGreeting: Message | undefined): Decoded[] {
    // Once counted messages can be lost here, the two ends no longer count alike.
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
    if (this.hasPlayerFinished) return;
    const fault = decoded instanceof WireError ? decoded : this.pass(decoded, player, this.server as RawMessageStream);
    if (fault !== undefined) {
      // CONN-15: the error takes the message's place among the server's replies.
      this.afterReplies(() => answer(player, fault));
    } else if (isBye(decoded as Message)) {
      this.finishSending(true);
    }
  }

  private fromServer(decoded: Decoded): void {
    const server = this.server as RawMessageStream;
    if (
      !(decoded instanceof WireError) &&
      decoded.name === "pong" &&
      this.marker &&
      decoded.values[0] === this.marker
    ) {
      if (decoded.values[1] === this.barriers) this.barrier?.pass();
      return;
    }
    const fault = decoded instanceof WireError ? decoded : this.pass(decoded, server, this.player);
    if (fault === undefined) {
      this.lastFromServer = decoded.name;
      return;
    }
    answer(server, fault);
    const cause = `the server sent a fault: ${fault.code}: ${fault.message}`;
    if (closes(fault)) this.giveUp(cause, "the proxy cannot pass on what its server sends");
    else this.log("warn", `missed a message, because ${cause}`);
  }

  /** Returns the fault of a message that cannot be passed on. */
  private pass(message: Message, from: RawMessageStream, to: RawMessageStream): WireError | undefined {
    const { encoder, limits } = this.registry.context;
    const plain = direct(message.name, message.signature, message.values);
    const outgoing = encoder.relay(plain, from.cameUnreliably(message));
    if (outgoing.bytes(to.encoding).length > limits.messageBytes) {
      const cause = `in ${to.encoding}, ${message.name} is larger than the limit of ${limits.messageBytes} bytes`;
      return new WireError("too-large", cause);
    }
    to.post(outgoing);
    const tapping = this.tap?.message(from === this.player ? "client" : "server", plain);
    if (tapping !== undefined) from.holdUntil("backpressure", tapping);
    if (to.isBehind && !this.held.has(from)) {
      this.held.add(from);
      from.hold("backpressure");
    }
    return undefined;
  }

  private resume(side: RawMessageStream | undefined): void {
    if (side !== undefined && this.held.delete(side)) side.release("backpressure");
  }

  /** Holds the player until the server has replied to all that it sent. */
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
    this.marker ??= randomUUID();
    this.player.hold("pending-replies");
    this.server?.send(direct("ping", "si", [this.marker, ++this.barriers]));
  }

  /** The replies still come, until the server closes (CONN-24, CONN-25). */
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
    if (this.lastFromServer === undefined) this.refuse("the server closed the connection");
    else this.player.close();
  }

  /** The cause is for the operator: it can name addresses that players need not know. */
  private giveUp(cause: string, forPlayer: string): void {
    if (this.player.session.state === "closed") return;
    this.log("warn", `is turned away: ${cause}`);
    this.refuse(forPlayer);
  }

  private playerClosed(): void {
    this.cancelTimer?.();
    this.barrier?.cancel();
    if (this.server === undefined) this.dialling?.abort();
    else this.log("info", "left");
    this.server?.close();
    this.tap?.closed();
  }

  private release(): void {
    if (--this.unreleased === 0) this.registry.release(this);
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

function answer(sender: RawMessageStream, fault: WireError): void {
  if (closes(fault)) sender.session.fail(fault.code, fault.message);
  // CONN-18
  else if (fault.messageName !== "error") sender.send(toMessage(fault));
}
