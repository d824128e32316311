// A child process of crowd.test.ts that runs many well-behaved clients.
import { once } from "node:events";
import { connect as connectTcp } from "node:net";
import { MESSAGES, protocol, serveCommands, zstar } from "./commands.mjs";

const { createMessage, encode } = protocol;
const SCHEMES = ["zstar", "zstar+bin", "ws", "zstar+udp", "zstar+bin+udp"];
const CONNECTS_AT_ONCE = 100;

/** @type {import("zstar").Client<unknown, typeof MESSAGES>[]} */
const clients = [];
let sessionCount = 0;

/** @param {number} port @param {string} scheme @param {string} [room] */
const join = (port, scheme, room) => zstar.connect(`${scheme}://127.0.0.1:${port}/`, { messages: MESSAGES, room });

/**
 * Joins a room, plays briefly and leaves. One session in four breaks its connection without `bye`, so that the server
 * keeps the player for a resume that never comes.
 *
 * @param {number} port
 * @param {number} stayMs
 */
async function runSession(port, stayMs) {
  const number = sessionCount++;
  const room = `room${Math.floor(number / 8)}`;
  const stay = () => new Promise((resolve) => setTimeout(resolve, stayMs / 4));
  if (number % 4 === 3) {
    const socket = connectTcp(port, "127.0.0.1");
    socket.write(
      encode("text", [
        createMessage("hello", "s[*s", "", [`room=${room}`, "resume=new"]),
        createMessage("test.move", "ff", 1, 1),
      ]),
    );
    await once(socket, "data").then(stay);
    socket.resetAndDestroy();
    return;
  }
  const client = await join(port, /** @type {string} */ (SCHEMES[number % SCHEMES.length]), room);
  for (let step = 0; step < 4; step++) {
    client.send("test.move", step, number);
    client.chat(`visit ${number}`);
    await client.ping().then(stay);
  }
  await client.close();
}

serveCommands({
  /** Connects more clients until there are `count`, and keeps them connected. */
  async hold(port, count) {
    const schemes = SCHEMES.slice(0, 3);
    while (clients.length < count) {
      const wave = Array.from({ length: Math.min(CONNECTS_AT_ONCE, count - clients.length) }, (_, at) =>
        join(port, /** @type {string} */ (schemes[at % 3])),
      );
      clients.push(...(await Promise.all(wave)));
    }
  },

  /** Sends a chat line from the first client, and returns the number of clients that have received it. */
  async broadcastChat() {
    const received = clients.map((client) => client.once("chatMSG"));
    clients[0]?.chat("here");
    return (await Promise.all(received)).filter(([text]) => text.endsWith("here")).length;
  },

  /** Waits until every client is up to date, and returns the number of things in the first client's state. */
  async catchUp() {
    await Promise.all(clients.map((client) => client.ping()));
    return /** @type {{ things: Map<number, unknown> } | undefined} */ (clients[0]?.state)?.things.size;
  },

  /** Runs `concurrency` sessions at a time, `turns` times in a row. Returns the total number of sessions so far. */
  async churn(port, concurrency, turns, stayMs) {
    const runSessions = async (/** @type {unknown} */ _, /** @type {number} */ at) => {
      await new Promise((resolve) => setTimeout(resolve, (at * stayMs) / concurrency));
      for (let turn = 0; turn < turns; turn++) await runSession(port, stayMs);
    };
    await Promise.all(Array.from({ length: concurrency }, runSessions));
    return sessionCount;
  },

  async echo(size, count) {
    const [client] = /** @type {[import("zstar").Client<unknown, typeof MESSAGES>]} */ (clients);
    const text = "x".repeat(size);
    for (let done = 0; done < count; done++) {
      client.send("test.echo", text);
      if ((await client.once("test.echo"))[0] !== text) throw new Error("the echo differs");
    }
  },
});
