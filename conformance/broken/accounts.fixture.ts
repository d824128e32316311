// Servers with one flaw each in their takeovers: [requirement, case, the flaw, its hooks].
import { chat, message, olleh, optionOf } from "../wire/message.ts";
import { writeText } from "../wire/text.ts";
import { statefulGame, withOptions } from "./sessions.fixture.ts";
import { changes, misreads, miswrites, omits, onReading } from "./taps.fixture.ts";

/** A game in which each token is an account, and a client with none is a guest. */
export const accountGame = { ...statefulGame, login: ({ token }) => ({ account: token }) };

/** Applies a flaw only from the `olleh` with `takeover=1` onwards. */
const onceTakenOver = (flaw) => ({
  writes(one, io, text) {
    io.isTakeover ||= one.name === "olleh" && optionOf(one, "takeover") === "1";
    return io.isTakeover ? flaw.writes(one, io, text) : undefined;
  },
});

/** Passes the chat of any connection on to a client that has taken over. */
function handlesOldChat() {
  const takers = [];
  return {
    ...onceTakenOver(changes("olleh", (_answer, io) => void takers.push(io))),
    ...onReading(/chatMSG/, (_io, chunk) => takers.at(-1).send(chat(chunk.split("\n")[1]))),
  };
}

/** Reads the `takeover` of each greeting through `choose`, which also gets all the tokens of its takeovers so far. */
function readsToken(choose) {
  const tokens = [];
  return {
    ...onceTakenOver(changes("olleh", (answer) => void tokens.push(optionOf(answer, "resume")))),
    reads: (chunk) => chunk.replace(/(?<=takeover=).*/, (given) => choose(given, tokens)),
  };
}

const refusesUnknown = {
  ...onReading(/takeover=/, (io) => {
    io.hasToken = true;
  }),
  ...changes("olleh", (answer, { hasToken, runner }) => {
    if (!hasToken || optionOf(answer, "takeover") === "1") return undefined;
    runner.end(writeText(message("error", "ss", "refused", "who?")));
    return [];
  }),
};

export const takeoverFlaws = [
  ["ACCOUNT-4", "accounts/same-player", "gives the player another id", onceTakenOver(miswrites(/^id=/m, "id=9"))],
  [
    "ACCOUNT-4",
    "accounts/same-player",
    "says resumed=1",
    onceTakenOver(changes("olleh", (answer) => withOptions(answer, "resumed=1"))),
  ],
  ["ACCOUNT-4", "accounts/same-player", "sends no scene", onceTakenOver(omits("sky"))],
  ["ACCOUNT-4", "accounts/same-player", "sends no snapshot", onceTakenOver(omits("stateReset"))],
  ["ACCOUNT-5", "accounts/old-session", "closes the old connection with no bye", omits("bye")],
  ["ACCOUNT-5", "accounts/old-session", "goes on handling the old connection", handlesOldChat()],
  ["ACCOUNT-5", "accounts/old-session", "resumes the old session", changes("error", () => olleh("resumed=1"))],
  [
    "ACCOUNT-5",
    "accounts/old-session",
    "sends the old session's answer again",
    onceTakenOver(changes("olleh", (answer) => [answer, message("refusal", "iss", 1, "unknown-call", "no")])),
  ],
  ["ACCOUNT-3", "accounts/tokens", "takes any token", readsToken((given, tokens) => tokens.at(-1) ?? given)],
  ["ACCOUNT-3", "accounts/tokens", "refuses an unknown token", refusesUnknown],
  [
    "ACCOUNT-2",
    "accounts/tokens",
    "lets a player be taken over only once",
    readsToken((given, tokens) => (tokens.includes(given) ? "none" : given)),
  ],
];

/** Gives each connection after the second that asks for a new session an account of its own. */
function forgetsAccount() {
  let greetings = 0;
  return misreads(/token=ada(?=\nroom=main\nresume=new\n\n)/, (token) => (++greetings > 1 ? "token=eve" : token));
}

/** The flaws that show only when the runner has the token `ada`. */
export const accountFlaws = [
  ["ACCOUNT-1", "accounts/same-account", "does not find the account of a player who is away", forgetsAccount()],
  [
    "ACCOUNT-6",
    "accounts/same-account",
    "lets the old client take the player back",
    misreads(/resume=.*\nhandled/, "x\nx"),
  ],
  [
    "ACCOUNT-3",
    "accounts/same-account",
    "gives a player to another account",
    misreads(/token=zs.*\ntakeover=/, "token=ada\ntakeover="),
  ],
];
