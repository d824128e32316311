import { StreamCarrier } from "../carriers/stream-carrier.ts";
import { CASES } from "../cases/index.ts";
import { type Attempt, QUIET_MS, START_TIMEOUTS } from "../harness/attempt.ts";
import { Peer } from "../harness/peer.ts";
import { VARIANTS, type Variant } from "../variant.ts";
import { chat, type Message, mentions, message, type Pair, routed, samePair } from "../wire/message.ts";
import { ChildProgram, type Command } from "./child-program.ts";
import type { Subject, SubjectSettings } from "./subject.ts";

export interface Probe {
  readonly pair: Pair;
  /** Its name, and what it has said. */
  readonly marker: string;
}

/** What the first case has found out. */
export interface ProgramTraits {
  /** Whether it writes something for or about a player who comes and chats. That shows how far it has read. */
  answers: boolean;
}

/** A program that the runner hosts. It sends only what a real host would. */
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

  /** Seats a player that chats. */
  addProbe(given?: Pair): Probe {
    const marker = this.peer.attempt.marker();
    const pair = this.addPlayer(marker, given);
    this.sendAs(pair, chat(marker));
    return { pair, marker };
  }

  hasAnswered({ pair, marker }: Probe): boolean {
    return this.peer.received.some((one) => samePair(one, pair) || mentions(one, marker));
  }

  /** Waits until it has come to this guest, as far as that can be seen. */
  async waitForProbe(probe: Probe, timeouts = 1): Promise<void> {
    const { peer } = this;
    const isThere = (): boolean => (this.traits.answers ? this.hasAnswered(probe) : peer.received.length > 0);
    await peer.attempt.waitFor(() => isThere() || peer.ending !== undefined, timeouts * peer.attempt.timeoutMs);
    if (!this.traits.answers) await peer.attempt.pause(2 * QUIET_MS);
  }

  /** Ends its input, and tells whether it then exits. */
  async finish(timeouts = 1): Promise<boolean> {
    const { peer, child } = this;
    peer.halfClose();
    return (
      (await peer.attempt.waitFor(() => peer.ending && child.ending, timeouts * peer.attempt.timeoutMs)) !== undefined
    );
  }
}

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

  /** A program that has started, with one player who has spoken. */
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
