import type { Cancel } from "../clock.ts";
import type { Source } from "../flow/sources.ts";
import type { MemoryHolder } from "../link/memory-budget.ts";
import type { ServerContext } from "./context.ts";
import type { LivePlayer } from "./live-player.ts";

/** Roughly what a player takes apart from its messages. */
const PLAYER_BYTES = 8192;

/** One player's wait for its client to come back. */
class Absence implements MemoryHolder {
  readonly source: Source;
  readonly player: LivePlayer;
  readonly cancelTimer: Cancel;
  private readonly reason: string;

  constructor({ clock, limits }: ServerContext, player: LivePlayer, reason: string) {
    this.source = player.link.source;
    this.player = player;
    this.reason = reason;
    this.cancelTimer = clock.after(limits.resumeMs, () => this.giveWay());
  }

  get ownBytes(): number {
    return PLAYER_BYTES + this.player.link.ownBytes;
  }

  get sharedBytes(): number {
    return this.player.link.sharedBytes;
  }

  giveWay(): void {
    this.player.leave(this.reason);
  }
}

/** The players whose connections have broken. They hold no connection, so they need bounds of their own. */
export class AwayPlayers {
  private readonly context: ServerContext;
  private readonly absences = new Map<LivePlayer, Absence>();
  /** By the key of their source, the longest away first. */
  private readonly bySource = new Map<string, Set<Absence>>();

  constructor(context: ServerContext) {
    this.context = context;
    context.memory.registries.push(() => this.absences.values());
  }

  /** The player leaves, for `reason`, if it is not back in time or has to make way. */
  add(player: LivePlayer, reason: string): void {
    const { context, absences, bySource } = this;
    const absence = new Absence(context, player, reason);
    const { key } = absence.source;
    absences.set(player, absence);
    bySource.set(key, (bySource.get(key) ?? new Set()).add(absence));
    player.room.countAway(1);
    context.memory.noteGrowth(absence.ownBytes);
    if (absences.size <= context.limits.connections) return;
    const [longestAway] = [...bySource.values()].reduce((most, own) => (own.size > most.size ? own : most));
    longestAway?.giveWay();
  }

  /** Tells whether the player was away. */
  delete(player: LivePlayer): boolean {
    const absence = this.absences.get(player);
    if (absence === undefined) return false;
    const own = this.bySource.get(absence.source.key);
    absence.cancelTimer();
    this.absences.delete(player);
    if (own?.delete(absence) && own.size === 0) this.bySource.delete(absence.source.key);
    player.room.countAway(-1);
    return true;
  }
}
