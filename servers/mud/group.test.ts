import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createMessage } from "zstar/protocol";
import { createGroup, createParty, sheetsOf } from "./mud.fixture.ts";
import { CENTRE } from "./world/grid.ts";

const controllersOf = (world, peers) =>
  peers.filter(({ device }) => device.control.isOwn(world.id)).map(({ name }) => name);

test("a group is heard, and joined only by choice; then every member has every world", async () => {
  const party = createParty(["ada", "bob", "cy"]);
  const [ada, bob, cy] = party.peers;
  ada.type("n", "build house A mill.");
  await party.run(10);
  expect([bob.read(), bob.type("who")]).toEqual([
    expect.stringContaining("You hear the group of ada (1 world)"),
    expect.not.stringContaining("ada"),
  ]);
  expect(bob.type("join")).toContain("Add a player's name");
  bob.type("join ada");
  await party.run(3);
  cy.type("join");
  await party.run(3);
  expect([sheetsOf(bob), sheetsOf(cy)]).toEqual([sheetsOf(ada), sheetsOf(ada)]);
  cy.walkTo(45, ada);
  expect([cy.type("look"), cy.type("join")]).toEqual([
    expect.stringMatching(/A house: A mill\.\nHere: ada\./),
    expect.stringContaining("leave first"),
  ]);
});

test("two who join each other at once end in one group", async () => {
  const party = createParty(["ada", "bob"]);
  await party.run(2);
  for (const peer of party.peers) peer.type("join");
  await party.run(4);
  expect(party.peers.map((peer) => peer.type("who").split("\n").length)).toEqual([2, 2]);
});

test("a join can come before the group is heard, and follows one who joins another at that moment", async () => {
  const party = createParty(["ada", "bob", "cy", "di"]);
  const [ada, bob, , di] = party.peers;
  await party.run(2);
  ada.type("join bob");
  bob.type("join cy");
  await party.run(4);
  di.start();
  di.type("join");
  await party.run(4);
  expect(party.peers.map((peer) => peer.type("who").split("\n").length)).toEqual([4, 4, 4, 4]);
});

describe("with only a seed to announce to", () => {
  async function seeded() {
    const party = await createGroup(["ada", "bob", "cy"]);
    const [ada, bob, cy] = party.peers;
    party.seeds = [ada];
    cy.walkTo(CENTRE, bob);
    ada.crash();
    await party.run(6);
    return { party, bob, cy };
  }

  test("two who have purged each other meet again", async () => {
    const { party, bob, cy } = await seeded();
    party.split([bob], [cy]);
    await party.run(6);
    for (const peer of [bob, cy]) peer.type("purge *");
    party.split();
    await party.run(10);
    expect(bob.device.roster.has(cy.id)).toBe(true);
    expect(sheetsOf(bob)).toEqual(sheetsOf(cy));
  });

  test("an offer comes back from one who is no longer known, and blocks no duel meanwhile", async () => {
    const { party, bob, cy } = await seeded();
    party.split([bob], [cy]);
    bob.type("trade cy 50 gold", "cancel");
    expect(bob.device.deals.isOffering).toBe(false);
    bob.type("leave");
    await party.run(6);
    cy.type("purge *", "leave");
    party.split();
    await party.run(4);
    expect(bob.saved.character.gold).toBe(100);
  });
});

test("after a purge, a world that comes back still pays for kills, and knows its sales", async () => {
  const party = await createGroup(["ada", "bob"]);
  const [ada, bob] = party.peers;
  bob.saved.character.kills = 300;
  ada.type("n", "spawn rat");
  for (const isBack of [false, true]) {
    if (isBack) ada.start();
    else await party.run(1).then(ada.crash);
    await party.run(6);
    bob.walkTo(CENTRE, ada);
    bob.type("buy 3 herbs", "n", "fight");
    await party.run(6);
    if (!isBack) bob.type("purge ada");
  }
  expect([bob.saved.character.kills, ada.device.world().stock("herb")]).toEqual([302, 4]);
});

