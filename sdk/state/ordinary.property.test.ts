// Runs random programs of ordinary idioms on a room's state and on untracked data, and compares each result, the two
// states and every replica. `SEED` chooses the first seed, and `SCALE` multiplies the number of seeds.
import { expect, test, vi } from "vitest";
import { field } from "../index.ts";
import { createTestServer } from "../testing/index.ts";
import { ARRAY_IDIOMS, Boat, Ferry, MAP_IDIOMS, reachable, SET_IDIOMS, Unit } from "./idioms.fixture.ts";
import { dice } from "./mutations.fixture.ts";
import {
  describeData,
  fillHoles,
  outcomeOf,
  runProgram,
  startingState,
  untrackedWorld,
  World,
} from "./programs.fixture.ts";

const FIRST_SEED = Number(process.env.SEED ?? 0);
const SCALE = Number(process.env.SCALE ?? 1);
const TICK_MS = 50;
const PLACES = ["message", "message", "tick", "timer", "atomically", "transaction", "sweep", "outside"];
const shape = { units: field.each(field.record({ x: "d", hp: "i", name: "s", cargo: "any" })) };

/** `reaches` lists the ways of finding changes that the programs must have met, or the run would prove nothing. */
const MODES = [
  { name: "small", seeds: 40, reaches: ["compared"] },
  { name: "large", seeds: 4, isLarge: true, reaches: ["table", "intercepted Map", "intercepted Set"] },
  { name: "records", seeds: 4, isLarge: true, interception: "records", reaches: ["table", "intercepted Unit"] },
  {
    name: "intercepted",
    seeds: 6,
    isLarge: true,
    interception: "all",
    reaches: ["intercepted Object", "intercepted Boat", "intercepted Unit"],
  },
  { name: "busy", seeds: 6, isLarge: true, interception: "all", isBusy: true, reaches: ["intercepted Object", "busy"] },
];

/** One server, and the untracked data that it must agree with. */
class Comparison {
  clients = [];
  /** The outcomes of the transactions that the server has logged as failed. */
  failures = [];
  divergences = [];
  /** The task that the next message or tick runs. */
  pending = {};

  constructor(mode, isDurable, reached) {
    const runPending = (place) => () => {
      const task = this.pending[place];
      this.pending = { ...this.pending, [place]: undefined };
      task?.();
    };
    const game = {
      name: "g",
      messages: { "g.run": "" },
      state: () => startingState(mode.isLarge),
      shape,
      classes: [Boat, Ferry, Unit],
      on: { "g.run": runPending("message") },
      onTick: runPending("tick"),
      onError: (_room, error) => this.failures.push(error),
    };
    // The log leaves out failures that repeat, so only those of messages are taken from there.
    const log = ({ level, error, message }) => {
      if (/^(onTick|a timer|a sweep) /.test(message) || level === "info" || level === "debug") return;
      if (error === undefined) this.divergences.push(message);
      else this.failures.push(error);
    };
    this.mode = mode;
    this.reached = reached;
    this.server = createTestServer(game, { durable: isDurable, log });
    this.model = untrackedWorld(startingState(mode.isLarge));
  }

  async join(encoding) {
    const client = await this.server.join({ encoding });
    client.onDivergence((divergence) => this.divergences.push(divergence));
    this.clients.push(client);
  }

  /** Finds the room, and puts its tracker into the mode that is being tested. */
  enterRoom() {
    const { mode, reached } = this;
    const room = this.server.room();
    const { tracker } = room.data;
    const onUse = (container) => {
      const node = tracker.find(container);
      if (node?.isIntercepted) reached.add(`intercepted ${container.constructor.name}`);
      else if (node?.isAttached) reached.add(node.table === undefined ? "compared" : "table");
    };
    this.room = room;
    this.real = new World(room.state, (task) => room.atomically(task), onUse);
    tracker.budget.interception = mode.interception ?? "none";
    if (!mode.isBusy) return;
    vi.spyOn(tracker.budget, "allowsThoroughChecks", "get").mockReturnValue(false);
    vi.spyOn(tracker.budget, "isBusy", "get").mockImplementation(() => reached.add("busy").size > 0);
  }

  async restart() {
    await this.server.restart();
    await this.server.advance(3000);
    this.enterRoom();
    this.model.kept = [];
    fillHoles(this.model.state);
  }

  /** Runs one program on both sides. Returns the results of the server and those of the model. */
  async run(place, seed) {
    if (place === "sweep") return this.sweep(seed);
    const { real, model, room, failures } = this;
    const [actual, expected] = [[], []];
    const options = { mayBeRefused: place !== "outside" };
    const task = () => runProgram(real, seed, actual, options);
    const modelTask = () => runProgram(model, seed, expected, options);
    if (place === "outside") for (const world of [real, model]) world.forgetRefused();
    try {
      if (place === "outside") modelTask();
      else model.atomically(modelTask);
    } catch (error) {
      expected.push(outcomeOf(error));
    }
    try {
      this.pending = { [place]: task };
      if (place === "message") this.clients[seed % this.clients.length].send("g.run");
      else if (place === "timer") room.after(10, task);
      else if (place === "atomically") room.atomically(task);
      else if (place === "transaction") await room.transaction(task);
      else if (place === "outside" && room.state === real.state) task();
    } catch (error) {
      failures.push(error);
    }
    if (place === "tick" || place === "timer") await this.server.advance(TICK_MS);
    else if (place === "message" || seed % 2 === 0) await this.server.settle();
    if (failures.length > 0) for (const world of [real, model]) world.forgetRemovedUnits();
    return [[...actual, ...failures.splice(0).map(outcomeOf)], expected];
  }

