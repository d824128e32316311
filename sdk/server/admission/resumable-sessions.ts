import { canKeepUncounted, parseUncounted, uncountedNames } from "../../connection/counting.ts";
import { Journal } from "../../connection/journal.ts";
import type { ServerContext } from "../context.ts";
import type { SavedPlayer } from "../persistence/stored-players.ts";
import { LivePlayer, type PlayerRoom } from "../players/live-player.ts";
import { PlayerLink } from "../players/player-link.ts";
import { AwayPlayers } from "./away-players.ts";
import { EndedSessions } from "./ended-sessions.ts";

/**
 * A player who is loaded from a store is kept for at least this long, even with a shorter `resumeMs`. After a long
 * restart, its client waits several seconds between its attempts.
 */
const MIN_WAIT_AFTER_LOADING_MS = 10_000;

/**
 * Keeps the players that can be resumed, by their tokens, whether they are connected or away. The resume handshake
 * (resume-handshake.ts) registers and finds them, `PlayerConnection` parks a player whose connection has broken, and a
 * room that is loaded from a store revives the players that it had.
 */
export class ResumableSessions {
  readonly ended: EndedSessions;
  private readonly uncountedByGame = new Map<ServerContext, ReadonlySet<string>>();
  private readonly playersByToken = new Map<string, LivePlayer>();
  private readonly away: AwayPlayers;

  constructor(context: ServerContext) {
    this.ended = new EndedSessions(context.groupCommit);
    this.away = new AwayPlayers(context);
  }

  register(player: LivePlayer, token: string): void {
    player.token = token;
    this.playersByToken.set(token, player);
  }

  find(token: string): LivePlayer | undefined {
    return this.playersByToken.get(token);
  }

  /** Makes a player's token final. A client that comes back with it is told the reason, and does not join again. */
  end(player: LivePlayer, reason: string): void {
    if (player.token !== undefined) this.ended.add(player.token, reason);
  }

  /** Removes a player that has left, or whose room has left this process. */
  forget(player: LivePlayer): void {
    const { token } = player;
    if (token !== undefined && this.playersByToken.get(token) === player) this.playersByToken.delete(token);
    this.away.delete(player);
  }

  /**
   * Keeps a player whose connection has broken. The player leaves, for `reason`, unless its client comes back in time.
   */
  park(player: LivePlayer, reason: string, waitMs = player.context.limits.resumeMs): void {
    player.link.detach();
    player.link.journal?.compact();
    player.link.onOverflow = () => player.leave(reason);
    if (!player.isToldAway) player.room.announce("onDrop", player);
    this.away.add(player, reason, waitMs);
  }

  /** Ends the wait for a player whose client has come back. Returns false if the player was not away. */
  unpark(player: LivePlayer): boolean {
    return this.away.delete(player);
  }

  /** Rebuilds a player from its stored record, while its room is being loaded. The player starts as away. */
  revive(room: PlayerRoom, { session: stored, messages, ...saved }: SavedPlayer): LivePlayer {
    const { context } = room;
    const session = canKeepUncounted(parseUncounted(stored?.ownUncounted), context.vocabulary) ? stored : undefined;
    const journal = session && this.createJournal(context, session.uncounted || undefined);
    if (session !== undefined) journal?.inherit(session, messages);
    const link = new PlayerLink(context, undefined, journal);
    link.lastAttempt = session?.attempt ?? 0;
    const player = new LivePlayer(context, room, link, saved);
    player.token = session?.token;
    player.isToldAway = saved.isAway;
    return player;
  }

  /**
   * Starts the wait for a revived player, once its room is ready. A player with no token cannot come back, and leaves.
   */
  expect(player: LivePlayer): void {
    const reason = "its server stopped";
    if (player.token === undefined) {
      player.leave(reason);
    } else if (!player.hasLeft) {
      this.register(player, player.token);
      this.park(player, reason, Math.max(player.context.limits.resumeMs, MIN_WAIT_AFTER_LOADING_MS));
    }
  }

  /**
   * Makes an empty journal for a player of a game. `clientUncounted` is the `uncounted` option of the client's
   * greeting.
   */
  createJournal(game: ServerContext, clientUncounted: string | undefined): Journal {
    return new Journal("server", this.uncountedNamesOf(game), clientUncounted, game.memory);
  }

  /**
   * Returns the names of a game's own messages that are not counted for resuming. All of its journals share the set.
   */
  uncountedNamesOf(game: ServerContext): ReadonlySet<string> {
    const names = this.uncountedByGame.get(game) ?? new Set(uncountedNames("server", game.vocabulary));
    this.uncountedByGame.set(game, names);
    return names;
  }
}
