// The rules of a connection (spec/connection.md) as a state machine: greeting, checking messages, answering pings and
// faults, and closing.

import { invalidCall } from "./errors.ts";
import { type Greeting, readGreeting, writeGreeting } from "./greeting.ts";
import { direct, type Message } from "./message.ts";
import type { Decoded } from "./reader.ts";
import { conform, coreVocabulary, type Vocabulary } from "./vocabulary.ts";
import { type ErrorCode, WireError } from "./wire-error.ts";

/** Which end of a connection a session is. */
export type Role = "client" | "server";

/**
 * The stage of a connection. Only a server is ever `admitting`: it has the client's greeting and has not answered yet.
 */
export type SessionState = "greeting" | "admitting" | "open" | "closed";

type Step = "greeted" | "accept" | "close";

/** For each role and state, the state to which each step leads. It follows the table in spec/connection.md. */
const TRANSITIONS: Record<Role, Record<SessionState, Partial<Record<Step, SessionState>>>> = {
  server: {
    greeting: { greeted: "admitting", close: "closed" },
    admitting: { accept: "open", close: "closed" },
    open: { close: "closed" },
    closed: {},
  },
  client: {
    greeting: { greeted: "open", close: "closed" },
    admitting: {},
    open: { close: "closed" },
    closed: {},
  },
};

/** How a connection ended. */
export interface Ending {
  /** Which side ended the connection. It is `lost` if there was neither a `bye` nor an `error`. */
  readonly by: "self" | "peer" | "lost";
  /** A text for people. If the peer ended the connection, the peer wrote this text. */
  readonly reason: string;
  /** The error that closed the connection, if one did. */
  readonly error?: WireError;
}

/** What a session is about to do: answer a `ping` or a fault, or close for a `bye` or for the end of the input. */
export type Settling = "answer" | "bye" | "end";

/** The callbacks through which a {@link Session} acts. The code that owns the socket implements them. */
export interface SessionEvents {
  /** Send this message to the peer. */
  send(message: Message): void;
  /** The peer has greeted. A server must go on to call `accept` or `fail`, now or later. */
  greeted(greeting: Greeting): void;
  /** Handle this message. If its name is known, it has exactly the expected signature. */
  deliver(message: Message): void;
  /** The peer has broken a rule. The session has already sent it an `error`, where the standard allows one. */
  fault(error: WireError): void;
  /**
   * The session is about to send an answer or to close, which must come after the replies to all earlier messages. If
   * another program makes those replies, call `hold` here, and `release` when they have been sent.
   */
  settle?(before: Settling): void;
  /**
   * Offers a `pong` or an `error` to the code that owns the socket. Return true to send it yourself later, after the
   * replies to earlier messages. Otherwise the session sends it now. @internal
   */
  answer?(message: Message): boolean;
  /** The session has ended. Write out what was sent, and then close the socket. No event follows. */
  closed(ending: Ending): void;
}

/** Options of a {@link Session}. */
export interface SessionOptions {
  /** The messages whose signature and direction are checked. The default is the catalogue. */
  vocabulary?: Vocabulary;
  /** The time on the caller's clock by which the greetings must be complete. By default there is no deadline. */
  deadline?: number;
}

/** The error codes after which the sender always closes the connection (CONN-17). @internal */
export const CLOSING_CODES: readonly string[] = ["too-large", "refused", "timeout", "too-slow"];
/** `CLOSING_CODES`, plus the codes that close the connection only if the reader cannot find the next message. */
const POSSIBLY_CLOSING_CODES = [...CLOSING_CODES, "bad-header", "bad-frame"];

/** The greeting that a server assumes for a client that sends none. */
const ANONYMOUS: Greeting = { name: "", options: new Map() };

/**
 * One end of a connection, following the rules of spec/connection.md. It does no I/O and reads no clock. Give it what a
 * reader has decoded, and it calls its {@link SessionEvents}.
 *
 * @example
 * ```ts
 * // A server's side of one socket.
 * const reader = createReader("text", { source: "connection" });
 * const session = new Session("server", {
 *   send: (message) => socket.write(encode("text", [message])),
 *   greeted: () => session.accept({ name: "echo", options: new Map() }),
 *   deliver: (message) => console.log(message.name, message.values),
 *   fault: (error) => console.error(error.message),
 *   closed: () => socket.end(),
 * });
 * socket.on("data", (chunk) => session.receive(reader.push(chunk)));
 * socket.on("end", () => session.endInput());
 * ```
 */
export class Session {
  private current: SessionState = "greeting";
  private readonly role: Role;
  private readonly events: SessionEvents;
  /** The messages to check. A server can change it once it knows which game the client has come for. */
  vocabulary: Vocabulary;
  private readonly openBy: number | undefined;
  /** The received messages and faults, oldest first. */
  private inbox: Decoded[] = [];
  /** The index of the first entry of `inbox` that has not been handled yet. */
  private next = 0;
  /** Why the input ended, once it has. */
  private endReason: string | undefined;
  private holds = 0;
  /** True while `run` is on the stack, so that an event handler that calls back in does not start a second loop. */
  private running = false;
  /** Whether the `settle` event has already been raised for the answer or the close that comes next. */
  private hasAnnouncedSettling = false;
  private onRouted: ((message: Message) => void) | undefined;
  /**
   * The peer's last message, if that was an `error` with one of the `POSSIBLY_CLOSING_CODES`. If the connection then
   * ends, this error is the reason.
   */
  private lastError: WireError | undefined;