test("when an owner stops answering, one member takes over, play goes on, and the owner takes it all back", async () => {
  const party = await createGroup(["ada", "bob", "cy"]);
  const [ada, bob, cy] = party.peers;
  bob.walkTo(CENTRE, ada);
  ada.crash();
  bob.type("buy sword");
  await party.run(3);
  expect([controllersOf(ada, [bob, cy]), bob.saved.character.pack]).toEqual([[], []]);
  await party.run(3);
  expect([controllersOf(ada, [bob, cy]).length, bob.saved.character.pack]).toEqual([1, ["sword"]]);
  expect(cy.type("worlds")).toMatch(/ada's world: inactive, controlled by (you|bob)/);
  ada.start();
  await party.run(3);
  expect([controllersOf(ada, party.peers), ada.type("list")]).toEqual([
    ["ada"],
    expect.stringMatching(/sword .* 9 left/),
  ]);
});

test.each([
  ["bob", 0],
  ["cy", 1],
])(
  "of two stand-ins, %s stays, having held the world longest, though the other's clock says otherwise",
  async (name, first) => {
    const party = await createGroup(["ada", "bob", "cy"]);
    const [ada, ...others] = party.peers;
    const [early, late] = [others[first], others[1 - first]];
    late.device.beats += 1e6;
    party.split([ada, late], [early]);
    await party.run(20);
    ada.crash();
    await party.run(15);
    expect(controllersOf(ada, others)).toEqual(["bob", "cy"]);
    party.split();
    await party.run(2);
    expect([controllersOf(ada, others), late.read()]).toEqual([
      [name],
      expect.stringContaining(`${name} now controls ada's world`),
    ]);
  },
);

describe("a player who comes back", () => {
  async function visit() {
    const party = await createGroup(["ada", "bob", "cy"]);
    party.peers[1].walkTo(12, party.peers[0]);
    return party;
  }

  test("from a crash, or after leaving, is where it was", async () => {
    const party = await visit();
    const [ada, bob] = party.peers;
    bob.start();
    await party.run(6);
    expect(bob.saved.place).toEqual({ world: ada.id, tile: 12 });
    bob.type("leave");
    await party.run(3);
    expect([bob.saved.place, bob.type("worlds"), ada.read()]).toEqual([
      { world: bob.id, tile: CENTRE },
      "your world: active, controlled by you; you are in it",
      expect.stringContaining("bob has left the game"),
    ]);
    bob.type("join");
    await party.run(3);
    expect(bob.saved.place).toEqual({ world: ada.id, tile: 12 });
  });

  test("is at its bind spot if that world was purged, and a purged owner brings its world back", async () => {
    const party = await visit();
    const [ada, bob, cy] = party.peers;
    ada.type("build forest");
    expect(cy.type("purge ada")).toContain("No world is inactive");
    for (const peer of [ada, bob]) peer.crash();
    await party.run(6);
    expect(cy.type("purge ada")).toBe("ada's world has been purged.");
    expect(Object.keys(sheetsOf(cy))).not.toContain(ada.id);
    bob.start();
    await party.run(3);
    expect([bob.saved.place, bob.read()]).toEqual([
      { world: bob.id, tile: CENTRE },
      expect.stringContaining("no longer on the map"),
    ]);
    ada.start();
    await party.run(4);
    expect([cy.device.world(ada.id).tile(CENTRE), sheetsOf(bob)]).toEqual([{ kind: "forest" }, sheetsOf(ada)]);
  });
});

describe("when a partition heals", () => {
  /** Two players stand in ada's world on different sides of a partition, and each controls that world. */
  async function apart(...preparation) {
    const party = await createGroup(["ada", "bob"]);
    const [ada, bob] = party.peers;
    bob.walkTo(CENTRE, ada);
    ada.type(...preparation);
    await party.run(1);
    party.split([ada], [bob]);
    await party.run(6);
    const heal = async () => {
      party.split();
      await party.run(4);
      expect([sheetsOf(bob), controllersOf(ada, party.peers)]).toEqual([sheetsOf(ada), ["ada"]]);
    };
    return { ada, bob, heal, run: party.run };
  }

  test("edits, sales and a restock from both sides all survive", async () => {
    const { ada, bob, heal } = await apart("buy 4 herbs");
    ada.type("restock", "buy herb", "build water");
    bob.type("buy 2 herbs");
    await heal();
    expect([bob.type("list"), bob.type("look"), ada.read() + bob.read()]).toEqual([
      expect.stringMatching(/herb .* 7 left/),
      expect.stringContaining("water"),
      expect.not.stringContaining("split"),
    ]);
  });

  test("those who have bought the same last wares are told, and a restock makes up for it", async () => {
    const { ada, bob, heal } = await apart();
    for (const peer of [ada, bob]) peer.type("buy 7 herbs");
    await heal();
    for (const peer of [ada, bob])
      expect([peer.read(), peer.type("list")]).toEqual([
        expect.stringContaining("both sides bought the last herb"),
        expect.stringMatching(/herb .* 0 left/),
      ]);
    expect(ada.type("restock", "list")).toMatch(/herb .* 10 left/);
  });

  test("a monster that both sides have killed counts on its owner's side, and the other is told", async () => {
    const { ada, bob, heal, run } = await apart("n", "spawn rat");
    bob.type("n");
    for (const peer of [ada, bob]) peer.type("fight");
    await run(12);
    const scores = () => [ada, bob].map(({ saved: { character } }) => [character.kills, character.gold]);
    expect(scores()).toEqual([
      [1, 103],
      [1, 103],
    ]);
    await heal();
    expect([scores(), bob.read()]).toEqual([
      [
        [1, 103],
        [0, 100],
      ],
      expect.stringContaining("ada killed the same rat in ada's world as you"),
    ]);
  });

  test("one who stands in what has become a private house is shown out", async () => {
    const { ada, bob, heal } = await apart();
    ada.type("n", "build house Mine", "lock");
    bob.type("n");
    await heal();
    expect([bob.saved.place.tile, bob.read()]).toEqual([
      CENTRE,
      expect.stringContaining("has made this a private house"),
    ]);
  });

  test("a purge does not hold against an owner who was playing", async () => {
    const { ada, bob, heal } = await apart("build forest");
    bob.type("purge ada");
    await heal();
    expect([bob.read(), bob.device.world(ada.id).tile(CENTRE).kind]).toEqual([
      expect.stringContaining("ada's world is back on the map"),
      "forest",
    ]);
  });
});

test("a world takes 20 players, also when two halves of a group have each filled it; datagrams stay small", {
  tags: ["slow"],
}, async () => {
  const party = await createGroup(Array.from({ length: 23 }, (_, at) => `p${at}`));
  const [owner, ...guests] = party.peers;
  const inside = () => party.peers.filter(({ saved }) => saved.place.world === owner.id);
  party.split(party.peers.slice(0, 12), party.peers.slice(12));
  await party.run(5);
  for (const guest of guests) guest.saved.place = { world: owner.id, tile: 0 };
  party.split();
  await party.run(3);
  const out = guests.filter((guest) => !inside().includes(guest));
  expect(inside().length).toEqual(20);
  expect(inside().includes(owner)).toBe(true);
  expect(out.map((guest) => guest.read())).toEqual(Array(3).fill(expect.stringContaining("More than 20")));
  const { worlds } = owner.device.roster;
  out[0].saved.place = { world: worlds.at(worlds.indexOf(owner.id) - 1), tile: 9 };
  expect(out[0].type("east")).toEqual(expect.stringContaining("has its 20 players"));
  expect(party.largest).toBeLessThan(1150);
});

test("a copy of a data folder is noticed", async () => {
  const party = createParty(["ada", "bob"]);
  const [ada, copy] = party.peers;
  Object.assign(copy, { saved: ada.saved }).start();
  await party.run(5);
  expect(ada.read().match(/has a copy of your data folder/g)).toHaveLength(1);
});

test("whatever a member sends, the device goes on, prints only lines, and keeps only sound entries", async () => {
  const party = await createGroup(["ada", "bob"]);
  const [ada, bob] = party.peers;
  const seen = new Map();
  party.passes = (from, _to, messages) => messages.map((one) => from === bob && seen.set(one.name, one));
  ada.type("n", "spawn rat", "s", "friend bob");
  bob.walkTo(CENTRE, ada);
  await party.run(1);
  bob.type("buy herb", "say hi", "trade ada 1 gold", "n", "fight", "restock");
  ada.type("trade bob 2 gold");
  await party.run(3);
  bob.type("decline ada friend");
  for (const [name, signature, ...values] of [
    ["entry", "ssis", ada.id, "tile/1", 1, "water"],
    ["sheets", "[*s[*i", [ada.id], [1]],
    ["buckets", "s[16i", ada.id, Array(16).fill(0)],
    ["verdict", "issis", 1, ada.id, "", 0, "won 1"],
    ["address", "ss", ada.id, "10.0.0.9:1"],
    ["sale", "ssii", ada.id, "herb", 1, 1],
    ["struck", "siiii", ada.id, 0, 1, 1, 1],
  ])
    seen.set(name, createMessage(`mud.${name}`, signature, ...values));
  const keys = [
    "tile/0",
    "tile/55",
    "tile/100",
    "tile/01",
    "exit/9/east",
    "monster/0",
    "life/0",
    "kill/0/1",
    "supply/herb",
    `sold/herb/${bob.id}`,
    "__proto__",
  ];
  const words = fc.constantFrom(
    ada.id,
    bob.id,
    "roster",
    "",
    "\x1b[2J\n",
    "x".repeat(300),
    "private Mine",
    "open a\nb",
    "dragon 5",
    "rat 99",
    "purged ada",
    "in \x07",
    `${ada.id} ada rat`,
    "constructor",
    "won 99999",
    ...keys,
  );
  const numbers = fc.constantFrom(-(2 ** 31), -1, 0, 1, 9, 100, 2 ** 30, 2 ** 31 - 1);
  const vary = (value) =>
    Array.isArray(value)
      ? fc.tuple(...value.map(vary))
      : fc.oneof(fc.constant(value), fc.constant(value), typeof value === "string" ? words : numbers);
  const messages = fc.oneof(
    ...Array.from(seen.values(), (one) => vary([...one.values]).map((values) => ({ ...one, values }))),
  );
  for (const [at, batch] of fc.sample(fc.array(messages, { minLength: 5 }), { seed: 1, numRuns: 1500 }).entries()) {
    ada.device.receive([seen.get("mud.from"), ...batch], bob.address);
    ada.device.tick();
    if (at % 10 === 0)
      ada.type(
        "accept bob trade",
        "map",
        "who",
        "worlds",
        "i",
        "restock",
        "build grass",
        "buy herb",
        "drop herb",
        "look",
      );
  }
  expect(ada.lines.filter((line) => /\p{Cc}|undefined|NaN/u.test(line) || line.length > 500)).toEqual([]);
  const world = ada.device.world(ada.id);
  expect(world.admits(0, bob.id)).toBe(true);
  expect(world.admits(CENTRE, bob.id)).toBe(true);
  expect(world.isOpen(9, "east")).toBe(true);
  expect(ada.device.roster.has(ada.id)).toBe(true);
  expect(ada.saved.character.pack.length).toBeLessThanOrEqual(10);
  expect(ada.saved.character.gold).toBeGreaterThanOrEqual(0);
});
