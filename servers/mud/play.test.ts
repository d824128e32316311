import { describe, expect, test } from "vitest";
import { createGroup, createParty } from "./mud.fixture.ts";
import { killsFor, levelOf } from "./play/character.ts";
import { CENTRE, DIRECTIONS, worldBeside } from "./world/grid.ts";

function alone() {
  const party = createParty(["ada"]);
  return Object.assign(party.peers[0], { run: party.run });
}

/** All stand at the centre of the first one's world. */
async function together(...names) {
  const party = await createGroup(names);
  for (const peer of party.peers) peer.walkTo(CENTRE, party.peers[0]);
  await party.run(1);
  for (const peer of party.peers) peer.read();
  return party;
}

describe("alone", () => {
  test("a new character stands by a merchant with ten of each ware", () => {
    const ada = alone();
    expect(ada.read()).toMatch(
      /You are at 5,5 in your world\..*\nHere: your bind stone and a merchant\. Exits: north, east, south, west\./,
    );
    expect(ada.type("stats")).toMatch(
      /level 1\..*2 more.*\nStrength \d+, constitution \d+, agility \d+, intelligence \d+\.\n.*gold 100/,
    );
    expect(ada.type("list").match(/ 10 left/g)).toHaveLength(5);
  });

  test("buying, wearing and using", () => {
    const ada = alone();
    ada.saved.character.gold = 200;
    const damage = () => Number(/damage (\d+)/.exec(ada.type("stats"))[1]);
    const bare = damage();
    ada.type(
      "buy 2 weapons",
      "BUY  Armor",
      "buy a magic potion",
      "b scroll",
      "equip sword left",
      "wield sword",
      "wear armour",
    );
    expect(ada.type("i")).toBe(
      "You have 75 gold, and carry a magic potion and a return scroll (2 of 10 slots).\nIn your right hand: sword. In your left hand: sword. On your body: armour.",
    );
    expect(damage()).toBe(bare + 8);
    ada.type("drink potion", "n", "n", "read scroll", "remove left", "drop sword");
    expect(damage()).toBeGreaterThan(bare + 8);
    expect(ada.saved.place.tile).toEqual(CENTRE);
    expect(ada.saved.character.pack).toEqual([]);
    ada.type("buy 10 herbs");
    expect([ada.type("buy scroll"), ada.type("remove armour")]).toEqual(
      Array(2).fill(expect.stringContaining("slots are full")),
    );
    expect(ada.type("drop herb", "buy herb")).toContain("sold the last herb");
    expect(ada.type("restock", "buy herb")).toContain("You buy a healing herb");
  });

  test("building shows on the map", () => {
    const ada = alone();
    ada.type(
      "n",
      "build house A mill, with a <red> wheel.",
      "lock",
      "close west",
      "close north",
      "e",
      "build water",
      "e",
      "build forest",
      "s",
      "spawn troll",
      "s",
    );
    expect(ada.type("map").split("\n").slice(4, 9)).toEqual([
      "3  .   .   .   .   .   .   .   .   .   .",
      "                      ---",
      "4  .   .   .   .   . | H   ~   T   .   .",
      "5  .   .   .   .   .   $   .   M   .   .",
      "6  .   .   .   .   .   .   .   @   .   .",
    ]);
    expect(ada.type("n", "n", "w", "w")).toMatch(
      /A private house: A mill, with a <red> wheel\.\nExits: east, south\.$/,
    );
  });

  test("a fight goes on by itself, pays, and raises the level; the monster comes back", async () => {
    const ada = alone();
    ada.type("buy sword", "equip sword", "n", "spawn rat", "spawn rat");
    for (const _ of [1, 2]) {
      ada.type("k rat");
      await ada.run(8);
    }
    expect(ada.read()).toMatch(
      /You kill the rat, and find 3 gold\.\n.*You kill the rat, and find 3 gold\. You are now level 2\./s,
    );
    expect([ada.saved.character.gold, ada.type("look")]).toEqual([76, expect.not.stringContaining("rat")]);
    await ada.run(31);
    expect(ada.type("look")).toContain("a rat and a rat");
  });

  test("a troll kills, and one can flee", async () => {
    const ada = alone();
    expect(ada.type("n", "spawn troll", "fight", "n")).toContain("You flee.");
    ada.type("s", "fight");
    await ada.run(20);
    expect([ada.read(), ada.saved.place.tile, ada.saved.character.gold]).toEqual([
      expect.stringContaining("strikes you down"),
      CENTRE,
      90,
    ]);
  });

  test("a monster keeps its wounds, and takes more from one who comes back", async () => {
    const ada = alone();
    Object.assign(ada.saved.character, { kills: 30 });
    ada.type("n", "spawn troll", "spawn rat");
    for (const [kind, seconds] of [
      ["troll", 2],
      ["rat", 0],
      ["troll", 1],
    ]) {
      ada.type("e", "w", `fight ${kind}`);
      await ada.run(seconds);
    }
    const blows = [...ada.read().matchAll(/hit the troll for (\d+)\. It has (\d+)/g)];
    expect(blows.reduce((sum, [, damage]) => sum + Number(damage), Number(blows.at(-1)[2]))).toBe(90);
  });

  test("join listens for a while, and then says how to be heard", async () => {
    const ada = alone();
    ada.type("join");
    await ada.run(5);
    expect(ada.read()).toContain("--peer HOST:PORT");
  });

  test("level N takes N kills, up to 20", () => {
    expect([0, 1, 2, 4, 5, 208, 209, 5000].map((kills) => levelOf({ kills }))).toEqual([1, 1, 2, 2, 3, 19, 20, 20]);
    expect(killsFor(20) - killsFor(19)).toBe(20);
  });

  test("the merchant talks, gives once, sells and strikes", () => {
    const ada = alone();
    expect(ada.type("talk")).toMatch(/^The merchant: Well met.*\n {2}1\. Show me your wares\./);
    expect(ada.type("3", "1", "3")).toContain("You have had yours");
    ada.type("1", "1", "5");
    expect(ada.saved.character.pack).toEqual(["herb", "scroll"]);
    expect(ada.type("talk", "4", "2")).toContain("cudgel hits you for 12");
    expect(ada.type("use herb")).toMatch(/have (\d+) of \1 health/);
    expect(ada.type("talk", "n", "1")).toContain("Type talk first");
  });

  test.each([
    ["lok", "Did you mean look or lock?"],
    ["st", "level 1"],
    ["re", "Did you mean rename, remove or restock?"],
    ["hello there", "say before words"],
    ["constructor", "no command"],
    ["help constructor", "no command"],
    ["help say", "say TEXT ('): speak"],
    ["help building", "spawn rat|wolf"],
    ["go up", "Choose north, east, south or west, as in: go north"],
    ["say", "as in: say hello"],
    ["'hi", "with nobody here to hear it: hi"],
    [`say ${"é".repeat(201)}`, "Keep it to 200"],
    ["say \x1b[2J", "control character"],
    ["x".repeat(5000), "too long"],
    ["buy", "Choose sword, armour, herb, potion or scroll"],
    ["buy s", "Choose sword or scroll"],
    ["buy 0 herb", "Buy from 1"],
    ["buy 4 swords", "That costs 120 gold, and you have 100"],
    ["n;buy herb", "The merchant is at 5,5"],
    ["equip herb", "Type: use herb"],
    ["use sword", "Type: equip sword"],
    ["equip sword", "buy sword"],
    ["buy herb;use herb", "not hurt"],
    ["fight", "no monster here"],
    ["talk;9", "from 1 to 5"],
    ["build castle", "grass, water, forest or house"],
    ["build house", "Add the words"],
    ["lock", "no house here"],
    ["build house Mine;lock", "open to all"],
    ["n;n;n;n;n;close north", "always open"],
    ["spawn rat", "Take a step first"],
    [`n;${"spawn rat;".repeat(10)}spawn rat`, "has its 10 monsters"],
    ["close north;n", "You can go east, south or west"],
    ["home", "use scroll"],
    ["send bob hi", "friend bob"],
    ["trade", "trade bob sword for 25 gold"],
    ["trade bob 2 herbs for 5", "one item"],
    ["trade bob -5 gold", "one item"],
    ["duel bob", "Nobody else is on this tile"],
    ["accept", "Nobody is waiting"],
    ["leave", "in no group"],
  ])("%s is answered with %s", (lines, answer) => {
    const ada = alone();
    expect(
      lines
        .split(";")
        .map((line) => ada.type(line))
        .at(-1),
    ).toContain(answer);
  });
});

