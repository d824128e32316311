import { invalidArgument } from "./errors.ts";
import { type Greeting, readGreeting, writeGreeting } from "./greeting.ts";
import { direct, type Message } from "./message.ts";
import type { Decoded } from "./reader.ts";
import { conform, coreVocabulary, type Vocabulary } from "./vocabulary.ts";
import { type ErrorCode, WireError } from "./wire-error.ts";

/** Which end of a connection a session is. */
export type Role = "client" | "server";

/** `admitting` is a server's state between the client's greeting and its own answer. */
export type SessionState = "greeting" | "admitting" | "open" | "closed";

type Step = "greeted" | "accept" | "close";

/** The table in spec/connection.md. */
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
  /** `lost` when it ended with neither a `bye` nor an `error`. */
  readonly by: "self" | "peer" | "lost";
  /** For a person. When it comes from the peer, it is the peer's text. */
  readonly reason: string;
  /** The error that closed the connection, if one did. */
  readonly error?: WireError;
}

/** What a session is about to do: answer a `ping` or a fault, or close for a `bye` or for the end of the input. */
export type Settling = "answer" | "bye" | "end";

/** What a {@link Session} asks of the code around it. */
export interface SessionEvents {
  /** Send this message to the peer. */
  send(message: Message): void;
  /** The peer has greeted. A server must go on to call `accept` or `fail`, now or later. */
  greeted(greeting: Greeting): void;
  /** Handle this message. If its name is known, it has exactly the expected signature. */
  deliver(message: Message): void;
  /** The peer broke a rule. It has been told, where the standard allows that. */
  fault(error: WireError): void;
  /**
   * The session is about to do something that must follow the replies to earlier messages. Where another program makes
   * those, call `hold` here, and `release` when they have been sent.
   */
  settle?(before: Settling): void;
  /** Can take a `pong` or an `error` to send it later, after those replies. It then returns true. @internal */
  answer?(message: Message): boolean;
  /** Write out what was sent, then close. No event follows. */
  closed(ending: Ending): void;
}

/** Options of a {@link Session}. */
export interface SessionOptions {
  /** The messages to check. The catalogue by default. */
  vocabulary?: Vocabulary;
  /** The time by which the session must be open, on the caller's clock. None by default. */
  deadline?: number;
}

/** The errors after which their sender closes (CONN-17). @internal */
export const CLOSING_CODES: readonly string[] = ["too-large", "refused", "timeout", "too-slow"];
const CAN_CLOSE = [...CLOSING_CODES, "bad-header", "bad-frame"];

const ANONYMOUS: Greeting = { name: "", options: new Map() };

/**
 * The rules of spec/connection.md, with no I/O and no clock: what a reader found goes in, and events come out.
 */
export class Session {
  private current: SessionState = "greeting";
  private readonly role: Role;
  private readonly events: SessionEvents;
  /** The messages to check. A server can change it once it knows which game the client has come for. */
  vocabulary: Vocabulary;
  private readonly openBy: number | undefined;
  private inbox: Decoded[] = [];
  private next = 0;
  /** Why the input ended, once it has. */
  private endReason: string | undefined;
  private holds = 0;
  private running = false;
  /** Whether `settle` has been called for what comes next. */
  private hasSettled = false;
  private onRouted: ((message: Message) => void) | undefined;
  /** The peer's last message, if that was an `error` that can close: the reason for a close that follows it. */
  private lastError: WireError | undefined;

  constructor(role: Role, events: SessionEvents, options: SessionOptions = {}) {
    this.role = role;
    this.events = events;
    this.vocabulary = options.vocabulary ?? coreVocabulary;
    this.openBy = options.deadline;
  }

  /** Where the connection stands. */
  get state(): SessionState {
    return this.current;
  }

  /** Whether a message received now would be handled at once. Stop reading while it is false, to bound memory. */
  get ready(): boolean {
    return this.holds === 0 && (this.current === "open" || this.current === "greeting");
  }

  /** How many of the messages and faults that it has received wait to be handled. */
  get waiting(): number {
    return this.inbox.length - this.next;
  }

  /** When to call `advance`, if at all. */
  get deadline(): number | undefined {
    return this.current === "greeting" || this.current === "admitting" ? this.openBy : undefined;
  }

