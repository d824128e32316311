import { expect, test } from "vitest";
import { field, reveal } from "../index.ts";
import { createTestServer } from "../testing/index.ts";
import { dice, fingerprint, mutate } from "./mutations.fixture.ts";
import { followChanges } from "./state.fixture.ts";

const FIRST_SEED = Number(process.env.SEED ?? 0);
const SEEDS = 16 * Number(process.env.SCALE ?? 1);
const TICKS = 120;
const RANGE = 6;

const shape = {
  units: field.each(
    field.record({
      x: field.precision(0.25),
      y: "f",
      team: "i",
      cargo: "any",
      orders: field.visibleTo((player, unit) => player.data.team === unit.team),
    }),
    { near: RANGE },
  ),
  queue: field.each({ team: "i" }, { visibleTo: (player, entry) => entry.team === player.data.team }),
  red: field.visibleTo((player) => player.data.team === 0),
  vault: field.hidden(),
};
const initial = () => ({ open: { a: [1, 2, 3] }, units: new Map(), queue: [], red: { a: [] }, vault: [new Map()] });

/** What a player of this team, standing here, is to see of a plain state. It is written apart from the SDK's views. */
function project({ open, units, queue, red }, { team, x: standing }) {
  const near = [...units].filter(([, { x, y }]) => (x - standing) ** 2 + y ** 2 <= RANGE ** 2);
  const seen = ([id, { x, y, team: side, cargo, orders }]) => [
    id,
    { x: Math.round(x * 4) / 4 + 0, y: Math.fround(y), team: side, cargo, ...(side === team && { orders }) },
  ];
  const queued = queue.filter((entry) => entry.team === team);
  return { open, units: new Map(near.map(seen)), queue: queued, ...(team === 0 && { red }) };
}

/** Entries that come into view do so in no fixed order, and an object that is both public and private is two objects. */
function describeView({ open, units, queue, red }, identity) {
  const sorted = [...units].sort(([one], [other]) => one - other);
  const parts = [open, queue, red, ...sorted.flatMap(([id, { x, y, team, ...rest }]) => [id, x, y, team, rest])];
  return parts.map((part) => fingerprint(part, { identity })).join("\n");
}

function change(state, roll, circles) {
  const { open, units, queue, red, vault } = state;
  const unit = units.get(roll(6));
  const kind = roll(12);
  if (kind === 0) units.set(roll(6), { x: roll(20) - 10, y: 0.1, team: roll(2), cargo: [], orders: { a: roll(9) } });
  else if (kind === 1) units.delete(roll(12));
  else if (kind === 2 && unit) Object.assign(unit, { x: unit.x + (roll(60) - 30) / 7, y: roll(9) / 3 });
  else if (kind === 3 && unit) unit.team = roll(2);
  else if (kind === 4) queue.splice(roll(4), roll(2) + Number(queue.length > 6), { team: roll(2), a: roll(9) });
  else if (kind === 5 && queue.length > 0) queue[roll(queue.length)].team = roll(2);
  else mutate([open, red, vault, ...[...units.values()].flatMap((one) => [one.cargo, one.orders])], roll, { circles });
}

async function play(seed, { encoding, isUdp }) {
  const roll = dice(seed);
  const circles = seed % 2 === 0;
  const model = initial();
  /** For each player, what it was to see after each tick. */
  const history = new Map();
  const record = (room, player) =>
    history
      .get(player.id)
      .push([room.now(), describeView(project(model, { ...player.data, ...player.viewpoint }), circles)]);
  let ticks = 0;
  const game = {
    name: "g",
    state: initial,
    shape,
    playerData: () => ({ team: roll(2) }),
    onJoin(room, player) {
      player.viewpoint = { x: 0 };
      history.set(player.id, []);
      record(room, player);
    },
    onTick(room) {
      for (let count = ++ticks > TICKS ? 0 : roll(7); count > 0; count--) {
        const [rolls, isUndone] = [roll(2 ** 30), roll(8) === 0];
        const tracked = () => {
          change(room.state, dice(rolls), circles);
          if (isUndone) throw new Error("undone");
        };
        if (isUndone) expect(() => room.atomically(tracked)).toThrow("undone");
        else [tracked(), change(model, dice(rolls), circles)];
      }
      // The changes put hidden containers at public paths on purpose.
      reveal(room.state);
      for (const player of room.players) {
        if (ticks <= TICKS && roll(15) === 0) player.data.team = roll(2);
        if (ticks <= TICKS && roll(8) === 0) player.viewpoint.x = roll(20) - 10;
        if (ticks <= TICKS + 1) record(room, player);
      }
    },
  };
  const server = createTestServer(game);
  const network = isUdp ? server.createNetwork({ seed, loss: 0.1, reordering: 0.1, delayMs: 15 }) : undefined;
  const clients = [];
  const faults = [];
  let checks = 0;

  async function join() {
    const client = await server.join({ encoding, network });
    const id = Number(client.server.options.get("id"));
    const isBudgeted = clients.length % 3 === 2;
    const copy = circles ? undefined : followChanges(client);
    if (isBudgeted) [...server.room().players].at(-1).budget = 1500;
    client.onDivergence((divergence) => faults.push(divergence));
    client.onReconnect((isResumed) => isResumed || faults.push("not resumed"));
    client.onPatch((time) => {
      const views = history.get(id);
      const index = views.findLastIndex(([at]) => at <= time);
      const actual = describeView(client.state, circles);
      // A patch can leave just before a tick of the same millisecond. Under a budget, it has only some of the changes.
      const isRight = actual === views[index][1] || (views[index][0] === time && actual === views[index - 1]?.[1]);
      if (!isRight && !isBudgeted) faults.push({ time, actual, expected: views[index][1] });
      if (copy && describeView(copy(), false) !== actual)
        faults.push({ time, actual, copy: describeView(copy(), false) });
      checks++;
    });
    clients.push(Object.assign(client, { id }));
  }

  await join();
  while (ticks < TICKS) {
    await server.advance(50 * (1 + roll(8)));
    const event = roll(6);
    if (event < 2 && clients.length < 5) await join();
    else if (event === 2) clients[roll(clients.length)].drop(roll(3) * 400);
  }
  // Over UDP, a break is noticed only after half a minute.
  await server.advance(isUdp ? 60_000 : 15_000);
  expect(faults.slice(0, 1), `seed ${seed}`).toEqual([]);
  expect(fingerprint(server.room().state, { identity: true }), `seed ${seed}`).toBe(
    fingerprint(model, { identity: true }),
  );
  for (const client of clients) {
    expect(describeView(client.state, circles), `seed ${seed}`).toBe(history.get(client.id).at(-1)[1]);
    expect(Object.keys(client.state)).not.toContain("vault");
  }
  return checks;
}

const VARIANTS = [
  { encoding: "text", isUdp: false },
  { encoding: "binary", isUdp: false },
  { encoding: "text", isUdp: true },
  { encoding: "binary", isUdp: true },
];

test.each(VARIANTS)("for one seed, every replica follows a plain model: %j", async (variant) => {
  expect(await play(FIRST_SEED, variant)).toBeGreaterThan(0);
});

test.each(VARIANTS)(
  "with random changes, undos, joins, views and resumes, every replica follows a plain model: %j",
  { tags: ["slow"], timeout: 600_000 },
  async (variant) => {
    let checks = 0;
    for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) checks += await play(seed, variant);
    expect(checks).toBeGreaterThan(100 * SEEDS);
  },
);
