// What stands between players and a server or program. The runner plays both sides.
import { CASES } from "../cases/index.ts";
import { Acceptor } from "../link/acceptor.ts";
import { upToMark } from "../talk/mark.ts";
import type { Sender } from "../talk/monitor.ts";
import { check } from "../talk/outcomes.ts";
import { Peer, type Received } from "../talk/peer.ts";
import { describeUpToSilence } from "../talk/replies.ts";
import type { Trial } from "../talk/trial.ts";
import { VARIANTS, type Variant } from "../variant.ts";
import { describeAll } from "../wire/describe.ts";
import { type Message, olleh, type Pair, routed } from "../wire/message.ts";
import { Entrance } from "./entrance.ts";
import { Launched, type Starter } from "./launch.ts";
import type { Access, Subject } from "./subject.ts";

type MiddleRole = "host" | "gatherer" | "relay";

/** A program that only joins its standard input and output to a port of the runner's. */
const standIn = (port: number): string[] => [
  process.execPath,
  "--eval",
  `const link = require("net").connect({ port: ${port}, host: "127.0.0.1", noDelay: true });
   process.stdin.pipe(link).on("error", () => {}).on("close", () => process.exit()).pipe(process.stdout);`,
];

export interface Seat {
  readonly player: Peer;
  readonly pair: Pair;
  /** As the program got it. */
  readonly hello: Received;
}

/** A host or a gathering proxy that is running, with the runner as its program. */
export class Gathering {
  readonly program: Peer;
  readonly entrance: Entrance;

  constructor(program: Peer, entrance: Entrance) {
    this.program = program;
    this.entrance = entrance;
  }

  async seat(hello = this.entrance.hello()): Promise<Seat> {
    const player = await this.entrance.join(hello);
    const heard = await this.program.next(({ name }) => name === "hello");
    check(heard !== undefined, "ROUTE-6", "a hello for the new player", describeUpToSilence(this.program, []));
    return { player, pair: { address: heard.address, port: heard.port }, hello: heard };
  }

  /** All that the program has got, up to a mark that this player sends now. */
  toProgram({ player }: Seat, requirement: string): Promise<Received[]> {
    return upToMark(player, (mark) => mark, this.program, requirement);
  }

  /** All that the player has got, up to a mark that the program sends it now. */
  toPlayer({ player, pair }: Seat, requirement: string): Promise<Received[]> {
    return upToMark(this.program, (mark) => routed(pair, mark), player, requirement);
  }
}

export class MiddleStage {
  readonly trial: Trial;
  readonly variant: Variant;
  private readonly role: MiddleRole;
  private readonly starter: Starter<never>;
  private readonly access: Access;

  constructor(role: MiddleRole, starter: Starter<never>, access: Access, trial: Trial, variant: Variant) {
    this.role = role;
    this.starter = starter;
    this.access = access;
    this.trial = trial;
    this.variant = variant;
  }

  /** `options` are those of the `olleh` that a gathering proxy gets. */
  async gather(options = ["gather=1"]): Promise<Gathering> {
    const { launched, acceptor, nextLink } = await this.launch("gatherer", "program");
    await launched.waitFor(this.trial, "listen", () => acceptor.links[0] ?? launched.url);
    // It can wait for a first player before it starts its program or dials its server.
    const isLazy = (await this.trial.waitFor(() => acceptor.links[0], this.trial.timeoutMs / 2)) === undefined;
    const entrance = isLazy ? await this.entrance(launched) : undefined;
    const first = await entrance?.open();
    first?.send(entrance?.hello() as Message);
    const program = await nextLink();
    if (this.role === "gatherer") {
      const hello = await program.next();
      check(
        hello?.name === "hello",
        "ROUTE-16",
        "the proxy's own hello",
        describeUpToSilence(program, program.received),
      );
      await this.trial.pause(20);
      const early = program.received.filter(({ address }) => address !== 0);
      check(early.length === 0, "ROUTE-16", "no player's message before the server's first", describeAll(early));
      program.send(olleh(...options));
    }
    if (first !== undefined) {
      await program.next(({ name }) => name === "hello");
      first.leave();
      await program.next(({ name }) => name === "bye", this.trial.timeoutMs / 2);
    }
    return new Gathering(program, entrance ?? (await this.entrance(launched)));
  }

  /** A player that has greeted through a relay, and the runner's end of its connection to the server. */
  async relay(): Promise<{ player: Peer; server: Peer }> {
    const { launched, nextLink } = await this.launch("relay", "server");
    const entrance = await this.entrance(launched);
    const player = await entrance.open();
    player.send(entrance.hello());
    const server = await nextLink();
    const hello = await server.next();
    check(hello?.name === "hello", "ROUTE-20", "the player's hello", describeUpToSilence(server, server.received));
    server.send(olleh());
    const answer = await player.next();
    check(answer?.name === "olleh", "ROUTE-20", "the server's olleh", describeUpToSilence(player, player.received));
    return { player, server };
  }

  private async launch(
    sender: Sender,
    label: string,
  ): Promise<{ launched: Launched; acceptor: Acceptor; nextLink(): Promise<Peer> }> {
    const { trial } = this;
    const acceptor = await Acceptor.open(trial, VARIANTS[0] as Variant);
    const given = this.role === "host" ? standIn(acceptor.port) : acceptor.url;
    const launched = new Launched(this.starter, given, this.access.surroundings);
    trial.onEnd(() => launched.stop());
    const what = this.role === "host" ? "start its program" : "connect to its server";
    const nextLink = async (): Promise<Peer> =>
      new Peer(trial, await launched.waitFor(trial, what, () => acceptor.links[0]), "text", sender, label);
    return { launched, acceptor, nextLink };
  }

  private async entrance(launched: Launched): Promise<Entrance> {
    return new Entrance(this.trial, this.variant, await launched.target(this.trial), this.access, "relay");
  }
}

export function middleSubject(role: MiddleRole, starter: Starter<never>, access: Access): Subject<MiddleStage> {
  return {
    cases: CASES[role],
    variants: async () => VARIANTS,
    stage: async (trial, variant) => new MiddleStage(role, starter, access, trial, variant),
  };
}