  /** Runs one slice of a sweep, which ends at its first failure. A visit can run twice, so it keeps no references. */
  async sweep(seed) {
    const { real, model } = this;
    const [actual, expected] = [[], []];
    const visit = (world, results, index) => {
      results[index] = [];
      const visitor = new World(world.state, world.atomically, world.onUse);
      runProgram(visitor, seed + index, results[index], { mayBeRefused: index === world.state.swept.length - 1 });
    };
    try {
      for (const index of model.state.swept) model.atomically(() => visit(model, expected, index));
    } catch (error) {
      expected.push([outcomeOf(error)]);
    }
    const stop = this.room.sweep(real.state.swept, 1e6, (index) => visit(real, actual, index));
    await this.server.advance(TICK_MS);
    stop();
    return [[...actual.flat(), ...this.failures.splice(0).map(outcomeOf)], expected.flat()];
  }

  expectSameState(where) {
    const [actual, expected] = [this.real, this.model].map(({ state, kept }) => describeData([state, kept]));
    expect(actual, where).toBe(expected);
    // A tracker that holds on to removed objects gives the right results, but wastes memory and refuses to share them.
    const inState = new Set(reachable([this.real.state]));
    const isTrackedWrongly = (container) => {
      const node = this.room.data.tracker.find(container);
      if (!inState.has(container)) return node?.isAttached === true;
      return !node?.isAttached || [...node.parents()].some((parent) => !inState.has(parent.container));
    };
    expect(reachable([this.real.state, ...this.real.kept]).filter(isTrackedWrongly), where).toEqual([]);
  }

  async expectSameReplicas(where) {
    await this.server.advance(TICK_MS);
    const expected = describeData(this.model.state, { asSent: true });
    for (const client of this.clients) expect(describeData(client.state, { asSent: true }), where).toBe(expected);
    expect(this.divergences, where).toEqual([]);
    expect(this.failures, where).toEqual([]);
  }
}

async function play(seed, mode, steps, reached) {
  const roll = dice(seed);
  const isDurable = seed % 2 === 0;
  const comparison = new Comparison(mode, isDurable, reached);
  await comparison.join("binary");
  comparison.enterRoom();
  for (let step = 0; step < steps; step++) {
    const place = PLACES[roll(PLACES.length)];
    const where = `seed ${seed}, step ${step}, ${place}`;
    const [actual, expected] = await comparison.run(place, roll(2 ** 30));
    expect(actual, where).toEqual(expected);
    reached.add(place).add(expected.at(-1));
    // Reading the whole state makes the tracker check every object, so most steps go without.
    if (roll(3) > 0) continue;
    await comparison.expectSameReplicas(where);
    comparison.expectSameState(where);
    const event = roll(10);
    if (event === 0 && comparison.clients.length < 3) await comparison.join(roll(2) === 0 ? "text" : "binary");
    if (event !== 1 || !isDurable) continue;
    await comparison.restart();
    comparison.expectSameState(`${where}, restarted`);
    reached.add("restart");
  }
  await comparison.expectSameReplicas(`seed ${seed}`);
  comparison.expectSameState(`seed ${seed}`);
  await comparison.server.close();
}

test.each([
  [Array, ARRAY_IDIOMS],
  [Map, MAP_IDIOMS],
  [Set, SET_IDIOMS],
])("the idioms call every method of %o", ({ prototype }, idioms) => {
  const methods = Object.getOwnPropertyNames(prototype).filter((name) => !["length", "size"].includes(name));
  expect(methods.filter((name) => !(name in idioms))).toEqual([]);
});

test.each([MODES[0], MODES.at(-1)])("for one seed, a $name state behaves as untracked data does", async (mode) => {
  const reached = new Set();
  await play(FIRST_SEED, mode, 30, reached);
  expect([...reached]).toEqual(expect.arrayContaining(mode.reaches));
});

test.each(MODES)(
  "with throws, refused values, joins and restarts, a $name state behaves as untracked data does",
  { tags: ["slow"], timeout: 3_600_000 },
  async (mode) => {
    const reached = new Set();
    for (let seed = FIRST_SEED; seed < FIRST_SEED + mode.seeds * SCALE; seed++) await play(seed, mode, 80, reached);
    expect([...reached]).toEqual(expect.arrayContaining([...mode.reaches, ...PLACES, "thrown", "refused", "restart"]));
  },
);
