// Servers and clients with one flaw each in state or resuming: [requirement, case, the flaw, its hooks, the variant].
import { randomBytes, randomUUID } from "node:crypto";
import { connect as connectTcp, type Socket } from "node:net";
import { chat, message, optionOf } from "../wire/message.ts";
import { writeText } from "../wire/text.ts";
import { addsToPongs, unreliable } from "./datagrams.fixture.ts";
import { changes, misreads, miswrites, omits, onReading } from "./taps.fixture.ts";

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
  ["RESUME-5", "resume/resending", "sends nothing again", shiftsHandled(1)],
  ["RESUME-5", "resume/resending", "sends everything again", shiftsHandled(-1)],
  ["RESUME-15", "resume/ended", "takes error ended for a break", misreads(/0 0 error ss\nended\n.*\n\n/, "")],
  ["RESUME-9", "resume/waiting", "waits less and less", { start: impatient }],
];
