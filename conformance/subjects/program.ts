import { CASES } from "../cases/index.ts";
import { StreamLink } from "../link/stream-link.ts";
import { Peer } from "../talk/peer.ts";
import type { Trial } from "../talk/trial.ts";
import { VARIANTS, type Variant } from "../variant.ts";
import { type Message, message, type Pair, routed } from "../wire/message.ts";
import { Child, type Command } from "./child.ts";
import type { Access, Subject } from "./subject.ts";

/** A program that the runner hosts. It sends only what a real host would. */
export class Hosted {
  readonly peer: Peer;
  readonly child: Child;
  private players = 0;

  constructor(trial: Trial, variant: Variant, child: Child) {
    this.child = child;
    this.peer = new Peer(trial, new StreamLink(child.process.stdout, child.process.stdin), variant.encoding, "program");
    void child.finished.then(trial.wake);
  }

  seat(name: string, pair: Pair = { address: ++this.players, port: 0 }): Pair {
    this.say(pair, message("hello", "s[*s", name, ["version=1", "address=127.0.0.1"]));
    return pair;
  }

  say(pair: Pair, ...messages: Message[]): void {
    this.peer.send(...messages.map((one) => routed(pair, one)));
  }

  /** Gives it the time to start and to answer. It need not write anything. */
  async settle(): Promise<void> {
    const { peer } = this;
    await peer.trial.waitFor(() => peer.heardBytes > 0 || peer.ending !== undefined);
    await peer.trial.pause();
  }

  /** Ends its input, and tells whether it then exits. */
  async finish(): Promise<boolean> {
    this.peer.halfClose();
    await this.peer.closes();
    return this.peer.ending !== undefined && (await this.peer.trial.waitFor(() => this.child.ending)) !== undefined;
  }
}

export interface ProgramStage {
  readonly trial: Trial;
  start(): Promise<Hosted>;
}

export function programSubject(command: Command, { surroundings }: Access): Subject<ProgramStage> {
  return {
    cases: CASES.program,
    isLongLived: false,
    variants: async () => VARIANTS.slice(0, 1),
    stage: async (trial, variant) => ({
      trial,
      async start() {
        const child = await Child.start(command, surroundings);
        trial.onEnd(() => child.stop());
        return new Hosted(trial, variant, child);
      },
    }),
  };
}
