import type { Target } from "../../sdk/url.ts";
import { Dialer } from "../link/dial.ts";
import type { Sender } from "../talk/monitor.ts";
import { Dismissed, NotApplicable, Unreachable, Violation } from "../talk/outcomes.ts";
import { Peer, type Received } from "../talk/peer.ts";
import type { Trial } from "../talk/trial.ts";
import { onVariant, type Variant } from "../variant.ts";
import { describe } from "../wire/describe.ts";
import { codeOf, type Message, message } from "../wire/message.ts";
import type { Access } from "./subject.ts";

/** The way into something that listens: the runner as its clients. */
export class Entrance {
  readonly trial: Trial;
  readonly variant: Variant;
  readonly dialer: Dialer;
  readonly access: Access;
  private readonly sender: Sender;
  private connections = 0;

  constructor(trial: Trial, variant: Variant, base: Target, access: Access, sender: Sender = "server") {
    const target = onVariant(base, variant);
    if (target === undefined) throw new Unreachable(`${base.label} cannot carry ${variant.name}`);
    this.trial = trial;
    this.variant = variant;
    this.access = access;
    this.sender = sender;
    this.dialer = new Dialer(trial, target, access.tls);
  }

  /** A connection on which nothing has been said. */
  async open(sender = this.sender): Promise<Peer> {
    const label = ++this.connections === 1 ? "" : `connection ${this.connections}`;
    return new Peer(this.trial, await this.dialer.dial(label), this.variant.encoding, sender, label);
  }

  /** The greeting that gets the runner in, with more options behind the user's. */
  hello(options: readonly string[] = [], name = this.access.name): Message {
    const { room } = this.dialer.target;
    return message("hello", "s[*s", name, [
      ...(room === "" ? [] : [`room=${room}`]),
      ...this.access.options,
      ...options,
    ]);
  }

  /** A player that has been admitted. */
  async join(hello = this.hello()): Promise<Peer> {
    const peer = await this.open();
    peer.send(hello);
    await expectOlleh(peer);
    return peer;
  }
}

/** `requirement` is the one that a wrong error breaks. */
export async function expectOlleh(peer: Peer, requirement = "CONN-5"): Promise<Received> {
  const first = await peer.next();
  if (first === undefined) throw new Violation(requirement, "olleh", `nothing: ${peer.silence()}`);
  const code = codeOf(first);
  if (code === "refused" || code === "timeout") throw new Dismissed(new NotApplicable(`it answers ${describe(first)}`));
  if (peer.speaks !== peer.encoding) {
    if (code !== undefined)
      throw new NotApplicable(`it does not speak binary, and answers in text: ${describe(first)}`);
    throw new Violation("CAR-5", "olleh in binary, or an error in text", `in text, ${describe(first)}`);
  }
  if (first.name === "olleh") return first;
  throw new Violation(code === undefined ? "CONN-5" : requirement, "olleh as the first message", describe(first));
}
