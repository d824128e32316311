// The cost of `near` and of a thing's `range` must follow the changes. These tests count work, and do not measure time.
import { afterEach, expect, test, vi } from "vitest";
import { field } from "../../index.ts";
import { dice } from "../mutations.fixture.ts";
import { replicated } from "../state.fixture.ts";
import { Grid, Neighbourhood } from "./spatial-grid.ts";

const SIDE = 30;
const SPACING = 10;
/** The nine units around the middle one are within this distance of it. */
const NEAR = 15;
const MIDDLE = (SIDE * SIDE + SIDE) / 2;
const FAR_CORNER = 0;

const placeOf = (at) => ({ x: (at % SIDE) * SPACING, y: 0, z: Math.floor(at / SIDE) * SPACING });
const many = (make) => Array.from({ length: SIDE * SIDE }, (_, at) => make(at));

afterEach(() => vi.restoreAllMocks());

/** Returns a function that makes a change, runs ten ticks, and counts the work that they have done. */
function meter(server) {
  const placed = vi.spyOn(Grid.prototype, "place");
  const lookUps = vi.spyOn(Grid.prototype, "cellsAround");
  const searches = vi.spyOn(Neighbourhood.prototype, "search");
  return async (change = () => {}) => {
    vi.clearAllMocks();
    await server.room().transaction(change);
    await server.advance(500);
    return {
      placed: placed.mock.calls.length,
      lookUps: lookUps.mock.calls.length,
      searches: searches.mock.calls.length,
    };
  };
}

async function expectCostToFollowChanges(server, positionOf) {
  const [player] = server.room().players;
  const workFor = meter(server);
  await workFor(() => (player.viewpoint = placeOf(MIDDLE)));
  expect(await workFor()).toEqual({ placed: 0, lookUps: 0, searches: 0 });
  expect(await workFor(() => positionOf(FAR_CORNER).x++)).toEqual({ placed: 1, lookUps: 1, searches: 0 });
  expect(await workFor(() => positionOf(MIDDLE).x++)).toEqual({ placed: 1, lookUps: 1, searches: 1 });
  expect(await workFor(() => player.viewpoint.x++)).toEqual({ placed: 0, lookUps: 1, searches: 1 });
}

test.each([
  ["an array", () => many(placeOf), "any", (units, at) => units[at]],
  ["records", () => many(placeOf), field.record({ x: "f", y: "f", z: "f" }), (units, at) => units[at]],
  ["a Map", () => new Map(many((at) => [at, { position: placeOf(at) }])), "any", (units, at) => units.get(at).position],
])("with %s, only what has moved is placed, and only a player near it searches", async (_name, make, unit, find) => {
  const shape = { units: field.each(unit, { near: NEAR }) };
  const { server, state, client } = await replicated(() => ({ units: make() }), { shape });
  await expectCostToFollowChanges(server, (at) => find(state.units, at));
  expect([...client.state.units]).toHaveLength(9);
});

test("the same holds for things with a range", async () => {
  const { server, room } = await replicated(() => ({}));
  const things = many((at) => room.spawn({ position: placeOf(at), range: NEAR }));
  await expectCostToFollowChanges(server, (at) => things[at].position);
});

test("a rule runs in each tick for each entry that is near, and for no other", async () => {
  let isAllowed = true;
  const visibleTo = vi.fn((_player, _unit) => isAllowed);
  const shape = { units: field.each("any", { near: NEAR, visibleTo }) };
  const { server, room, client } = await replicated(() => ({ units: many(placeOf) }), { shape });
  [...room.players][0].viewpoint = placeOf(MIDDLE);
  await server.advance(100);
  visibleTo.mockClear();
  await server.advance(500);
  expect(new Set(visibleTo.mock.calls.map(([, unit]) => unit)).size).toBe(9);
  expect(visibleTo.mock.calls.length).toBeGreaterThanOrEqual(10 * 9);
  isAllowed = false;
  await server.advance(50);
  expect(client.state.units).toEqual([]);
});

test("a position in a local field is read in each tick", async () => {
  const body = { x: 50 };
  const shape = { units: field.each({ position: field.local() }, { near: 5 }) };
  const { server, room, client } = await replicated(() => ({ units: [{ name: "a", position: body }] }), { shape });
  [...room.players][0].viewpoint = [0, 0, 0];
  await server.advance(50);
  expect(client.state.units).toEqual([]);
  room.state.units[0].position.x = 1;
  await server.advance(50);
  expect(client.state.units).toEqual([{ name: "a" }]);
});

test("after random splices, moves and new positions, a player has the near items in their order", async () => {
  const roll = dice(1);
  const shape = { units: field.each("any", { near: 4 }) };
  const { server, room, state, client } = await replicated(() => ({ units: [] }), { shape });
  const [player] = room.players;
  player.viewpoint = { x: 0 };
  for (let id = 0; id < 300; id++) {
    await room.transaction(() => {
      for (let count = 1 + roll(3); count > 0; count--) {
        const { units } = state;
        const unit = units[roll(units.length)] ?? { position: [0] };
        [
          () => units.splice(roll(units.length + 1), 0, { id, position: [roll(20)] }),
          () => units.splice(roll(units.length + 1), roll(2)),
          () => units.push(...units.splice(roll(units.length + 1), 2).reverse()),
          () => (unit.position = [roll(20), 0, 0]),
          () => (unit.position[0] = roll(20)),
          () => (player.viewpoint.x = roll(20)),
        ][roll(6)]();
      }
    });
    await server.advance(50);
    const near = state.units.filter(({ position }) => Math.abs(position[0] - player.viewpoint.x) <= 4);
    expect(JSON.stringify(client.state.units)).toBe(JSON.stringify(near));
  }
});
