// The server's side of the resume handshake (spec/resume.md). Every resume option of `hello` and `olleh` is read or
// written here.
//
//   A new session:   hello resume=new                         olleh resume=TOKEN window=30
//   After a break:   hello resume=TOKEN handled=41 attempt=1  olleh resume=TOKEN window=30 resumed=1 handled=7
//
// `journalFor` and `offerResume` answer the first greeting, and `resumeSession` answers the second. Between the two,
// `ResumableSessions` keeps the player, and the player's `Journal` keeps the messages that the client has not
// confirmed.

import { randomBytes } from "node:crypto";
import type { Greeting } from "../../../protocol/greeting.ts";
import { Connection } from "../../connection/connection.ts";
import { countOf } from "../../connection/counting.ts";
import { type Journal, SESSION_ENDED } from "../../connection/journal.ts";
import type { ServerContext } from "../context.ts";
import type { LivePlayer } from "../players/live-player.ts";
import type { Applicant } from "./applicant.ts";
import type { ResumableSessions } from "./resumable-sessions.ts";

type Option = [name: string, value: string];

/**
 * - `answered`: the client has been resumed or refused, or has closed. Admission is over.
 * - `unknown`: no player in this process has the token, so the client joins as a new player (RESUME-4).
 * - `ended`: the journal cannot resume from the client's `handled` count, so the old player has been kicked. The client
 *   joins as a new player.
 */
type ResumeOutcome = "answered" | "unknown" | "ended";

/** A token has 144 random bits, which are 24 characters in base64url. RESUME-1 asks for at least 128 bits. */
const TOKEN_BYTES = 18;
/** A server with a store adds a dot and the room's name, which tells another process where to look for the player. */
const TOKEN_WITH_ROOM = /^[\w-]{24}\.([\w-]+)$/;

/** A player on a gathered link cannot resume, since its stay ends with its connection to the proxy. */
export function wantsResume({ stream }: Applicant, { options }: Greeting): boolean {
  return stream instanceof Connection && options.has("resume");
}

/** Makes the journal for a new session. Undefined if the client has not asked for one, or resuming is turned off. */
export function journalFor(
  sessions: ResumableSessions,
  client: Applicant,
  greeting: Greeting,
  game: ServerContext,
): Journal | undefined {
  if (!wantsResume(client, greeting) || game.limits.resumeMs === 0) return undefined;
  return sessions.createJournal(game, greeting.options.get("uncounted"));
}

/** Gives a new player its resume token, and returns the options for `olleh` that tell the client about it. */
export function offerResume(sessions: ResumableSessions, player: LivePlayer): Option[] {
  let token = randomBytes(TOKEN_BYTES).toString("base64url");
  if (player.context.groupCommit !== undefined) token += `.${Buffer.from(player.room.name).toString("base64url")}`;
  sessions.register(player, token);
  return sessionOptions(player, token, sessions.uncountedNamesOf(player.context));
}

/** Returns the name of the room that the greeting's token holds, if it holds one. */
export function roomOfToken(greeting: Greeting): string | undefined {
  const encoded = TOKEN_WITH_ROOM.exec(tokenOf(greeting))?.[1];
  return encoded && Buffer.from(encoded, "base64url").toString();
}

/**
 * Connects the client to the player that its token names. Returns a promise only if it has to wait for the player's
 * room.
 */
export function resumeSession(
  sessions: ResumableSessions,
  client: Applicant,
  greeting: Greeting,
): ResumeOutcome | Promise<ResumeOutcome> {
  if (client.isClosed) return "answered";
  const token = tokenOf(greeting);
  const player = sessions.find(token);
  const journal = player?.link.journal;
  if (player === undefined || journal === undefined) return answerIfEnded(client, sessions.ended.find(token));
  const { link } = player;

  // The player's last message can still wait in the room's job queue. `olleh` must not report it as handled before it
  // has run, because a crash would lose it. An empty job marks the end of the queue.
  if (journal.unfinished !== 0) {
    const queueHasRun = new Promise((resolve) => player.room.run("a resume", undefined, () => {}, resolve));
    return queueHasRun.then(() => resumeSession(sessions, client, greeting));
  }

  // A greeting that arrives after a later attempt to resume must leave the session as it is (RESUME-10).
  const attempt = countOf(greeting, "attempt");
  if (attempt <= link.lastAttempt) {
    client.refuse("a later attempt has resumed this session");
    return "answered";
  }
  if (!Number.isNaN(attempt)) link.lastAttempt = attempt;

  if (!journal.confirm(countOf(greeting, "handled"))) {
    // The client may come in as a new player, so this kick must not make the token final.
    sessions.forget(player);
    player.token = undefined;
    player.kick("the session could not be resumed");
    return "ended";
  }

  // The old connection can still be open (RESUME-3). It is detached first, so that its close does not make the player
  // leave.
  const oldStream = link.stream;
  link.detach();
  oldStream?.session.bye("the session has been resumed on another connection");
  const wasAway = sessions.unpark(player);

  const options = sessionOptions(player, token, journal.ownUncounted);
  options.push(["resumed", "1"], ["handled", String(journal.handled >>> 0)]);
  if (journal.isSceneNew) options.push(["scene", "new"]);
  client.stream.accept(player.olleh(options), () => {
    client.attach(player, "is back, from");
    // Sending the missed messages can overflow the client's queue and make the player leave. `onResume` is queued
    // first, so that it runs before that `onLeave`.
    if (wasAway) player.room.announce("onResume", player);
    link.attach(client.stream);
    player.wake();
  });
  return "answered";
}

/** Tells the client if an earlier process or another node has ended the session that its token names. */
export async function checkEndedInStore(
  sessions: ResumableSessions,
  client: Applicant,
  greeting: Greeting,
): Promise<ResumeOutcome> {
  return answerIfEnded(client, await sessions.ended.findInStore(tokenOf(greeting)));
}

/** `reason` is why the game has ended the client's session, and is undefined if it has not (RESUME-13). */
function answerIfEnded(client: Applicant, reason: string | undefined): ResumeOutcome {
  if (reason === undefined) return "unknown";
  client.stream.session.fail(SESSION_ENDED, reason);
  return "answered";
}

function tokenOf({ options }: Greeting): string {
  return options.get("resume") ?? "";
}

/** Returns the options that every `olleh` of a resumable session has. */
function sessionOptions({ context }: LivePlayer, token: string, uncounted: ReadonlySet<string>): Option[] {
  const options: Option[] = [
    ["resume", token],
    ["window", String(context.limits.resumeMs / 1000)],
  ];
  if (uncounted.size > 0) options.push(["uncounted", [...uncounted].join()]);
  const nodes = context.groupCommit?.store.addresses ?? [];
  if (nodes.length > 1) options.push(["nodes", nodes.join()]);
  return options;
}
