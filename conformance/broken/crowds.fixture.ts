// Servers whose flaw shows only with several connections, with much output or after many connections.
// Each is [requirement, case, the flaw, its hooks, the variant]. `io.others()` lists the tap's other open connections.
import { chat, message, optionOf } from "../wire/message.ts";
import { writeText } from "../wire/text.ts";
import { changes, misreads, miswrites, onReading } from "./taps.fixture.ts";

const BINARY = "binary/stream";
const error = (code) => message("error", "ss", code, "no");
const closesWith = (io, last) => io.runner.writable && io.runner.end(writeText(last));

/** Keeps all that a connection has sent in `io.input`, and serves nobody while `blocks` is true of another. */
const waitsFor = (blocks) => ({
  reads(chunk, io) {
    io.input = (io.input ?? "") + chunk.slice(0, 1000);
    return io.others().some((other) => blocks(other.input ?? "", other)) ? "" : chunk;
  },
});

const isolation = [
  ["isolation/idle", "serves one connection at a time", waitsFor((input) => /hello/.test(input) && !/bye/.test(input))],
  ["isolation/silent", "waits for a new connection's first byte", waitsFor((input) => input === "")],
  ["isolation/mid-greeting", "waits for a whole greeting", waitsFor((input) => input !== "" && !/\n\n/.test(input))],
  ["isolation/mid-message", "waits for the rest of a message", waitsFor((input) => /\n\n.*[^\n]\n?$/s.test(input))],
  ["isolation/closing", "waits for a client to close", waitsFor((input) => /bye/.test(input))],
  ["isolation/rejected", "waits for a rejected client to close", waitsFor((input) => /^no header/.test(input))],
  ["isolation/costly-values", "takes long over a number", waitsFor((input) => /1{500}/.test(input))],
  ["isolation/busy", "reads one connection until it is quiet", waitsFor((input) => /zstar\.busy/.test(input))],
].map((flaw) => ["CONN-46", ...flaw]);

/** Sends each message of this name to the other connections that `fits` accepts, as well. */
const broadcasts = (name, fits = () => true) => ({
  writes(one, io) {
    io.isGreeted = true;
    for (const other of one.name === name ? io.others().filter(fits) : []) other.send(one);
  },
});

const sharesItsBuffer = {
  reads(chunk, io) {
    const input = (io.shared.rest ?? "") + chunk;
    const whole = input.slice(0, input.includes("\n\n") ? input.lastIndexOf("\n\n") + 2 : 0);
    io.shared.rest = input.slice(whole.length);
    return whole;
  },
};

const countsPlayersForIds = changes("olleh", (olleh, io) => {
  const options = olleh.values[1].filter((option) => !option.startsWith("id="));
  const id = io.others().filter(({ runner }) => runner.writable).length + 1;
  return message("olleh", "s[*s", "broken", [...options, `id=${id}`]);
});

const forgetsAllAtABreak = {
  runnerFails(io) {
    io.inner.destroy();
    for (const other of io.others()) other.runner.end();
  },
};

const players = [
  ["CONN-47", "players/own-replies", "sends an error to everybody", broadcasts("error")],
  ["CONN-47", "players/at-once", "mixes up its players' input", miswrites("player 2.", "player 1.")],
  ["CONN-47", "players/fresh-start", "has one buffer for all input", sharesItsBuffer],
  ["CONN-47", "players/ids", "numbers its players by how many there are", countsPlayersForIds],
  [
    "MSG-1",
    "players/both-encodings",
    "passes chat on in its sender's encoding",
    { writesRaw: (chunk) => chunk.replace(/0 0 chatMSG si\n.*binary\n0\n/, "\x07\x14\x04ada:\0\n") },
    "binary/stream",
  ],
  ["CONN-48", "players/leaving", "closes every connection when one breaks", forgetsAllAtABreak],
  ["CONN-27", "players/chat-order", "passes chat on twice", broadcasts("chatMSG")],
  ["CONN-12", "players/chat-order", "passes chat on backwards", misreads(/(.*one\n0\n\n)(.*two\n0\n\n)/s, "$2$1")],
];

const staysOpenAfterAFaultyGreeting = {
  ...broadcasts("chatMSG", ({ isRejected }) => isRejected),
  innerEnds(io) {
    io.isRejected = true;
  },
};

const leaks = [
  ["CONN-1", "leaks/before-greeting", "chats to every socket", broadcasts("chatMSG", ({ isGreeted }) => !isGreeted)],
  ["CONN-3", "leaks/after-closing", "keeps a rejected client in its room", staysOpenAfterAFaultyGreeting],
  ["CONN-24", "leaks/from-players", "handles what follows a bye", misreads(/(0 0 bye\n\n)(.+)/s, "$2$1")],
  ["CONN-15", "leaks/from-players", "acts on a message before its end", misreads("\n0\n0\n\n", "\n0\n\n")],
  ["CONN-3", "leaks/from-strangers", "reads on after a faulty greeting", misreads(/^0 0 hello i\n.\n\n(?=.)/, "")],
  [
    "CONN-27",
    "leaks/other-room",
    "chats to all rooms",
    {
      writes(one, io) {
        io.room ??= optionOf(one, "room");
        for (const other of io.others()) if (one.name === "chatMSG" && other.room !== io.room) other.send(one);
      },
    },
  ],
];

// These flaws go by a pong's number, because what the sockets hold differs from run to run.
const closesWithOutputWaiting = changes("pong", ({ values }, { runner }) => void (values[0] === 70 && runner.end()));
const ignoresShortWrites = changes("pong", ({ values }) => (values[0] === 70 ? [] : undefined));

