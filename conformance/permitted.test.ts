// Checks that the runner raises no false alarms: whatever the standard permits must pass.
// @module-tag slow
import { connect as connectTcp } from "node:net";
import { test } from "vitest";
import { seededRandom } from "../sdk/core/random.ts";
import { connect, host, joinOrCreate, proxy, serve } from "../sdk/index.ts";
import { selfSigned } from "../sdk/sdk.fixture.ts";
import { sdkAdapter } from "./broken/adapter.fixture.ts";
import { tappedServer } from "./broken/broken.fixture.ts";
import { LOBBY_TOKEN, listedGame } from "./broken/lobby.fixture.ts";
import { statefulGame } from "./broken/sessions.fixture.ts";
import { changes, misreads, omits } from "./broken/taps.fixture.ts";
import { conform, listCases, textReport } from "./index.ts";
import { VARIANTS } from "./variant.ts";
import { chat, message, optionOf, ping } from "./wire/message.ts";
import { writeText } from "./wire/text.ts";

const QUIET = { port: 0, log() {} };
const LONG = { timeout: 300_000 };
/** The timeout is long because many runs share this process. No run is expected to reach it. */
const PATIENT = { strict: true, timeoutMs: 30_000 };

const SESSIONS = ["state", "resume"];
const LOBBY = ["lobby", "accounts"];
const CROWDS = ["isolation", "players", "leaks", "unicode"];
const LOAD = ["backlog", "wear", "isolation/not-reading", "isolation/busy", "isolation/crowd"];

async function expectPasses(expect, subject, options, least = 40) {
  const report = await conform(subject, { ...PATIENT, ...options });
  expect(report.ok, textReport(report)).toBe(true);
  expect(report.counts.pass).toBeGreaterThanOrEqual(least);
  return report;
}

const skipped = ({ results }) => results.filter(({ verdict }) => verdict === "not-applicable").map(({ id }) => id);

/** A game that keeps sending, over UDP as unreliable, and has its players in a channel. */
const busy = {
  name: "busy",
  messages: { objectMove: { unreliable: true } },
  controls: { "generic.fire": { description: "fire", min: 0, max: 1 } },
  onJoin: (room, player) => room.channel("red").add(player),
  onTick: (room) => room.send("objectMove", 1, 1, [room.now() % 1000, 0, 0], 0.05),
};

// These runs are not concurrent, since a case that is short of time is not applicable.
test.for(["text/stream", "binary/stream"])(
  "the SDK's server passes the cases that load it on %s",
  LONG,
  async (name, { expect }) => {
    const options = { variants: [name], only: LOAD, slow: true, timeoutMs: 120_000 };
    const report = await expectPasses(expect, { server: () => serve(busy, QUIET) }, options, 13);
    expect(skipped(report).filter((id) => id !== "backlog/slow-close")).toEqual([]);
  },
);

test.concurrent.for(VARIANTS)("the SDK's server passes on $name", LONG, async ({ name }, { expect }) => {
  const server = () => serve(busy, { ...QUIET, gatherToken: "secret" });
  const options = {
    variants: [name],
    gatherToken: "secret",
    slow: true,
    skip: [...SESSIONS, ...LOBBY, "queue", "scene", ...LOAD],
  };
  const report = await expectPasses(expect, { server }, options);
  expect(skipped(report).filter((id) => !/linger|wrong-token|poll-at-limit|keepalive/.test(id))).toEqual(
    name.endsWith("websocket") ? ["websocket/room"] : [],
  );
});

test.concurrent.for(VARIANTS)(
  "with state it passes on $name, and is left with no player",
  LONG,
  async ({ name }, { expect }) => {
    const players = new Set();
    const game = {
      ...statefulGame,
      onJoin: (room, player) => [players.add(player), statefulGame.onJoin(room, player)],
      onLeave: (room, player) => [players.delete(player), statefulGame.onLeave(room, player)],
    };
    const server = await serve(game, { ...QUIET, gatherToken: "secret" });
    try {
      const options = { variants: [name], gatherToken: "secret", slow: true, only: [...SESSIONS, "gathered/sessions"] };
      expect(skipped(await expectPasses(expect, server.url, options, 14))).toEqual([]);
      await expect.poll(() => players.size, { timeout: 10_000 }).toBe(0);
    } finally {
      await server.close();
    }
  },
);