  constructor(role: Role, events: SessionEvents, options: SessionOptions = {}) {
    this.role = role;
    this.events = events;
    this.vocabulary = options.vocabulary ?? coreVocabulary;
    this.openBy = options.deadline;
  }

  /** The stage that the connection has reached. */
  get state(): SessionState {
    return this.current;
  }

  /** Whether a message received now would be handled at once. Stop reading while it is false, to bound memory. */
  get ready(): boolean {
    return this.holds === 0 && (this.current === "open" || this.current === "greeting");
  }

  /** How many received messages and faults have not been handled yet. */
  get waiting(): number {
    return this.inbox.length - this.next;
  }

  /** The time at which to call `advance`, or undefined if no deadline is pending. */
  get deadline(): number | undefined {
    return this.current === "greeting" || this.current === "admitting" ? this.openBy : undefined;
  }

  /** Tells the session the time. It fails with `timeout` if the greetings are not complete by the deadline. */
  advance(now: number): void {
    if (this.deadline === undefined || now < this.deadline) return;
    const awaited = this.role === "client" ? "the server did not answer the greeting" : "no whole first message came";
    const waitedFor = this.current === "admitting" ? "the login did not finish" : awaited;
    this.fail("timeout", `${waitedFor} in time`);
  }

  /**
   * Sends a client's greeting, which must be its first message. Pass the name `olleh` only to greet a contact, which is
   * a second server that the first server has told the client to connect to (CONN-34).
   */
  greet(greeting: Greeting, name: "hello" | "olleh" = "hello"): void {
    this.events.send(writeGreeting(name, greeting));
  }

  /**
   * Admits the client, as a server's answer to `greeted`. `onOpen` runs after `olleh` is sent and before any further
   * message is handled.
   *
   * @throws A `TypeError` with the code `invalid-call` unless the session is `admitting` or already closed.
   */
  accept(greeting: Greeting, onOpen?: () => void): void {
    if (this.current === "closed") return;
    const olleh = writeGreeting("olleh", greeting);
    this.step("accept");
    this.events.send(olleh);
    onOpen?.();
    this.run();
  }

  /**
   * Makes this a gathered link, which carries many players. A message whose address is not 0 then belongs to one of
   * those players, and goes to `onRouted` unchecked. @internal
   */
  gather(onRouted: (message: Message) => void): void {
    this.onRouted = onRouted;
  }

  /** Takes the messages and faults that a reader has decoded, and handles them unless the session is held. */
  receive(found: readonly Decoded[]): void {
    if (this.current === "closed") return;
    for (const decoded of found) this.inbox.push(decoded);
    this.run();
  }

  /** Tells the session that the peer will send no more. What the peer has already sent is still handled (CONN-25). */
  endInput(reason = `the ${this.peer} closed the connection`): void {
    this.endReason ??= reason;
    this.run();
  }

  /** Pauses the handling of messages until each `hold` has had its `release`. */
  hold(): void {
    this.holds++;
  }

  /** Undoes one `hold`. */
  release(): void {
    this.holds--;
    this.run();
  }

  /** Says `bye` and closes. A server that has not sent `olleh` refuses instead (CONN-5). */
  bye(reason = ""): void {
    if (this.role === "server" && this.current !== "open") this.fail("refused", reason);
    else this.close({ by: "self", reason }, direct("bye", "s", [reason.toWellFormed()]));
  }

  /** Sends an `error` and closes. */
  fail(code: ErrorCode | (string & {}), explanation: string, detail?: string): void {
    this.closeWith(new WireError(code, explanation, { detail }));
  }

  /** Closes without sending anything, and without handling the messages that still wait. */
  abandon(reason = `the ${this.peer} closed the connection`): void {
    const error = this.lastError;
    this.close(error === undefined ? { by: "lost", reason } : { by: "peer", reason: error.message, error });
  }

  /** Handles waiting messages for as long as the session is ready. */
  private run(): void {
    if (this.running) return;
    this.running = true;
    try {
      while (this.ready) {
        const decoded = this.inbox[this.next];
        if (decoded === undefined) {
          if (this.endReason !== undefined && this.settleBefore("end")) this.abandon(this.endReason);
          break;
        }
        if (this.current === "greeting") {
          this.handleFirst(decoded);
        } else if (this.onRouted !== undefined && !(decoded instanceof WireError) && decoded.address !== 0) {
          this.next++;
          this.onRouted(decoded);
        } else {
          this.handle(decoded);
        }
      }
    } finally {
      this.running = false;
      if (this.next > 0 && this.next >= this.inbox.length / 2) {
        this.inbox = this.inbox.slice(this.next);
        this.next = 0;
      }
    }
  }

