// Clients, programs, codecs, hosts and relays with one flaw each: [requirement, case, the flaw, how it is made].
import { connect as connectTcp } from "node:net";
import { connect } from "../../sdk/index.ts";
import { message } from "../wire/message.ts";
import { sdkAdapter } from "./adapter.fixture.ts";
import { changes, hangsUpOn, misreads, miswrites, omits, onReading } from "./taps.fixture.ts";

/** A flaw that makes the client connect to the port that the runner names in a message. */
const visits = (pattern, words = "") =>
  onReading(pattern, (_io, chunk) => {
    const socket = connectTcp(Number(pattern.exec(chunk)[1]), "127.0.0.1").on("error", () => {});
    socket.resume().write(words);
  });

const wantsWholeStart = {
  reads(chunk, io) {
    if (!io.hasRead && chunk.length < 5) io.runner.destroy();
    io.hasRead = true;
  },
};

const PRINTS_CHAT = `import { connect } from "zstar/client";
  (await connect(process.argv[1])).on("chatMSG", (text) => console.log(text));`;

/** A flaw is a tap's hooks, or `start` in place of the correct client. */
export const clientFlaws = [
  ["CONN-20", "basics/greet-and-ping", "answers a ping with a ping", miswrites("pong", "ping")],
  ["CONN-2", "greeting/hello", "does not greet", miswrites("hello", "h.llo")],
  ["CONN-9", "greeting/no-olleh", "takes any first reply", misreads(/^0 0 chatMSG/, "0 0 olleh\n\n$&")],
  ["TEXT-4", "text/split-olleh", "wants olleh in one read", wantsWholeStart],
  ["BIN-9", "binary/split-olleh", "wants the preamble in one read", wantsWholeStart, "binary/stream"],
  ["CAR-2", "urls/room", "leaves the room encoded", miswrites("caf\xc3\xa9", "caf%C3%A9")],
  [
    "CAR-15",
    "urls/path",
    "keeps its URL's path to itself",
    { start: (url) => connect(new URL("/?room=other", url)) },
    "text/websocket",
  ],
  [
    "CAR-1",
    "urls/default-port",
    "insists on a port",
    { start: (url) => (new URL(url).port ? connect(url) : Promise.reject(new Error("no port"))) },
  ],
  [
    "CAR-6",
    "urls/certificate",
    "trusts any certificate",
    { start: (url) => connect(url, { tls: { rejectUnauthorized: false } }) },
  ],
  ["SCENE-12", "scene/nonsense", "dies of an unknown shape", hangsUpOn(/teapot/)],
  ["SCENE-17", "scene/asset-schemes", "loads from ftp", visits(/ftp:\/\/127\.0\.0\.1:(\d+)/)],
  [
    "CONN-29",
    "safety/terminal",
    "prints chat as it is",
    { start: [process.execPath, "--input-type=module", "--eval", PRINTS_CHAT] },
  ],
  ["CONN-37", "safety/tclcmd", "runs tclcmd", visits(/socket 127\.0\.0\.1 (\d+)/)],
  [
    "CONN-33",
    "travel/primary",
    "takes its token along",
    visits(/primary s\n.*:(\d+)/, "0 0 hello s[*s\nada\n1\ntoken=x\n\n"),
  ],
  ["CONN-33", "travel/primary", "stays at its old server too", visits(/primary s\n.*:(\d+)/, "0 0 hello\n\n")],
  ["CONN-34", "travel/contact", "greets a contact with hello", visits(/contact s\n.*:(\d+)/, "0 0 hello\n\n")],
];

/** The command of a correct shell program. It also runs `line` for each message, and `last` when its input ends. */
export const programWith = (line = ":", last = ":") => [
  "sh",
  "-c",
  `say() { printf '%s chatMSG si\\n%s\\n0\\n\\n' "$1" "$2"; }
  printf '0 0 controlDef ssiiii\\nzstar.test\\nx\\n1\\n-1\\n1\\n1\\n\\n'
  while read -r address port name _; do
    IFS= read -r text; rest=$text
    while [ -n "$rest" ]; do IFS= read -r rest; done
    [ "$name" = hello ] && say "$address $port" "$text"
    ${line}
  done; ${last}`,
];

const dies = (condition) => programWith(`${condition} && exit 0`);