test.concurrent.for(VARIANTS)("the SDK's client passes on $name", LONG, async ({ name, encoding }, { expect }) => {
  const client = (url) => connect(url, { encoding });
  const report = await expectPasses(expect, { client }, { variants: [name], slow: name.startsWith("text") }, 30);
  expect(skipped(report).filter((id) => /^(state|resume)/.test(id))).toEqual([]);
});

test.concurrent("the SDK's codec passes every vector", async ({ expect }) => {
  const report = await expectPasses(expect, { codec: sdkAdapter }, {}, 500);
  expect(skipped(report).filter((id) => !id.startsWith("receiving/"))).toEqual([]);
});

test.concurrent("the SDK's host passes", LONG, async ({ expect }) => {
  const subject = { host: (program) => host(program, { ...QUIET, calls: true }) };
  expect(skipped(await expectPasses(expect, subject, {}, 19))).toEqual([]);
});

test.concurrent.for([
  ["gatherer", { gather: {} }, 130],
  ["relay", {}, 26],
])("the SDK's proxy passes as a %s, on every variant", LONG, async ([role, options, least], { expect }) => {
  await expectPasses(expect, { [role]: (url) => proxy(url, { ...QUIET, ...options }) }, { variants: "all" }, least);
});

test.concurrent(
  "a server behind TLS, with a login and a room, passes on what TLS can carry",
  LONG,
  async ({ expect }) => {
    const tls = selfSigned();
    const game = { name: "inn", login: ({ token }) => token === "let me in" };
    const server = await serve(game, { ...QUIET, tls });
    const options = {
      variants: "all",
      token: "let me in",
      tls: { ca: tls.cert },
      only: ["greeting", "closing", "websocket"],
    };
    const report = await expectPasses(expect, `zstar+tls://127.0.0.1:${server.port}/cellar`, options).finally(() =>
      server.close(),
    );
    expect(report.variants.map(({ name }) => name)).toEqual([
      "text/stream",
      "binary/stream",
      "text/websocket",
      "binary/websocket",
    ]);
    expect(skipped(report)).toContain("greeting/anonymous");
  },
);

test.concurrent("a server with one place passes", LONG, async ({ expect }) => {
  const server = () => serve({ name: "solitaire", maxPlayers: 1 }, QUIET);
  await expectPasses(expect, { server });
});

test.concurrent.for([
  ["takes chat as commands", omits("chatMSG"), "chat"],
  [
    "knows only eight names",
    misreads(/^0 0 (?!hello|olleh|bye|error|p[io]ng|chatMSG|control\s)./gm, "0 0 x"),
    "handling",
  ],
  [
    "quotes a command back to its sender",
    {
      reads: (chunk, io) =>
        void (/chatMSG/.test(chunk) && io.send(chat(`unknown: ${chunk.slice(0, 60).replace(/[^ -~]/g, "")}`))),
    },
    "chat/foreign-channel",
  ],
  ["has errors of its own", changes("pong", (pong) => [message("error", "ss", "game-over", "no"), pong]), "errors"],
  [
    "sends longer catalogue messages",
    changes("olleh", (olleh) => [olleh, message("objectRemove", "is", 1, "more")]),
    "handling",
  ],
])("a server that %s passes", async ([, behaviour, group], { expect }) => {
  await expectPasses(expect, tappedServer(behaviour, "text/stream"), { only: [group] }, 1);
});

/** Merges three patches into one. It omits sums, which hold only for their own patch, and never merges past a drop. */
const mergesPatches = {
  writes({ name }, io) {
    if (name === "stateReset" || name === "stateDrop") io.ends = -1;
    return name === "stateSum" || (name === "stateEnd" && ++io.ends % 3 !== 0) ? [] : undefined;
  },
};

const waitsBeforeSnapshot = {
  reads(chunk, { inner }) {
    if (!chunk.includes("stateResend")) return undefined;
    setTimeout(() => inner.writable && inner.write(chunk), 2000);
    return "";
  },
};

/** Sends the rest of its first snapshot only after the first pong, as under a budget. */
const spreadsSnapshot = {
  writes(one, io) {
    if (io.isDone || !/^(state|pong)/.test(one.name) || one.name === "stateReset") return undefined;
    io.isDone = one.name === "pong";
    io.held = [...(io.held ?? []), one];
    return io.isDone ? [one, ...io.held.slice(0, -1)] : [];
  },
};

const givesNoToken = misreads(/resume=.*/, "x");
const hasLongTokens = {
  ...misreads("resume=eu-west.", "resume="),
  writes: (_one, _io, text) => text.replace("resume=", "resume=eu-west."),
};

