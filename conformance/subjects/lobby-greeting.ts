// Greetings that a server may refuse, for the cases of the lobby and of accounts. Many of these refusals are the right
// answer, so they are not retried with pauses as `Connector.join` does it.
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { describe } from "../wire/describe.ts";
import { codeOf, type Message, message, optionOf } from "../wire/message.ts";
import { type Connector, expectOlleh } from "./connector.ts";

/** A connection, together with the server's first message on it. */
export interface Answer {
  readonly peer: Peer;
  readonly first: Message;
  readonly isAdmitted: boolean;
  /** The room that `olleh` names. It is undefined after a refusal. */
  readonly room: string | undefined;
  /** Whether the client has got a player that was already there, as it does when the user's token names an account. */
  readonly isTakeover: boolean;
}

/** Reads the first message of a connection, which must be `olleh` or an error. */
export function answerOn(peer: Peer): Answer {
  const [received] = peer.received;
  const first = received?.name === "error" ? received : expectOlleh(peer);
  return {
    peer,
    first,
    isAdmitted: first.name === "olleh",
    room: optionOf(first, "room"),
    isTakeover: optionOf(first, "takeover") === "1",
  };
}

/** Greets with these options, and waits for the answer. */
export async function greet(context: Connector, ...options: string[]): Promise<Answer> {
  const hello = context.hello(options);
  const peer = await context.open();
  peer.send(hello);
  const isTurnedAway = (await peer.next()) === undefined && peer.ending !== undefined;
  // A busy server can close any new connection with no answer (CONN-22), so that is tried again.
  return answerOn(isTurnedAway ? await context.openWith((again) => again.send(hello)) : peer);
}

/** Says `bye`, and waits for the close, so that the player's seat is free for the next greeting. */
export async function quit(peer: Peer): Promise<void> {
  if (peer.ending === undefined && peer.received[0]?.name === "olleh") {
    peer.answersPings = false;
    peer.send(message("bye"));
    await peer.closes();
  }
  peer.leave();
}

export function expectRefused({ first }: Answer, requirement: string, cause: string): void {
  check(codeOf(first) === "refused", requirement, `error refused for ${cause}`, describe(first));
}

/** Makes the case not applicable unless the server has admitted the client by its `roomJoin`. */
export function requireJoined(answer: Answer, wish: string): Answer {
  if (!answer.isAdmitted) throw new NotApplicable(`it answers ${wish} with ${describe(answer.first)}`);
  if (optionOf(answer.first, "roomJoin") === undefined) throw new NotApplicable("it has no lobby", "lobby");
  return answer;
}

/** Joins the room of the user's URL by `roomJoin`, which shows that the server knows the chapter. */
export async function joinExisting(context: Connector): Promise<Answer> {
  // Only the default room is sure to exist. `any` opens another one, as the greetings of all other cases do.
  const way = context.dialer.target.room === "" ? "existing" : "any";
  return requireJoined(await greet(context, `roomJoin=${way}`), `roomJoin=${way}`);
}

/** Asks for one of the game's rooms, and makes the case not applicable if the user's URL stands for only one room. */
export async function findRoom(context: Connector, way: string, ...options: string[]): Promise<Answer> {
  const answer = requireJoined(await greet(context, `roomJoin=${way}`, ...options), `roomJoin=${way}`);
  if (answer.room === context.dialer.target.room) throw new NotApplicable("the URL names one room, and not a game");
  return answer;
}
