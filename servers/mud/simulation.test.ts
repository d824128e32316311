// SEED=7 SCALE=20 npm run test:all -- mud/simulation runs more simulations.
// @module-tag slow
import { expect, test } from "vitest";
import { pick, roll } from "../common/random.ts";
import { createGroup, sheetsOf } from "./mud.fixture.ts";
import { ITEMS, WARES } from "./play/items.ts";
import { CENTRE, DIRECTIONS } from "./world/grid.ts";

const [SEED, SCALE] = [Number(process.env.SEED ?? 0), Number(process.env.SCALE ?? 1)];
const seeds = Array.from({ length: 12 * SCALE }, (_, at) => 1000 * SEED + at);

test.each(seeds)(
  "five peers with loss, crashes, partitions and unlike clocks end alike, and lose no edit: seed %i",
  async (seed) => {
    const party = await createGroup(["ada", "bob", "cy", "di", "ed"], { seed, skew: 0.25 });
    const { peers, dice } = party;
    party.network.change({ loss: 0.2, jitterMs: 300 });
    // The events that the players were told of. The final state is checked against only these.
    const [tiles, exits, bought, stocked] = [new Map(), new Map(), new Map(), new Map()];
    const count = (map, key, more) => map.set(key, (map.get(key) ?? 0) + more);
    const kills = new Map();
    const noteKills = (peer) =>
      peer.device.sheets.listeners.push(
        ({ sheet, key, after }) => key.startsWith("kill/") && kills.set(`${sheet} ${key}`, after),
      );
    for (const peer of peers) {
      Object.assign(peer.saved.character, { gold: 1e6, kills: 1000 });
      noteKills(peer);
    }

    function act(peer) {
      const { place, character } = peer.saved;
      const [way, ware, kind] = [
        pick(dice, DIRECTIONS),
        pick(dice, WARES),
        pick(dice, ["grass", "water", "forest", "house"]),
      ];
      const choice = roll(dice);
      if (choice < 0.1)
        peer.saved.place = { world: pick(dice, peer.device.roster.worlds), tile: pick(dice, [CENTRE, CENTRE, 45]) };
      else if (choice < 0.2)
        peer.saved.place = { world: peer.id, tile: pick(dice, [45, Math.floor(roll(dice, 0, 100))]) };
      else if (choice < 0.35) expect(peer.type(way)).toMatch(/You are at|A wall/);
      else if (choice < 0.5 && /now/.test(peer.type(kind === "house" ? `build house No. ${choice}` : `build ${kind}`)))
        tiles.set(
          `${peer.id} ${place.tile}`,
          kind === "house" ? { kind, isPrivate: false, description: `No. ${choice}` } : { kind },
        );
      else if (choice < 0.55 && /now/.test(peer.type(`${choice < 0.53 ? "close" : "open"} east`)))
        exits.set(`${peer.id} ${place.tile}`, choice >= 0.53);
      else if (choice < 0.6) peer.type("spawn rat");
      else if (choice < 0.62) {
        for (const one of WARES)
          count(stocked, `${peer.id} ${one}`, Math.max(0, 10 - peer.device.world(peer.id).balance(one)));
        peer.type("restock");
      } else if (choice < 0.8) peer.type("fight");
      else peer.type(`buy ${ware}`);
      character.pack.length = 0;
    }

    for (let second = 0; second < 150; second++) {
      const [chance, peer] = [roll(dice), pick(dice, peers)];
      if (chance < 0.05) peer.crash();
      else if (chance < 0.2 && peer.device === undefined) noteKills(Object.assign(peer, peer.start()));
      else if (chance > 0.96) party.split();
      else if (chance > 0.9) {
        const sides = peers.map(() => Math.floor(roll(dice, 0, 3)));
        party.split(...[0, 1, 2].map((side) => peers.filter((_, at) => sides[at] === side)));
      }
      for (const one of peers) if (one.device !== undefined) act(one);
      await party.run(1);
    }

    // One player stays away at first, so that another must control its world.
    const [away, ...others] = peers;
    away.crash();
    for (const peer of others) if (peer.device === undefined) peer.start();
    party.split();
    await party.run(20);
    party.network.change({ loss: 0 });
    for (const present of [others, peers]) {
      if (present === peers) away.start();
      await party.run(45);
      for (const peer of present) expect(sheetsOf(peer)).toEqual(sheetsOf(present[0]));
      for (const { id } of peers) {
        const claimants = present
          .filter(({ device }) => device.saved.id === id || device.control.held.has(id))
          .map((peer) => peer.id);
        expect([claimants.length, new Set(present.map(({ device }) => device.control.of(id)))]).toEqual([
          1,
          new Set(claimants),
        ]);
      }
    }

    const worldOf = (key) => [away.device.world(key.split(" ")[0]), key.split(" ")[1]];
    for (const [key, tile] of tiles) expect(worldOf(key)[0].tile(Number(worldOf(key)[1]))).toEqual(tile);
    for (const [key, isOpen] of exits) expect(worldOf(key)[0].isOpen(Number(worldOf(key)[1]), "east")).toBe(isOpen);
    for (const peer of peers) {
      for (const ware of WARES) {
        const told = peer.lines.filter((line) => line.startsWith(`You buy ${ITEMS[ware].label}`)).length;
        expect(peers.reduce((sum, { id }) => sum + (peer.saved.bought.get(`${id}/${ware}`) ?? 0), 0)).toBe(told);
        for (const { id } of peers) {
          // The controller can have recorded one more sale, for an order whose answer was lost.
          const [sold, taken] = [
            away.device.world(id).soldTo(ware, peer.id),
            peer.saved.bought.get(`${id}/${ware}`) ?? 0,
          ];
          expect([0, 1]).toContain(sold - taken);
          count(bought, `${id} ${ware}`, sold);
        }
      }
      const own = [...kills.keys()].filter((key) =>
        away.device.sheets.get(...key.split(" "))?.text.startsWith(peer.id),
      );
      expect(peer.saved.character.kills - 1000).toBe(own.length);
    }
    for (const [key, sold] of bought)
      expect(worldOf(key)[0].balance(worldOf(key)[1])).toBe(10 + (stocked.get(key) ?? 0) - sold);
    expect(tiles.size).toBeGreaterThan(5);
    expect(kills.size).toBeGreaterThan(0);
    expect(Math.max(...bought.values())).toBeGreaterThan(0);
  },
);

