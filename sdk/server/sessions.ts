import { randomBytes } from "node:crypto";
import type { Greeting } from "../../protocol/greeting.ts";
import type { Cancel } from "../clock.ts";
import { countOf, Journal, uncountedNames } from "../link/journal.ts";
import type { ServerContext } from "./context.ts";
import type { LivePlayer } from "./live-player.ts";
import type { PlayerLine } from "./player-link.ts";

/** The players that can be resumed, by their tokens (spec/resume.md). */
export class Sessions {
  private readonly context: ServerContext;
  private readonly uncounted = new Map<ServerContext, ReadonlySet<string>>();
  private readonly players = new Map<string, LivePlayer>();
  /** Those who are away, the longest first, each with the end of its wait. */
  private readonly away = new Map<LivePlayer, Cancel>();

  constructor(context: ServerContext) {
    this.context = context;
  }

  /** Undefined unless the client asks for a session that can be resumed. */
  journalFor(greeting: Greeting, game: ServerContext): Journal | undefined {
    const isWanted = greeting.options.has("resume") && this.context.limits.resumeMs > 0;
    return isWanted ? new Journal("server", this.uncountedIn(game), greeting) : undefined;
  }

  /** Returns the options for its `olleh`. */
  register(player: LivePlayer): [string, string][] {
    const token = randomBytes(18).toString("base64url");
    this.players.set(token, player);
    player.onGone = () => {
      this.players.delete(token);
      this.stopWaiting(player);
    };
    return this.optionsFor(token, player);
  }

  /** Keeps a player whose connection has broken. */
  park(player: LivePlayer, reason: string): void {
    const { clock, limits } = this.context;
    player.link.detach();
    player.link.onOverflow = () => player.leave(reason);
    this.away.set(
      player,
      clock.after(limits.resumeMs, () => player.leave(reason)),
    );
    player.room.announce("onDrop", player);
    // They hold no connection, so they need a bound of their own.
    if (this.away.size > limits.connections) this.away.keys().next().value?.leave(reason);
  }

  /** Gives the line to the player that the greeting's token names. Otherwise the client has to start anew. */
  resume(
    greeting: Greeting,
    line: PlayerLine,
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
    const old = player.link.line;
    player.link.detach();
    old?.session.bye("the session has been resumed on another connection");
    const wasAway = this.away.has(player);
    this.stopWaiting(player);
    const resumed = Object.entries({ resumed: "1", handled: String(journal.handled >>> 0) });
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
    const uncounted = names.size === 0 ? {} : { uncounted: [...names].join() };
    return Object.entries({ resume: token, window: String(this.context.limits.resumeMs / 1000), ...uncounted });
  }

  private stopWaiting(player: LivePlayer): void {
    this.away.get(player)?.();
    this.away.delete(player);
  }
}
