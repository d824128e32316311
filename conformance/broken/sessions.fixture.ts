// Servers and clients with one flaw each in state or resuming: [requirement, case, the flaw, its hooks, the variant].
import { randomBytes, randomUUID } from "node:crypto";
import { connect as connectTcp, type Socket } from "node:net";
import { TOKEN } from "../cases/client-session.ts";
import { chat, message, optionOf } from "../wire/message.ts";
import { writeText } from "../wire/text.ts";
import { addsToPongs, unreliable } from "./datagrams.fixture.ts";
import { changes, hangsUpOn, misreads, miswrites, omits, onReading } from "./taps.fixture.ts";

/** A game with a scene, and with a state in which nodes of every kind are created, changed and dropped. */
export const statefulGame = {
  name: "lively",
  state: () => ({ ticks: 0, trail: [], players: new Map(), odd: new Set() }),
  onJoin(room, player) {
    room.state.players.set(player.id, { name: player.name, x: 0 });
    player.send("sky", [0, 0, 1]);
    player.send("objectRemove", 9);
  },
  onLeave: (room, player) => room.state.players.delete(player.id),
  onTick({ state }) {
    if (++state.ticks % 4 === 0) state.trail.push({ at: state.ticks });
    if (state.trail.length > 3) state.trail.shift();
    if (!state.odd.delete("tick")) state.odd.add("tick");
    for (const player of state.players.values()) player.x += 0.25;
  },
};

const END = message("stateEnd", "d", 0);
const setsSpare = (value) => message("stateFields", "[*i[*ss[*i[*f", [0], ["spare"], "f", [], [value]);

/** Adds patches directly after the snapshot, so that the test does not depend on the timing of a tick. */
const addsPatches = (...patches) =>
  changes("stateEnd", (end, io) => {
    const added = io.hasAdded ? [] : patches.flatMap((patch) => [patch, END].flat());
    io.hasAdded = true;
    return [end, ...added];
  });

const changesValue = (name, at, change) =>
  changes(name, (one) => ({ ...one, values: one.values.with(at, change(one.values[at])) }));

const resendsNewer = {
  writes(one, io) {
    if (one.name === "stateReset") {
      io.snapshots = (io.snapshots ?? 0) + 1;
      io.isInside = true;
    }
    if (one.name === "stateSum") return [];
    if (one.name !== "stateEnd" || !io.isInside) return undefined;
    io.isInside = false;
    return [setsSpare(io.snapshots), one];
  },
};

const stateFlaws = [
  ["STATE-1", "state/patches", "drops a node that it has not made", addsPatches(message("stateDrop", "[*i", [-404]))],
  ["STATE-1", "state/patches", "starts with no snapshot", omits("stateReset")],
  ["STATE-1", "state/patches", "sends a time as an f", miswrites("stateEnd d", "stateEnd f")],
  [
    "STATE-1",
    "state/patches",
    "steps from half a step",
    addsPatches([setsSpare(0.5), message("stateSteps", "[*i[*sd[*i", [0], ["spare"], 1, [1])]),
  ],
  [
    "STATE-2",
    "state/patches",
    "keeps a node that nothing holds",
    addsPatches(message("stateNew", "[*is", [-404], "o")),
  ],
  ["STATE-2", "state/patches", "sends a value in every patch", addsPatches(...Array(4).fill(setsSpare(1)))],
  ["STATE-5", "state/patches", "sums nodes that it has not sent", addsPatches(message("stateSum", "iii", -9, -1, 1))],
  ["STATE-5", "state/checksums", "gets a bit of its sums wrong", changesValue("stateSum", 2, (sum) => sum ^ 1)],
  ["STATE-7", "state/resend", "ignores stateResend", misreads("stateResend", "state.Resend")],
  ["STATE-8", "state/resend", "puts a newer change into its snapshot", resendsNewer],
  ["STATE-9", "state/clock", "keeps the mark in a float32", changesValue("timeNow", 0, Math.fround)],
  ["STATE-9", "state/clock", "tells the time in seconds", changesValue("timeNow", 1, (time) => time / 1000)],
  [
    "STATE-9",
    "state/clock",
    "has another clock for its patches",
    {
      writes(one) {
        if (one.name === "timeNow") return [one, message("stateEnd", "d", 1)];
        return one.name === "stateEnd" ? END : undefined;
      },
    },
  ],
  ...["stateEnd d\n0", "resumeAck i\n0"].map((text) => [
    "UDP-24",
    "datagrams/classes",
    `sends ${text.split(" ")[0]} as unreliable`,
    addsToPongs(unreliable(2 ** 20, `0 0 ${text}\n\n`)),
    "text/datagram",
  ]),
];

export const withOptions = (greeting, ...options) => ({
  ...greeting,
  values: [greeting.values[0], [...greeting.values[1], ...options]],
});
const givesTokens = (make) => changes("olleh", (olleh) => withOptions(olleh, `resume=${make(optionOf(olleh, "id"))}`));
const shiftsHandled = (by) => misreads(/handled=(\d+)/, (_option, handled) => `handled=${Number(handled) + by}`);

