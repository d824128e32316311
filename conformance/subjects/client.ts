import { Acceptor } from "../carriers/acceptor.ts";
import { WebSocketCarrier } from "../carriers/websocket-carrier.ts";
import { CASES } from "../cases/index.ts";
import { type Attempt, QUIET_MS } from "../harness/attempt.ts";
import { NotApplicable } from "../harness/outcomes.ts";
import { Peer } from "../harness/peer.ts";
import { VARIANTS, type Variant } from "../variant.ts";
import { type Message, olleh, optionOf } from "../wire/message.ts";
import { LaunchedSubject, type Starter } from "./launch.ts";
import type { Subject, SubjectSettings } from "./subject.ts";

/** The context of a client's cases. The runner acts as the server, and starts the client again for each connection. */
export class ClientContext {
  readonly role = "client";
  readonly attempt: Attempt;
  readonly variant: Variant;
  /** The client that was started last. */
  launched: LaunchedSubject | undefined;
  private readonly starter: Starter<string>;
  private readonly settings: SubjectSettings;

  constructor(attempt: Attempt, variant: Variant, starter: Starter<string>, settings: SubjectSettings) {
    this.attempt = attempt;
    this.variant = variant;
    this.starter = starter;
    this.settings = settings;
  }

  launch(url: string): LaunchedSubject {
    const launched = new LaunchedSubject(this.starter, url, this.settings.processOptions);
    launched.onChange = this.attempt.wake;
    this.attempt.transcript.note("", `the client is started with ${url}`);
    this.attempt.onEnd(() => launched.stop());
    this.launched = launched;
    return launched;
  }

  /** Starts the client, and returns its connection before the runner has sent anything. */
  async open(acceptor?: Acceptor, url?: string): Promise<Peer> {
    const listener = acceptor ?? (await Acceptor.open(this.attempt, this.variant));
    const carrier = await this.launch(url ?? listener.url).waitFor(this.attempt, "connect", () => listener.carriers[0]);
    if (carrier instanceof WebSocketCarrier && carrier.kind !== this.variant.encoding) {
      carrier.drop();
      throw new NotApplicable(`it asks for ${carrier.kind} on a WebSocket`);
    }
    return new Peer(this.attempt, carrier, this.variant.encoding, "client");
  }

  /** Starts the client, and admits it with `olleh`. */
  async join(greeting?: Message): Promise<Peer> {
    const peer = await this.open();
    // A client need not greet (CONN-2). One that does not is waiting for the runner, so this wait is short.
    await this.attempt.waitFor(() => peer.received.length > 0 || peer.ending !== undefined, 2 * QUIET_MS);
    peer.send(greeting ?? olleh(...grantLobby(peer.received[0])));
    return peer;
  }
}

/** Returns the options of `olleh` without which a client that uses the lobby would leave (LOBBY-4). */
export function grantLobby(hello: Message | undefined): string[] {
  if (hello === undefined) return [];
  if (optionOf(hello, "roomList") === "1") return ["roomList=1"];
  return optionOf(hello, "roomJoin") === undefined ? [] : ["roomJoin=joined"];
}

export function clientSubject(starter: Starter<string>, settings: SubjectSettings): Subject<ClientContext> {
  return {
    cases: CASES.client,
    variants: async () => VARIANTS,
    createContext: async (attempt, variant) => new ClientContext(attempt, variant, starter, settings),
  };
}