const DEAL = /^mud\.(offer|verdict)$/;
const FAULTS = {
  "the network splits": () => {},
  "the one who offers crashes": (ada) => ada.crash(),
  "the one who answers crashes": (_ada, bob) => bob.crash(),
  "both crash": (...both) => both.map((peer) => peer.crash()),
  "the offer is withdrawn meanwhile": (ada) => ada.type("cancel"),
  "one leaves the group": (_ada, bob) => bob.type("leave"),
};

test.each(Object.keys(FAULTS))(
  "a trade or a duel that is cut off at any point copies and destroys nothing, if %s",
  async (fault) => {
    const outcomes = new Set();
    for (const offer of ["trade bob sword and 7 gold for armour", "duel bob"]) {
      for (let cutAfter = 0; cutAfter <= 5; cutAfter++) {
        for (const answer of ["accept", "decline", "look"]) {
          const party = await createGroup(["ada", "bob"], { seed: cutAfter });
          const [ada, bob] = party.peers;
          bob.walkTo(CENTRE, ada);
          ada.saved.character.pack.push("sword");
          bob.saved.character.pack.push("armour");
          await party.run(1);
          let passed = 0;
          party.passes = (_from, _to, messages) =>
            messages.some(({ name }) => DEAL.test(name)) ? passed++ < cutAfter : passed < cutAfter;
          ada.type(offer);
          await party.run(0.6);
          bob.type(answer);
          await party.run(0.015);
          party.passes = () => false;
          FAULTS[fault](ada, bob);
          await party.run(cutAfter % 2 === 0 ? 1 : 10);
          for (const peer of party.peers) if (peer.device === undefined) peer.start();
          party.split();
          await party.run(3);
          bob.type(answer);
          ada.type("cancel");
          await party.run(3);
          const owned = party.peers
            .map(({ saved: { character } }) => [character.gold, ...character.pack].join())
            .join(" ");
          const possible =
            offer === "duel bob" ? ["200,sword 0,armour", "0,sword 200,armour"] : ["93,armour 107,sword"];
          expect(["100,sword 100,armour", ...(answer === "accept" ? possible : [])]).toContain(owned);
          expect(ada.saved.offers.size).toBe(0);
          outcomes.add(owned);
        }
      }
    }
    expect(outcomes.size).toBeGreaterThanOrEqual(3);
  },
);