/** Applies a flaw only from the `olleh` with `resumed=1` onwards. */
const onceResumed = (flaw) => ({
  writes(one, io, text) {
    io.isResumed ||= one.name === "olleh" && optionOf(one, "resumed") === "1";
    return io.isResumed ? flaw.writes(one, io, text) : undefined;
  },
});

const addsOnResuming = (option) => onceResumed(changes("olleh", (olleh) => withOptions(olleh, option)));
const sendsUnlisted = addsToPongs(unreliable(2 ** 20, "0 0 game.aim\n\n"));

const countsOneMore = onceResumed(changes("olleh", (_olleh, { inner }) => void inner.write("0 0 zstar.counted\n\n")));

const repeatsLastLine = onceResumed({
  writes(one, io) {
    if (one.name === "chatMSG") io.line = one;
    return one.name === "pong" && io.line ? [io.line, one] : undefined;
  },
});

const answersStrangers = (change) => ({
  ...onReading(/handled=0\n/, (io, chunk) => {
    io.token = /resume=(.*)/.exec(chunk)[1];
  }),
  ...changes("olleh", (olleh, io) => io.token && change(olleh, io)),
});

const resumeFlaws = [
  ["RESUME-1", "resume/unasked", "gives everyone a token", givesTokens(() => randomBytes(16).toString("hex"))],
  ["RESUME-1", "resume/tokens", "has tokens of 64 bits", givesTokens(() => randomBytes(8).toString("hex"))],
  ["RESUME-1", "resume/tokens", "numbers its tokens", givesTokens((id) => id.padStart(40, "x"))],
  ["RESUME-1", "resume/tokens", "takes UUIDs as tokens", givesTokens(() => randomUUID())],
  ["RESUME-3", "resume/break", "gives a resumed player another id", onceResumed(miswrites(/^id=/m, "id=9"))],
  ["RESUME-3", "resume/takeover", "leaves the old connection open", { innerEnds() {}, ...omits("bye") }],
  [
    "RESUME-3",
    "resume/takeover",
    "resumes nobody who is connected",
    misreads(/resume=.*\nhandled/, "resume=new\nhandled"),
  ],
  ["RESUME-3", "resume/takeover", "counts one message more after a takeover", countsOneMore],
  ["RESUME-3", "resume/handled", "ignores the option uncounted", misreads("uncounted=", "x=")],
  ["RESUME-3", "resume/handled", "does not count a faulty message", misreads("zstar.counted i", "ping i")],
  [
    "RESUME-4",
    "resume/unknown-token",
    "says resumed=1 to any token",
    answersStrangers((one) => withOptions(one, "resumed=1")),
  ],
  [
    "RESUME-4",
    "resume/unknown-token",
    "lets a client choose its token",
    answersStrangers((olleh, { token }) => withOptions(olleh, `resume=${token}`)),
  ],
  [
    "RESUME-4",
    "resume/unknown-token",
    "refuses an unknown token",
    answersStrangers((_olleh, { runner }) => void runner.end(writeText(message("error", "ss", "refused", "who?")))),
  ],
  ["RESUME-4", "resume/unknown-token", "goes on from any count", misreads(/handled=\d{10}/, "handled=0")],
  ["RESUME-5", "resume/replay", "skips a message", shiftsHandled(1)],
  ["RESUME-5", "resume/replay", "starts a message too early", shiftsHandled(-1)],
  ["RESUME-5", "resume/replay", "sends a missed line twice", repeatsLastLine],
  ["RESUME-6", "resume/scene", "sends no keyed message again", onceResumed(omits("sky"))],
  ["RESUME-6", "resume/scene", "sends no removal again", onceResumed(omits("objectRemove"))],
  [
    "RESUME-6",
    "resume/scene-uncounted",
    "counts a keyed message that it sends again",
    misreads(/handled=([1-9]\d*)/, (_option, handled) => `handled=${handled - 1}`),
  ],
  ["RESUME-17", "resume/same-options", "gives a new token at a resume", addsOnResuming(`resume=${"5a".repeat(16)}`)],
  ["RESUME-17", "resume/same-options", "lists another name at a resume", addsOnResuming("uncounted=game.aim")],
  ["RESUME-4", "resume/impossible-count", "reads a malformed count as 0", misreads("handled=none", "handled=0")],
  ["RESUME-18", "resume/impossible-ack", "forgets messages for any count", misreads("\n1073741824\n", "\n1\n")],
  ["RESUME-16", "resume/reliable", "does not list an unreliable message", sendsUnlisted, "text/datagram"],
  ["RESUME-13", "resume/ended", "refuses the token of an ended session", miswrites("\nended\n", "\nrefused\n")],
  ["RESUME-13", "resume/ended", "gives no reason for the end", changesValue("error", 1, () => "no")],
  ["RESUME-7", "resume/acks", "confirms nothing", omits("resumeAck")],
  ["RESUME-7", "resume/acks", "confirms too much", changesValue("resumeAck", 0, (handled) => handled + 3)],
];

export const sessionServerFlaws = [...stateFlaws, ...resumeFlaws];

