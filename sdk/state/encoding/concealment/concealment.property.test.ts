// Rebinding must never change what a replica holds. This moves cards around at random, with shared references, and
// compares each replica with what its player is to see.
import { expect, test } from "vitest";
import { field, reveal } from "../../../index.ts";
import { createTestServer } from "../../../testing/index.ts";
import { dice } from "../../mutations.fixture.ts";

const FIRST_SEED = Number(process.env.SEED ?? 0);
const SEEDS = 8 * Number(process.env.SCALE ?? 1);
const RANGE = 2;

const seesFace = (player, card) => card.isUp || card.owner === player.id;
const isOwner = (player, card) => card.owner === player.id;

function shapeOf(isRecord) {
  const fields = { face: field.visibleTo(seesFace), isUp: "any", owner: "i", x: "i", parts: "any" };
  const card = isRecord ? field.record(fields) : fields;
  const cards = field.each(card);
  return {
    row: cards,
    set: cards,
    map: cards,
    piles: field.each(cards),
    top: card,
    mine: field.each(card, { visibleTo: isOwner }),
    near: field.each(card, { near: RANGE }),
    nearList: field.each(card, { near: RANGE }),
    first: field.visibleTo((player) => player.id === 1, cards),
    deck: field.hidden(cards),
    made: field.hidden(cards),
  };
}

/** Turns a value into nested arrays, with only what a player is to see. With no player, it keeps everything. */
function describe(value, player) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value) || value instanceof Set) return [...value].map((one) => describe(one, player));
  if (value instanceof Map) return [...value].map(([key, one]) => [key, describe(one, player)]);
  const keys = Object.keys(value).filter((key) => key !== "face" || player === undefined || seesFace(player, value));
  return keys.sort().map((key) => [key, describe(value[key], player)]);
}

const sorted = (map) => new Map([...map].sort(([one], [other]) => one - other));

function viewOf({ deck, made, first, mine, near, nearList, ...rest }, player) {
  const isNear = ({ x }) => Math.abs(x - player.viewpoint.x) <= RANGE;
  return {
    ...rest,
    ...(player.id === 1 && { first }),
    mine: mine.filter((card) => isOwner(player, card)),
    near: sorted([...near].filter(([, card]) => isNear(card))),
    nearList: nearList.filter(isNear),
  };
}

function change(state, roll, variety) {
  const pick = (list) => list[roll(list.length)];
  const lists = [state.row, state.mine, state.nearList, state.first, state.deck, state.loose.list, ...state.piles];
  const maps = [state.map, state.near];
  const all = [...lists, ...maps, state.set].flatMap((cards) => [...cards.values()]);
  const list = pick(lists);
  const shuffled = (items) =>
    items
      .map((item) => [roll(100), item])
      .sort(([one], [other]) => one - other)
      .map(([, item]) => item);
  // A new card gets its shape in `made`, since it may be put into the list that has no shape.
  const make = () => {
    state.made.push({
      face: [roll(99)],
      isUp: false,
      owner: 1 + roll(variety),
      x: roll(2 * variety - 1),
      parts: { n: [0] },
    });
    return state.made.at(-1);
  };
  // A card is new, or is taken from a list, or stays where it is and gets a second reference.
  const take = () => {
    const from = pick(lists);
    return (
      [() => undefined, () => pick(all), () => from.splice(roll(from.length + 1), 1)[0]][Math.min(2, roll(6))]() ??
      make()
    );
  };
  const card = pick(all) ?? make();
  pick([
    () => list.push(take()),
    () => list.unshift(take()),
    () => list.splice(roll(list.length + 1), 1),
    () => list.splice(0, list.length, ...shuffled([...list])),
    () => (state.row = shuffled([...state.row])),
    () => (state.mine = state.mine.filter(() => roll(4) > 0)),
    () => (state.loose = { list: roll(2) === 0 ? state.loose.list : shuffled([...state.loose.list]) }),
    () => state.piles.reverse(),
    () => state.piles.splice(roll(3), 1, [take(), take()]),
    () => state.set.add(take()),
    () => state.set.delete(pick([...state.set])),
    () => shuffled([...state.set]).map((member) => state.set.delete(member) && state.set.add(member)),
    () => pick(maps).set(roll(5), take()),
    () => pick(maps).delete(roll(5)),
    () => (state.top = roll(4) === 0 ? null : take()),
    () => (card.isUp = !card.isUp),
    () => Object.assign(card, { owner: 1 + roll(variety), x: roll(2 * variety - 1) }),
    () => card.face.push(roll(9)),
    () => card.parts.n.splice(roll(2), 1, roll(variety)),
    () => (card.parts = roll(2) === 0 ? { n: [0] } : (pick(all) ?? card).parts),
  ])();
}

async function play(seed) {
  const roll = dice(seed);
  const variety = 1 + (seed % 3);
  const card = () => ({ face: [roll(99)], isUp: false, owner: 1, x: 0, parts: { n: [0] } });
  const server = createTestServer({
    name: "g",
    shape: shapeOf(seed % 2 === 0),
    state: () => ({
      ...{ row: Array.from({ length: seed % 8 === 7 ? 280 : 3 }, card), set: new Set(), map: new Map(), piles: [] },
      ...{
        top: null,
        mine: [],
        near: new Map(),
        nearList: [],
        first: [],
        deck: [],
        made: [],
        loose: { list: [] },
        filler: "",
      },
    }),
    onJoin(_room, player) {
      player.viewpoint = { x: 0 };
      if (player.id === 3) player.budget = 4000;
    },
  });
  const clients = [await server.join(), await server.join(), await server.join()];
  const room = server.room();
  const faults = [];
  const compare = (count, step) => {
    for (const player of [...room.players].slice(0, count)) {
      const { state } = clients[player.id - 1];
      const actual = JSON.stringify(describe({ ...state, near: sorted(state.near) }, undefined));
      expect(actual, `seed ${seed}, step ${step}`).toBe(JSON.stringify(describe(viewOf(room.state, player), player)));
    }
  };
  for (const client of clients) client.onDivergence((divergence) => faults.push(divergence));
  await room.transaction(() => (room.state.filler = "x".repeat(3000)));
  for (let step = 0; step < 60; step++) {
    await room.transaction(() => {
      for (let count = 1 + roll(5); count > 0; count--) change(room.state, roll, variety);
      // A card can be in a hidden and in a public place at once.
      reveal(room.state);
      for (const player of room.players) if (roll(6) === 0) player.viewpoint.x = roll(6);
    });
    await server.advance(50);
    compare(2, step);
  }
  await server.advance(20_000);
  compare(3, "last");
  const checks = Promise.all(clients.map((client) => client.checkState()));
  await server.advance(20_000);
  await checks;
  expect(faults, `seed ${seed}`).toEqual([]);
  await server.close();
}

test("every replica has what its player may see of cards that move at random", { tags: ["slow"] }, async () => {
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) await play(seed);
});
