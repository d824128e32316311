import { type ClientOf, connect } from "zstar/client";
// Only the game's type is imported, so none of the server's code gets into the page.
import type game from "../src/game.ts";

export type GameClient = ClientOf<typeof game>;

// In development the game has a port of its own. In production it shares the page's port.
const url = import.meta.env.DEV
  ? `ws://${location.hostname}:7777/`
  : new URL("play/", location.href).href.replace("http", "ws");

/** Returns the secret by which the game knows this browser. */
function token(): string {
  const secret = localStorage.getItem("token") ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  localStorage.setItem("token", secret);
  return secret;
}

/** With `keepSession`, a reload of the page continues as the same player. */
export function join(signal: AbortSignal): Promise<GameClient> {
  return connect<typeof game>(url, { token, keepSession: true, signal });
}
