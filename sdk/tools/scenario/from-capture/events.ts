// Reads a capture, and keeps what a scenario needs: what the players did, and the replies to that. It leaves out what
// the server sends all the time or by itself, since that differs between runs.

import { withCode } from "../../../../protocol/errors.ts";
import { type Greeting, readGreeting } from "../../../../protocol/greeting.ts";
import { DEFAULT_MESSAGE_BYTES, type Message } from "../../../../protocol/message.ts";
import { CLOSING_CODES, type Role } from "../../../../protocol/session.ts";
import { conform, coreVocabulary } from "../../../../protocol/vocabulary.ts";
import { offersCalls } from "../../../core/call-messages.ts";
import { isBye, weigh } from "../../../core/messages.ts";
import { isPasswordPrompt, readEcho } from "../../../proxy/mud/passwords.ts";
import { badCapture, readCapture } from "../../capture/read-capture.ts";
import { PASSWORD_MARK } from "../../capture/redactor.ts";
import { isBackground } from "../run/inbox.ts";

/** A message counts as a reply if it comes this soon after some player's action. */
const REPLY_SECONDS = 0.5;
/** How many replies of one name a player keeps for one action. */
const MAX_REPLIES = 3;
/** A name is left out altogether once it has come to one player this often without being a reply. */
const MAX_UNPROMPTED = 3;

const MAX_EVENTS = 20_000;
const MAX_BYTES = 64 * 1024 * 1024;

/** What a client sends by itself, and what a server sends for effect. */
const UPKEEP = ["ping", "pong", "resumeAck", "timeAsk", "timeNow", "stateResend", "walkStep", "soundPlay", "soundAt"];

const NO_GREETING: Greeting = { name: "", options: new Map() };

/** One recorded connection. */
export interface Visit {
  readonly hello: Greeting;
  olleh?: Greeting;
  /** The `error` with which the server has refused the greeting. */
  refusal?: Message;
  /** Whether either side has said that the connection ends. */
  hasEnded: boolean;
  unansweredFaults: number;
  /** Whether the server hides what is typed, and whether the last line of chat was its request for a password. */
  isEchoOff?: boolean;
  isPrompted?: boolean;
  readonly controls: Map<number, string>;
  /** The calls that have no answer yet, by id. */
  readonly calls: Map<unknown, Event>;
  /** For each name, how many messages have come since the last action, and how many that were no reply. */
  readonly replies: Map<string, number>;
  readonly unprompted: Map<string, number>;
}

export interface Event {
  readonly kind: "join" | "send" | "set" | "call" | "expect" | "leave" | "drop";
  readonly visit: Visit;
  readonly seconds: number;
  readonly message?: Message;
  /** The name of the control that is set. */
  readonly control?: string;
  /** True for a line that the capture has left out, though the server had not asked for a password. */
  readonly isHiddenLine?: boolean;
  answer?: Message;
}

/** Throws an error with the code `bad-capture` if the file is damaged, or has no player. */
export async function readEvents(file: string): Promise<Event[]> {
  const reader = new EventReader();
  const onFault = (fault: Error): never => {
    throw badCapture(`${file}: ${fault.message}`);
  };
  for await (const { connection, seconds, from, message } of readCapture(file, DEFAULT_MESSAGE_BYTES, onFault)) {
    if (from === "closed") reader.close(connection, seconds);
    else if (message === undefined) reader.skipFault(connection, from);
    else if (from === "client") reader.fromClient(connection, seconds, message);
    else reader.fromServer(connection, seconds, message);
    if (reader.isFull)
      throw withCode("limit-reached", new RangeError(`${file} is too long for a scenario; record a shorter session`));
  }
  const events = reader.finish();
  if (events.length === 0) throw badCapture(`${file} has no player whose greeting the server has answered`);
  return events;
}

class EventReader {
  private readonly events: Event[] = [];
  private readonly visits = new Map<number, Visit>();
  private lastActionAt = 0;
  private bytes = 0;

  get isFull(): boolean {
    return this.events.length > MAX_EVENTS || this.bytes > MAX_BYTES;
  }

  fromClient(connection: number, seconds: number, message: Message): void {
    const { name, signature, values } = message;
    let visit = this.visits.get(connection);
    if (visit === undefined) {
      const hello = greetingIn(message);
      const tables = { controls: new Map(), calls: new Map(), replies: new Map(), unprompted: new Map() };
      visit = { hello: hello ?? NO_GREETING, hasEnded: false, unansweredFaults: 0, ...tables };
      this.visits.set(connection, visit);
      this.addAction({ kind: "join", visit, seconds });
      if (hello !== undefined) return;
    }
    if (visit.hasEnded || UPKEEP.includes(name)) return;
    const control = name === "control" && signature === "ii" ? visit.controls.get(values[0] as number) : undefined;
    const isCall = name === "call" && /^iss?$/.test(signature) && (!visit.olleh || offersCalls(visit.olleh));
    // A tool asks for the description by itself. An answer with no call would look like a reply, so the call is noted.
    if (isCall && values[1] === "describe") {
      visit.calls.set(values[0], { kind: "call", visit, seconds });
      return;
    }
    visit.hasEnded = isBye(message);
    let kind: Event["kind"] = visit.hasEnded ? "leave" : "send";
    if (control !== undefined) kind = "set";
    else if (isCall) kind = "call";
    const isHiddenLine = name === "chatMSG" && values[0] === PASSWORD_MARK && !visit.isEchoOff && !visit.isPrompted;
    if (name === "chatMSG") visit.isPrompted = false;
    const event = { kind, visit, seconds, message, control, isHiddenLine };
    if (isCall) visit.calls.set(values[0], event);
    this.addAction(event);
  }