const keepsItsQueue = {
  runnerFails({ inner, shared }) {
    inner.destroy();
    shared.queue = "0001-10002\n\n";
  },
  writes: ({ name }, { shared }, text) => (name === "olleh" ? (shared.queue ?? "") + text : undefined),
};

const backlog = [
  ["CONN-50", "backlog/closing-error", "empties its queue at an error", closesWithOutputWaiting],
  ["CONN-50", "backlog/slow-close", "gives a closing connection a fixed time", closesWithOutputWaiting],
  ["CONN-47", "backlog/reset", "keeps a closed socket's queue", keepsItsQueue],
  ["CONN-12", "backlog/burst", "skips a message in a long read", misreads("0 0 ping i\n100\n\n", "")],
  ["CONN-38", "backlog/paused-reader", "drops what the socket does not take", ignoresShortWrites],
  ["CONN-50", "backlog/bye", "closes at a bye with output waiting", closesWithOutputWaiting],
  ["CONN-50", "backlog/half-close", "closes at a half-close with output waiting", closesWithOutputWaiting],
  [
    "CONN-25",
    "backlog/burst-half-close",
    "drops its unread input at a half-close",
    changes("pong", ({ values }) => (values[0] > 500 ? [] : undefined)),
  ],
];

const limitsAConnection = {
  reads(chunk, io) {
    io.total = (io.total ?? 0) + chunk.length;
    if (io.total > 100_000) closesWith(io, error("too-large"));
  },
};

const readsOnAfterBye = {
  reads(chunk, io) {
    const rest = chunk.replace("0 0 bye\n\n", io.hasSeenBye ? "$&" : "") + (io.hasSeenBye ? "0 0 bye\n\n" : "");
    io.hasSeenBye ||= chunk.includes("bye");
    return rest;
  },
};

const reads = [
  ["TEXT-1", "reads/text-cuts", "strips a CR at the end of each read", misreads(/\r$/, "")],
  ["TEXT-9", "reads/text-cuts", "strips a byte-order mark from each read", misreads(/^\xef\xbb\xbf/, "")],
  ["BIN-9", "reads/frame-cuts", "drops a length that is cut", misreads(/[\x80-\xff]$/, "\0"), BINARY],
  ["MSG-5", "reads/limit-per-message", "counts all of a connection's bytes against its limit", limitsAConnection],
  ["CONN-24", "reads/after-bye", "forgets a bye at the end of the read", readsOnAfterBye],
  ["TEXT-3", "reads/text-opening", "looks for a byte-order mark only in its first read", misreads(/^\xef\xbb$/, "?")],
  ["BIN-2", "reads/binary-opening", "checks only the preamble's first read", misreads(/^1\r/, "1\n"), BINARY],
];

const cutsAt = (name, bytes) => ({
  writes: (one, _io, text) =>
    one.name === name ? text.replace(/^.*\xf0.*$/m, (line) => line.slice(0, bytes)) : undefined,
});

const unicode = [
  ["MSG-4", "unicode/long-string", "decodes each read by itself", miswrites(/(\xf0\x9f\x99\x82){9}/, "\xef\xbf\xbd")],
  [
    "CONN-49",
    "unicode/quoted-fault",
    "quotes forty bytes of a bad value",
    changes("error", () => `0 0 error ss\nbad-value\na${"\xf0\x9f\x99\x82".repeat(10).slice(0, 39)}\n\n`),
  ],
  ["CONN-49", "unicode/long-chat", "cuts chat after 100 bytes", cutsAt("chatMSG", 100)],
  [
    "CONN-49",
    "unicode/long-chat",
    "cuts chat inside a surrogate pair",
    changes("chatMSG", ({ values }) => chat(Buffer.from(values[0].slice(0, 100)).toString())),
  ],
  ["CONN-49", "unicode/long-name", "cuts a name after 20 bytes", cutsAt("olleh", 20)],
];

/** Never frees the place of a connection that `leaks` accepts, and so stops answering when all places are used. */
const leaksPlaces = (places, leaks) => ({
  opens(io) {
    if (io.shared.leaked >= places) io.crash();
    io.runner.on("close", (isBroken) => {
      io.shared.leaked = (io.shared.leaked ?? 0) + Number(leaks(io, isBroken));
    });
  },
});

const hasAPool = { opens: (io) => io.others().length >= 32 && io.crash() };

const wrapsItsIds = changes("olleh", (olleh) => {
  const wrap = (option) => option.replace(/(?<=^id=)\d+/, (id) => id % 256);
  return message("olleh", "s[*s", "broken", olleh.values[1].map(wrap));
});

const wear = [
  ["wear/closed-while-writing", "dies of a write to a closed socket", onReading(/x{3000}/, ({ crash }) => crash())],
  ["wear/many-players", "loses a place at each reset", leaksPlaces(128, (_io, isBroken) => isBroken)],
  ["wear/many-strangers", "loses a place to each silent connection", leaksPlaces(256, (io) => !io.runner.bytesRead)],
].map((flaw) => ["CONN-48", ...flaw]);

export const crowdFlaws = [...isolation, ...players, ...leaks, ...reads, ...unicode];

/** The cases for these flaws give up if the machine is slow, unless they have a long timeout. */
export const loadFlaws = [
  ...backlog,
  ...wear,
  ["CONN-46", "isolation/not-reading", "blocks when it writes", waitsFor((input) => /10001-/.test(input))],
  ["CONN-46", "isolation/crowd", "serves only 32 connections", hasAPool],
  ["CONN-47", "wear/many-players", "keeps an id in one byte", wrapsItsIds],
];
