import type { Encoding } from "../../protocol/codec.ts";
import type { Greeting } from "../../protocol/greeting.ts";
import type { Message } from "../../protocol/message.ts";
import type { Decoded } from "../../protocol/reader.ts";
import type { Ending } from "../../protocol/session.ts";
import { WireError } from "../../protocol/wire-error.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { Connection } from "../connection/connection.ts";
import { countOf, uncountedNames } from "../connection/counting.ts";
import type { Endpoint } from "../connection/endpoint.ts";
import { Journal } from "../connection/journal.ts";
import { KEEP_ALIVE_PING } from "../connection/keep-alive.ts";
import type { Outgoing } from "../connection/outgoing.ts";
import type { Cancel } from "../core/clock.ts";
import type { ClientLimits } from "../core/limits.ts";
import { type ClientEnding, finalEnding, reconnectFailed } from "./ending.ts";
import { retryDelay } from "./retry-delay.ts";
import { SERVER_SILENT, watchForSilence } from "./silence-timeout.ts";

/** What a link needs for its first connection, and for making later ones. */
export interface LinkOptions {
  readonly carrier: Carrier;
  readonly encoding: Encoding;
  readonly greeting: Greeting;
  /** Greets with `olleh` instead of `hello`, as a client must when it follows a `contact` message (CONN-34). */
  readonly isContact?: boolean | undefined;
  /** The time by which the server must have answered the first greeting. */
  readonly deadline: number;
  /** Sees every message and fault that is received, before it is checked. Tools use it. */
  readonly trace?: ((decoded: Decoded) => void) | undefined;
  readonly traceSent?: ((message: Message) => void) | undefined;
  /**
   * Opens another carrier to the same server, or to the next of a cluster's `nodes`. Without it, the client does not
   * resume.
   */
  readonly redial?:
    | ((signal: AbortSignal, onOpen: (carrier: Carrier) => void, nodes: readonly string[]) => Promise<void>)
    | undefined;
}

/** How a {@link ClientLink} reports to its LiveClient. */
export interface LinkEvents {
  /** The server has answered a greeting. `anew` means that the client has reconnected, but as a new player. */
  greeted(server: Greeting, how: "first" | "resumed" | "anew"): void;
  deliver(message: Message): void;
  fault(error: WireError): void;
  drained(): void;
  /** Nothing has arrived for a while. The client should send something that the server has to answer. */
  silent(): void;
  /** The connection has broken, and another is being tried. */
  dropped(reason: string): void;
  /** The client has ended, and will not connect again. */
  closed(ending: ClientEnding): void;
  /**
   * The last socket is gone too. This comes once, after `closed`. `isInDoubt` is true if the server may not have
   * received the last messages.
   */
  released(isInDoubt: boolean): void;
}

const IMPOSSIBLE_COUNT = "the server has given an impossible count of handled messages";

/**
 * The client's side of resuming (spec/resume.md). It gives LiveClient one lasting link to the server, made of one
 * Connection after another.
 *
 * It keeps each sent message in a Journal until the server confirms it. When the connection breaks, the link is "away":
 * it dials again, greets with its resume token, and resends what the server has missed.
 */
export class ClientLink {
  /** The newest connection. While the client is away, it can be closed or still opening. */
  connection: Connection;
  private readonly endpoint: Endpoint<ClientLimits>;
  private readonly options: LinkOptions;
  private readonly events: LinkEvents;
  /** The names of the game's messages that this side does not count or resend, which are the unreliable ones. */
  private readonly uncounted: ReadonlySet<string>;
  private readonly stopDialling = new AbortController();
  /** The resume token and the journal. It is undefined if resuming is off, or the server has not offered it. */
  private session: { readonly token: string; readonly journal: Journal } | undefined;
  private status: "first" | "open" | "away" | "closed" = "first";
  /** How the last open connection ended. The client reports this if it cannot reconnect. */
  private lastLoss: Ending = { by: "lost", reason: "" };
  /** The number of attempts to reconnect since the last break. */
  private attempts = 0;
  /**
   * The number of greetings that have carried a resume token. It is sent as `attempt`, so that the server can refuse an
   * old greeting that arrives after a newer one.
   */
  private greetings = 0;
  private cancelAttemptTimer: Cancel | undefined;
  private cancelGiveUpTimer: Cancel | undefined;
  private stopWatching: Cancel | undefined;
  /** How many `hold` calls have not been released. Each new connection gets the same number of holds. */
  private holds = 0;
  /** Stops the signs of life that a held link sends. */
  private cancelHeldTimer: Cancel | undefined;
  /** Whether unconfirmed messages have been dropped from the journal because it grew too large. */
  private hasOverflowed = false;
  /** True from the moment the session turns out to be impossible to resume, until the server has given a new one. */
  private wantsNewSession = false;
  /** The addresses at which the server has said that it can be reached. */
  private nodes: readonly string[] = [];

