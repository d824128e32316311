import { countingRule, type IsCounted } from "../harness/counting.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { Peer, Received } from "../harness/peer.ts";
import { quote } from "../wire/describe.ts";
import { type Message, optionOf } from "../wire/message.ts";
import { type Connector, expectOlleh } from "./connector.ts";

/** The runner lists this name as `uncounted`. */
export const UNCOUNTED_NAME = "zstar.uncounted";

/** The runner as a player that can be resumed. It confirms nothing, so that it can go on from any count. */
export class ResumableSession {
  /** The newest connection. */
  peer: Peer;
  readonly olleh: Message;
  readonly isCounted: IsCounted;
  token: string;
  private readonly connector: Connector;
  /** The counted messages that were handled on earlier connections. */
  private earlier: Received[] = [];

  static async start(connector: Connector): Promise<ResumableSession> {
    const peer = await connector.join(connector.hello(["resume=new", `uncounted=${UNCOUNTED_NAME}`]));
    const token = optionOf(expectOlleh(peer), "resume");
    if (token === undefined) throw new NotApplicable("it gives no token for resuming");
    return new ResumableSession(connector, peer, token);
  }

  private constructor(connector: Connector, peer: Peer, token: string) {
    this.connector = connector;
    this.peer = peer;
    this.token = token;
    this.olleh = expectOlleh(peer);
    this.isCounted = countingRule("server", this.olleh);
  }

  /** The server's counted messages so far. */
  get counted(): Received[] {
    return [...this.earlier, ...this.peer.received.filter(this.isCounted)];
  }

  /** A new connection that has asked to go on, once its first answer has come. */
  offer(token: string, handled: number): Promise<Peer> {
    const earlier = this.counted.slice(0, handled);
    const hello = this.connector.hello([`resume=${token}`, `handled=${handled}`, `uncounted=${UNCOUNTED_NAME}`]);
    return this.connector.openWith((peer) => {
      const { patchMonitors } = peer.receiver.monitor;
      if (patchMonitors !== undefined) patchMonitors.earlier = earlier;
      peer.send(hello);
    });
  }

  /** Goes on as if only `handled` counted messages had come. Returns the `olleh`, unless that makes it a new player. */
  async resume(handled = this.counted.length): Promise<Message | undefined> {
    const peer = await this.offer(this.token, handled);
    const olleh = expectOlleh(peer, "RESUME-3");
    if (optionOf(olleh, "resumed") !== "1") return undefined;
    [this.earlier, this.peer] = [this.counted.slice(0, handled), peer];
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