test("every border leads to another world, and the opposite way leads back", () => {
  for (let count = 1; count <= 32; count++) {
    const worlds = Array.from({ length: count }, (_, at) => `w${at}`);
    for (const world of worlds) {
      for (const [at, way] of DIRECTIONS.entries()) {
        const next = worldBeside(worlds, world, way);
        expect([worldBeside(worlds, next, DIRECTIONS[(at + 2) % 4]), next !== world]).toEqual([world, count > 1]);
      }
    }
  }
});

describe("together", () => {
  test("speech reaches the tile once and in order, through loss", async () => {
    const party = await together("ada", "bob", "cy");
    const [ada, bob, cy] = party.peers;
    cy.type("n");
    await party.run(1);
    party.network.change({ loss: 0.3, jitterMs: 200 });
    for (const word of ["one", "two", "three"]) ada.type(`say ${word}`);
    await party.run(8);
    expect([bob, cy].map((peer) => peer.read().match(/ada says: .*/g))).toEqual([
      ["ada says: one", "ada says: two", "ada says: three"],
      null,
    ]);
    expect(ada.type("who")).toContain("cy, level 1, at 5,4 in your world");
  });

  test("friends need consent, get a local name if theirs is taken, and are reached anywhere", async () => {
    const party = await together("ada", "bob", "bob", "cy");
    const [ada, first, second, cy] = party.peers;
    expect(ada.type("friend bob")).toMatch(/^Say which: bob#\w{4} or bob#\w{4}\./);
    ada.type(...[first, second].map(({ id }) => `friend bob#${id.slice(0, 4)}`), "friend cy");
    await party.run(1);
    for (const [peer, word] of [
      [first, "yes"],
      [second, "accept ada"],
      [cy, "no"],
    ]) {
      peer.type(word, "n");
      await party.run(1);
    }
    expect(ada.read()).toMatch(/so you call them bob2.*cy has turned you down/s);
    ada.type("rename bob2 Robert", "send robert psst", "unfriend bob");
    await party.run(1);
    expect([first.read(), second.read()]).toEqual([
      expect.stringContaining("no longer your friend"),
      expect.stringContaining("ada sends: psst"),
    ]);
    expect([ada.type("friends"), ada.type("send cy hi")]).toEqual([
      "Your friends (1 of 20): Robert.",
      expect.stringContaining("Try Robert"),
    ]);
    for (let count = 0; count < 19; count++) ada.saved.friends.set(String(count).padStart(16, "0"), `f${count}`);
    expect(ada.type("friend cy")).toContain("You have 20 friends");
  });

  test("a trade needs consent, the goods and room, and can be withdrawn", async () => {
    const party = await together("ada", "bob");
    const [ada, bob] = party.peers;
    const goods = () => party.peers.map(({ saved: { character } }) => [character.gold, ...character.pack].join());
    const step = async (peer, ...lines) => {
      const said = peer.type(...lines);
      await party.run(1);
      return said;
    };
    await step(ada, "buy sword", "trade bob a sword and 5 gold for herb");
    expect([bob.read(), await step(bob, "accept")]).toEqual([
      expect.stringContaining("ada offers you a sword and 5 gold for a healing herb"),
      expect.stringContaining("You have no herb"),
    ]);
    await step(bob, "buy herb");
    await step(bob, "accept");
    expect(goods()).toEqual(["65,herb", "100,sword"]);
    for (const [peer, word] of [
      [bob, "decline"],
      [ada, "cancel"],
    ]) {
      await step(ada, "give bob herb");
      await step(peer, word);
    }
    await step(bob, "buy 9 herb");
    await step(ada, "trade bob herb for 1g");
    expect(await step(bob, "y")).toContain("slots are full");
    await party.run(60);
    expect(goods()[0]).toBe("65,herb");
  });

  test("a duel needs consent, and the winner takes all", async () => {
    const party = await together("ada", "bob");
    const [ada, bob] = party.peers;
    const golds = () => party.peers.map(({ saved }) => saved.character.gold);
    bob.saved.character.kills = 209;
    for (const [challenger, other, word, result] of [
      [ada, bob, "decline", [100, 100]],
      [bob, ada, "accept", [0, 200]],
      [ada, bob, "accept", [0, 200]],
    ]) {
      challenger.type(`duel ${other.name}`, `friend ${other.name}`);
      await party.run(1);
      expect(other.type(word)).toContain(`or ${word} ${challenger.name} duel`);
      other.type(`${word} ${challenger.name} duel`, "decline");
      await party.run(1);
      expect(golds()).toEqual(result);
    }
    expect(ada.read()).toMatch(/After \d+ rounds?, bob beats you and takes your 100 gold/);
  });

  test("a guest cannot build or enter a private house, and gets out when it is walled in", async () => {
    const party = await together("ada", "bob");
    const [ada, bob] = party.peers;
    ada.type("n", "build house Mine", "lock", "s", "s");
    await party.run(1);
    expect([bob.type("build water"), bob.type("n")]).toEqual([
      expect.stringContaining("only your own"),
      expect.stringContaining("only ada can enter"),
    ]);
    bob.type("s");
    ada.type(...DIRECTIONS.map((way) => `close ${way}`));
    await party.run(1);
    expect([bob.type("n"), bob.type("home")]).toEqual([
      expect.stringContaining("type home"),
      expect.stringContaining("5,5 in your world"),
    ]);
  });

  test("two who fight one monster share its wounds, and one gets the kill", async () => {
    const party = await together("ada", "bob");
    party.peers[0].type("n", "spawn wolf");
    await party.run(1);
    party.peers[1].type("n");
    for (const peer of party.peers) peer.type("fight");
    await party.run(10);
    expect(party.peers.map((peer) => /You kill the wolf|has killed the wolf/.exec(peer.read())[0]).sort()).toEqual([
      "You kill the wolf",
      "has killed the wolf",
    ]);
  });
});
