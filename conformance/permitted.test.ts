// The other half of trust: whatever the standard permits must pass.
import { connect as connectTcp } from "node:net";
import { test } from "vitest";
import { connect, host, proxy, serve } from "../sdk/index.ts";
import { seededRandom } from "../sdk/network/random.ts";
import { selfSigned } from "../sdk/sdk.fixture.ts";
import { sdkAdapter } from "./broken/adapter.fixture.ts";
import { tappedServer } from "./broken/broken.fixture.ts";
import { changes, omits } from "./broken/taps.fixture.ts";
import { conform, textReport } from "./index.ts";
import { VARIANTS } from "./variant.ts";
import { chat, message, ping } from "./wire/message.ts";
import { writeText } from "./wire/text.ts";

const QUIET = { port: 0, log() {} };
const LONG = { timeout: 300_000 };
/** Many runs share this process, and none of them is expected to wait for its timeout. */
const PATIENT = { strict: true, timeoutMs: 30_000 };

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

test.concurrent.for(VARIANTS)("the SDK's server passes on $name", LONG, async ({ name }, { expect }) => {
  const server = () => serve(busy, { ...QUIET, gatherToken: "secret" });
  const report = await expectPasses(expect, { server }, { variants: [name], gatherToken: "secret", slow: true });
  expect(skipped(report).filter((id) => !/linger|wrong-token|poll-at-limit|keepalive/.test(id))).toEqual(
    name.endsWith("websocket") ? ["websocket/room"] : [],
  );
});

test.concurrent.for(VARIANTS)("the SDK's client passes on $name", LONG, async ({ name, encoding }, { expect }) => {
  const client = (url) => connect(url, { encoding });
  await expectPasses(expect, { client }, { variants: [name], slow: name.startsWith("text") }, 30);
});

test.concurrent("the SDK's codec passes every vector", async ({ expect }) => {
  const report = await expectPasses(expect, { codec: sdkAdapter }, {}, 500);
  expect(skipped(report).filter((id) => !id.startsWith("receiving/"))).toEqual([]);
});

test.concurrent("the SDK's host passes", LONG, async ({ expect }) => {
  expect(skipped(await expectPasses(expect, { host: (program) => host(program, QUIET) }, {}, 19))).toEqual([]);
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
])("a server that %s passes", async ([, habit, group], { expect }) => {
  await expectPasses(expect, tappedServer(habit, "text/stream"), { only: [group] }, 1);
});

test.concurrent("a server that throws a client out for its third fault passes", async ({ expect }) => {
  const habit = changes("error", (error, io) => {
    io.faults = (io.faults ?? 0) + 1;
    if (io.faults < 3) return undefined;
    if (io.runner.writable)
      io.runner.end(Buffer.concat([error, message("error", "ss", "refused", "enough")].map((one) => writeText(one))));
    return [];
  });
  await expectPasses(expect, tappedServer(habit, "text/stream"), { only: ["text"] }, 15);
});

test.concurrent("a server that just closes two of three connections passes", async ({ expect }) => {
  let connections = 0;
  const habit = { opens: ({ runner }) => ++connections % 3 === 1 || runner.end() };
  await expectPasses(expect, tappedServer(habit, "text/stream"), { only: ["handling"] }, 6);
});

test.concurrent("a program passes whatever its exit status, and though it never answers a player", async ({
  expect,
}) => {
  const program = ["sh", "-c", "printf '0 0 sky [3f\\n0\\n0\\n1\\n\\n'; cat > /dev/null; exit 7"];
  await expectPasses(expect, { program }, { timeoutMs: 5000 }, 9);
});

test.concurrent("a server that once says bye in the middle of a case passes", async ({ expect }) => {
  let hasLeft = false;
  const habit = changes("error", (_error, { runner }) => {
    if (hasLeft) return undefined;
    hasLeft = true;
    runner.end("0 0 bye s\nthe round is over\n\n");
    return [];
  });
  await expectPasses(expect, tappedServer(habit, "text/stream"), { only: ["errors/one-each"] }, 1);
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
      const [write, end] = [runner.write.bind(runner), runner.end.bind(runner)];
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
    writes(_one, io, text) {
      const isFirst = !io.hasSpoken;
      io.hasSpoken = true;
      return isFirst || random() < 0.5 ? undefined : [own[Math.floor(random() * own.length)], text];
    },
  };
}

test.concurrent.for(Array.from({ length: 20 }, (_, batch) => 5 * batch + 1))(
  "a server with jitter and messages of its own passes five seeds from %i",
  LONG,
  async (first, { expect }) => {
    for (let seed = first; seed < first + 5; seed++) {
      const variant = seed % 2 === 0 ? "binary/stream" : "text/stream";
      await expectPasses(expect, tappedServer(jittery(seed), variant), { variants: [variant], seed });
    }
  },
);