export const programFlaws = [
  ["ROUTE-24", "basics/one-player", "logs to its standard output", programWith(`printf 'got %s\\n\\n' "$name"`)],
  ["ROUTE-24", "basics/one-player", "omits the empty line", ["sh", "-c", "printf '0 0 some.thing\\n'; cat >/dev/null"]],
  [
    "ROUTE-26",
    "basics/one-player",
    "never flushes",
    ["sh", "-c", `all=$("$@"); printf '%s\\n\\n' "$all"`, "sh", ...programWith()],
  ],
  [
    "ROUTE-26",
    "basics/one-player",
    "flushes only its first message",
    ["sh", "-c", `printf '0 0 a.banner\\n\\n'; all=$("$@"); printf '%s\\n\\n' "$all"`, "sh", ...programWith()],
  ],
  [
    "ROUTE-24",
    "program/hostile-text",
    "evaluates names",
    programWith(`case $text in '$('*) eval "say '0 0' $text" ;; esac`),
  ],
  ["ROUTE-27", "program/unknown-messages", "dies of an unknown message", dies('[ "$name" = zstar.unknown ]')],
  ["ROUTE-27", "program/split-input", "dies of a split character", dies('[ "$text" = é你🙂 ]')],
  ["ROUTE-27", "program/controls", "dies of its own control", dies('[ "$name" = control ]')],
  ["ROUTE-27", "program/comings-and-goings", "ends when a player leaves", dies('[ "$name" = bye ]')],
  [
    "CONN-28",
    "program/foreign-channel",
    "ignores the channel",
    programWith('[ "$name" = chatMSG ] && say "0 0" "$text"'),
  ],
  ["ROUTE-29", "program/pairs", "forgets the port", programWith('say "$address 0" hi')],
  ["ROUTE-28", "program/end-of-input", "never exits", programWith(":", "exec sleep 60")],
];

const latin1 = (hex) => Buffer.from(hex, "hex").toString("latin1");
const hexOf = (text) => Buffer.from(text, "latin1").toString("hex");
const readsJsonAfter = (change) => (request) =>
  sdkAdapter(
    request.format === "json" && request.pieces
      ? { ...request, pieces: [hexOf(change(request.pieces.map(latin1).join("")))] }
      : request,
  );
const answersAfter = (change) => (request) => JSON.parse(change(JSON.stringify(sdkAdapter(request))));

const replicatesAfter = (change) => (request) =>
  sdkAdapter(request.messages ? { ...request, messages: change(request.messages) } : request);

export const codecFlaws = [
  ["MSG-4", "basics/adapter", "reads nothing", () => ({ results: [] })],
  [
    "TEXT-20",
    "text/a-file-with-no-final-empty-line",
    "drops the last message of a file",
    (request) => sdkAdapter({ ...request, end: false }),
  ],
  [
    "TEXT-4",
    "read-text/the-original-s-chat-message",
    "delivers only at the end",
    (request) => (request.end ? sdkAdapter(request) : { results: [] }),
  ],
  [
    "MSG-1",
    "write-text/it-refuses-a-name-with-a-space",
    "writes any name",
    answersAfter((answer) => answer.replace('"refused":true', '"hex":""')),
  ],
  [
    "MSG-1",
    "signatures/a-leading-zero",
    "takes any signature",
    answersAfter((answer) => answer.replace('"items":null', '"items":[]')),
  ],
  [
    "TEXT-11",
    "write-text/an-empty-signature",
    "writes a space after the name",
    answersAfter((answer) => answer.replace('0a0a"', '200a0a"')),
  ],
  [
    "BIN-1",
    "write-binary/an-empty-signature",
    "writes no preamble",
    answersAfter((answer) => answer.replace("fa7a2a310a", "")),
  ],
  [
    "UDP-2",
    "packets/crlf",
    "reads a packet from anything",
    answersAfter((answer) => answer.replace('"packet":null', '"packet":{}')),
  ],
  [
    "UDP-13",
    "receiving/in-order",
    "delivers nothing",
    (request) => (request.do === "receive" ? { delivered: [] } : sdkAdapter(request)),
  ],
  [
    "JSON-1",
    "write-json/an-empty-signature",
    "ends an object with CRLF",
    answersAfter((answer) => answer.replace('7d0a"', '7d0d0a"')),
  ],
  [
    "JSON-2",
    "json/members-in-any-order-some-unknown-or-missing",
    "refuses unknown members",
    readsJsonAfter((text) => text.replace('"at"', "at")),
  ],
  [
    "JSON-3",
    "json/a-file-as-an-editor-saves-it",
    "chokes on a byte-order mark",
    readsJsonAfter((text) => text.replace("\xef\xbb\xbf", "?")),
  ],
  ["JSON-4", "json/not-json", "stops at a bad line", readsJsonAfter((text) => text.replace(/\n.*/s, "\n"))],
  [
    "STATE-3",
    "replicate/steps",
    "ignores steps",
    replicatesAfter((all) => all.filter(({ name }) => name !== "stateSteps")),
  ],
  [
    "STATE-3",
    "replicate/a-patch-that-has-not-ended-shows-nothing",
    "shows half a patch",
    replicatesAfter((all) => [...all, { name: "stateEnd", signature: "d", values: [0] }]),
  ],
  [
    "STATE-4",
    "replicate/a-reference-to-a-dropped-node",
    "passes over a fault and goes on",
    replicatesAfter((all) => all.filter(({ name }) => name !== "stateDrop")),
  ],
  [
    "STATE-6",
    "replicate/a-wrong-sum",
    "checks no sum",
    replicatesAfter((all) => all.filter(({ name }) => name !== "stateSum")),
  ],
];