test.concurrent.for([
  ["waits before a snapshot", waitsBeforeSnapshot, ["state/resend"], 1],
  ["merges patches", mergesPatches, ["state"], 3],
  ["ends its snapshot after its first pong", spreadsSnapshot, ["state"], 3],
  ["sends no sums", omits("stateSum"), ["state"], 3],
  ["has a fixed part in its tokens", hasLongTokens, ["resume"], 8],
])("a server with state that %s passes", async ([, behaviour, only, least], { expect }) => {
  await expectPasses(expect, tappedServer(behaviour, "text/stream", statefulGame), { only }, least);
});

test.concurrent.for([
  ["has a budget", {}, { playerBudget: 4000 }, 10],
  ["ends a stay at a break", { onDrop: (_room, player) => player.kick("gone") }, {}, 6],
  ["keeps next to nothing for a player", { onTick() {} }, { resumeBytes: 400 }, 7],
  ["has a window of a moment", {}, { resumeMs: 1 }, 5],
  ["has one place", { maxPlayers: 1 }, {}, 11],
])("a server with state that %s passes", LONG, async ([, more, limits, least], { expect }) => {
  const server = () => serve({ ...statefulGame, ...more }, { ...QUIET, limits });
  await expectPasses(expect, { server }, { only: SESSIONS }, least);
});

test.concurrent("to a server with no state and no tokens, none of those cases applies", async ({ expect }) => {
  const options = { only: [...SESSIONS, "handling/pong"], slow: true };
  const report = await expectPasses(expect, tappedServer(givesNoToken, "text/stream"), options, 1);
  expect(report.counts.pass).toEqual(1);
  const onStream = listCases("server", { only: SESSIONS }).filter(({ id }) => id !== "resume/reliable");
  expect(skipped(report)).toEqual(onStream.map(({ id }) => id));
});

test.concurrent.for(VARIANTS)("the SDK's lobby and takeovers pass on $name", LONG, async (variant, { expect }) => {
  const variants = [variant.name];
  const passes = (game, only, least) =>
    expectPasses(expect, { server: () => serve(game, QUIET) }, { variants, only, token: LOBBY_TOKEN }, least);
  expect(skipped(await passes({ ...statefulGame, ...listedGame }, LOBBY, 12))).toEqual(["accounts/same-account"]);
  await passes({ name: "club", login: ({ token }) => ({ account: token }) }, ["accounts/same-account"], 1);
  const client = (url) => joinOrCreate(url, { encoding: variant.encoding });
  await expectPasses(expect, { client }, { variants, only: ["lobby"] }, 2);
});

test.concurrent.for([
  ["hides its rooms", { onJoin: (room) => Object.assign(room, { listing: undefined }) }, 9],
  ["locks each new room", { onJoin: (room) => Object.assign(room, { locked: room.name !== "main" }) }, 11],
  ["closes empty rooms", { onLeave: (room) => room.players.size === 0 && room.name !== "main" && room.close() }, 11],
  [
    "changes its listings on every tick",
    { onTick: (room) => Object.assign(room, { listing: { at: room.now() } }) },
    10,
  ],
  ["admits players only to its default room", { admit: (room) => room.name === "main" }, 5],
  [
    "leaves the check of an account to its rooms",
    { login: ({ token }) => ({ account: token }), admit: (_room, { account }) => account === LOBBY_TOKEN },
    11,
  ],
])("a game that %s passes the cases for the lobby", LONG, async ([, rules, least], { expect }) => {
  const server = () => serve({ name: "tables", ...rules }, QUIET);
  await expectPasses(expect, { server }, { only: LOBBY, token: LOBBY_TOKEN }, least);
});

test.concurrent("to a server with no lobby and no takeovers, none of those cases applies", async ({ expect }) => {
  const server = tappedServer(misreads(/^(roomList|roomJoin|takeover)=/gm, "x="), "text/stream");
  const { counts } = await expectPasses(expect, server, { only: [...LOBBY, "handling/pong"] }, 1);
  expect(counts.pass).toEqual(1);
  expect(counts["not-applicable"]).toEqual(13);
});

test.concurrent("a client that does not resume passes", async ({ expect }) => {
  const client = (url) => connect(url, { resume: false });
  const report = await expectPasses(expect, { client }, { only: SESSIONS, slow: true }, 2);
  expect(skipped(report)).toEqual(report.results.map(({ id }) => id).filter((id) => id.startsWith("resume/")));
});

