// Each load runs against default limits and a heap of 512 MiB, from the same address as the players who must not notice it.
// @module-tag slow
import { connect } from "node:net";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { joinAt, scratchFolder } from "../../sdk/sdk.fixture.ts";
import { IS_FULL, mebibytes, report, spawn } from "./endurance.fixture.ts";

/** The round trips of the first two seconds are not judged, since the server's code is still being compiled. */
const WARM_UP = IS_FULL ? 100 : 0;
const CHAT = ["floods of chat in the player's room", "floods of long chat lines in the player's room"];
const VIEWS = "changes and pings in a room with views";
/** These concern anything that listens. */
const ON_THE_WIRE = [
  "dribbled bytes",
  "floods",
  "floods after a close",
  "floods of empty WebSocket frames",
  "new signatures",
  "huge declared lengths",
  "megabytes of tiny values",
  "clients that never read",
  "abandoned handshakes",
  "pipelined HTTP requests",
  ...CHAT,
];
const IN_THE_GAME = [
  "new room names",
  "joins and drops",
  VIEWS,
  "lookups of missing named objects",
  "abandoned rooms that would tick",
];
const HEAVY_CROWDS = ["empty byte arrays on many connections", "unfinished megabytes"];
/** Each of these takes so many sockets that the loading process has no time left for another. */
const CROWDS = [...HEAVY_CROWDS, "silent connections past the limit"];
/** With so much at once, the two cores are not enough for the server, the player and the load. So its time is not judged. */
const EVERYTHING = { what: "all but the crowds at once", kinds: [...ON_THE_WIRE, ...IN_THE_GAME], isTimed: false };
const MIXED = ON_THE_WIRE.filter((kind) => !/WebSocket|megabytes|HTTP|chat/.test(kind)).concat("new room names");
const alone = (kind) => ({ what: kind, kinds: [kind] });
const CASES = [
  ...[...ON_THE_WIRE, ...IN_THE_GAME, ...CROWDS, "a ticking room for each connection"].map(alone),
  { what: "eight loads at once", kinds: MIXED },
  EVERYTHING,
  ...["joins and drops", ...CHAT].map((kind) => ({ ...alone(kind), service: "serve --data" })),
  // These three loads at once miss the target on two cores. The run reports their time, and judges all else.
  { what: "joins, drops and chat", kinds: ["joins and drops", ...CHAT], service: "serve --data", isTimed: false },
  ...["host", "proxy", "mud-proxy"].flatMap((service) =>
    [...ON_THE_WIRE, ...CROWDS].map((kind) => ({
      ...alone(kind),
      service,
      // So do the two crowds that send much, where the proxy and the server behind it share those cores.
      isTimed: service !== "proxy" || !HEAVY_CROWDS.includes(kind),
    })),
  ),
];

/** Each starts what is tested in the given process, and whatever stands behind it in another. It returns the port. */
const SERVICES = {
  serve: (server) => server("start"),
  "serve --data": (server) => server("start", undefined, scratchFolder()),
  host: (server) => server("host"),
  proxy: async (server) => server("proxy", await (await spawn("server.mjs"))("start")),
  "mud-proxy": async (server) => server("mudProxy", await (await spawn("server.mjs"))("mud")),
};

/** A player on a line of 8 Mbit/s. */
function slowReader(port) {
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  socket.write("0 0 hello\n\n");
  socket.on("data", ({ length }) => setTimeout(length / 1000, socket.pause()).then(() => socket.resume()));
  onTestFinished(() => void socket.destroy());
  return socket;
}

test.each((IS_FULL ? CASES : [EVERYTHING]).map((load) => ({ service: "serve", ...load })))(
  "$service: a player plays on under $what",
  async ({ what, kinds, service, isTimed = true }) => {
    const [server, nuisance] = await Promise.all([spawn("server.mjs"), spawn("nuisance.mjs")]);
    const port = await SERVICES[service](server);
    const room = what === VIEWS ? "world" : "";
    const player = await joinAt(`zstar+bin://127.0.0.1:${port}/${room}`, { messages: { "test.move": "ff" } });
    const drops = [];
    player.onDrop((reason) => drops.push(reason));
    const readers = Array.from({ length: 3 }, () => slowReader(port));
    await nuisance("start", port, kinds);
    await expect.poll(async () => (await nuisance("effort")).connections, { timeout: 45_000 }).toBeGreaterThan(1);

    // On a schedule, and not each after the last, so that a stall counts as often as a player would feel it.
    const trips = [];
    while (trips.length < WARM_UP + (IS_FULL ? (service === "serve" ? 1000 : 600) : 100)) {
      player.send("test.move", trips.length, 0);
      trips.push(player.ping());
      player.received.length = 0;
      await setTimeout(IS_FULL ? 20 : 11);
    }
    const sorted = (await Promise.all(trips)).slice(WARM_UP).sort((one, other) => one - other);
    const [median, p99] = [0.5, 0.99].map((part) => sorted[Math.floor(part * sorted.length)]);
    const memory = await server("memory");
    const { bytesSent, connections } = await nuisance("effort");
    report(
      `${service}, ${what}: median ${median.toFixed(1)} ms, p99 ${p99.toFixed(1)} ms, longest ${sorted.at(-1).toFixed(0)} ms, ${mebibytes(memory)}, under ${connections} connections and ${mebibytes(bytesSent)}`,
    );

    expect(await server("errors")).toEqual([]);
    expect(memory).toBeLessThan(400 * 2 ** 20);
    expect(drops).toEqual([]);
    // One that was closed as too slow would see that only after all that it has yet to read.
    for (const reader of readers) {
      let text = "";
      reader.removeAllListeners("data").on("data", (bytes) => {
        text = text.includes("still here") ? text : text.slice(-20) + bytes;
      });
      reader.resume().write("0 0 ping s\nstill here\n\n");
      await expect.poll(() => text.includes("still here"), { timeout: 30_000 }).toBe(true);
    }
    if (room === "" && /serve|^proxy/.test(service))
      expect(player.state.things.get(Number(player.server.options.get("id"))).x).toBe(trips.length - 1);
    if (IS_FULL && isTimed) expect(p99).toBeLessThan(50);
  },
  240_000,
);
