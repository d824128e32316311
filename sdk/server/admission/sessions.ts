import { randomBytes } from "node:crypto";
import type { Greeting } from "../../../protocol/greeting.ts";
import { countOf, Journal, uncountedNames } from "../../connection/journal.ts";
import type { ServerContext } from "../context.ts";
import type { SavedPlayer } from "../persistence/stored-players.ts";
import { LivePlayer, type PlayerRoom } from "../players/live-player.ts";
import { PlayerLink } from "../players/player-link.ts";
import { AwayPlayers } from "./away-players.ts";
import type { PlayerStream } from "./player-stream.ts";

/** The room of a token that a server with a store has given. */
export function roomOfToken(token = ""): string | undefined {
  const [, place] = /^[\w-]{24}\.([\w-]+)$/.exec(token) ?? [];
  return place && Buffer.from(place, "base64url").toString();
}

/** The players that can be resumed, by their tokens (spec/resume.md). */
export class Sessions {
  private readonly context: ServerContext;
  private readonly uncounted = new Map<ServerContext, ReadonlySet<string>>();
  private readonly players = new Map<string, LivePlayer>();
  private readonly away: AwayPlayers;

  constructor(context: ServerContext) {
    this.context = context;
    this.away = new AwayPlayers(context);
  }

  /** Undefined unless the client asks for a session that can be resumed. */
  journalFor(greeting: Greeting, game: ServerContext): Journal | undefined {
    const isWanted = greeting.options.has("resume") && this.context.limits.resumeMs > 0;
    return isWanted
      ? new Journal("server", this.uncountedIn(game), greeting.options.get("uncounted"), game.memory)
      : undefined;
  }

  /** Returns the options for its `olleh`. */
  register(player: LivePlayer): [string, string][] {
    // It tells another process which room to look in.
    const place =
      this.context.groupCommit === undefined ? "" : `.${Buffer.from(player.room.name).toString("base64url")}`;
    player.token = randomBytes(18).toString("base64url") + place;
    this.players.set(player.token, player);
    return this.optionsFor(player.token, player);
  }

  /** Makes a player of a room that is being loaded. It is away. */
  revive(room: PlayerRoom, { session, messages, ...saved }: SavedPlayer): LivePlayer {
    const { context } = room;
    const journal =
      session && new Journal("server", this.uncountedIn(context), session.uncounted || undefined, context.memory);
    if (session !== undefined) journal?.inherit(session, messages);
    const link = Object.assign(new PlayerLink(context, undefined, journal), { lastAttempt: session?.attempt ?? 0 });
    return Object.assign(new LivePlayer(context, room, link, saved), {
      token: session?.token,
      isToldAway: saved.isAway,
    });
  }

  /** Starts the wait for such a player, once its room is ready. */
  expect(player: LivePlayer): void {
    const reason = "its server stopped";
    if (player.token === undefined) player.leave(reason);
    else if (!player.hasLeft) {
      this.players.set(player.token, player);
      this.park(player, reason);
    }
  }

  /** For a player that has left, or whose room has left this process. */
  forget(player: LivePlayer): void {
    if (player.token !== undefined && this.players.get(player.token) === player) this.players.delete(player.token);
    this.away.delete(player);
  }

  /** Keeps a player whose connection has broken. */
  park(player: LivePlayer, reason: string): void {
    player.link.detach();
    player.link.journal?.compact();
    player.link.onOverflow = () => player.leave(reason);
    if (!player.isToldAway) player.room.announce("onDrop", player);
    this.away.add(player, reason);
  }

  /** Resolves when the message that this client sent last has had its turn. `olleh` would else count one that a crash can lose. */
  unfinishedOf(greeting: Greeting): Promise<unknown> | undefined {
    const player = this.players.get(greeting.options.get("resume") ?? "");
    if (!player?.link.journal?.unfinished) return undefined;
    return new Promise((resolve) => player.room.run("a resume", undefined, () => {}, resolve));
  }

  /** Gives the line to the player that the greeting's token names. Otherwise the client has to start anew. */
  resume(
    greeting: Greeting,
    line: PlayerStream,
    onOpen: (player: LivePlayer) => void,
  ): "resumed" | "unknown" | "evicted" | "outdated" {
    const token = greeting.options.get("resume") ?? "";
    const player = this.players.get(token);
    const journal = player?.link.journal;
    if (player === undefined || journal === undefined) return "unknown";
    // RESUME-10
    const attempt = countOf(greeting, "attempt");
    if (attempt <= player.link.lastAttempt) return "outdated";
    if (!Number.isNaN(attempt)) player.link.lastAttempt = attempt;
    if (!journal.confirm(countOf(greeting, "handled"))) {
      player.kick("the session could not be resumed");
      return "evicted";
    }
    const old = player.link.stream;
    player.link.detach();
    old?.session.bye("the session has been resumed on another connection");
    const wasAway = this.away.delete(player);
    const resumed = Object.entries({
      resumed: "1",
      handled: String(journal.handled >>> 0),
      ...(journal.isSceneNew && { scene: "new" }),
    });
    line.accept(player.olleh([...this.optionsFor(token, player), ...resumed]), () => {
      onOpen(player);
      // The hook runs later, but so before the `onLeave` of a player that cannot take what it has missed.
      if (wasAway) player.room.announce("onResume", player);
      player.link.attach(line);
    });
    return "resumed";
  }

  private uncountedIn(game: ServerContext): ReadonlySet<string> {
    const names = this.uncounted.get(game) ?? new Set(uncountedNames("server", game.vocabulary));
    this.uncounted.set(game, names);
    return names;
  }

  private optionsFor(token: string, player: LivePlayer): [string, string][] {
    const names = this.uncountedIn(player.context);
    const nodes = this.context.groupCommit?.store.addresses ?? [];
    const uncounted = names.size === 0 ? {} : { uncounted: [...names].join() };
    return Object.entries({
      resume: token,
      window: String(this.context.limits.resumeMs / 1000),
      ...uncounted,
      ...(nodes.length > 1 && { nodes: nodes.join() }),
    });
  }
}
