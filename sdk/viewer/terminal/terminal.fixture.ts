import { onTestFinished } from "vitest";
import { openClient } from "../../client/connect.ts";
import { dial } from "../../transport/dial.ts";
import { TerminalGame } from "./terminal-game.ts";

/** Joins a server in a terminal viewer of 80 by 24 cells, whose clock the test advances. */
export async function openTerminal(url) {
  const clock = { now: 0 };
  const game = new TerminalGame({
    connect: (to, initiator) => openClient(dial, to, { isContact: initiator === "contact" }),
    ended() {},
    suspend() {},
    now: () => clock.now,
  });
  onTestFinished(() => game.console.close());
  await game.console.open(url);
  const settle = () => game.console.client.ping();
  await settle();
  const screen = () => game.screen(80, 24);
  const lines = () => {
    const { characters } = screen();
    return Array.from({ length: 24 }, (_, row) =>
      characters
        .slice(80 * row, 80 * row + 80)
        .map((one) => one ?? " ")
        .join(""),
    );
  };
  const colorAt = (x, y) => {
    const color = screen().pixels[80 * Math.floor(46 * y) + Math.floor(80 * x)];
    return nameOf([color >> 16, (color >> 8) & 255, color & 255]);
  };
  return { game, clock, settle, screen, lines, text: () => lines().join(" ").replace(/ +/g, " "), colorAt };
}

/** Returns the name of the nearest of the eight pure colours. */
export function nameOf(channels) {
  const most = Math.max(60, ...channels);
  const bits = channels.reduce((sum, level) => 2 * sum + Number(level > 0.6 * most), 0);
  return ["black", "blue", "green", "cyan", "red", "magenta", "yellow", "white"][bits];
}
