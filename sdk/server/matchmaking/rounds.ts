// Runs a queue's rounds. A round makes the matches that are possible, and then tells the remaining players how their wait
// is going. It is split into short steps with a timer between them, and rounds are further apart in a longer queue. So a
// crowd delays its own matches by a little, and does not block the other rooms of the server.

import type { HookRunner } from "../rooms/hook-runner.ts";
import type { Timers } from "../rooms/timers.ts";
import { planMatches } from "./planning/plan-matches.ts";
import type { Lineup } from "./planning/types.ts";
import type { QueueRules } from "./queue.ts";
import { type MatchingRoom, startMatch } from "./start-match.ts";
import type { StatusBoard } from "./status-board.ts";
import type { ReadyCandidate, Waiter, WaitingList } from "./waiting-list.ts";

/** A queue with fewer players than this has a round, and new statuses, straight after each change. */
const CROWD = 100;
/** In a crowd, the time between two rounds for each waiting player. That is a second for 5,000. */
const ROUND_PAUSE_MS = 0.2;
/** In a crowd, the time between two updates of all statuses for each waiting player. */
const STATUS_PAUSE_MS = 1;
const STATUSES_PER_STEP = 100;

/** A queue's room, with the further members of `LiveRoom` that its rounds need. */
export interface QueueRoom extends MatchingRoom {
  readonly timers: Pick<Timers, "after">;
  readonly hookRunner: Pick<HookRunner, "run">;
}

/** A transaction that a round wants to run, or undefined if the round only pauses. */
type Step = (() => void) | undefined;

export class Rounds {
  private readonly room: QueueRoom;
  private readonly rules: QueueRules;
  private readonly list: WaitingList;
  private readonly board: StatusBoard;
  /** Whether a round is running, or the pause after it. */
  private isBusy = false;
  /** Whether a round has been asked for since the last one began. */
  private isDue = false;
  /** How many players waited when the last round began. */
  private crowd = 0;
  private statusesDueAt = Number.NEGATIVE_INFINITY;

  constructor(room: QueueRoom, rules: QueueRules, list: WaitingList, board: StatusBoard) {
    this.room = room;
    this.rules = rules;
    this.list = list;
    this.board = board;
  }

  /** Asks for a round, which starts when the current transaction and any current round are over. */
  request(): void {
    this.room.context.transactions.onCommit(() => {
      this.isDue = true;
      if (!this.isBusy) this.startAfter(0);
    });
  }

  private startAfter(milliseconds: number): void {
    this.isBusy = true;
    this.room.timers.after(milliseconds, () => {
      this.isBusy = this.isDue;
      this.isDue = false;
      if (this.isBusy) this.advance(this.round());
    });
  }

  /** The steps are chosen outside any transaction, because a transaction that waits for a named object runs again. */
  private advance(steps: Iterator<Step, void>): void {
    const { timers, hookRunner } = this.room;
    const { done, value: task } = steps.next();
    const goOn = (): void => void timers.after(0, () => this.advance(steps));
    if (done) this.startAfter(this.pauseMs(ROUND_PAUSE_MS));
    else if (task === undefined) goOn();
    else hookRunner.run("matchmaking", undefined, task, goOn);
  }

  private *round(): Generator<Step, void> {
    const { list, board, room } = this;
    let candidates: ReadyCandidate[] = [];
    yield () => {
      this.crowd = list.size;
      candidates = list.readyCandidates();
    };
    for (const lineup of planMatches(candidates, this.rules, room.now())) yield lineup && (() => this.start(lineup));

    const { clock } = room.context;
    if (this.crowd >= CROWD && clock.now() < this.statusesDueAt) return;
    this.statusesDueAt = clock.now() + this.pauseMs(STATUS_PAUSE_MS);
    let waiters: Waiter[] = [];
    yield () => {
      waiters = list.all();
      list.publish(waiters);
      board.count(waiters);
    };
    for (let from = 0; from < waiters.length; from += STATUSES_PER_STEP) {
      yield () => {
        for (const waiter of waiters.slice(from, from + STATUSES_PER_STEP)) board.update(waiter);
      };
    }
  }

  /** Starts a planned match, unless one of its players has gone since. The others then wait for the next round. */
  private start(lineup: Lineup<ReadyCandidate>): void {
    const waiters = lineup.flat().flatMap(({ members }) => members);
    if (!waiters.every((waiter) => this.list.isCurrent(waiter))) return;
    startMatch(this.room, this.rules, lineup);
    for (const { player } of waiters) this.list.remove(player.id);
  }

  private pauseMs(perPlayerMs: number): number {
    return this.crowd < CROWD ? 0 : this.crowd * perPlayerMs;
  }
}
