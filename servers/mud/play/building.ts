// The commands by which an owner changes its world. Only the owner's device writes the entries for tiles, walls,
// monsters and restocking, so those entries never conflict.
import type { Device } from "../device.ts";
import { CommandError, choose, lineOf } from "../words.ts";
import { CENTRE, DIRECTIONS, isBorder, leavesWorld } from "../world/grid.ts";
import { FULL_STOCK, MAX_MONSTERS, type World } from "../world/world.ts";
import { WARES } from "./items.ts";
import { MONSTER_KINDS } from "./monsters.ts";

/** The world and the tile where the player stands. Throws unless that world is the player's own. */
function site(device: Device): [world: World, tile: number] {
  const { place, id } = device.saved;
  if (place.world !== id)
    throw new CommandError("You can change only your own world. Type worlds to see the way there.");
  return [device.world(), place.tile];
}

export function build(device: Device, word: string, words: string): void {
  const [world, tile] = site(device);
  const kind = choose(word, ["grass", "water", "forest", "house"], "build forest");
  const old = world.tile(tile);
  if (kind !== "house" && words !== "") throw new CommandError(`Only a house has a description. Type: build ${kind}`);
  if (kind !== "house") world.setTile(tile, { kind });
  else
    world.setTile(tile, {
      kind,
      isPrivate: old.kind === "house" && old.isPrivate,
      description: lineOf(words, "build house A cottage with a blue door."),
    });
  device.print(
    kind === "house"
      ? "This tile is now a house. Type lock to make it private, or unlock to open it."
      : `This tile is now ${kind}.`,
  );
}

export function setPrivate(device: Device, isPrivate: boolean): void {
  const [world, tile] = site(device);
  const house = world.tile(tile);
  if (house.kind !== "house")
    throw new CommandError("There is no house here. Make one first, as in: build house A cottage with a blue door.");
  if (isPrivate && (isBorder(tile) || tile === CENTRE))
    throw new CommandError("The border and the centre are open to all. Build your private house on another tile.");
  world.setTile(tile, { ...house, isPrivate });
  device.print(`This house is now ${isPrivate ? "private" : "open"}.`);
}

export function setExit(device: Device, word: string, isOpen: boolean): void {
  const [world, tile] = site(device);
  const direction = choose(word, DIRECTIONS, `${isOpen ? "open" : "close"} north`);
  if (leavesWorld(tile, direction))
    throw new CommandError("A border exit joins the worlds, and is always open. Choose another side.");
  world.setExit(tile, direction, isOpen);
  device.print(`The way ${direction} is now ${isOpen ? "open" : "closed"}.`);
}

export function spawn(device: Device, word: string): void {
  const [world, tile] = site(device);
  const kind = choose(word, MONSTER_KINDS, "spawn wolf");
  const taken = world.monsters.map(({ slot }) => slot);
  const slot = [...Array(MAX_MONSTERS).keys()].find((one) => !taken.includes(one));
  if (tile === CENTRE) throw new CommandError("The merchant will have no monster at the centre. Take a step first.");
  if (slot === undefined)
    throw new CommandError(`Your world has its ${MAX_MONSTERS} monsters. Go to one and type banish.`);
  world.setMonster(slot, tile, kind);
  device.print(`A ${kind} now lives here (${taken.length + 1} of ${MAX_MONSTERS} monsters).`);
}

export function banish(device: Device, word: string): void {
  const [world, tile] = site(device);
  const here = world.monsters.filter((monster) => monster.tile === tile);
  const kinds = [...new Set(here.map(({ kind }) => kind))];
  if (kinds[0] === undefined) throw new CommandError("No monster lives on this tile. Type map to see where they do.");
  const kind = word === "" ? kinds[0] : choose(word, kinds, `banish ${kinds[0]}`);
  world.setMonster(here.find((monster) => monster.kind === kind)?.slot as number, tile);
  device.print(`The ${kind} is gone for good.`);
}

export function restock(device: Device): void {
  for (const ware of WARES) device.world(device.saved.id).restock(ware);
  device.print(`Your merchant has ${FULL_STOCK} of everything again.`);
}
