import type { Encoding } from "../../protocol/codec.ts";
import type { Greeting } from "../../protocol/greeting.ts";
import type { Message } from "../../protocol/message.ts";
import type { Decoded } from "../../protocol/reader.ts";
import type { Ending } from "../../protocol/session.ts";
import { WireError } from "../../protocol/wire-error.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { Connection } from "../connection/connection.ts";
import type { Endpoint } from "../connection/endpoint.ts";
import { countOf, Journal, uncountedNames } from "../connection/journal.ts";
import type { Outgoing } from "../connection/outgoing.ts";
import type { Cancel } from "../core/clock.ts";
import type { ClientLimits } from "../core/limits.ts";

import { type ClientEnding, finalEnding, reconnectFailed } from "./ending.ts";
import { SERVER_SILENT, watchForSilence } from "./silence-timeout.ts";

export interface Opening {
  readonly carrier: Carrier;
  readonly encoding: Encoding;
  readonly greeting: Greeting;
  /** Greets with `olleh` (CONN-34). */
  readonly isContact?: boolean | undefined;
  readonly deadline: number;
  readonly trace?: ((decoded: Decoded) => void) | undefined;
  readonly traceSent?: ((message: Message) => void) | undefined;
  /** Makes another carrier to the same server, or to the next of these nodes. Without it, a connection that breaks is the end. */
  readonly redial?:
    | ((signal: AbortSignal, onOpen: (carrier: Carrier) => void, nodes: readonly string[]) => Promise<void>)
    | undefined;
}

export interface LinkEvents {
  greeted(server: Greeting, how: "first" | "resumed" | "anew"): void;
  deliver(message: Message): void;
  fault(error: WireError): void;
  drained(): void;
  /** Nothing has come for a while, and the server should be given something to answer. */
  silent(): void;
  /** The connection has broken, and another is being tried. */
  dropped(reason: string): void;
  /** For good. */
  closed(ending: ClientEnding): void;
  /** Nothing of it is left. It comes once, after `closed`. `isInDoubt` if the server may lack the last messages. */
  released(isInDoubt: boolean): void;
}

const FORGOTTEN = "the server has forgotten messages that it had confirmed";
const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 5000;

/** A client's way to its server, which outlasts a connection (spec/resume.md). */
export class ClientLink {
  /** The newest, which can be closed or still opening while the client is away. */
  connection: Connection;
  private readonly endpoint: Endpoint<ClientLimits>;
  private readonly opening: Opening;
  private readonly events: LinkEvents;
  private readonly uncounted: ReadonlySet<string>;
  private readonly stopDialling = new AbortController();
  private session: { readonly token: string; readonly journal: Journal } | undefined;
  private status: "first" | "open" | "away" | "closed" = "first";
  private lastLoss: Ending = { by: "lost", reason: "" };
  /** Since the last break, and in all. */
  private attempts = 0;
  private greetings = 0;
  private cancelWait: Cancel | undefined;
  private cancelPatience: Cancel | undefined;
  private stopWatching: Cancel | undefined;
  private holds = 0;
  /** Whether unconfirmed messages have been given up for lack of room. */
  private hasOverflowed = false;
  /** Set when the session is beyond repair, until the server has given another. */
  private wantsNewSession = false;
  /** The addresses at which the server has said that it can be reached. */
  private nodes: readonly string[] = [];

  constructor(endpoint: Endpoint<ClientLimits>, opening: Opening, events: LinkEvents) {
    this.endpoint = endpoint;
    this.opening = opening;
    this.events = events;
    this.uncounted = new Set(uncountedNames("client", endpoint.vocabulary));
    this.connection = this.connect(opening.carrier, opening.deadline);
    this.greet();
  }

  get isAway(): boolean {
    return this.status === "away";
  }

  /** While the client is away, a counted message waits in the journal and any other is lost. */
  post(outgoing: Outgoing): void {
    const journal = this.session?.journal;
    const { queueBytes } = this.endpoint.limits;
    if (this.status === "closed") return;
    this.opening.traceSent?.(outgoing.message);
    journal?.add(outgoing);
    if (!this.isAway) this.connection.enqueue(outgoing);
    if (journal === undefined || journal.bytes <= queueBytes) return;
    if (this.isAway) this.giveUp(tooMuch(queueBytes));
    else {
      journal.shrinkTo(queueBytes / 2);
      this.hasOverflowed = true;
    }
  }