  constructor(endpoint: Endpoint<ClientLimits>, options: LinkOptions, events: LinkEvents) {
    this.endpoint = endpoint;
    this.options = options;
    this.events = events;
    this.uncounted = new Set(uncountedNames("client", endpoint.vocabulary));
    this.connection = this.connect(options.carrier, options.deadline);
    this.greet();
  }

  get isAway(): boolean {
    return this.status === "away";
  }

  /**
   * Sends a message. While the client is away, a message waits in the journal for the next connection. If the journal
   * does not count that kind of message, such as an unreliable one, the message is lost.
   */
  enqueue(outgoing: Outgoing): void {
    const journal = this.session?.journal;
    const { queueBytes } = this.endpoint.limits;
    if (this.status === "closed") return;
    this.options.traceSent?.(outgoing.message);
    journal?.add(outgoing);
    if (!this.isAway) this.connection.enqueue(outgoing);
    if (journal === undefined || journal.bytes <= queueBytes) return;
    if (this.isAway) this.giveUp(overflowEnding(queueBytes));
    else {
      journal.shrinkTo(queueBytes / 2);
      this.hasOverflowed = true;
    }
  }

  /** Pauses the handling of received messages until `release`. A hold stays in force on the next connection. */
  hold(): void {
    this.holds++;
    if (this.status !== "closed") this.cancelHeldTimer ??= this.showLifeWhileHeld();
    if (!this.isAway) this.connection.hold("application");
  }

  release(): void {
    this.holds--;
    // A link that closed while it was away has a connection that never got the hold.
    if (!this.isAway && this.status !== "closed") this.connection.release("application");
  }

  close(reason: string): void {
    if (this.isAway) this.giveUp({ by: "self", reason, code: "closed" });
    else this.connection.session.bye(reason);
  }

  /** A held link answers no `ping`, so it sends a message now and then, or the server would take it for silent. */
  private showLifeWhileHeld(): Cancel {
    const { clock, limits, encoder } = this.endpoint;
    return clock.after(limits.silenceMs, () => {
      this.cancelHeldTimer = undefined;
      if (this.holds === 0) return;
      this.cancelHeldTimer = this.showLifeWhileHeld();
      if (!this.isAway) this.connection.enqueue(encoder.wrap(KEEP_ALIVE_PING));
    });
  }

  private connect(carrier: Carrier, deadline?: number): Connection {
    const { events } = this;
    let isLast = false;
    const connection: Connection = new Connection(
      this.endpoint,
      carrier,
      this.options.encoding,
      {
        trace: this.options.trace,
        isResumable: () => this.session !== undefined,
        greeted: (server) => this.greeted(server),
        deliver: (message) => this.deliver(message),
        fault: (error) => {
          this.session?.journal.countReceived(error.messageName);
          events.fault(error);
        },
        drained: () => events.drained(),
        closed: (ending) => {
          this.stopWatching?.();
          isLast = this.status !== "closed" && !this.tryToReconnect(ending);
          if (isLast) this.end(finalEnding(ending));
        },
        released: (timedOut) => {
          if (isLast) events.released(timedOut);
        },
      },
      deadline,
    );
    return connection;
  }

  private greet(): void {
    const { greeting, redial } = this.options;
    const pairs = new Map(greeting.options);
    if (redial !== undefined) {
      if (this.session === undefined || this.wantsNewSession) {
        pairs.set("resume", "new");
      } else {
        pairs.set("resume", this.session.token);
        pairs.set("handled", String(this.session.journal.handled >>> 0));
        pairs.set("attempt", String(++this.greetings));
      }
      if (this.uncounted.size > 0) pairs.set("uncounted", [...this.uncounted].join());
    }
    this.connection.session.greet({ name: greeting.name, options: pairs }, this.options.isContact ? "olleh" : "hello");
  }

