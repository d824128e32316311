// Many well-behaved clients.
import { once } from "node:events";
import { connect as connectTcp } from "node:net";
import { MESSAGES, obey, protocol, zstar } from "./commands.mjs";

const { createMessage, encode } = protocol;
const SCHEMES = ["zstar", "zstar+bin", "ws", "zstar+udp", "zstar+bin+udp"];
const AT_ONCE = 100;

/** @type {import("zstar").Client<unknown, typeof MESSAGES>[]} */
const held = [];
let visits = 0;

/** @param {number} port @param {string} scheme @param {string} [room] */
const join = (port, scheme, room) => zstar.connect(`${scheme}://127.0.0.1:${port}/`, { messages: MESSAGES, room });

/** One in four breaks off with no `bye`, and is kept for a resume that never comes. @param {number} port @param {number} stayMs */
async function visit(port, stayMs) {
  const number = visits++;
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

obey({
  async hold(port, count) {
    const schemes = SCHEMES.slice(0, 3);
    while (held.length < count) {
      const wave = Array.from({ length: Math.min(AT_ONCE, count - held.length) }, (_, at) =>
        join(port, /** @type {string} */ (schemes[at % 3])),
      );
      held.push(...(await Promise.all(wave)));
    }
  },

  /** Gives how many have had the line that the first has said. */
  async callAll() {
    const heard = held.map((client) => client.once("chatMSG"));
    held[0]?.chat("here");
    return (await Promise.all(heard)).filter(([text]) => text.endsWith("here")).length;
  },

  /** Gives how many things the first has, once all have caught up. */
  async catchUp() {
    await Promise.all(held.map((client) => client.ping()));
    return /** @type {{ things: Map<number, unknown> } | undefined} */ (held[0]?.state)?.things.size;
  },

  /** So many seats, each of which is taken so many times in a row. Gives the visits so far. */
  async churn(port, seats, turns, stayMs) {
    const seat = async (/** @type {unknown} */ _, /** @type {number} */ at) => {
      await new Promise((resolve) => setTimeout(resolve, (at * stayMs) / seats));
      for (let turn = 0; turn < turns; turn++) await visit(port, stayMs);
    };
    await Promise.all(Array.from({ length: seats }, seat));
    return visits;
  },

  async echo(size, count) {
    const [client] = /** @type {[import("zstar").Client<unknown, typeof MESSAGES>]} */ (held);
    const text = "x".repeat(size);
    for (let done = 0; done < count; done++) {
      client.send("test.echo", text);
      if ((await client.once("test.echo"))[0] !== text) throw new Error("the echo differs");
    }
  },
});
