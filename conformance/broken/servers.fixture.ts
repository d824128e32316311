// Servers with one flaw each, on streams and WebSockets: [requirement, case, the flaw, its hooks, the variant].
import { decode } from "../../protocol/index.ts";
import { PREAMBLE, writeFrame } from "../wire/binary.ts";
import { chat, message } from "../wire/message.ts";
import { writeText } from "../wire/text.ts";
import { changes, crashesOn, garbles, hangsUpOn, misreads, miswrites, omits, onReading } from "./taps.fixture.ts";

const BINARY = "binary/stream";
const WEB = "text/websocket";
const SMOKE_TEST = "basics/greet-and-ping";

const error = (code) => message("error", "ss", code, "no");
const answers = (pattern, code) => onReading(pattern, ({ send }) => send(error(code)));
const inForm = (form) => ({ writes: (one) => writeFrame(one, form) });
const vague = changes("error", ({ values }) => error(values[0]));
const ollehWith = (...options) => changes("olleh", () => message("olleh", "s[*s", "broken", options));
const completes = (rest) => ({ runnerEnds: ({ inner }) => inner.end(rest) });
const skipPreamble = (io) => {
  io.needsPreamble = false;
};
const needsWholeLines = { reads: (chunk) => (chunk.endsWith("\n\n") ? chunk : "") };

const needsWholeFrames = {
  reads(chunk) {
    try {
      decode("binary", Buffer.concat([PREAMBLE, Buffer.from(chunk.replace("\xfaz*1\n", ""), "latin1")]));
      return chunk;
    } catch {
      return "";
    }
  },
};

/** Delays each matching message until after the next message. */
const postpones = (fits) => ({
  writes(one, io) {
    const held = io.held ?? [];
    io.held = fits(one) ? [one] : [];
    return fits(one) ? held : [one, ...held];
  },
});

const waitsForTheEnd = {
  reads(chunk, io) {
    const all = (io.held ?? "") + chunk;
    io.held = all.endsWith("\n\n") ? "" : all;
    return io.held === "" ? all : "";
  },
};

const deafToItself = {
  ...onReading(/chatMSG/, (io) => {
    io.hasSpoken = true;
  }),
  ...changes("chatMSG", (_chat, io) => (io.hasSpoken ? [] : undefined)),
};

const greeting = [
  ["CONN-5", SMOKE_TEST, "chats before its olleh", changes("olleh", (olleh) => [chat("hi"), olleh])],
  ["CONN-20", SMOKE_TEST, "answers no ping", omits("pong")],
  ["CAR-3", SMOKE_TEST, "speaks only binary", changes("olleh", (olleh) => [PREAMBLE, writeFrame(olleh)])],
  ["CAR-5", SMOKE_TEST, "answers binary in text", { opens: skipPreamble, writes: (one) => writeText(one) }, BINARY],
  ["BIN-1", SMOKE_TEST, "sends no preamble", { opens: skipPreamble }, BINARY],
  ["CONN-1", "greeting/client-first", "sends its preamble at once", { opens: ({ send }) => send() }, BINARY],
  ["CONN-6", "greeting/version", "names no version", ollehWith()],
  ["CONN-6", "greeting/version", "claims version 2", ollehWith("version=2")],
  ["CONN-7", "greeting/options", "takes the first of a repeated option", misreads("room=\n", "x=\n")],
  ["CONN-3", "greeting/forms", "takes no olleh as a greeting", misreads("olleh s", "olleh i")],
  ["CONN-3", "greeting/faulty", "admits a faulty greeting", misreads("hello i\n7", "hello")],
  [
    "CONN-17",
    "greeting/wrong-token",
    "serves a client that it has refused",
    {
      ...onReading(/token=/, (io) => {
        io.isRefused = true;
      }),
      ...changes("olleh", (_olleh, io) => (io.isRefused ? error("refused") : undefined)),
    },
  ],
  ["CONN-4", "greeting/anonymous", "insists on a hello", hangsUpOn(/^0 0 ping i/)],
  ["CONN-12", "greeting/no-wait", "loses what comes with the greeting", misreads(/(hello.*?\n\n).*/s, "$1")],
  ["TEXT-3", "greeting/hand-typed", "chokes on a byte-order mark", misreads("\xef\xbb\xbf", "?")],
  ["ROUTE-1", "greeting/pair", "takes another pair for another player", misreads("5 1 hello", "0 0 new.player")],
  ["CONN-40", "greeting/name", "keeps control characters in names", ollehWith("version=1", "player=a\x1b[2J")],
  ["ROUTE-15", "gathered/uninvited", "gathers for anyone", misreads("1\ngather=1", "2\ngather=1\ntoken=secret")],
  ["ROUTE-15", "greeting/gather-option", "refuses only gather=1", misreads("gather=2", "x=2")],
  ["ROUTE-17", "gathered/sessions", "answers a player's ping to the proxy", miswrites(/^7 1 pong/, "0 0 pong")],
  ["ROUTE-3", "gathered/absent-player", "complains of an absent player", answers(/^7 2 ping/, "not-allowed")],
];