  /** Takes the time. */
  advance(now: number): void {
    if (this.deadline === undefined || now < this.deadline) return;
    const awaited = this.role === "client" ? "the server did not answer the greeting" : "no whole first message came";
    const waitedFor = this.current === "admitting" ? "the login did not finish" : awaited;
    this.fail("timeout", `${waitedFor} in time`);
  }

  /** A client's first step. It greets a contact with `olleh`. */
  greet(greeting: Greeting, name: "hello" | "olleh" = "hello"): void {
    this.events.send(writeGreeting(name, greeting));
  }

  /** A server's answer to `greeted`. `onOpen` runs after `olleh` is sent and before any other message is handled. */
  accept(greeting: Greeting, onOpen?: () => void): void {
    if (this.current === "closed") return;
    const olleh = writeGreeting("olleh", greeting);
    this.step("accept");
    this.events.send(olleh);
    onOpen?.();
    this.run();
  }

  /** Makes this a gathered link: a message whose address is not 0 is a player's, and goes to `onRouted` unchecked. @internal */
  gather(onRouted: (message: Message) => void): void {
    this.onRouted = onRouted;
  }

  /** Takes what a reader found. */
  receive(found: readonly Decoded[]): void {
    if (this.current === "closed") return;
    for (const decoded of found) this.inbox.push(decoded);
    this.run();
  }

  /** The peer will send no more. What it did send is still handled (CONN-25). */
  endInput(reason = `the ${this.peer} closed the connection`): void {
    this.endReason ??= reason;
    this.run();
  }

  /** Handles no more messages until `release` has been called as often. */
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
  fail(code: ErrorCode | (string & {}), explanation: string): void {
    this.closeWith(new WireError(code, explanation));
  }

  /** Closes without a word, and without handling what has been received. */
  abandon(reason = `the ${this.peer} closed the connection`): void {
    const error = this.lastError;
    this.close(error === undefined ? { by: "lost", reason } : { by: "peer", reason: error.message, error });
  }

  private run(): void {
    if (this.running) return;
    this.running = true;
    try {
      while (this.ready) {
        const decoded = this.inbox[this.next];
        if (decoded === undefined) {
          if (this.endReason !== undefined && this.isSettled("end")) this.abandon(this.endReason);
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
      // CONN-4: the message stays in the inbox.
      this.step("greeted");
      this.events.greeted(ANONYMOUS);
    } else if (checked.name === "error") {
      const error = toError(checked);
      this.close({ by: "peer", reason: error.message, error });
    } else {
      this.fail("not-allowed", `the server's first message is ${checked.name}, not olleh`);
    }
  }

  private handle(decoded: Decoded): void {
    const checked = decoded instanceof WireError ? decoded : this.check(decoded);
    const answers = checked instanceof WireError || checked.name === "ping";
    if ((answers || checked.name === "bye") && !this.isSettled(answers ? "answer" : "bye")) return;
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
        if (CAN_CLOSE.includes(checked.values[0] as string)) this.lastError = toError(checked);
        this.events.deliver(checked);
        break;
      default:
        this.events.deliver(checked);
    }
  }

  /** False if the session has been held. It then comes here again, for the same step. */
  private isSettled(before: Settling): boolean {
    if (!this.hasSettled) this.events.settle?.(before);
    this.hasSettled = !this.ready;
    return this.ready;
  }

  /** CONN-11 to CONN-14 */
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
    // CONN-18: two peers must not trade errors for ever.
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
    if (state === undefined) throw invalidArgument(`a ${this.role} cannot ${step} while it is ${this.current}`);
    this.current = state;
  }

  private get peer(): Role {
    return this.role === "client" ? "server" : "client";
  }
}

/** @internal */
export function isGreeting(name: string | undefined): boolean {
  return name === "hello" || name === "olleh";
}

/** Whether a reader's fault ends the connection. @internal */
export function closes(error: WireError): boolean {
  return error.fatal || error.code === "too-large";
}

/** @internal */
export function toMessage(error: WireError): Message {
  return direct("error", "ss", [error.code, error.message.toWellFormed()]);
}

function toError({ values }: Message): WireError {
  return new WireError(values[0] as string, values[1] as string);
}
