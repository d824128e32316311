// The runner as the server of a client's resumable session. The cases in client-resume*.ts are written with it.
import { Acceptor } from "../carriers/acceptor.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { countingRule, expectAck, expectReplay, type IsCounted } from "../harness/counting.ts";
import { NotApplicable, RetryCase, Violation } from "../harness/outcomes.ts";
import { type Input, Peer, type Received } from "../harness/peer.ts";
import { expectBefore, type Reply, sendWithBarrier } from "../harness/replies.ts";
import type { ClientContext } from "../subjects/client.ts";
import { expectOption, UNCOUNTED_NAME } from "../subjects/resumable-session.ts";
import { count } from "../wire/describe.ts";
import { type Message, message, olleh, optionOf } from "../wire/message.ts";
import { FAULTY_PATCH, isResend, RESET, SNAPSHOT } from "./client-state.ts";

/** The token ends as base64 does, so a client that splits an option at every `=` gets it wrong (CONN-7). */
export const TOKEN = "Dx4tPEtaaXiHlqW0w9Lh8A==";
export const OPTIONS = [`resume=${TOKEN}`, "window=60", "id=1", `uncounted=${UNCOUNTED_NAME}`];
/** How long the runner waits for an attempt that should not come. */
const NO_ATTEMPT_MS = 3 * QUIET_MS;

export const ack = (handled: number): Message => message("resumeAck", "i", handled);

/** One launched client, and the session that the runner has given it. It keeps the counts of both directions. */
export class ClientSession {
  /** The newest connection. */
  peer: Peer;
  /** The client's greeting on the newest connection. */
  hello: Message;
  /** How many counted messages the runner has sent in this session. */
  sent = 0;
  /** Whether one of the client's messages is counted. */
  isCounted: IsCounted;
  private readonly context: ClientContext;
  readonly acceptor: Acceptor;
  private options: readonly string[] = [];
  private connections = 1;
  /** The client's counted messages that came before those of the newest connection. */
  private earlier: Received[] = [];
  /** How many requests for a snapshot the client has had cause to send in this session. */
  private provoked = 0;
  /** Whether the last such request is unanswered. Otherwise the client is free to send one of its own (STATE-6). */
  private hasOpenRequest = false;

  /** Starts a client that asks for a resume token, and gives it one. `room` goes into its URL. */
  static async start(context: ClientContext, options = OPTIONS, room = ""): Promise<ClientSession> {
    const acceptor = await Acceptor.open(context.attempt, context.variant);
    const peer = await context.open(acceptor, acceptor.url + room);
    const hello = await peer.next();
    if (hello === undefined || optionOf(hello, "resume") === undefined) {
      throw new NotApplicable("it does not ask for a resume token", "resume");
    }
    const session = new ClientSession(context, acceptor, peer, hello);
    await session.settle([session.begin(options)]);
    return session;
  }

  private constructor(context: ClientContext, acceptor: Acceptor, peer: Peer, hello: Message) {
    this.context = context;
    this.acceptor = acceptor;
    this.peer = peer;
    this.hello = hello;
    this.isCounted = countingRule("client", hello);
  }

  /** The client's counted messages in this session, each at the place of its number. */
  get counted(): Received[] {
    return [...this.earlier, ...this.peer.received.filter(this.isCounted)];
  }

  /** How often the client has sent `stateResend` on the newest connection. */
  get requests(): number {
    return this.peer.received.filter(isResend).length;
  }

  /** Forgets the old session, and returns the `olleh` that starts a new one. */
  begin(options: readonly string[]): Message {
    this.options = options;
    this.isCounted = countingRule("client", this.hello);
    this.sent = 0;
    this.earlier = [];
    this.provoked = 0;
    this.hasOpenRequest = false;
    return olleh(...options);
  }

