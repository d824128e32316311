// Checks that the current code still understands what each release sent and stored. The folders beside this file, one
// for each release, hold the fixtures that record.mjs has recorded.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { zstar } from "../../client-cli/cli.fixture.ts";
import { readPacket, writePacket } from "../../protocol/index.ts";
import { openClient } from "../../sdk/client/connect.ts";
import type { CarrierEvents } from "../../sdk/connection/carriers/carrier.ts";
import { CLIENT_LIMITS } from "../../sdk/core/limits.ts";
import { parseUrl } from "../../sdk/core/url.ts";
import { replay } from "../../sdk/index.ts";
import { joinAt, scratchFolder, start } from "../../sdk/sdk.fixture.ts";
import { redisServer, startRedis } from "../../sdk/server/persistence/bank.fixture.ts";
import { dial } from "../../sdk/transport/dial.ts";
import { game, messages, VALUES } from "./game.mjs";

const RELEASES = readdirSync(import.meta.dirname).filter((name) => /^\d/.test(name));
const VARIANTS = [
  ["text", "stream", "zstar"],
  ["binary", "stream", "zstar+bin"],
  ["text", "datagram", "zstar+udp"],
  ["binary", "datagram", "zstar+bin+udp"],
  ["text", "websocket", "ws"],
  ["binary", "websocket", "ws"],
];

function expectPlayed(state) {
  expect(state).toMatchObject({
    boats: new Map([[1, { x: 12.5, heading: 0.5, name: "ada" }]]),
    values: [...VALUES.with(5, [0, 255]), null, true],
    seen: new Set([VALUES[4]]),
  });
  expect(state.loop.self).toBe(state.loop);
}

/** Returns the bytes that one side sent, as pieces of its stream. Datagrams are reassembled into one piece. */
function piecesOf(units, side, carrier) {
  const own = units.filter(({ from }) => from === side).map(({ bytes }) => bytes);
  if (carrier !== "datagram") return own;
  const stream = Buffer.alloc(65_536);
  const chunks = own.flatMap((packet) => readPacket(packet).chunks ?? []);
  for (const { offset, bytes } of chunks) stream.set(bytes, offset);
  return [stream.subarray(0, Math.max(...chunks.map(({ offset, bytes }) => offset + bytes.length)))];
}

/** Feeds a server's bytes to the current client, and checks the messages, the scene and the state that result. */
async function expectUnderstood(pieces, url, encoding) {
  const ignore = () => true;
  const fakeDial = async (_target, _options, onOpen) => {
    let events: CarrierEvents;
    const close = () => queueMicrotask(() => events.onClose());
    const carrier = {
      packets: url.startsWith("ws"),
      write: ignore,
      pause: ignore,
      resume: ignore,
      end: close,
      destroy: close,
    };
    onOpen({
      ...carrier,
      listen(given) {
        events = given;
      },
    });
    for (const piece of pieces) events.onData(piece);
    events.onEnd();
  };
  const client = await openClient(fakeDial, url, { messages, encoding });
  const received = [];
  client.onMessage(({ name, values }) => received.push([name, ...values]));
  client.onFault((fault) => received.push(["fault", fault]));
  await client.closed;
  expect(received.filter(([name]) => /^(keep|chat|fault|error)/.test(name))).toEqual([
    ["keep.all", ...VALUES],
    ["keep.kept", 1],
    ["chatMSG", "ada: hi", 0],
  ]);
  expect(client.scene.object(1)).toMatchObject({ mesh: 1, position: [50, 0, -30] });
  expectPlayed(client.state);
  expect(client.state.secret).toBeUndefined();
}