  fromServer(connection: number, seconds: number, message: Message): void {
    const { name, signature, values } = message;
    const visit = this.visits.get(connection);
    if (visit === undefined || visit.refusal !== undefined) return;
    if (visit.olleh === undefined) {
      visit.olleh = greetingIn(message);
      if (name === "error") visit.refusal = message;
      return;
    }
    const isShown = readEcho(message);
    if (isShown !== undefined) visit.isEchoOff = !isShown;
    if (name === "chatMSG") visit.isPrompted = isPasswordPrompt(String(values[0]));
    if (name === "controlDef" && signature.startsWith("ssi"))
      visit.controls.set(values[2] as number, values[0] as string);
    const isAnswer = (name === "result" && signature === "is") || (name === "refusal" && signature === "iss");
    const call = isAnswer ? visit.calls.get(values[0]) : undefined;
    if (call !== undefined) {
      call.answer = message;
      visit.calls.delete(values[0]);
      this.bytes += weigh(message);
      this.lastActionAt = seconds;
    } else if (name === "error" && visit.unansweredFaults > 0) {
      visit.unansweredFaults--;
    } else if (!isBackground(name) && !UPKEEP.includes(name) && !(name === "bye" && visit.hasEnded)) {
      visit.hasEnded ||= name === "bye" || (name === "error" && CLOSING_CODES.includes(values[0] as string));
      this.addReply({ kind: "expect", visit, seconds, message }, name);
    }
  }

  /** A scenario cannot send a malformed message, so the `error` that has answered one is left out with it. */
  skipFault(connection: number, from: Role): void {
    const visit = this.visits.get(connection);
    if (visit !== undefined && from === "client") visit.unansweredFaults++;
  }

  close(connection: number, seconds: number): void {
    const visit = this.visits.get(connection);
    this.visits.delete(connection);
    if (visit !== undefined && !visit.hasEnded) this.addAction({ kind: "drop", visit, seconds });
  }

  finish(): Event[] {
    return this.events.filter(({ kind, visit, message }) => {
      if (visit.refusal !== undefined) return kind === "join" && visit.refusal.values[0] !== "ended";
      // A connection that lists rooms or carries other players is no player.
      if (visit.olleh === undefined || visit.olleh.options.has("roomList") || visit.hello.options.has("gather"))
        return false;
      const name = kind === "expect" ? (message?.name as string) : "";
      return coreVocabulary.has(name) || (visit.unprompted.get(name) ?? 0) < MAX_UNPROMPTED;
    });
  }

  private addAction(event: Event): void {
    this.lastActionAt = event.seconds;
    for (const { replies } of this.visits.values()) replies.clear();
    this.add(event, this.events.length);
  }

  private addReply(event: Event, name: string): void {
    const { visit, seconds } = event;
    const count = (visit.replies.get(name) ?? 0) + 1;
    const isLate = seconds - this.lastActionAt > REPLY_SECONDS;
    visit.replies.set(name, count);
    if (count === 1) this.bytes += 2 * name.length + 100;
    if (isLate || count > 4 * MAX_REPLIES) visit.unprompted.set(name, (visit.unprompted.get(name) ?? 0) + 1);
    // An `error` that no line expects would fail the scenario, so each is kept unless the passing of time has caused it.
    const isKept = name === "error" ? !(isLate && visit.hasEnded) : !isLate && count <= MAX_REPLIES;
    if (!isKept) return;
    // A client can send `bye` before it has read its replies. The scenario waits for them, and then leaves.
    const leaving = visit.hasEnded
      ? this.events.findLastIndex((one) => one.visit === visit && one.kind === "leave")
      : -1;
    this.add(event, leaving < 0 ? this.events.length : leaving);
  }

  private add(event: Event, index: number): void {
    this.events.splice(index, 0, event);
    if (event.message !== undefined) this.bytes += weigh(event.message);
  }
}

function greetingIn(message: Message): Greeting | undefined {
  const entry = message.name === "hello" || message.name === "olleh" ? coreVocabulary.get(message.name) : undefined;
  const greeting = entry && conform(message, entry);
  return greeting && readGreeting(greeting);
}
