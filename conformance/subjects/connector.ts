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

/**
 * Connects the runner as a client to a server, host or proxy. It greets, and retries when the subject refuses a
 * connection only for the moment.
 */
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

  /** Opens a connection, and sends nothing on it. */
  async open(sender = this.sender, encoding = this.variant.encoding): Promise<Peer> {
    const label = ++this.connections === 1 ? "" : `connection ${this.connections}`;
    return new Peer(this.attempt, await this.dialer.dial(label), encoding, sender, label);
  }

  /** Builds the runner's `hello`. The given options follow those that the user has set. */
  hello(options: readonly string[] = [], name = this.settings.name): Message {
    const { room } = this.dialer.target;
    return message("hello", "s[*s", name, [
      ...(room === "" ? [] : [`room=${room}`]),
      ...this.settings.options,
      ...options,
    ]);
  }

  /** Opens a connection, and waits until the player is admitted. `behind` is sent in the same write as the greeting. */
  async join(hello?: Message, ...behind: Input[]): Promise<Peer> {
    const start = (peer: Peer): void => peer.send(hello ?? this.hello(), ...behind);
    const peer = hello === undefined ? (await this.openWithRetry(start))[0] : await this.openWith(start);
    expectOlleh(peer);
    return peer;
  }

  /**
   * Opens a connection, lets `start` send something unusual, and waits for the first answer. A refusal may be caused by
   * that input, or the server may be refusing everyone for the moment. An ordinary greeting on another connection tells
   * the two apart.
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

  /** Retries while it is refused, because a server may need time to free a place, or may limit the connection rate. */
  private async openWithRetry(start: (peer: Peer) => void): Promise<[peer: Peer, waitedMs: number]> {
    for (let waitedMs = 0, pauseMs = PAUSE_MS; ; waitedMs += pauseMs, pauseMs *= 2) {
      const peer = await this.tryOpen(start);
      const isLast = waitedMs >= this.attempt.timeoutMs / 2;
      if (peer !== undefined && (isLast || !isRefusedConnection(peer))) return [peer, waitedMs];
      if (isLast) throw new NotApplicable("it answers the upgrade with status 429 or 503");
      await this.attempt.pause(pauseMs);
    }
  }

  /** Opens one connection, and waits for its first message. Returns undefined for the HTTP status 429 or 503. */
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

/** A server may refuse a client with an error, or simply close the connection (CONN-22). */
function isRefusedConnection(peer: Peer): boolean {
  return isRefusal(peer.received[0]) || (peer.receiver.bytes === 0 && peer.ending !== undefined);
}

/**
 * Returns the first message, which the caller has already waited for. If there is none, it throws a violation with
 * `requirement` and `expected`.
 */
export function firstOf(peer: Peer, requirement: string, expected: string): Received {
  const [first] = peer.received;
  const hint =
    peer.receiver.bytes === 0 && peer.ending === undefined
      ? ". Does the server flush its output, and can it serve a second client at the same time?"
      : "";
  if (first === undefined) throw new Violation(requirement, expected, `nothing: ${peer.silence()}${hint}`);
  if (isRefusal(first)) throw new NotApplicable(`it answers ${describe(first)}`);
  return first;
}

/** Requires that the first message is `olleh`. If it is an error or is missing, that violates `requirement`. */
export function expectOlleh(peer: Peer, requirement = "CONN-5"): Received {
  const first = firstOf(peer, requirement, "olleh");
  const code = codeOf(first);
  if (peer.receiver.encoding !== peer.encoding) {
    if (code !== undefined) {
      throw new NotApplicable(`it does not speak binary, and answers in text: ${describe(first)}`);
    }
    throw new Violation("CAR-5", "olleh in binary, or an error in text", `in text, ${describe(first)}`);
  }
  if (first.name === "olleh") return first;
  throw new Violation(code === undefined ? "CONN-5" : requirement, "olleh as the first message", describe(first));
}