  /** These go on through a resume. */
  hold(): void {
    this.holds++;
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

  private connect(carrier: Carrier, deadline?: number): Connection {
    const { events } = this;
    let isLast = false;
    const connection: Connection = new Connection(
      this.endpoint,
      carrier,
      this.opening.encoding,
      {
        trace: this.opening.trace,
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
          isLast = this.status !== "closed" && !this.survives(ending);
          if (isLast) this.end(finalEnding(ending));
        },
        released: (timedOut) => isLast && events.released(timedOut),
      },
      deadline,
    );
    return connection;
  }

  private greet(): void {
    const { greeting, redial } = this.opening;
    const options = new Map(greeting.options);
    if (redial !== undefined) {
      options.set("resume", (!this.wantsNewSession && this.session?.token) || "new");
      if (this.session !== undefined && !this.wantsNewSession) {
        options.set("handled", String(this.session.journal.handled >>> 0));
        options.set("attempt", String(++this.greetings));
      }
      if (this.uncounted.size > 0) options.set("uncounted", [...this.uncounted].join());
    }
    this.connection.session.greet({ name: greeting.name, options }, this.opening.isContact ? "olleh" : "hello");
  }

  private greeted(server: Greeting): void {
    const { session, connection, status } = this;
    const isResumed = status === "away" && server.options.get("resumed") === "1";
    const token = this.opening.redial && server.options.get("resume");
    if (isResumed && !session?.journal.confirm(countOf(server, "handled"))) {
      if (this.hasOverflowed) this.giveUp(tooMuch(this.endpoint.limits.queueBytes));
      else this.startAnew();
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
    this.cancelWait?.();
    this.cancelPatience?.();
    // UDP has a watch of its own.
    if (this.session !== undefined && !connection.isDatagram) {
      const { clock, limits } = this.endpoint;
      this.stopWatching = watchForSilence(connection, clock, limits.silenceMs, () => this.events.silent());
    }
    for (let count = 0; status === "away" && count < this.holds; count++) connection.hold("application");
    for (const outgoing of this.session?.journal.unconfirmed() ?? []) connection.enqueue(outgoing);
    this.events.greeted(server, status === "first" ? "first" : isResumed ? "resumed" : "anew");
  }

  /** The server has forgotten messages that it had confirmed, as when its store is restored from a backup. */
  private startAnew(): void {
    this.wantsNewSession = true;
    this.connection.session.bye(FORGOTTEN);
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

  /** Tries again if the connection broke, or if a new one got no answer. A `bye` or a refusal is final. */
  private survives(ending: Ending): boolean {
    const { clock, limits } = this.endpoint;
    const isBreak =
      ending.by === "lost" ||
      (this.wantsNewSession && ending.reason === FORGOTTEN) ||
      (this.isAway && ending.error?.code === "timeout");
    if (this.session === undefined || !isBreak) return false;
    const isNews = !this.isAway;
    this.status = "away";
    this.cancelWait?.();
    this.retry();
    if (isNews) {
      this.lastLoss = ending;
      this.cancelPatience = clock.after(limits.reconnectMs, () => this.giveUp(reconnectFailed(this.lastLoss)));
      this.events.dropped(ending.reason);
    }
    return true;
  }

  /** RESUME-9 */
  private retry(): void {
    const { clock, limits } = this.endpoint;
    const waitMs = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** this.attempts++) * (0.5 + Math.random() / 2);
    this.cancelWait = clock.after(waitMs, () => {
      const deadline = clock.now() + limits.greetingMs;
      const onOpen = (carrier: Carrier): void => {
        if (!this.isAway) {
          carrier.destroy();
          return;
        }
        const connection = this.connect(carrier);
        this.connection = connection;
        // With no `error timeout`, which would end the session if the server did get the greeting.
        this.cancelWait = clock.after(Math.max(0, deadline - clock.now()), () => {
          connection.session.abandon();
          connection.destroy();
        });
        this.greet();
      };
      this.opening
        .redial?.(
          this.stopDialling.signal,
          onOpen,
          this.attempts > 1 || this.lastLoss.reason === SERVER_SILENT ? this.nodes : [],
        )
        .catch(() => this.isAway && this.retry());
    });
  }

  private giveUp(ending: ClientEnding): void {
    this.end(ending);
    // If the server has just taken it back, this frees its place at once.
    this.connection.session.bye(ending.reason);
    this.events.released(this.session?.journal.hasUnconfirmed ?? false);
  }

  private end(ending: ClientEnding): void {
    this.status = "closed";
    this.cancelWait?.();
    this.cancelPatience?.();
    this.stopDialling.abort();
    this.events.closed(ending);
  }
}

function tooMuch(limit: number): ClientEnding {
  const error = new WireError("too-slow", `more than ${limit} bytes were waiting for the server to confirm them`);
  return { by: "self", reason: error.message, error, code: error.code };
}
