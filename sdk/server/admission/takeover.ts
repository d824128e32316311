// A takeover gives a player that is already in a room to a new client (spec/accounts.md). The game keeps its `Player`,
// while the session starts again: the new client gets a new resume token, the whole scene and a snapshot.

import type { Greeting } from "../../../protocol/greeting.ts";
import { isSameSecret } from "../../core/secret.ts";
import { noteQueueRequest } from "../matchmaking/queue-game.ts";
import type { Identity, LivePlayer } from "../players/live-player.ts";
import type { LiveRoom } from "../rooms/live-room.ts";
import type { Applicant } from "./applicant.ts";
import type { ResumableSessions } from "./resumable-sessions.ts";
import { journalFor, offerResume } from "./resume-handshake.ts";

const TAKEN_OVER = "another connection has taken over this player";

/** For a player whose client had tried in vain to resume, the token that the client had tried. */
const EXPIRED_TOKENS = new WeakMap<LivePlayer, string>();

/** Returns the player that a client gets in place of a new one, if there is any (ACCOUNT-1, ACCOUNT-2). */
export function playerToTakeOver(
  sessions: ResumableSessions,
  room: LiveRoom,
  { options }: Greeting,
  { account, seat }: Pick<Identity, "account" | "seat">,
): LivePlayer | undefined {
  const named = playerNamedBy(options.get("takeover"), sessions, room);
  if (named?.room === room && named.account === account && !named.hasLeft) return named;
  if (account === undefined) return undefined;
  const own = [...room.players].filter((player) => player.account === account && !player.hasLeft);
  if (seat !== undefined) return own.find((player) => player.seat === seat);
  if (own.length < room.context.game.playersPerAccount) return undefined;
  return own.find((player) => player.away) ?? own[0];
}

/**
 * Whether a client is only reconnecting by itself, while its user plays on another connection (ACCOUNT-6). That other
 * connection can also be an earlier attempt of the same client, whose `olleh` was lost.
 */
export function isSuperseded(greeting: Greeting, player: LivePlayer): boolean {
  const expired = expiredTokenOf(greeting);
  return expired !== undefined && !player.away && EXPIRED_TOKENS.get(player) !== expired;
}

/** Remembers what `isSuperseded` and a queue need to know of the greeting by which a player has got its client. */
export function noteGreeting(greeting: Greeting, player: LivePlayer, queueRefusal?: string): void {
  noteQueueRequest(player, { options: greeting.options, refusal: queueRefusal });
  const expired = expiredTokenOf(greeting);
  if (expired === undefined) EXPIRED_TOKENS.delete(player);
  else EXPIRED_TOKENS.set(player, expired);
}

/** Ends the player's session, and answers the client with a new one. `options` are added to `olleh`. */
export function takeOver(
  sessions: ResumableSessions,
  client: Applicant,
  greeting: Greeting,
  room: LiveRoom,
  player: LivePlayer,
  options: readonly [string, string][],
): void {
  const { link, context } = player;
  // The old connection is detached first, so that its close does not make the player leave.
  const oldStream = link.stream;
  link.detach();
  oldStream?.session.bye(TAKEN_OVER);
  const wasAway = sessions.unpark(player);
  sessions.end(player, TAKEN_OVER);
  sessions.forget(player);
  const offered = greeting.options.get("takeover");
  if (offered !== link.replacedToken) link.replacedToken = offered === player.token ? offered : undefined;
  player.token = undefined;

  const journal = journalFor(sessions, client, greeting, context);
  const resumeOptions = journal === undefined ? [] : offerResume(sessions, player);
  noteGreeting(greeting, player);
  client.stream.accept(player.olleh([...resumeOptions, ...options, ["takeover", "1"]]), () => {
    client.attach(player, "is taken over, from");
    room.restartSession(player, client.stream, journal);
    if (wasAway) room.announce("onResume", player);
    // `onResume` runs in a microtask. `onTakeover` follows it and the player's other hooks, and the client's messages follow that.
    link.hold();
    const runHook = (): void => {
      const { onTakeover } = context.game.hooks;
      if (!player.hasLeft) player.run("onTakeover", onTakeover, () => onTakeover?.(room, player));
      queueMicrotask(() => link.release());
    };
    queueMicrotask(() => player.afterWork(runHook));
  });
}

function playerNamedBy(token: string | undefined, sessions: ResumableSessions, room: LiveRoom): LivePlayer | undefined {
  if (token === undefined) return undefined;
  const hadToken = ({ link }: LivePlayer): boolean =>
    link.replacedToken !== undefined && isSameSecret(token, link.replacedToken);
  return sessions.find(token) ?? [...room.players].find(hadToken);
}

/** Admission has tried any resume token before it comes to a takeover, so a token here is of a session that has ended. */
function expiredTokenOf({ options }: Greeting): string | undefined {
  const token = options.get("resume");
  return token === "new" ? undefined : token;
}