test.concurrent("a server that throws a client out for its third fault passes", async ({ expect }) => {
  const behaviour = changes("error", (error, io) => {
    io.faults = (io.faults ?? 0) + 1;
    if (io.faults < 3) return undefined;
    if (io.runner.writable) {
      io.runner.end(Buffer.concat([error, message("error", "ss", "refused", "enough")].map((one) => writeText(one))));
    }
    return [];
  });
  await expectPasses(expect, tappedServer(behaviour, "text/stream"), { only: ["text"] }, 15);
});

test.concurrent("a server that just closes two of three connections passes", async ({ expect }) => {
  let connections = 0;
  const behaviour = { opens: ({ runner }) => ++connections % 3 === 1 || runner.end() };
  await expectPasses(expect, tappedServer(behaviour, "text/stream"), { only: ["handling"] }, 6);
});

test.concurrent("a program passes whatever its exit status, and though it never answers a player", async ({
  expect,
}) => {
  const program = ["sh", "-c", "printf '0 0 sky [3f\\n0\\n0\\n1\\n\\n'; cat > /dev/null; exit 7"];
  await expectPasses(expect, { program }, { timeoutMs: 5000 }, 9);
});

test.concurrent("a server that once says bye in the middle of a case passes", async ({ expect }) => {
  let hasLeft = false;
  const behaviour = changes("error", (_error, { runner }) => {
    if (hasLeft) return undefined;
    hasLeft = true;
    runner.end("0 0 bye s\nthe round is over\n\n");
    return [];
  });
  await expectPasses(expect, tappedServer(behaviour, "text/stream"), { only: ["errors/one-each"] }, 1);
  expect(hasLeft).toBe(true);
});

test.concurrent("a client that follows primary and contact passes", async ({ expect }) => {
  const visit = (url, greeting) => {
    const socket = connectTcp(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
    socket.setEncoding("utf8").write(`0 0 ${greeting}\n\n`);
    socket.on("data", (text) => socket.write(text.match(/^0 0 ping.*?\n\n/ms)?.[0].replace("ping", "pong") ?? ""));
  };
  const client = async (url) => {
    const first = await connect(url);
    first.on("contact", (other) => visit(other, "olleh"));
    first.on("primary", (other) => [visit(other, "hello"), first.close()]);
    return first;
  };
  await expectPasses(expect, { client }, { only: ["travel"] }, 2);
});

/** Delays its writes, cuts them anywhere, and puts chat, scenery and pings of its own between them. */
function jittery(seed) {
  const random = seededRandom(seed);
  const own = [chat("noise"), message("sky", "[3f", [0, 0.5, 1]), ping("i", 7), message("game.tick")];
  return {
    opens(io) {
      const { runner } = io;
      const write = runner.write.bind(runner);
      const end = runner.end.bind(runner);
      let queue = Promise.resolve();
      const later = (task) => {
        const delay = random() < 0.2 ? random() * 10 : undefined;
        queue = queue.then(() => delay && new Promise((resolve) => setTimeout(resolve, delay))).then(task);
      };
      runner.write = (bytes) => {
        const cut = Math.floor(random() * bytes.length);
        for (const part of [bytes.subarray(0, cut), bytes.subarray(cut)]) later(() => write(part));
      };
      runner.end = () => later(end);
    },
    writes(one, io, text) {
      const isFirst = io.own === undefined;
      // The real server could not replay injected messages after a resume. Pings are never replayed, so they are safe.
      io.own ??= optionOf(one, "resume") === undefined ? own : own.filter(({ name }) => name === "ping");
      return isFirst || random() < 0.5 ? undefined : [io.own[Math.floor(random() * io.own.length)], text];
    },
  };
}

test.concurrent.for(Array.from({ length: Number(process.env.JITTER_SEEDS ?? 20) / 5 }, (_, batch) => 5 * batch + 1))(
  "a server with jitter and messages of its own passes five seeds from %i",
  LONG,
  async (first, { expect }) => {
    for (let seed = first; seed < first + 5; seed++) {
      const variant = seed % 2 === 0 ? "binary/stream" : "text/stream";
      // The cases for sessions and the lobby mostly wait, so they run for only one seed in five. The cases that move
      // megabytes or make hundreds of connections use no random numbers, so they run once in each encoding.
      const skip = [...(seed === first ? [] : [...SESSIONS, ...LOBBY, ...CROWDS]), ...(seed <= 2 ? [] : LOAD)];
      await expectPasses(expect, tappedServer(jittery(seed), variant), { variants: [variant], seed, skip });
    }
  },
);
