import { expect, test } from "vitest";
import type { Room } from "../../core/api/room.ts";
import type { LogEntry } from "../../core/log.ts";
import { createTestServer } from "../../testing/test-server.ts";
import type { Failure, Game } from "../game.ts";
import { serve } from "../serve.ts";
import type { LiveRoom } from "./live-room.ts";

const state = () => ({ runs: 0, isBroken: true, items: [1] });
type State = ReturnType<typeof state>;

function work({ state }: Room<State>): void {
  state.runs++;
  if (state.isBroken) throw new Error("broken");
}

async function start(parts: Partial<Game<State>>) {
  const log: LogEntry[] = [];
  const failures: Failure[] = [];
  const server = createTestServer<State, Record<never, never>, unknown>(
    { name: "g", state, onError: (_room, _error, failure) => failures.push(failure), ...parts },
    { log: (entry) => void (/error|warn/.test(entry.level) && log.push(entry)) },
  );
  const client = await server.join();
  const lines = (): string[] => log.map(({ message }) => message);
  return { server, client, failures, lines, room: server.room() };
}

const ROUTINES: [Failure["what"], string, Partial<Game<State>>][] = [
  ["onTick", "onTick", { onTick: work }],
  ["onTick", "onTick", { onTick: async (room) => room.transaction(() => work(room)) }],
  ["timer", "a timer", { onCreate: (room) => room.every(50, () => work(room)) }],
  ["timer", "a timer", { onTick: (room) => room.after(0, () => work(room)) }],
  ["task", "the task work", { tasks: { work }, onCreate: (room) => room.schedule("work", { everyMs: 50 }) }],
  ["sweep", "a sweep", { onCreate: (room) => room.sweep(room.state.items, 1, () => work(room)) }],
];

test.each(ROUTINES)(
  "%s that keeps failing is reported once, and so is its recovery (%#)",
  async (what, label, parts) => {
    const { server, client, failures, lines, room } = await start(parts);
    await server.advance(2000);
    const late = await server.join();
    await server.advance(500);
    expect(lines()).toEqual([
      `${label} failed in room main`,
      `${label} keeps failing in room main: 21 times so far, and further failures are only counted`,
    ]);
    const told = [["internal", `${label} keeps failing on the server, so this room may not work`]];
    expect(client.valuesOf("error")).toEqual(told);
    expect(late.valuesOf("error")).toEqual(told);
    expect(failures.at(-1)).toMatchObject({ what, count: 50 });
    expect((room as unknown as LiveRoom).failures.isFailing).toBe(true);

    room.state.isBroken = false;
    await server.advance(3100);
    expect(lines().slice(2)).toEqual([`${label} has stopped failing in room main, after 50 failures`]);
    expect((room as unknown as LiveRoom).failures.isFailing).toBe(false);
  },
);

test("a tick that fails every other time is one series", async () => {
  let ticks = 0;
  const { server, failures, lines } = await start({ onTick: (room) => ++ticks % 2 === 0 && work(room) });
  await server.advance(5000);
  expect(lines()).toHaveLength(2);
  expect(failures.at(-1)?.count).toBe(50);
});

test("a slow timer's failures are one series, apart from those of another timer", async () => {
  const { server, failures } = await start({
    onCreate(room) {
      room.every(60_000, () => work(room));
      room.after(150_000, () => JSON.parse("{"));
    },
    tickRate: 0.01,
  });
  await server.advance(180_000);
  expect(failures.map(({ count }) => count)).toEqual([1, 2, 1, 3]);
});

test("a single failure is logged, and the players are not told", async () => {
  const { server, client, lines } = await start({ onCreate: (room) => room.after(10, () => work(room)) });
  await server.advance(4000);
  expect(lines()).toEqual(["a timer failed in room main"]);
  expect(client.valuesOf("error")).toEqual([]);
});

test("errors that differ each time do not flood the log", async () => {
  let ticks = 0;
  const { server, lines } = await start({
    onTick() {
      throw new Error(`tick ${++ticks}`);
    },
  });
  await server.advance(2000);
  expect(lines()).toHaveLength(4);
});

test("onError can repair the state", async () => {
  const { server, client } = await start({
    onTick: work,
    onError: (room) => Object.assign(room.state, { isBroken: false }),
  });
  await server.advance(500);
  expect(client.state.runs).toBe(9);
});

test("onError can close the room", async () => {
  const { server, client } = await start({
    onTick: work,
    onError: (room, error, { count }) => count === 5 && room.close((error as Error).message),
  });
  await server.advance(250);
  expect(await client.closed).toMatchObject({ reason: "broken" });
});

test("an onError that fails is undone, and is not called for its own failure", async () => {
  const { server, client, lines } = await start({ onTick: work, onError: work });
  await server.advance(2000);
  expect(lines().filter((line) => line.startsWith("onError"))).toHaveLength(2);
  expect(client.state.runs).toBe(0);
});

test("the metrics count the failures", async () => {
  let onError = (): void => {};
  const hasFailed = new Promise<void>((resolve) => {
    onError = resolve;
  });
  const server = await serve(
    { name: "g", state, onCreate: (room) => room.after(0, () => work(room)), onError },
    { port: 0, metrics: true, log() {} },
  );
  await hasFailed;
  const text = await (await fetch(`http://127.0.0.1:${server.port}/metrics`)).text();
  await server.close();
  expect(text).toContain('zstar_failures_total{what="timer"} 1');
  expect(text).toContain("zstar_failing_rooms 0");
});
