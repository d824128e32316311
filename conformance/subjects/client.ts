import { CASES } from "../cases/index.ts";
import { Acceptor } from "../link/acceptor.ts";
import { WebSocketLink } from "../link/websocket-link.ts";
import { NotApplicable } from "../talk/outcomes.ts";
import { Peer } from "../talk/peer.ts";
import { QUIET_MS, type Trial } from "../talk/trial.ts";
import { VARIANTS, type Variant } from "../variant.ts";
import { olleh } from "../wire/message.ts";
import { Launched, type Starter } from "./launch.ts";
import type { Access, Subject } from "./subject.ts";

/** The runner as the server of a client, which it starts for each connection. */
export class ClientStage {
  readonly role = "client";
  readonly trial: Trial;
  readonly variant: Variant;
  /** The client that was started last. */
  launched: Launched | undefined;
  private readonly starter: Starter<string>;
  private readonly access: Access;

  constructor(trial: Trial, variant: Variant, starter: Starter<string>, access: Access) {
    this.trial = trial;
    this.variant = variant;
    this.starter = starter;
    this.access = access;
  }

  launch(url: string): Launched {
    const launched = new Launched(this.starter, url, this.access.surroundings);
    launched.onChange = this.trial.wake;
    this.trial.transcript.note("", `the client is started with ${url}`);
    this.trial.onEnd(() => launched.stop());
    this.launched = launched;
    return launched;
  }

  /** A connection on which the runner has said nothing. */
  async open(acceptor?: Acceptor, url?: string): Promise<Peer> {
    const door = acceptor ?? (await Acceptor.open(this.trial, this.variant));
    const link = await this.launch(url ?? door.url).waitFor(this.trial, "connect", () => door.links[0]);
    if (link instanceof WebSocketLink && link.kind !== this.variant.encoding) {
      link.drop();
      throw new NotApplicable(`it asks for ${link.kind} on a WebSocket`);
    }
    return new Peer(this.trial, link, this.variant.encoding, "client");
  }

  /** A client that has been admitted. */
  async join(): Promise<Peer> {
    const peer = await this.open();
    // It need not greet (CONN-2), and then waits for the runner.
    await this.trial.waitFor(() => peer.received.length > 0 || peer.ending !== undefined, 2 * QUIET_MS);
    peer.send(olleh());
    return peer;
  }
}

export function clientSubject(starter: Starter<string>, access: Access): Subject<ClientStage> {
  return {
    cases: CASES.client,
    variants: async () => VARIANTS,
    stage: async (trial, variant) => new ClientStage(trial, variant, starter, access),
  };
}
