// A hosted program as the subject. The runner acts as its host, on its standard input and output.
import { StreamCarrier } from "../carriers/stream-carrier.ts";
import { CASES } from "../cases/index.ts";
import { type Attempt, QUIET_MS, START_TIMEOUTS } from "../harness/attempt.ts";
import { Peer } from "../harness/peer.ts";
import { VARIANTS, type Variant } from "../variant.ts";
import { chat, type Message, mentions, message, type Pair, routed, samePair } from "../wire/message.ts";
import { ChildProgram, type Command } from "./child-program.ts";
import type { Subject, SubjectSettings } from "./subject.ts";

/** A player who joins and chats once, so that the program's answer shows how far it has read its input. */
export interface Probe {
  readonly pair: Pair;
  /** A unique string that is both the player's name and its chat line. */
  readonly marker: string;
}

/** What the smoke test has learned about the program, for the later cases to use. */
export interface ProgramTraits {
  /** Whether the program writes anything to or about a probe. */
  answers: boolean;
}

/** A running program that the runner hosts. The runner sends it only what a real host would. */
export class HostedProgram {
  readonly peer: Peer;
  readonly child: ChildProgram;
  private readonly traits: ProgramTraits;
  private players = 0;

  constructor(attempt: Attempt, variant: Variant, child: ChildProgram, traits: ProgramTraits) {
    this.child = child;
    this.traits = traits;
    this.peer = new Peer(
      attempt,
      new StreamCarrier(child.process.stdout, child.process.stdin),
      variant.encoding,
      "program",
    );
    this.peer.followsClose = false;
    void child.finished.then(attempt.wake);
  }

  addPlayer(name: string, pair: Pair = { address: ++this.players, port: 0 }): Pair {
    this.sendAs(pair, message("hello", "s[*s", name, ["version=1", "address=127.0.0.1"]));
    return pair;
  }

  sendAs(pair: Pair, ...messages: Message[]): void {
    this.peer.send(...messages.map((one) => routed(pair, one)));
  }

  /** Adds a player who chats once. */
  addProbe(given?: Pair): Probe {
    const marker = this.peer.attempt.marker();
    const pair = this.addPlayer(marker, given);
    this.sendAs(pair, chat(marker));
    return { pair, marker };
  }

  hasAnswered({ pair, marker }: Probe): boolean {
    return this.peer.received.some((one) => samePair(one, pair) || mentions(one, marker));
  }

  /**
   * Waits until the program has answered the probe. For a program that never answers, it waits for any output and then
   * pauses.
   */
  async waitForProbe(probe: Probe, timeouts = 1): Promise<void> {
    const { peer } = this;
    const isThere = (): boolean => (this.traits.answers ? this.hasAnswered(probe) : peer.received.length > 0);
    await peer.attempt.waitFor(() => isThere() || peer.ending !== undefined, timeouts * peer.attempt.timeoutMs);
    if (!this.traits.answers) await peer.attempt.pause(2 * QUIET_MS);
  }

  /** Closes the program's input, and returns whether the program then exits. */
  async finish(timeouts = 1): Promise<boolean> {
    const { peer, child } = this;
    peer.halfClose();
    return (
      (await peer.attempt.waitFor(() => peer.ending && child.ending, timeouts * peer.attempt.timeoutMs)) !== undefined
    );
  }
}

/** The context of a hosted program's cases. Each case starts its own instance of the program. */
export class ProgramContext {
  readonly attempt: Attempt;
  readonly traits: ProgramTraits;
  private readonly launch: () => Promise<ChildProgram>;
  private readonly variant: Variant;

  constructor(attempt: Attempt, variant: Variant, traits: ProgramTraits, launch: () => Promise<ChildProgram>) {
    this.attempt = attempt;
    this.variant = variant;
    this.traits = traits;
    this.launch = launch;
  }

  async start(): Promise<HostedProgram> {
    const child = await this.launch();
    this.attempt.onEnd(() => child.stop());
    return new HostedProgram(this.attempt, this.variant, child, this.traits);
  }

  /** Starts the program, and adds one player who has chatted. */
  async startWithPlayer(pair?: Pair): Promise<[HostedProgram, Pair]> {
    const program = await this.start();
    const probe = program.addProbe(pair);
    await program.waitForProbe(probe, pair === undefined ? START_TIMEOUTS : 1);
    return [program, probe.pair];
  }
}

export function programSubject(command: Command, { processOptions }: SubjectSettings): Subject<ProgramContext> {
  const traits = { answers: true };
  return {
    cases: CASES.program,
    variants: async () => VARIANTS.slice(0, 1),
    createContext: async (attempt, variant) =>
      new ProgramContext(attempt, variant, traits, () => ChildProgram.start(command, processOptions)),
  };
}
