// The Python library was written from the standard alone. Here it follows a server of this SDK.
// @module-tag slow
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { field } from "zstar";
import { findProgram, start } from "../../sdk/sdk.fixture.ts";
import { dice, mutate } from "../../sdk/state/mutations.fixture.ts";

const python = findProgram("python3");
const WATCH = fileURLToPath(new URL("watch.py", import.meta.url));
const TICKS = 300;

test.skipIf(python === undefined).each(["zstar", "zstar+bin"])(
  "watch.py follows random changes, views and quantised numbers with every checksum right, over %s",
  async (scheme) => {
    const roll = dice(5);
    const server = await start({
      name: "g",
      state: () => ({ tick: 0, ship: { x: 0, y: 0 }, loose: [new Map(), new Set()], mine: { gold: 0 }, theirs: 1 }),
      shape: {
        ship: field.record({ x: field.precision(0.01), y: "f" }),
        mine: field.visibleTo(() => true),
        theirs: field.visibleTo(() => false),
      },
    });
    const child = spawn(python, ["-B", WATCH, `${scheme}://127.0.0.1:${server.port}/`]);
    onTestFinished(() => void child.kill());
    let [complaints, last] = ["", undefined];
    child.stderr.on("data", (bytes) => (complaints += bytes));
    const room = server.room();
    const { state } = room;
    for await (const line of createInterface({ input: child.stdout })) {
      last = JSON.parse(line);
      expect([last.tick, last.ship.x]).toEqual([state.tick, (37 * state.tick) / 100]);
      if (state.tick === TICKS) break;
      for (let count = 0; count < 5; count++) mutate([state.loose], roll, { circles: true });
      Object.assign(state.ship, { x: 0.37 * ++state.tick, y: state.tick / 4 });
      state.mine.gold += 2;
      // A checksum with every patch, and no wait for the tick.
      room.changes.replicator.summedAt = Number.NEGATIVE_INFINITY;
      room.tickLoop.flush();
    }
    const { loose: _loose, ...rest } = last;
    expect([rest, complaints]).toEqual([{ tick: TICKS, ship: { x: 111, y: 75 }, mine: { gold: 600 } }, ""]);
  },
);