const stallsForOnePlayer = {
  reads(chunk, io) {
    io.total = (io.total ?? 0) + chunk.length;
    if (io.total > 1 << 20) io.runner.pause();
  },
};

/** In each flaw, `link` is the tap towards the program or server, and `player` is the tap towards the players. */
export const gathererFlaws = [
  ["ROUTE-4", "basics/one-player", "delivers only catalogue messages", { player: omits("zstar.mark") }],
  ["ROUTE-2", "players/pairs", "reuses a pair", { link: miswrites(/^3 0/, "2 0") }],
  [
    "ROUTE-6",
    "players/hello",
    "passes an empty name on",
    { link: miswrites(/^(\d+ 0 hello s\[\*s\n)guest.*/, '$1""') },
  ],
  ["ROUTE-7", "players/bye", "says bye twice", { link: changes("bye", (bye) => [bye, bye]) }],
  ["ROUTE-5", "players/answered-by-host", "keeps a player's pong to itself", { link: omits("pong") }],
  ["ROUTE-9", "players/rewritten", "passes numbers on as they were typed", { link: miswrites("\n7\n", "\n+07\n") }],
  ["CONN-30", "players/controls", "clamps nothing", { link: miswrites(/(control ii\n1\n)3/, "$199") }],
  ["ROUTE-10", "players/escapes", "quotes as any writer does", { link: changes("chatMSG", (one) => one) }],
  [
    "ROUTE-14",
    "players/half-close",
    "does not linger",
    { player: { runnerEnds: ({ runner, inner }) => [runner.end(), inner.end()] } },
  ],
  ["ROUTE-4", "delivery/pairs", "sends one player's message to all", { link: misreads("2 0 chatMSG", "0 0 chatMSG") }],
  ["ROUTE-3", "delivery/absent-player", "takes an unknown pair for everyone", { link: misreads("1001 7", "0 0") }],
  [
    "ROUTE-9",
    "delivery/defaults",
    "fills no defaults in",
    { player: changes("meshShape", () => message("meshShape", "is", 1, "box")) },
  ],
  ["ROUTE-8", "delivery/ejection", "delivers a bye and stays open", { player: { innerEnds() {} } }],
  ["ROUTE-13", "delivery/slow-player", "stops reading its program", { link: stallsForOnePlayer }],
  [
    "ROUTE-11",
    "scene/late-joiner",
    "stores one player's messages for all",
    { link: misreads("1 0 object", "0 0 object") },
  ],
  [
    "SCENE-1",
    "scene/replacement",
    "keys messages by their names",
    { player: changes("objectMove", (move) => [message("object", "ii[3f", 1, 1, [0, 0, 0]), move]) },
  ],
  ["SCENE-2", "scene/removal", "erases nothing", { link: misreads(/objectRemove/g, "object.Remove") }],
  ["ROUTE-12", "scene/channels", "sends a channel's chat to all", { link: misreads(/0 5 chatMSG/g, "0 0 chatMSG") }],
  ["ROUTE-16", "link/own-messages", "passes the link's errors on", { link: misreads("0 0 error", "1 0 error") }],
  ["ROUTE-16", "link/limit", "ignores the limit", { link: misreads("limit=65536", "limit=999999") }],
  [
    "ROUTE-18",
    "link/sessions",
    "keeps the server's replies behind its pong",
    { link: misreads(/(.*chatMSG.*?\n\n)(.*)/s, "$2") },
  ],
  ["ROUTE-19", "link/end", "does not notice the end of its link", { link: { runnerEnds() {}, runnerFails() {} } }],
];

export const relayFlaws = [
  [
    "ROUTE-20",
    "basics/greet-and-ping",
    "answers each ping twice",
    { player: changes("pong", () => [message("pong"), message("pong")]) },
  ],
  ["ROUTE-20", "relay/unchanged", "passes only what it knows", { link: omits("zstar.unknown") }],
  ["ROUTE-21", "relay/faults", "drops a faulty message in silence", { player: omits("error") }],
  ["RESUME-24", "relay/counts", "drops a faulty message that is counted", { link: omits("zstar.skipped") }],
  ["RESUME-14", "relay/restart", "refuses a resuming client", { player: misreads("resume=", "x=") }],
  [
    "ROUTE-22",
    "relay/stays-reliable",
    "makes objects unreliable",
    { options: { unreliable: ["object", "objectMove"] } },
    "text/datagram",
  ],
];
