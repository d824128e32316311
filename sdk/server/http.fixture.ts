import { once } from "node:events";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { readGreeting, writeGreeting } from "../../protocol/greeting.ts";
import { decode, encode } from "../../protocol/index.ts";
import { serve } from "../index.ts";
import { lobby } from "../sdk.fixture.ts";

/** Makes a web server listen on a free loopback port until the test ends. Returns the port. */
export async function listenOn(web) {
  await once(web.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void web.close().closeAllConnections());
  return web.address().port;
}

/** Attaches a game to a web server until the test ends. */
export async function attachTo(web, game = lobby, options = {}) {
  const server = await serve(game, { server: web, log() {}, ...options });
  onTestFinished(() => server.close());
  return server;
}

/** Makes a game that admits everyone, and keeps what its `login` was given. */
export function recordingLogins(game = lobby) {
  const logins = [];
  return { logins, game: { ...game, login: (asked) => logins.push(asked) > 0 } };
}

/**
 * Greets over a bare WebSocket, with exactly these `options` and with any options of `ws`, such as `headers`. Returns
 * the options of the `olleh`, and `closed`. Rejects with the reason for a refusal.
 */
export async function greet(url, { options = {}, ...settings } = {}) {
  const socket = new WebSocket(url, settings);
  onTestFinished(() => socket.terminate());
  const closed = new Promise((resolve) => socket.on("close", resolve));
  const hello = writeGreeting("hello", { name: "", options: new Map(Object.entries(options)) });
  socket.on("open", () => socket.send(encode("text", [hello])));
  const [first] = decode("text", (await once(socket, "message"))[0]);
  if (first.name !== "olleh") throw new Error(first.values.join(": "));
  return { ...Object.fromEntries(readGreeting(first).options), closed };
}