  /** Handles the peer's first message, which should be its greeting. */
  private handleFirst(decoded: Decoded): void {
    const checked = decoded instanceof WireError ? decoded : this.check(decoded);
    const isFault = checked instanceof WireError;
    if (isFault && (this.role === "client" || closes(checked) || isGreeting(checked.messageName))) {
      this.closeWith(checked);
    } else if (!isFault && isGreeting(checked.name)) {
      this.next++;
      this.step("greeted");
      this.events.greeted(readGreeting(checked));
    } else if (isFault || this.role === "server") {
      // A server treats any other first message as an empty `hello` followed by that message (CONN-4), so the message
      // stays in the inbox.
      this.step("greeted");
      this.events.greeted(ANONYMOUS);
    } else if (checked.name === "error") {
      const error = toError(decoded as Message);
      this.close({ by: "peer", reason: error.message, error });
    } else {
      this.fail("not-allowed", `the server's first message is ${checked.name}, not olleh`);
    }
  }

  private handle(decoded: Decoded): void {
    const checked = decoded instanceof WireError ? decoded : this.check(decoded);
    const answers = checked instanceof WireError || checked.name === "ping";
    if ((answers || checked.name === "bye") && !this.settleBefore(answers ? "answer" : "bye")) return;
    this.next++;
    this.lastError = undefined;
    if (checked instanceof WireError) {
      this.reject(checked);
      return;
    }
    switch (checked.name) {
      case "ping":
        this.answer(direct("pong", checked.signature, checked.values));
        break;
      case "bye":
        this.events.deliver(checked);
        this.close({ by: "peer", reason: checked.values[0] as string });
        break;
      case "error":
        if (POSSIBLY_CLOSING_CODES.includes(checked.values[0] as string)) this.lastError = toError(checked);
        this.events.deliver(checked);
        break;
      default:
        this.events.deliver(checked);
    }
  }

  /**
   * Raises the `settle` event, once for each answer or close. Returns false if the handler has held the session. After
   * the release, `run` calls this again for the same answer or close, and the event is not repeated.
   */
  private settleBefore(before: Settling): boolean {
    if (!this.hasAnnouncedSettling) this.events.settle?.(before);
    this.hasAnnouncedSettling = !this.ready;
    return this.ready;
  }

  /**
   * Checks a received message by the rules CONN-11 to CONN-14. It clears the address and port, lets an unknown message
   * pass, refuses a second greeting or a wrong direction, and fits the values to the expected signature.
   */
  private check(received: Message): Message | WireError {
    const { name, signature, values } = received;
    const message = received.address === 0 && received.port === 0 ? received : direct(name, signature, values);
    const expected = this.vocabulary.get(name);
    if (expected === undefined) return message;
    const details = { messageName: name };
    if (this.current === "open" && isGreeting(name)) {
      return new WireError("not-allowed", `${name} is a second greeting`, details);
    }
    if (expected.direction === this.role) {
      return new WireError("not-allowed", `only a ${this.role} sends ${name}`, details);
    }
    return (
      conform(message, expected) ??
      new WireError(
        "wrong-signature",
        `${name} needs the signature "${expected.signature}", not "${signature}"`,
        details,
      )
    );
  }

  private reject(error: WireError): void {
    if (closes(error)) {
      this.closeWith(error);
      return;
    }
    // A faulty `error` gets no answer, so that two peers cannot exchange errors for ever (CONN-18).
    if (error.messageName !== "error") this.answer(toMessage(error));
    this.events.fault(error);
  }

  private answer(message: Message): void {
    if (!this.events.answer?.(message)) this.events.send(message);
  }

  private closeWith(error: WireError): void {
    this.close({ by: "self", reason: error.message, error }, toMessage(error));
  }

  private close(ending: Ending, farewell?: Message): void {
    if (this.current === "closed") return;
    this.step("close");
    this.inbox = [];
    this.next = 0;
    if (farewell !== undefined) this.events.send(farewell);
    this.events.closed(ending);
  }

  private step(step: Step): void {
    const state = TRANSITIONS[this.role][this.current][step];
    if (state === undefined) throw invalidCall(`a ${this.role} cannot ${step} while it is ${this.current}`);
    this.current = state;
  }

  private get peer(): Role {
    return this.role === "client" ? "server" : "client";
  }
}

/** Whether this is the name of a greeting. @internal */
export function isGreeting(name: string | undefined): boolean {
  return name === "hello" || name === "olleh";
}

/** Whether a reader's fault ends the connection. @internal */
export function closes(error: WireError): boolean {
  return error.fatal || error.code === "too-large";
}

/** Makes the `error` message that reports a fault to the peer. @internal */
export function toMessage(error: WireError): Message {
  const values = [error.code, error.message.toWellFormed()];
  if (error.detail === undefined) return direct("error", "ss", values);
  return direct("error", "sss", [...values, error.detail.toWellFormed()]);
}

function toError({ signature, values }: Message): WireError {
  const detail = signature.startsWith("sss") ? (values[2] as string) : undefined;
  return new WireError(values[0] as string, (values[1] ?? "") as string, { detail });
}
