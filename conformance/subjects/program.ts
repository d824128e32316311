import { CASES } from "../cases/index.ts";
import { StreamLink } from "../link/stream-link.ts";
import { Peer } from "../talk/peer.ts";
import { QUIET_MS, START_TIMEOUTS, type Trial } from "../talk/trial.ts";
import { VARIANTS, type Variant } from "../variant.ts";
import { chat, type Message, mentions, message, type Pair, routed, samePair } from "../wire/message.ts";
import { Child, type Command } from "./child.ts";
import type { Access, Subject } from "./subject.ts";

export interface Guest {
  readonly pair: Pair;
  /** Its name, and what it has said. */
  readonly marker: string;
}

/** What the first case has found out. */
export interface Habits {
  /** Whether it writes something for or about a player who comes and chats. That shows how far it has read. */
  answers: boolean;
}

/** A program that the runner hosts. It sends only what a real host would. */
export class Hosted {
  readonly peer: Peer;
  readonly child: Child;
  private readonly habits: Habits;
  private players = 0;

  constructor(trial: Trial, variant: Variant, child: Child, habits: Habits) {
    this.child = child;
    this.habits = habits;
    this.peer = new Peer(trial, new StreamLink(child.process.stdout, child.process.stdin), variant.encoding, "program");
    this.peer.followsClose = false;
    void child.finished.then(trial.wake);
  }

  seat(name: string, pair: Pair = { address: ++this.players, port: 0 }): Pair {
    this.say(pair, message("hello", "s[*s", name, ["version=1", "address=127.0.0.1"]));
    return pair;
  }

  say(pair: Pair, ...messages: Message[]): void {
    this.peer.send(...messages.map((one) => routed(pair, one)));
  }

  /** Seats a player that chats. */
  visit(given?: Pair): Guest {
    const marker = this.peer.trial.marker();
    const pair = this.seat(marker, given);
    this.say(pair, chat(marker));
    return { pair, marker };
  }

  hasAnswered({ pair, marker }: Guest): boolean {
    return this.peer.received.some((one) => samePair(one, pair) || mentions(one, marker));
  }

  /** Waits until it has come to this guest, as far as that can be seen. */
  async reach(guest: Guest, timeouts = 1): Promise<void> {
    const { peer } = this;
    const isThere = (): boolean => (this.habits.answers ? this.hasAnswered(guest) : peer.received.length > 0);
    await peer.trial.waitFor(() => isThere() || peer.ending !== undefined, timeouts * peer.trial.timeoutMs);
    if (!this.habits.answers) await peer.trial.pause(2 * QUIET_MS);
  }

  /** Ends its input, and tells whether it then exits. */
  async finish(timeouts = 1): Promise<boolean> {
    const { peer, child } = this;
    peer.halfClose();
    return (await peer.trial.waitFor(() => peer.ending && child.ending, timeouts * peer.trial.timeoutMs)) !== undefined;
  }
}

export class ProgramStage {
  readonly trial: Trial;
  readonly habits: Habits;
  private readonly launch: () => Promise<Child>;
  private readonly variant: Variant;

  constructor(trial: Trial, variant: Variant, habits: Habits, launch: () => Promise<Child>) {
    this.trial = trial;
    this.variant = variant;
    this.habits = habits;
    this.launch = launch;
  }

  async start(): Promise<Hosted> {
    const child = await this.launch();
    this.trial.onEnd(() => child.stop());
    return new Hosted(this.trial, this.variant, child, this.habits);
  }

  /** A program that has started, with one player who has spoken. */
  async startWithPlayer(pair?: Pair): Promise<[Hosted, Pair]> {
    const program = await this.start();
    const guest = program.visit(pair);
    await program.reach(guest, pair === undefined ? START_TIMEOUTS : 1);
    return [program, guest.pair];
  }
}

export function programSubject(command: Command, { surroundings }: Access): Subject<ProgramStage> {
  const habits = { answers: true };
  return {
    cases: CASES.program,
    variants: async () => VARIANTS.slice(0, 1),
    stage: async (trial, variant) => new ProgramStage(trial, variant, habits, () => Child.start(command, surroundings)),
  };
}
