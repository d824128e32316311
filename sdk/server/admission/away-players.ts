import type { MemoryHolder } from "../../connection/fairness/memory-budget.ts";
import type { Source } from "../../connection/fairness/sources.ts";
import type { Cancel } from "../../core/clock.ts";
import type { ServerContext } from "../context.ts";
import type { LivePlayer } from "../players/live-player.ts";

/** Roughly the memory of one player, not counting its messages. */
const PLAYER_BYTES = 8192;
/**
 * For each address, the limit on away players whose first connection broke soon after it was made. Each away player
 * costs time in every broadcast, and a client could create thousands of them while using only one socket at a time.
 */
const MAX_BRIEF = 1024;

/** One player's wait for its client to come back. It stands in for the lost connection in the memory budget. */
class Absence implements MemoryHolder {
  readonly source: Source;
  readonly player: LivePlayer;
  readonly cancelTimer: Cancel;
  private readonly reason: string;

  constructor({ clock }: ServerContext, player: LivePlayer, reason: string, waitMs: number) {
    this.source = player.link.source;
    this.player = player;
    this.reason = reason;
    this.cancelTimer = clock.after(waitMs, () => this.end());
  }

  get ownBytes(): number {
    return PLAYER_BYTES + this.player.link.ownBytes;
  }

  get sharedBytes(): number {
    return this.player.link.sharedBytes;
  }

  evictForMemory(): void {
    this.end();
  }

  /** Gives up the wait, so the player leaves its room. */
  end(): void {
    this.player.leave(this.reason);
  }
}

/** Groups absences by the address that their clients came from. Within a group, the longest absence is first. */
class AbsencesBySource {
  private readonly groups = new Map<string, Set<Absence>>();

  /** Adds an absence, and returns the group that it is in. */
  add(absence: Absence): Set<Absence> {
    const group = (this.groups.get(absence.source.key) ?? new Set()).add(absence);
    this.groups.set(absence.source.key, group);
    return group;
  }

  delete(absence: Absence): void {
    const group = this.groups.get(absence.source.key);
    if (group?.delete(absence) && group.size === 0) this.groups.delete(absence.source.key);
  }

  largest(): Set<Absence> {
    return [...this.groups.values()].reduce((largest, group) => (group.size > largest.size ? group : largest));
  }
}

/**
 * The players whose connections have broken, and who wait to be resumed. `ResumableSessions` adds and removes them. The
 * limit on connections does not count these players, so this class limits how many there are and how long they wait.
 */
export class AwayPlayers {
  private readonly context: ServerContext;
  private readonly absences = new Map<LivePlayer, Absence>();
  private readonly bySource = new AbsencesBySource();
  private readonly briefBySource = new AbsencesBySource();

  constructor(context: ServerContext) {
    this.context = context;
    context.memory.registries.push(() => this.absences.values());
  }

  /** Starts a player's wait. The player leaves, for `reason`, if it is not back in time or is evicted by a limit. */
  add(player: LivePlayer, reason: string, waitMs: number): void {
    const { context, absences, bySource } = this;
    const absence = new Absence(context, player, reason, waitMs);
    absences.set(player, absence);
    bySource.add(absence);
    player.room.countAway(1);
    context.memory.noteGrowth(absence.ownBytes);
    const brief = player.link.wasBrief ? this.briefBySource.add(absence) : undefined;
    if (brief !== undefined && brief.size > MAX_BRIEF) endLongest(brief);
    else if (absences.size > context.limits.connections) endLongest(bySource.largest());
  }

  /** Ends a player's wait without making it leave. Returns whether the player was away. */
  delete(player: LivePlayer): boolean {
    const absence = this.absences.get(player);
    if (absence === undefined) return false;
    absence.cancelTimer();
    this.absences.delete(player);
    this.bySource.delete(absence);
    this.briefBySource.delete(absence);
    player.room.countAway(-1);
    return true;
  }
}

function endLongest([longest]: Set<Absence>): void {
  longest?.end();
}
