// A host or proxy as the subject. It sits between players and a server or program, and the runner plays both sides.

import { Acceptor } from "../carriers/acceptor.ts";
import { CASES } from "../cases/index.ts";
import type { Attempt } from "../harness/attempt.ts";
import { upToMark } from "../harness/mark.ts";
import type { Sender } from "../harness/message-monitor.ts";
import { check } from "../harness/outcomes.ts";
import { Peer, type Received } from "../harness/peer.ts";
import { describeUpToSilence } from "../harness/replies.ts";
import { VARIANTS, type Variant } from "../variant.ts";
import { describeAll } from "../wire/describe.ts";
import { type Message, olleh, type Pair, routed } from "../wire/message.ts";
import { Connector } from "./connector.ts";
import { LaunchedSubject, type Starter } from "./launch.ts";
import type { Subject, SubjectSettings } from "./subject.ts";

type IntermediaryRole = "host" | "gatherer" | "relay";

/** The command that a host is given as its program. It connects its standard input and output to the runner's port. */
const stubProgram = (port: number): string[] => [
  process.execPath,
  "--eval",
  `const link = require("net").connect({ port: ${port}, host: "127.0.0.1", noDelay: true });
   process.stdin.pipe(link).on("error", () => {}).on("close", () => process.exit()).pipe(process.stdout);`,
];

/** One of the runner's players, with the pair that the host or proxy has given it. */
export interface GatheredPlayer {
  readonly player: Peer;
  readonly pair: Pair;
  /** The player's greeting, as the program received it. */
  readonly hello: Received;
}

/** A running host or gathering proxy. `program` is the connection on which the runner acts as its program or server. */
export class RunningGatherer {
  readonly program: Peer;
  readonly connector: Connector;

  constructor(program: Peer, connector: Connector) {
    this.program = program;
    this.connector = connector;
  }

  async addPlayer(hello = this.connector.hello()): Promise<GatheredPlayer> {
    const player = await this.connector.join(hello);
    const heard = await this.program.next(({ name }) => name === "hello");
    check(heard !== undefined, "ROUTE-6", "a hello for the new player", describeUpToSilence(this.program, []));
    return { player, pair: { address: heard.address, port: heard.port }, hello: heard };
  }

  /** Sends a marker from this player, and returns what the program receives before the marker. */
  toProgram({ player }: GatheredPlayer, requirement: string): Promise<Received[]> {
    return upToMark(player, (mark) => mark, this.program, requirement);
  }

  /** Sends a marker from the program to this player, and returns what the player receives before the marker. */
  toPlayer({ player, pair }: GatheredPlayer, requirement: string): Promise<Received[]> {
    return upToMark(this.program, (mark) => routed(pair, mark), player, requirement);
  }
}

/** The context of the cases for hosts and proxies. Each case starts its own instance of the subject. */
export class IntermediaryContext {
  readonly attempt: Attempt;
  readonly variant: Variant;
  private readonly role: IntermediaryRole;
  private readonly starter: Starter<never>;
  private readonly settings: SubjectSettings;

  constructor(
    role: IntermediaryRole,
    starter: Starter<never>,
    settings: SubjectSettings,
    attempt: Attempt,
    variant: Variant,
  ) {
    this.role = role;
    this.starter = starter;
    this.settings = settings;
    this.attempt = attempt;
    this.variant = variant;
  }

  /** Starts a host or gathering proxy. `options` go into the `olleh` that a gathering proxy receives. */
  async gather(options = ["gather=1"]): Promise<RunningGatherer> {
    const { launched, acceptor, nextConnection } = await this.launch("gatherer", "program");
    await launched.waitFor(this.attempt, "listen", () => acceptor.carriers[0] ?? launched.url);
    // The subject may wait for its first player before it starts its program or connects to its server.
    const isLazy = (await this.attempt.waitFor(() => acceptor.carriers[0], this.attempt.timeoutMs / 2)) === undefined;
    const connector = isLazy ? await this.connector(launched) : undefined;
    const first = await connector?.open();
    first?.send(connector?.hello() as Message);
    const program = await nextConnection();
    if (this.role === "gatherer") {
      const hello = await program.next();
      check(
        hello?.name === "hello",
        "ROUTE-16",
        "the proxy's own hello",
        describeUpToSilence(program, program.received),
      );
      await this.attempt.pause(20);
      const early = program.received.filter(({ address }) => address !== 0);
      check(
        early.length === 0,
        "ROUTE-16",
        "no message from a player before the server's first message",
        describeAll(early),
      );
      program.send(olleh(...options));
    }
    if (first !== undefined) {
      await program.next(({ name }) => name === "hello");
      first.leave();
      await program.next(({ name }) => name === "bye", this.attempt.timeoutMs / 2);
    }
    return new RunningGatherer(program, connector ?? (await this.connector(launched)));
  }

  /** Starts a relay, and passes a greeting with these options through it, which the runner does not answer yet. */
  async greetThroughRelay(options: string[] = []): Promise<{ player: Peer; server: Peer }> {
    const { launched, nextConnection } = await this.launch("relay", "server");
    const connector = await this.connector(launched);
    const player = await connector.open();
    player.send(connector.hello(options));
    const server = await nextConnection();
    const hello = await server.next();
    check(hello?.name === "hello", "ROUTE-20", "the player's hello", describeUpToSilence(server, server.received));
    return { player, server };
  }

  /** Starts a relay, and greets through it. Returns the runner's connections as the player and as the server. */
  async relay(): Promise<{ player: Peer; server: Peer }> {
    const { player, server } = await this.greetThroughRelay();
    server.send(olleh());
    const answer = await player.next();
    check(answer?.name === "olleh", "ROUTE-20", "the server's olleh", describeUpToSilence(player, player.received));
    return { player, server };
  }

  private async launch(
    sender: Sender,
    label: string,
  ): Promise<{ launched: LaunchedSubject; acceptor: Acceptor; nextConnection(): Promise<Peer> }> {
    const { attempt } = this;
    const acceptor = await Acceptor.open(attempt, VARIANTS[0] as Variant);
    const given = this.role === "host" ? stubProgram(acceptor.port) : acceptor.url;
    const launched = new LaunchedSubject(this.starter, given, this.settings.processOptions);
    attempt.onEnd(() => launched.stop());
    const what = this.role === "host" ? "start its program" : "connect to its server";
    const nextConnection = async (): Promise<Peer> =>
      new Peer(attempt, await launched.waitFor(attempt, what, () => acceptor.carriers[0]), "text", sender, label);
    return { launched, acceptor, nextConnection };
  }

  private async connector(launched: LaunchedSubject): Promise<Connector> {
    return new Connector(this.attempt, this.variant, await launched.target(this.attempt), this.settings, "relay");
  }
}

export function intermediarySubject(
  role: IntermediaryRole,
  starter: Starter<never>,
  settings: SubjectSettings,
): Subject<IntermediaryContext> {
  return {
    cases: CASES[role],
    variants: async () => VARIANTS,
    createContext: async (attempt, variant) => new IntermediaryContext(role, starter, settings, attempt, variant),
  };
}
