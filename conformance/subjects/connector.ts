import type { Target } from "../../sdk/core/url.ts";
import { Dialer } from "../carriers/dialer.ts";
import type { Attempt } from "../harness/attempt.ts";
import type { Sender } from "../harness/message-monitor.ts";
import { check, NotApplicable, Unreachable, Violation } from "../harness/outcomes.ts";
import { type Input, Peer, type Received } from "../harness/peer.ts";
import { describeUpToSilence } from "../harness/replies.ts";
import { onVariant, type Variant } from "../variant.ts";
import { describe } from "../wire/describe.ts";
import { codeOf, type Encoding, type Message, message } from "../wire/message.ts";
import type { SubjectSettings } from "./subject.ts";

const PAUSE_MS = 40;

/** The way into something that listens: the runner as its clients. */
export class Connector {
  readonly attempt: Attempt;
  readonly variant: Variant;
  readonly dialer: Dialer;
  readonly settings: SubjectSettings;
  private readonly sender: Sender;
  private connections = 0;

  constructor(attempt: Attempt, variant: Variant, base: Target, settings: SubjectSettings, sender: Sender = "server") {
    const target = onVariant(base, variant);
    if (target === undefined) throw new Unreachable(`${base.label} cannot carry ${variant.name}`);
    this.attempt = attempt;
    this.variant = variant;
    this.settings = settings;
    this.sender = sender;
    this.dialer = new Dialer(attempt, target, settings.tls);
  }

  /** A connection on which nothing has been said. */
  async open(sender = this.sender, encoding = this.variant.encoding): Promise<Peer> {
    const label = ++this.connections === 1 ? "" : `connection ${this.connections}`;
    return new Peer(this.attempt, await this.dialer.dial(label), encoding, sender, label);
  }

  /** The greeting that gets the runner in, with more options behind the user's. */
  hello(options: readonly string[] = [], name = this.settings.name): Message {
    const { room } = this.dialer.target;
    return message("hello", "s[*s", name, [
      ...(room === "" ? [] : [`room=${room}`]),
      ...this.settings.options,
      ...options,
    ]);
  }

  /** A player that has been admitted. `behind` is sent with its greeting. */
  async join(hello?: Message, ...behind: Input[]): Promise<Peer> {
    const start = (peer: Peer): void => peer.send(hello ?? this.hello(), ...behind);
    const peer = hello === undefined ? (await this.openWithRetry(start))[0] : await this.openWith(start);
    expectOlleh(peer);
    return peer;
  }

  /**
   * A connection that has been started in some unusual way, once its first answer has come. A refusal can be meant for
   * that, or for anyone at this moment, which an ordinary greeting shows.
   */
  async openWith(start: (peer: Peer) => void, encoding?: Encoding): Promise<Peer> {
    for (let round = 0; ; round++) {
      const peer = await this.tryOpen(start, encoding);
      if (peer !== undefined && !isRefusedConnection(peer)) return peer;
      const [other, waitedMs] = await this.openWithRetry((ordinary) => ordinary.send(this.hello()));
      other.leave();
      if (peer !== undefined && round >= (waitedMs === 0 ? 1 : 2)) return peer;
      await this.attempt.pause(round === 0 ? PAUSE_MS : Math.max(2 * waitedMs, PAUSE_MS));
    }
  }

  /** Tries again while it is turned away: a server can need time to free a place, or limit the rate of connections. */
  private async openWithRetry(start: (peer: Peer) => void): Promise<[peer: Peer, waitedMs: number]> {
    for (let waitedMs = 0, pauseMs = PAUSE_MS; ; waitedMs += pauseMs, pauseMs *= 2) {
      const peer = await this.tryOpen(start);
      const isLast = waitedMs >= this.attempt.timeoutMs / 2;
      if (peer !== undefined && (isLast || !isRefusedConnection(peer))) return [peer, waitedMs];
      if (isLast) throw new NotApplicable("it answers the upgrade with status 429 or 503");
      await this.attempt.pause(pauseMs);
    }
  }

  /** Undefined if HTTP says to come back later. */
  private async tryOpen(start: (peer: Peer) => void, encoding?: Encoding): Promise<Peer | undefined> {
    const peer = await this.open(undefined, encoding).catch((error) => {
      if (!(error instanceof Unreachable && /response: (429|503)/.test(error.message))) throw error;
    });
    if (peer === undefined) return undefined;
    start(peer);
    const first = await peer.next();
    if (first !== undefined && isRefusal(first)) {
      check(
        await peer.closes(),
        "CONN-17",
        `a close after ${describe(first)}`,
        describeUpToSilence(peer, peer.received.slice(1)),
      );
    }
    return peer;
  }
}

const isRefusal = (first: Message | undefined): boolean =>
  first !== undefined && ["refused", "timeout"].includes(codeOf(first) ?? "");

/** CONN-22 lets a server just close. */
function isRefusedConnection(peer: Peer): boolean {
  return isRefusal(peer.received[0]) || (peer.receiver.bytes === 0 && peer.ending !== undefined);
}

/** The first message, which has been waited for. `requirement` and `expected` are for when there is none. */
export function firstOf(peer: Peer, requirement: string, expected: string): Received {
  const [first] = peer.received;
  const hint =
    peer.receiver.bytes === 0 && peer.ending === undefined
      ? ". Is it flushed, and is the server free for a second client?"
      : "";
  if (first === undefined) throw new Violation(requirement, expected, `nothing: ${peer.silence()}${hint}`);
  if (isRefusal(first)) throw new NotApplicable(`it answers ${describe(first)}`);
  return first;
}

/** `requirement` is the one that a wrong error breaks. */
export function expectOlleh(peer: Peer, requirement = "CONN-5"): Received {
  const first = firstOf(peer, requirement, "olleh");
  const code = codeOf(first);
  if (peer.receiver.encoding !== peer.encoding) {
    if (code !== undefined)
      throw new NotApplicable(`it does not speak binary, and answers in text: ${describe(first)}`);
    throw new Violation("CAR-5", "olleh in binary, or an error in text", `in text, ${describe(first)}`);
  }
  if (first.name === "olleh") return first;
  throw new Violation(code === undefined ? "CONN-5" : requirement, "olleh as the first message", describe(first));
}
