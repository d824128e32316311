// A child process of the endurance tests that runs the server under test: an ordinary game, a host or a proxy. It is a
// separate process so that its memory and CPU time can be measured alone.
import { once } from "node:events";
import { createServer } from "node:net";
import { MESSAGES, serveCommands, zstar } from "./commands.mjs";

const { defineGame, field, host, mudProxy, proxy, serve } = zstar;

/**
 * A game in which each player sees only what is nearby, so that sending a change costs the server some milliseconds.
 */
const world = defineGame({
  name: "world",
  messages: MESSAGES,
  state: () => ({ things: new Map(Array.from({ length: 2000 }, (_, id) => [id, { x: id % 50, y: 0, z: id / 50 }])) }),
  shape: { things: field.each(field.record({ x: "f", y: "f", z: "f" }), { near: 3 }) },
  onJoin(_room, player) {
    player.viewpoint = [player.id % 50, 0, 20];
  },
  on: { "test.move": (room, player, x) => room.state.things.set(-player.id, { x, y: 0, z: 0 }) },
});

/** A game that changes a thousand values in each tick. */
const busy = defineGame({
  name: "busy",
  state: () => ({ angles: Array.from({ length: 1000 }, () => 0) }),
  shape: { angles: field.transient() },
  onTick({ state: { angles } }, seconds) {
    for (const [at, angle] of angles.entries()) angles[at] = angle + seconds;
  },
});

/** A hosted program that sends every chat line to all players. */
const CHAT_PROGRAM = [
  process.execPath,
  "-e",
  String.raw`
    let rest = "";
    process.stdin.setEncoding("utf8").on("data", (text) => {
      const messages = (rest + text).split("\n\n");
      rest = messages.pop();
      const lines = messages.filter((message) => /^\d+ \d+ chatMSG /.test(message));
      process.stdout.write(lines.map((line) => line.replace(/^\d+ \d+/, "0 0") + "\n\n").join(""));
    });`,
];

const game = defineGame({
  name: "endurance",
  messages: MESSAGES,
  games: { world, busy },
  state: () => ({ things: /** @type {Map<number, { x: number, z: number }>} */ (new Map()) }),
  shape: { things: field.each(field.record({ x: "f", z: "f" })) },
  on: {
    "test.echo": (_room, player, text) => player.send("test.echo", text),
    "test.look": (room, _player, name) => room.named(`account/${name}`),
    "test.move"(room, player, x, z) {
      room.state.things.set(player.id, { x, z });
      room.send("object", player.id, 1, [x, 0, z]);
    },
  },
  onLeave(room, player) {
    if (room.state.things.delete(player.id)) room.send("objectRemove", player.id);
  },
});

/** @type {Awaited<ReturnType<typeof serve<{ things: Map<number, { x: number, z: number }> }, typeof MESSAGES, undefined>>>} */
let server;
/** @type {string[]} */
const errors = [];

/** @type {import("zstar").Log} */
const log = ({ level, message, error }) => {
  if (level === "error") errors.push(`${message}: ${error}`);
};

serveCommands({
  async start(limits, data) {
    server = await serve(game, { port: 0, limits: limits ?? undefined, data: data ?? undefined, log });
    return server.port;
  },

  host: async () => (await host(CHAT_PROGRAM, { port: 0, log })).port,
  proxy: async (port) => (await proxy(`zstar+bin://127.0.0.1:${port}/`, { port: 0, log })).port,
  mudProxy: async (port) => (await mudProxy(`telnet://127.0.0.1:${port}`, { port: 0, log })).port,

  /** Starts a stand-in for a MUD that echoes its input, and returns its port. */
  async mud() {
    const mud = createServer((socket) => socket.on("error", () => {}).pipe(socket));
    await once(mud.listen(0, "127.0.0.1"), "listening");
    return /** @type {import("node:net").AddressInfo} */ (mud.address()).port;
  },

  errors: () => errors.slice(0, 5),

  async memory() {
    // A buffer's memory is freed some time after the garbage collection that finds it, so collect and wait repeatedly.
    for (let round = 0; round < 2; round++) {
      globalThis.gc?.();
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  },

  cpuSeconds: () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6,

  counts: () => ({
    rooms: server.rooms.size,
    players: [...server.rooms.values()].reduce((sum, { players }) => sum + players.size, 0),
    errors: errors.slice(0, 5),
  }),

  /** Moves every `stride`th thing out of `count`, and creates any of those that does not exist yet. */
  move: (count, stride) =>
    server.room().transaction(() => {
      const { things } = server.room().state;
      for (let id = -1; id >= -count; id -= stride) {
        const thing = things.get(id);
        if (thing === undefined) things.set(id, { x: 0, z: id });
        else thing.x++;
      }
    }),
});