async function expectRestored(server) {
  const room = await server.open("main");
  expectPlayed(room.state);
  const [ada] = room.players;
  expect(room.state.secret).toBe("hush");
  expect(ada.name).toBe("ada");
  expect(ada.away).toBe(true);
  expect(ada.data).toEqual({ gold: VALUES[1] });
  expect([...ada.channels].map(({ name }) => name)).toEqual(["crew"]);
  await expect.poll(() => room.state.harvested).toBe("wheat");
  expect((await server.listNamed()).items).toEqual([{ name: "totals", value: { kept: 1 } }]);
  const bob = await joinAt(server.url, { messages });
  bob.send("keep.all", ...VALUES);
  expect(await bob.once("keep.kept")).toEqual([2]);
}

test("there is a release to test against", () => expect(RELEASES).toContain("0.1.0"));

describe.each(RELEASES)("release %s", (release) => {
  const pathOf = (file) => join(import.meta.dirname, release, file);
  const linesOf = (file) => readFileSync(pathOf(file), "utf8").trim().split("\n");
  const unitsOf = (encoding, carrier) =>
    linesOf(`${encoding}-${carrier}.txt`).map((line) => ({
      from: line.slice(0, 6),
      bytes: Buffer.from(line.slice(7), "hex"),
    }));
  const unpack = (name) => {
    const folder = scratchFolder();
    writeFileSync(join(folder, "data.mdb"), gunzipSync(readFileSync(pathOf(`${name}.mdb.gz`))));
    return folder;
  };
  /** Moves the clock a day ahead, so that the stored task is due even if the fixture was recorded moments ago. */
  const skipADay = () => {
    const { now } = Date;
    vi.spyOn(Date, "now").mockImplementation(() => now() + 86_400_000);
    onTestFinished(() => void vi.restoreAllMocks());
  };

  test.each(VARIANTS)("its server's %s %s is understood by today's client", (encoding, carrier, scheme) =>
    expectUnderstood(piecesOf(unitsOf(encoding, carrier), "server", carrier), `${scheme}://localhost/`, encoding),
  );

  test.each(VARIANTS)("its client's %s %s gets the same from today's server", async (encoding, carrier, scheme) => {
    const url = (await start(game)).url.replace("zstar", scheme);
    const replies = [];
    const options = { limits: CLIENT_LIMITS, signal: new AbortController().signal };
    await new Promise((onClose, reject) => {
      const onOpen = (link) => {
        link.listen({
          onData: (bytes) => replies.push(bytes),
          onEnd: () => link.end(),
          onClose,
          onDrain() {},
          onProgress() {},
        });
        for (const piece of piecesOf(unitsOf(encoding, carrier), "client", carrier)) link.write(piece);
      };
      dial(parseUrl(url, encoding), options, onOpen).catch(reject);
    });
    await expectUnderstood(replies, url, encoding);
  });

  test.each(["text", "binary"])("its %s packets are written the same today", (encoding) => {
    const packets = unitsOf(encoding, "datagram").map(({ bytes }) => bytes);
    expect(packets.map((packet) => Buffer.from(writePacket(encoding, readPacket(packet))))).toEqual(packets);
    expect(new Set(packets.map((packet) => readPacket(packet).kind))).toEqual(new Set(["open", "test", "data"]));
  });

  test("its capture plays", async () => {
    const server = await start(game);
    await replay(pathOf("capture.zstar"), server.url, { speed: Number.POSITIVE_INFINITY });
    expectPlayed(server.room().state);
  });

  test("its store opens whole", async () => {
    skipADay();
    await expectRestored(await start(game, { data: unpack("store") }));
  });

  test.skipIf(!redisServer)("its keys in Redis open whole", async () => {
    const { url } = await startRedis();
    const redis = new Redis(url);
    for (const line of linesOf("redis.jsonl")) await redis.call(...JSON.parse(line));
    redis.disconnect();
    skipADay();
    await expectRestored(await start(game, { redis: url, cluster: { leaseMs: 20_000 } }));
  });

  test("its MUD has its character and its world", async () => {
    const { stdout, status } = await zstar(["mud", "--data", unpack("mud"), "--port", "0"], "stats\ninventory\nlook\n");
    expect([status, stdout]).toEqual([0, expect.stringMatching(/ada \(id.*gold 70.*sword.*Ada's mill/s)]);
  });
});
