import { expect, test } from "vitest";
import { direct } from "../../../protocol/message.ts";
import { GameHost } from "../../server/game-host.ts";
import { FakeClock } from "../../testing/fake-clock.ts";
import { memoryLink } from "../../testing/test-link.ts";
import { load } from "./load.ts";
import { assignmentOf } from "./plan.ts";
import { ReasonCounts } from "./reason-counts.ts";
import { reportOf } from "./report.ts";
import { LoadStats } from "./stats.ts";

const PLAN = {
  urls: ["ws://memory/"],
  bots: 1,
  rooms: 1,
  rampMs: 0,
  durationMs: 1000,
  rate: 100,
  maxOutstanding: 100,
  send: [],
  seed: 1,
  timeoutMs: 2000,
  join: {},
};

/** A run in memory. `link` is that of the newest connection, and `report` moves the clock to the end. */
function begin(game, changes = {}, limits = {}) {
  const clock = new FakeClock(0);
  const host = new GameHost({ name: "test", ...game }, clock, () => {}, { limits });
  const link = memoryLink(host.registry);
  const stop = new AbortController();
  const running = load(link.dial, { ...PLAN, ...changes }, { clock, signal: stop.signal });
  return { clock, host, link, stop, report: () => clock.advance(10_000).then(() => running) };
}

test("bots take the URLs in turn, and each room has bots of every URL", () => {
  const plan = { ...PLAN, urls: ["zstar://a/tank", "zstar://b/tank"], bots: 4, rooms: 2, rampMs: 1000 };
  expect([0, 1, 2, 3].map((index) => Object.values(assignmentOf(plan, index)).join(" "))).toEqual([
    "zstar://a/tank tank/1 bot1 0",
    "zstar://b/tank tank/1 bot2 250",
    "zstar://a/tank tank/2 bot3 500",
    "zstar://b/tank tank/2 bot4 750",
  ]);
});

test("actions and traffic count only after the ramp", async () => {
  const send = [direct("ping", "", [])];
  const report = await begin({}, { bots: 4, rampMs: 1000, rate: 10, send, join: { resume: false } }).report();
  expect(report).toMatchObject({
    seconds: 1,
    bots: { joined: 4, lost: 0 },
    actions: { due: 40, answered: 40, unanswered: 0, perSecond: 40 },
    received: { messagesPerSecond: 80 },
  });
  expect(report.received.bytesPerSecond).toBeGreaterThan(40 * "0 0 pong\n\n".length);
});

test.each([100, 1])("a stall shows in every action that was due in it, with %i outstanding", async (maxOutstanding) => {
  const { clock, link, report } = begin({}, { maxOutstanding });
  await clock.advance(200);
  link.stall(true);
  await clock.advance(600);
  link.stall(false);
  const { actions, latencyMs } = await report();
  expect(actions).toMatchObject({ due: 100, answered: 100, heldBack: maxOutstanding === 1 ? 59 : 0 });
  // 40 took no time, and 60 took from 0 to 600 ms.
  expect(Math.abs(latencyMs.p50 - 100)).toBeLessThan(11);
  expect(Math.abs(latencyMs.max - 600)).toBeLessThan(11);
});

test("a server that never answers again gets a bounded number of actions, and all are in the figures", async () => {
  let handled = 0;
  const game = { messages: { go: "" }, on: { go: () => void handled++ } };
  const { clock, link, report } = begin(game, { maxOutstanding: 5, send: [direct("go", "", [])] });
  await clock.advance(0);
  link.stall(true);
  const { actions, latencyMs } = await report();
  expect([handled, actions.unanswered, actions.perSecond]).toEqual([5, 100, 0]);
  expect(latencyMs.p50).toBeGreaterThan(PLAN.timeoutMs);
});

test("the seed decides the use of the controls", async () => {
  const usesOf = async (seed) => {
    const uses = [];
    const controls = {
      turn: { description: "turn", min: -1, max: 1, continuous: true },
      fire: { description: "fire", min: 1, max: 1 },
    };
    await begin({ controls, onControl: (_room, _player, ...use) => uses.push(use.join()) }, { seed }).report();
    return uses;
  };
  const uses = await usesOf(1);
  expect(new Set(uses)).toEqual(new Set(["turn,-1", "turn,0", "turn,1", "fire,1"]));
  expect(await usesOf(1)).toEqual(uses);
  expect(await usesOf(2)).not.toEqual(uses);
});

test("refusals are counted by reason, and errors by code", async () => {
  const game = { messages: { go: "i" }, login: ({ name }) => name === "bot1" || { refuse: "full" } };
  expect(await begin(game, { bots: 3, send: [direct("go", "s", ["x"])] }).report()).toMatchObject({
    bots: { joined: 1, refused: 2, lost: 0 },
    refusals: { "refused: full": 2 },
    errors: { "wrong-signature": 100 },
  });
});

test("a bot that resumes is not lost, and neither are its actions", async () => {
  const { clock, link, report } = begin({});
  await clock.advance(300);
  link.drop();
  expect(await report()).toMatchObject({ bots: { drops: 1, resumes: 1, lost: 0 }, actions: { answered: 100 } });
});

test("a bot that is away at the end is lost", async () => {
  const { clock, link, report } = begin({}, { rate: 0 });
  await clock.advance(990);
  link.drop();
  expect(Object.keys((await report()).losses)).toEqual([expect.stringContaining("still away at the end")]);
});

test("the run ends when no bot is left", async () => {
  const { clock, host, report } = begin({});
  await clock.advance(300);
  void host.close("closing");
  expect(await report()).toMatchObject({ seconds: 0.3, losses: { "the server said bye: closing": 1 } });
});

test("an interruption in the ramp starts no more bots, and measures nothing", async () => {
  const { clock, host, stop, report } = begin({}, { bots: 4, rampMs: 1000 });
  await clock.advance(300);
  stop.abort();
  expect(await report()).toMatchObject({ seconds: 0, bots: { joined: 2, refused: 0, lost: 0 }, latencyMs: null });
  expect(host.players).toBe(0);
});

test("the generator is a bottleneck if it is busy, or if its lag is much of the latency", async () => {
  const isBottleneck = (busy, lagMs, latencyMs) => {
    const stats = new LoadStats(new FakeClock(0), 0, 1);
    stats.bots.joined++;
    stats.lag.record(lagMs);
    stats.latency.record(latencyMs);
    return reportOf(stats, 1, busy).generator.isBottleneck;
  };
  expect(isBottleneck(0.95, 1, 2)).toBe(true);
  expect(isBottleneck(0.3, 50, 60)).toBe(true);
  expect(isBottleneck(0.3, 1, 2)).toBe(false);
  expect(isBottleneck(0.3, 50, 900)).toBe(false);
});

test("a server cannot grow the table of reasons", () => {
  const reasons = new ReasonCounts();
  for (let number = 0; number < 100; number++) reasons.add(`${number}`.padEnd(1000));
  expect(reasons.toRecord()["(others)"]).toBe(80);
  expect(JSON.stringify(reasons.toRecord()).length).toBeLessThan(5000);
});