  /** Sends the inputs in one write and once only, and requires the replies. An input of bytes is one counted message. */
  async settle(inputs: Input[] = [], requirement = "CONN-20", replies: Reply[] = []): Promise<void> {
    const isCounted = countingRule("server", olleh(...this.options));
    this.sent += inputs.filter((input) => typeof input === "string" || !("name" in input) || isCounted(input)).length;
    if (inputs.includes(RESET)) this.hasOpenRequest = false;
    // `expectAck` and `expectReplay` rewind the peer, so the replies to earlier inputs are skipped first.
    await this.peer.next(() => false, 0);
    await expectBefore(this.peer, sendWithBarrier(this.peer, inputs), requirement, replies);
  }

  /** Confirms some of the client's messages, and requires the right count in the answer. */
  async expectCount(requirement: string, confirmed = 0): Promise<void> {
    await this.settle([ack(confirmed)], requirement);
    await expectAck(this.peer, requirement, this.sent);
  }

  /**
   * Makes the client send counted messages. With no user, it does so only to ask for a snapshot after a faulty patch.
   * The last request stays unanswered, so that the client sends no further one by itself (STATE-6).
   */
  async provoke(times: number): Promise<void> {
    const due = this.requests + times;
    this.provoked += times;
    await this.settle(Array.from({ length: times }, () => [...SNAPSHOT, ...FAULTY_PATCH]).flat(), "STATE-4");
    this.hasOpenRequest = true;
    await this.context.attempt.waitFor(() => this.requests >= due, QUIET_MS);
  }

  /** Breaks the connection, and returns the next greeting if it has a token. A client need not resume. */
  async breakOff(): Promise<Message> {
    const hello = await this.reconnect();
    if (hello === undefined) throw new NotApplicable("it does not connect again", "resume");
    if ((optionOf(hello, "resume") ?? "new") === "new") throw new NotApplicable("it does not ask to resume", "resume");
    expectOption(hello, "resume", optionOf(olleh(...this.options), "resume"), "RESUME-8");
    return hello;
  }

  /** Breaks the connection, and returns the client's next greeting, or undefined if none comes. */
  async reconnect(milliseconds?: number): Promise<Message | undefined> {
    const { attempt, variant, launched } = this.context;
    this.peer.breakConnection();
    this.acceptor.awaitOpen();
    const next = () => this.acceptor.carriers[this.connections];
    await attempt.waitFor(() => next() ?? launched?.ending, milliseconds);
    const carrier = next();
    if (carrier === undefined) return undefined;
    this.earlier = this.counted;
    this.peer = new Peer(attempt, carrier, variant.encoding, "client", `connection ${++this.connections}`);
    const hello = await this.peer.next();
    this.hello = hello ?? this.hello;
    return hello;
  }

  /** Breaks the connection, and returns the greeting of an attempt that follows soon, if there is one. */
  watchForAttempt(): Promise<Message | undefined> {
    return this.reconnect(NO_ATTEMPT_MS);
  }

  /** Returns the `olleh` that resumes this session, with these further options. */
  resumed(...options: string[]): Message {
    const repeated = this.options.filter((option) => !/^(resumed|handled)=/.test(option));
    return olleh(...repeated, "resumed=1", ...options);
  }

  /**
   * Answers the newest greeting as if only `handled` counted messages had arrived, and requires exactly the others again.
   * A ping follows `olleh` in the same write, as the missed messages of a real server do.
   */
  async resume(handled = this.earlier.length, requirement = "RESUME-5", ...options: string[]): Promise<void> {
    const missed = this.earlier.slice(handled);
    const due = missed.filter(isResend).length;
    // A client that was slow to ask can have made further requests, which the break has kept from the runner.
    const unseen = Math.max(0, this.provoked - this.earlier.filter(isResend).length);
    const own = this.hasOpenRequest ? 0 : 1;
    this.earlier = this.earlier.slice(0, handled);
    await this.settle([this.resumed(`handled=${handled}`, ...options)], requirement);
    await expectReplay(this.peer, this.isCounted, missed, requirement);
    await this.settle();
    if (this.requests <= due + unseen + own) return;
    const expected = `stateResend ${count(due, "time")}, as it was missed`;
    throw new RetryCase(new Violation(requirement, expected, count(this.requests, "time")));
  }
}
