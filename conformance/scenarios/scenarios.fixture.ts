// A game that has every optional feature, and a server that has none, for the tests of scenarios.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { createReader, encode } from "../../protocol/index.ts";
import { defineGame, field, Refusal, serve } from "../../sdk/index.ts";
import { runScenarios, scenarioTextReport } from "../index.ts";

/** Counts through all servers of the process, so no two runs see the same value. */
let rolls = 0;

export const shop = defineGame({
  name: "shop",
  messages: {
    "shop.echo": "fdl[2i[*sb",
    "shop.whisper": "ss",
    "shop.heard": "s",
    "shop.later": "is",
    "shop.kick": "s",
    "shop.note": "s",
    "shop.flash": "",
    "shop.tick": "i",
  },
  controls: { "shop.bell": { description: "ring", max: 9 } },
  login: ({ token }) => (token?.startsWith("bad") ? { refuse: `${token} is no good` } : true),
  state: () => ({ total: 0, ratio: 0, secret: 7, orders: new Map(), people: new Map(), tags: new Set(["new"]) }),
  shape: { ratio: "f", secret: field.hidden() },
  onJoin: (room, { id, name }) => void room.state.people.set(id, { name, away: false }),
  onDrop: (room, { id }) => void Object.assign(room.state.people.get(id), { away: true }),
  onResume: (room, { id }) => void Object.assign(room.state.people.get(id), { away: false }),
  onLeave: (room, { id }) => void room.state.people.delete(id),
  onControl: (room, _player, _name, value) => room.send("hudText", 1, `rung ${value} times`),
  on: {
    "shop.echo": (_room, player, ...values) => player.send("shop.echo", ...values),
    "shop.note": (room, _player, text) => room.send("shop.note", text),
    "shop.whisper": (room, _player, to, text) => named(room, to).send("shop.heard", text),
    "shop.later": (room, _player, delayMs, text) => void room.after(delayMs, () => room.send("shop.heard", text)),
    "shop.kick": (room, _player, who) => named(room, who).kick("out you go"),
    "shop.flash"(room) {
      for (let id = 0; id < 2000; id++) room.send("object", id, 1, [id, 0, 0]);
    },
  },
  calls: {
    "shop.add": {
      run(room, _player, { amount }) {
        if (amount < 0) throw new Refusal("negative", `${amount} is below 0`);
        room.state.total += amount;
        room.state.ratio = room.state.total / 10;
        return { total: room.state.total, amount };
      },
    },
    "shop.order": {
      run(room, player, input) {
        const id = randomUUID();
        room.state.orders.set(id, input.item);
        room.chat(`${player.name} is number ${++rolls} in line`);
        return { id, roll: ++rolls, price: 30, buyer: player.id };
      },
    },
    "shop.cancel": {
      run(room, _player, { id }) {
        if (!room.state.orders.delete(id)) throw new Refusal("no-order", "There is no such order");
      },
    },
  },
});

const named = (room, name) => [...room.players].findLast((player) => player.name === name);

export const startShop = () => serve(shop, { port: 0, log: () => {} });

export const OLLEH = "0 0 olleh s[*s\nbare\n1\nversion=1\n\n";

/**
 * Returns a function that starts a server with only greetings and `ping`. `replies` gives, by a message's name, the text
 * to send in reply, or a function that gets the socket.
 */
export function bareServer(replies = {}) {
  const all = { hello: OLLEH, bye: (socket) => socket.end(), ...replies };
  return async () => {
    const sockets = new Set();
    const server = createServer({ noDelay: true }, (socket) => {
      const reader = createReader("text", { source: "connection" });
      sockets.add(socket.on("error", () => {}));
      socket.on("data", (bytes) => {
        for (const message of reader.push(bytes)) {
          const pong = message.name === "ping" ? encode("text", [{ ...message, name: "pong" }]) : "";
          const reply = all[message.name] ?? pong;
          if (typeof reply === "function") reply(socket, message);
          else if (socket.writable) socket.write(reply);
        }
      });
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const close = () => {
      for (const socket of sockets) socket.destroy();
      server.close();
    };
    return { url: `zstar://127.0.0.1:${server.address().port}/`, close };
  };
}

/** Plays one scenario on a new server. The result has the text of its report too. */
export async function play(text, { server = startShop, ...options } = {}) {
  const report = await runScenarios({ server }, [{ name: "test", text }], options);
  return { ...report.results[0], report, text: scenarioTextReport(report) };
}