const values = [
  ["MSG-4", "values/integers", "keeps an l in a float64", garbles(/^l$/, (l) => BigInt(Number(l)))],
  ["MSG-4", "values/floats", "loses the sign of -0", garbles(/^[fd]$/, (x) => x + 0)],
  ["MSG-4", "values/strings", "normalises strings", garbles(/^s+$/, (s) => s.normalize())],
  ["MSG-4", "values/bytes", "ends bytes at a zero", garbles(/^b$/, (b) => b.subarray(0, b.indexOf(0)))],
  [
    "CONN-20",
    "values/arrays",
    "keeps only 256 values of an array",
    changes("pong", (pong) =>
      pong.signature === "[1000i" ? message("pong", "[256i", pong.values[0].slice(0, 256)) : undefined,
    ),
  ],
  [
    "CONN-20",
    "values/random",
    "returns no values of a long ping",
    changes("pong", ({ values }) => (values.length > 4 ? message("pong") : undefined)),
  ],
  ["TEXT-11", "values/lines", "writes CRLF", miswrites(/\n/g, "\r\n")],
  ["TEXT-12", "values/integers", "writes a plus sign", miswrites(/^2147483647$/m, "+2147483647")],
  [
    "TEXT-13",
    "values/digits",
    "writes six digits, as printf does",
    garbles(/^\[\*d$/, (x) => Number(x.toPrecision(6))),
  ],
  ["TEXT-14", "values/floats", "writes a needless exponent", miswrites(/^0\.1$/m, "1e-1")],
  ["TEXT-15", "values/strings", "quotes what needs no quotes", miswrites(/^barrier \w+$/m, '"$&"')],
  ["TEXT-16", "values/bytes", "leaves unused bits set", miswrites("w==\n", "x==\n")],
  ["BIN-3", "values/frames", "pads its varints", inForm({ isPadded: true }), BINARY],
  ["BIN-5", "values/layout", "writes floats little-endian", miswrites("\x3f\xc0\0\0", "\0\0\xc0\x3f"), BINARY],
  ["BIN-6", "values/frames", "uses no codes", inForm({ isLiteral: true }), BINARY],
  ["BIN-7", "values/frames", "routes every frame", inForm({ isRouted: true }), BINARY],
];

const forms = [
  ["TEXT-1", "text/line-ends", "keeps the CR of a CRLF", misreads(/hi\r/, "hi\r\r")],
  ["TEXT-2", "text/empty-line", "ends a message at a line of blanks", misreads("\n \n", "\n\n")],
  ["TEXT-3", "text/between-messages", "takes blanks for a header", misreads("\n \t\n", "\n?\n\n")],
  ["TEXT-5", "text/header", "splits the header only at spaces", misreads("0\t 0", "0? 0")],
  ["TEXT-6", "text/counts", "takes a negative count for 0", misreads("\n-1\n", "\n0\n")],
  ["TEXT-7", "text/integers", "reads 08 as octal", misreads("\n08\n", "\n0\n")],
  ["TEXT-8", "text/floats", "takes a decimal comma", misreads("1,5", "1.5")],
  ["MSG-3", "text/not-finite", "takes NaN", misreads("NaN", "0")],
  ["TEXT-9", "text/strings", "takes Latin-1", misreads("\xe9\n", "\xc3\xa9\n")],
  ["TEXT-10", "text/bytes", "refuses unused bits", misreads("QR==", "????")],
  [
    "TEXT-17",
    "text/recovery",
    "hangs up at a fault",
    changes("error", (one, { runner }) => void runner.end(writeText(one))),
  ],
  ["TEXT-18", "text/fault-codes", "has one code for all faults", miswrites(/^bad-\w+/m, "bad-value")],
  ["TEXT-18", "text/signatures", "takes any length for an array", misreads("[0", "[*")],
  ["BIN-4", "binary/padded-varints", "refuses padding", hangsUpOn(/\x80\x80\x80\0/), BINARY],
  ["BIN-8", "binary/other-forms", "knows core messages only by their codes", misreads("hello", "h.llo"), BINARY],
  ["BIN-10", "binary/faulty-frames", "skips bad frames in silence", omits("error"), BINARY],
  ["MSG-3", "binary/not-finite", "takes NaN", misreads("\x7f\xc0\0\0", "\0\0\0\0"), BINARY],
  ["TEXT-4", "text/byte-by-byte", "expects one message a read", needsWholeLines],
  ["TEXT-4", "text/cut-anywhere", "expects whole messages in a read", needsWholeLines],
  ["BIN-9", "binary/byte-by-byte", "expects one frame a read", needsWholeFrames, BINARY],
  ["BIN-9", "binary/cut-anywhere", "expects whole frames in a read", needsWholeFrames, BINARY],
];

const handling = [
  ["CONN-12", "handling/order", "answers out of order", postpones(({ values }) => values[0] === 100)],
  ["CONN-12", "handling/unknown-names", "complains of unknown names", answers(/zstar\.unknown/, "not-allowed")],
  ["CONN-11", "handling/pair", "writes the client's pair back", miswrites(/^0 0 pong i/, "1 0 pong i")],
  ["CONN-13", "handling/direction", "lets a client send anything", omits("error", "not-allowed")],
  ["CONN-13", "handling/direction", "checks the signature first", misreads("object s\n", "chatMSG s\n")],
  [
    "CONN-13",
    "handling/direction",
    "passes on whatever a client sends",
    onReading(/^0 0 primary s\n/m, ({ send }) => send(message("primary", "s", "x"))),
  ],
  ["CONN-14", "handling/signatures", "checks no signature", omits("error", "wrong-signature")],
  ["CONN-20", "handling/pong", "answers a pong", misreads("pong", "ping")],
  ["CONN-15", "errors/one-each", "sends two errors for a fault", changes("error", (one) => [one, one])],
  ["CONN-21", "errors/in-place", "sends its errors late", postpones(({ name }) => name === "error")],
  ["CONN-18", "errors/never-answered", "answers a faulty error", answers(/error i\nx/, "bad-value")],
  ["CONN-19", "errors/unknown-code", "hangs up at any error", hangsUpOn(/error/)],
  ["TEXT-19", "errors/line-number", "names no line", vague],
  ["TEXT-19", "errors/first-line-number", "names no line when it closes", vague],
  ["BIN-5", "handling/optional-chapters", "lacks a code", misreads("\x02\x7a\x02", "\x02\x7c\x02"), BINARY],
  ["CONN-14", "handling/optional-chapters", "has a wrong entry", answers(/timeAsk/, "wrong-signature")],
  ["BIN-14", "errors/offset", "names no offset", vague, BINARY],
  ["BIN-11", "errors/frame-length", "hangs up with no error", omits("error"), BINARY],
  ["CONN-16", "errors/first-line", "waits for an empty line", misreads(/^hello\n$/, "")],
  ["CONN-16", "errors/smuggling", "skips an HTTP request's head", misreads(/^post.*?\r\n\r\n/s, "")],
  ["CONN-16", "errors/binary-client", "dies of a byte that is no UTF-8", hangsUpOn(/^\xfa/)],
  [
    "CONN-12",
    "handling/unknown-names",
    "has a code of its own for unknown names",
    answers(/zstar\.unknown/, "unknown-command"),
  ],
  ["BIN-2", "errors/preamble", "checks only the preamble's first byte", misreads("z*2", "z*1"), BINARY],
  [
    "CONN-41",
    "output/everything",
    "sends control",
    changes("olleh", (olleh) => [olleh, message("control", "ii", 1, 1)]),
  ],
  [
    "CONN-41",
    "output/everything",
    "sends a short object",
    changes("olleh", (olleh) => [olleh, message("object", "ii", 1, 1)]),
  ],
];

const limits = [
  [
    "MSG-5",
    "limits/largest",
    "takes one byte too few",
    { writes: (_one, _io, text) => (text.length >= 65_536 ? error("too-large") : undefined) },
  ],
  [
    "MSG-5",
    "limits/largest",
    "throws out a client for a long message",
    onReading(/x{5000}/, ({ runner }) => runner.writable && runner.end(writeText(error("refused")))),
  ],
  ["CONN-17", "limits/too-large", "stays open after too-large", { innerEnds() {} }],
  ["MSG-7", "limits/while-arriving", "measures a message when it has ended", waitsForTheEnd],
  ["MSG-8", "limits/declared-counts", "allocates a count", crashesOn(/\n4294967295\n/)],
  ["MSG-8", "limits/declared-length", "allocates a length", crashesOn(/\xff{4}/), BINARY],
  [
    "CONN-38",
    "limits/slow-reader",
    "drops what does not fit",
    // Pongs are dropped by number, because the kernel's buffering differs from run to run.
    changes("pong", ({ values }) => (values[0] >= 70 && values[0] < 199 ? [] : undefined)),
  ],
];

const game = [
  ["CONN-27", "chat/echo", "leaves out the sender", deafToItself],
  ["CONN-28", "chat/foreign-channel", "ignores the channel", misreads("31337", "0")],
  [
    "MSG-1",
    "chat/forgery",
    "quotes nothing",
    changes("chatMSG", ({ values }) => `0 0 chatMSG si\n${values[0]}\n0\n\n`),
  ],
  ["CONN-39", "chat/long-line", "lets a line grow", changes("chatMSG", ({ values }) => chat(values[0].repeat(9)))],
  ["CONN-27", "chat/echo", "fails on all chat", changes("chatMSG", () => error("internal"))],
  ["CONN-20", "chat/forgery", "drops a player who chats", hangsUpOn(/chatMSG/)],
  ["CONN-30", "controls/any-value", "complains of an undefined control", answers(/control ii/, "not-allowed")],
];

const closing = [
  ["CONN-24", "closing/bye", "handles what follows a bye", misreads(/(0 0 bye.*?\n\n)(.+)/s, "$2$1")],
  [
    "CONN-23",
    "closing/bye",
    "talks on after its bye",
    { innerEnds: ({ runner }) => runner.end("0 0 bye\n\n0 0 one.more\n\n") },
  ],
  ["CONN-25", "closing/half-close", "takes a half-close for a close", { runnerEnds: ({ runner }) => runner.end() }],
  ["TEXT-21", "closing/text-cut-short", "reads a connection like a file", completes("\n")],
  [
    "CONN-39",
    "chat/long-line",
    "fails on a long line",
    changes("chatMSG", ({ values }) => (values[0].length > 999 ? error("internal") : undefined)),
  ],
  ["CONN-3", "cut-short/first-message", "completes a greeting", completes("\n")],
  [
    "CONN-4",
    "cut-short/first-message",
    "takes an unfinished ping for a greeting",
    misreads("ping s\ncut", "hello s\ncut"),
  ],
  ["CONN-18", "cut-short/error", "answers an unfinished error", misreads("0 0 error", "0 0 other")],
  ["TEXT-22", "cut-short/last-line", "forgets a line with no LF", misreads(/^0$/, "")],
  ["BIN-13", "cut-short/frame-start", "forgets an unfinished length", misreads(/^\x80$/, ""), BINARY],
  ["BIN-12", "closing/frame-cut-short", "fills a frame up", completes("\0"), BINARY],
  ["CONN-48", "closing/vanishing", "dies of a reset", { runnerFails: ({ crash }) => crash() }],
  ["CONN-26", "closing/linger", "closes without reading on", { innerEnds: ({ runner }) => runner.destroy() }],
  ["CONN-22", "closing/shutdown", "stops without a word", omits("bye")],
];

const webSocket = [
  ["CAR-7", "websocket/subprotocols", "upgrades for any subprotocol", misreads("zstar.later, chat", "zstar.text"), WEB],
  [
    "CAR-8",
    "websocket/either-kind",
    "sends text as binary",
    { writesRaw: (chunk) => chunk.replace(/^\x81/, "\x82") },
    WEB,
  ],
  ["CAR-9", "websocket/either-kind", "takes only text messages", hangsUpOn(/^\x82/), WEB],
  [
    "CAR-11",
    "websocket/unfinished",
    "drops an unfinished message in silence",
    { writesRaw: (chunk) => chunk.replace("error ss", "e.ror ss") },
    WEB,
  ],
  ["CAR-12", "websocket/room", "ignores the URL's room", misreads(/^GET \S+/, "GET /"), WEB],
  [
    "CAR-17",
    "websocket/base-path",
    "names a base path that is not the client's",
    { writesRaw: (chunk) => chunk.replace("basePath=/zstar-conform/", "basePath=/zstar-mistake/") },
    WEB,
  ],
  ["CAR-13", "websocket/origin", "lets any page in", misreads(/^Origin:.*\r\n/m, ""), WEB],
];

export const streamFlaws = [
  ...greeting,
  ...values,
  ...forms,
  ...handling,
  ...limits,
  ...game,
  ...closing,
  ...webSocket,
];