/**
 * A client that reconnects ever faster. Its first waits are long, so the later ones are shorter even on a busy machine.
 */
function impatient(url) {
  const waits = [500, 500];
  let socket: Socket;
  let timer: NodeJS.Timeout | undefined;
  const dial = () => {
    socket = connectTcp(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
    socket.setEncoding("utf8").write("0 0 hello s[*s\nada\n1\nresume=new\n\n");
    socket.on("data", (text) => socket.write(text.match(/^0 0 ping.*?\n\n/ms)?.[0].replace("ping", "pong") ?? ""));
    socket.on("close", () => {
      timer = setTimeout(dial, waits.shift() ?? 0);
    });
  };
  dial();
  return {
    close() {
      clearTimeout(timer);
      socket.removeAllListeners("close").destroy();
    },
  };
}

const keepsOldCount = {
  ...onReading(/resumed=0/, (io) => {
    io.isNew = true;
  }),
  ...changes("resumeAck", ({ values }, io) => io.isNew && message("resumeAck", "i", values[0] + 31)),
};

export const sessionClientFlaws = [
  [
    "STATE-4",
    "state/faults",
    "answers a faulty patch with an error",
    changes("stateResend", () => message("error", "ss", "bad-value", "no such node")),
  ],
  [
    "STATE-6",
    "state/asking",
    "asks at every fault",
    onReading(/stateDrop/, ({ send }) => send(message("stateResend"))),
  ],
  ["STATE-6", "state/asking", "checks no sum", misreads(/stateSum/g, "state.Sum")],
  ["RESUME-8", "resume/answers", "answers no resumeAck", omits("resumeAck")],
  ["RESUME-8", "resume/answers", "counts keyed messages", misreads("0 0 sky", "0 0 s.ky")],
  ["RESUME-5", "resume/resending", "names a wrong count", miswrites("handled=", "handled=1")],
  [
    "RESUME-5",
    "resume/resending",
    "does not wait for olleh",
    changes("hello", (hello) => (optionOf(hello, "handled") ? [hello, chat("back")] : undefined)),
  ],
  ["RESUME-5", "resume/resending", "skips a message", shiftsHandled(1)],
  ["RESUME-5", "resume/resending", "starts a message too early", shiftsHandled(-1)],
  ["STATE-6", "state/every-fault", "takes __proto__ as a key", misreads("__proto__", "proto")],
  ["STATE-3", "state/good-patches", "sums a big integer without its sign", misreads(/\n-12\n/g, "\n12\n")],
  ["STATE-3", "state/good-patches", "wants an element for an unused kind", misreads("\niisrl\n", "\nis\n")],
  ["STATE-3", "state/good-patches", "finds a fault in every snapshot", misreads(/stateNew/g, "state.New")],
  ["RESUME-8", "resume/counting", "counts timeNow", misreads("0 0 timeNow", "0 0 time.Now")],
  ["RESUME-8", "resume/counting", "reads only the start of uncounted", misreads(",zstar.last", "")],
  ["RESUME-18", "resume/confirming", "dies of a count that is too high", hangsUpOn(/resumeAck i\n1048576/)],
  ["RESUME-19", "resume/cut-short", "counts half a message", miswrites("handled=1\n", "handled=2\n")],
  ["RESUME-20", "resume/many-breaks", "counts for each connection", miswrites("handled=2\n", "handled=1\n")],
  ["RESUME-6", "resume/many-breaks", "counts a scene that is sent again", misreads("0 0 sky", "0 0 s.ky")],
  ["RESUME-17", "resume/many-breaks", "lists another name at a resume", miswrites("attempt=1", "uncounted=game.aim")],
  ["RESUME-10", "resume/many-breaks", "repeats its attempt", miswrites("attempt=2", "attempt=1")],
  [
    "RESUME-25",
    "resume/many-breaks",
    "drops its token after an unanswered attempt",
    miswrites("attempt=3", "resume=new"),
  ],
  ["RESUME-16", "resume/reliable", "does not list an unreliable message", sendsUnlisted, "text/datagram"],
  ["RESUME-20", "resume/replica", "forgets half a patch", misreads("stateNew [*is\n1\n1\na\n", "game.lost\n")],
  ["STATE-6", "resume/old-state", "ignores scene=new", misreads("scene=new", "scene=old")],
  ["RESUME-22", "resume/new-session", "keeps its old count", keepsOldCount],
  ["RESUME-22", "resume/new-session", "keeps its old token", misreads(/resume=k.*/, `resume=${TOKEN}`)],
  ["RESUME-22", "resume/no-new-token", "keeps its old token", misreads("1\nversion=1\n\n", `1\nresume=${TOKEN}\n\n`)],
  ["RESUME-21", "resume/impossible-count", "goes on from any count", misreads("handled=1048576", "handled=0")],
  ["RESUME-23", "resume/after-bye", "takes bye for a break", misreads(/0 0 bye s\n.*\n\n/, "")],
  ["RESUME-15", "resume/ended", "takes error ended for a break", misreads(/0 0 error ss\nended\n.*\n\n/, "")],
  ["RESUME-9", "resume/waiting", "waits less and less", { start: impatient }],
];