  private greeted(server: Greeting): void {
    const { session, connection, status } = this;
    const isResumed = status === "away" && server.options.get("resumed") === "1";
    const token = this.options.redial && server.options.get("resume");
    if (isResumed && !session?.journal.confirm(countOf(server, "handled"))) {
      if (this.hasOverflowed) this.giveUp(overflowEnding(this.endpoint.limits.queueBytes));
      else this.requestNewSession();
      return;
    }
    if (!isResumed)
      this.session = token
        ? { token, journal: new Journal("client", this.uncounted, server.options.get("uncounted")) }
        : undefined;
    this.status = "open";
    this.wantsNewSession = false;
    this.nodes = server.options.get("nodes")?.split(",") ?? [];
    this.attempts = 0;
    this.cancelAttemptTimer?.();
    this.cancelGiveUpTimer?.();
    // A connection over UDP has its own idle timeout.
    if (this.session !== undefined && !connection.isDatagram) {
      const { clock, limits } = this.endpoint;
      this.stopWatching = watchForSilence(connection, clock, limits.silenceMs, () => this.events.silent());
    }
    if (status === "away") {
      for (let count = 0; count < this.holds; count++) connection.hold("application");
    }
    for (const outgoing of this.session?.journal.unconfirmed() ?? []) connection.enqueue(outgoing);
    if (status === "first") this.events.greeted(server, "first");
    else this.events.greeted(server, isResumed ? "resumed" : "anew");
  }

  /**
   * Closes the connection, so that the next one asks for a new session. This is needed when the server's count is
   * impossible (RESUME-21), as after its store was restored from a backup.
   */
  private requestNewSession(): void {
    this.wantsNewSession = true;
    this.connection.session.bye(IMPOSSIBLE_COUNT);
  }

  private deliver(message: Message): void {
    const journal = this.session?.journal;
    journal?.countReceived(message.name);
    if (message.name !== "resumeAck") this.events.deliver(message);
    else if (journal !== undefined) {
      journal.confirm(message.values[0] as number);
      this.connection.enqueue(this.endpoint.encoder.wrap(journal.ack));
    }
  }

  /**
   * Schedules another attempt if the connection broke, or if a new one got no answer. Returns false if the ending is
   * final, as a `bye` or a refusal is.
   */
  private tryToReconnect(ending: Ending): boolean {
    const { clock, limits } = this.endpoint;
    const isBreak =
      ending.by === "lost" ||
      (this.wantsNewSession && ending.reason === IMPOSSIBLE_COUNT) ||
      (this.isAway && ending.error?.code === "timeout");
    if (this.session === undefined || !isBreak) return false;
    const isFirstBreak = !this.isAway;
    this.status = "away";
    this.cancelAttemptTimer?.();
    this.scheduleAttempt();
    if (isFirstBreak) {
      this.lastLoss = ending;
      this.cancelGiveUpTimer = clock.after(limits.reconnectMs, () => this.giveUp(reconnectFailed(this.lastLoss)));
      this.events.dropped(ending.reason);
    }
    return true;
  }

  /** Dials again after a wait. */
  private scheduleAttempt(): void {
    const { clock, limits } = this.endpoint;
    const waitMs = retryDelay(this.attempts++);
    this.cancelAttemptTimer = clock.after(waitMs, () => {
      const deadline = clock.now() + limits.greetingMs;
      const onOpen = (carrier: Carrier): void => {
        if (!this.isAway) {
          carrier.destroy();
          return;
        }
        const connection = this.connect(carrier);
        this.connection = connection;
        // An attempt that takes too long is closed without `error timeout`. That error would end the session if the
        // server did receive the greeting (RESUME-10).
        this.cancelAttemptTimer = clock.after(Math.max(0, deadline - clock.now()), () => {
          connection.session.abandon();
          connection.destroy();
        });
        this.greet();
      };
      // The first attempt goes to the same node, unless that node had fallen silent.
      const triesOtherNodes = this.attempts > 1 || this.lastLoss.reason === SERVER_SILENT;
      this.options.redial?.(this.stopDialling.signal, onOpen, triesOtherNodes ? this.nodes : []).catch(() => {
        if (this.isAway) this.scheduleAttempt();
      });
    });
  }

  /** Ends the client while it is away. */
  private giveUp(ending: ClientEnding): void {
    this.end(ending);
    // An attempt may be under way. If the server has just resumed the player, this `bye` frees its place at once.
    this.connection.session.bye(ending.reason);
    this.events.released(this.session?.journal.hasUnconfirmed ?? false);
  }

  private end(ending: ClientEnding): void {
    this.status = "closed";
    this.cancelAttemptTimer?.();
    this.cancelGiveUpTimer?.();
    this.cancelHeldTimer?.();
    this.stopDialling.abort();
    this.events.closed(ending);
  }
}

function overflowEnding(limit: number): ClientEnding {
  const error = new WireError("too-slow", `more than ${limit} bytes were waiting for the server to confirm them`);
  return { by: "self", reason: error.message, error, code: error.code };
}
