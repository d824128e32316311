import { countingRule, type IsCounted } from "../harness/counting.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { Input, Peer, Received } from "../harness/peer.ts";
import { expectBefore, type Reply, sendWithBarrier } from "../harness/replies.ts";
import { quote } from "../wire/describe.ts";
import { type Message, optionOf } from "../wire/message.ts";
import { type Connector, expectOlleh } from "./connector.ts";

/** A message name that the runner lists in the greeting option `uncounted`. */
export const UNCOUNTED_NAME = "zstar.uncounted";

/** The runner as a player who can resume. It never acknowledges messages, so it can resume from any count. */
export class ResumableSession {
  /** The session's newest connection. */
  peer: Peer;
  readonly olleh: Message;
  readonly isCounted: IsCounted;
  token: string;
  private readonly connector: Connector;
  /** The connection of the last attempt to resume, which can belong to a new player. */
  private newest: Peer | undefined;
  /** The counted messages that the runner handled on earlier connections. */
  private earlier: Received[] = [];

  static async start(connector: Connector): Promise<ResumableSession> {
    const peer = await connector.join(connector.hello(["resume=new", `uncounted=${UNCOUNTED_NAME}`]));
    const token = optionOf(expectOlleh(peer), "resume");
    if (token === undefined) throw new NotApplicable("it gives no resume token", "resume");
    return new ResumableSession(connector, peer, token);
  }

  private constructor(connector: Connector, peer: Peer, token: string) {
    this.connector = connector;
    this.peer = peer;
    this.token = token;
    this.olleh = expectOlleh(peer);
    this.isCounted = countingRule("server", this.olleh);
  }

  /** All counted messages from the server so far. */
  get counted(): Received[] {
    return [...this.earlier, ...this.peer.received.filter(this.isCounted)];
  }

  /** Sends the inputs, and requires the replies. `exchange` may send its inputs twice, which would change the counts. */
  async settle(
    inputs: Input[] = [],
    replies: Reply[] = [],
    requirement = replies.length > 0 ? "CONN-15" : "CONN-20",
  ): Promise<void> {
    await expectBefore(this.peer, sendWithBarrier(this.peer, inputs), requirement, replies);
  }

  /**
   * Breaks the connection, and resumes. If the server does not resume, the case is not applicable, because a server need
   * not keep everything that a player has missed (RESUME-2).
   */
  async breakAndResume(handled = this.counted.length): Promise<Message> {
    this.peer.breakConnection();
    const olleh = await this.resume(handled);
    if (olleh === undefined) throw new NotApplicable(`it does not resume from handled=${handled}`);
    return olleh;
  }

  /** Says `bye` as this player, or as the new one that a refused resume has made, to free its place. */
  leave(): void {
    (this.newest ?? this.peer).leave();
  }

  /** Opens a new connection that asks to resume, and waits for the first answer. */
  offer(token: string, handled: number): Promise<Peer> {
    const earlier = this.counted.slice(0, handled);
    const hello = this.connector.hello([`resume=${token}`, `handled=${handled}`, `uncounted=${UNCOUNTED_NAME}`]);
    return this.connector.openWith((peer) => {
      const { patchMonitors } = peer.receiver.monitor;
      if (patchMonitors !== undefined) patchMonitors.earlier = earlier;
      peer.send(hello);
    });
  }

  /**
   * Resumes as if only `handled` counted messages had arrived. Returns the `olleh`, or undefined if the server admitted
   * a new player instead, or its game has ended the stay (RESUME-13).
   */
  async resume(handled = this.counted.length): Promise<Message | undefined> {
    const peer = await this.offer(this.token, handled);
    this.newest = peer;
    const [first] = peer.received;
    if (first?.name === "error" && first.values[0] === "ended") return undefined;
    const olleh = expectOlleh(peer, "RESUME-3");
    if (optionOf(olleh, "resumed") !== "1") return undefined;
    this.earlier = this.counted.slice(0, handled);
    this.peer = peer;
    this.token = optionOf(olleh, "resume") ?? this.token;
    for (const key of ["id", "room"]) expectOption(olleh, key, optionOf(this.olleh, key), "RESUME-3");
    return olleh;
  }
}

export function expectOption(greeting: Message, key: string, wanted: string | undefined, requirement: string): void {
  const spell = (value: string | undefined): string => (value === undefined ? `no ${key}` : quote(`${key}=${value}`));
  const found = optionOf(greeting, key);
  check(found === wanted, requirement, `${greeting.name} with ${spell(wanted)}`, spell(found));
}
