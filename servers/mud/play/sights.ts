// The commands that only show something, such as `look`, `map` and `who`.
import type { Device } from "../device.ts";
import { capitalised, listOf } from "../words.ts";
import { CENTRE, coordinatesOf, DIRECTIONS, leavesWorld, type Place, SIDE, worldBeside } from "../world/grid.ts";
import type { Tile } from "../world/world.ts";
import { fullHealthOf, killsFor, levelOf, MAX_LEVEL, prowessOf, TRAITS, traitOf } from "./character.ts";

const SCENERY = {
  grass: "Long grass sways around you.",
  water: "You wade through cold, clear water.",
  forest: "Old trees shut out the sky.",
};
const MARKS = { grass: ".", water: "~", forest: "T", house: "h" };

const describeTile = (tile: Tile): string =>
  tile.kind === "house" ? `${tile.isPrivate ? "A private house" : "A house"}: ${tile.description}` : SCENERY[tile.kind];

export const describePlace = ({ names }: Device, { world, tile }: Place): string =>
  `${coordinatesOf(tile)} in ${names.ofWorld(world)}`;

export function look(device: Device): void {
  const { saved, names, presence, roster } = device;
  const world = device.world();
  const { tile } = saved.place;
  const exits = DIRECTIONS.filter((way) => world.isOpen(tile, way)).map((way) =>
    leavesWorld(tile, way) ? `${way} (to ${names.ofWorld(worldBeside(roster.worlds, world.id, way))})` : way,
  );
  const company = [
    ...(tile === CENTRE
      ? [`${world.id === saved.id ? "your" : `${names.of(world.id)}'s`} bind stone`, "a merchant"]
      : []),
    ...world.livingAt(tile).map(({ kind }) => `a ${kind}`),
    ...presence.at(saved.place).map((id) => names.of(id)),
  ];
  device.print(`You are at ${describePlace(device, saved.place)}. ${describeTile(world.tile(tile))}`);
  device.print(`${company.length > 0 ? `Here: ${listOf(company)}. ` : ""}Exits: ${exits.join(", ") || "none"}.`);
}

export function showMap(device: Device): void {
  const { saved, presence, names, roster } = device;
  const world = device.world();
  const monsters = world.monsters.filter(({ isAlive }) => isAlive).map(({ tile }) => tile);
  const markOf = (at: number): string => {
    const tile = world.tile(at);
    if (at === saved.place.tile) return "@";
    if (presence.at({ world: world.id, tile: at }).length > 0) return "P";
    if (at === CENTRE) return "$";
    if (monsters.includes(at)) return "M";
    return tile.kind === "house" && tile.isPrivate ? "H" : MARKS[tile.kind];
  };
  const columns = [...Array(SIDE).keys()];
  device.print(`  ${columns.map((x) => ` ${x} `).join(" ")}`.trimEnd());
  for (const y of columns) {
    const row = columns.map((x) => SIDE * y + x);
    device.print(
      `${y} ${row.map((at) => ` ${markOf(at)} ${world.isOpen(at, "east") ? " " : "|"}`).join("")}`.trimEnd(),
    );
    if (row.some((at) => !world.isOpen(at, "south")))
      device.print(`  ${row.map((at) => (world.isOpen(at, "south") ? "   " : "---")).join(" ")}`.trimEnd());
  }
  device.print("@ you  P player  $ merchant  M monster  . grass  ~ water  T forest  h house  H private");
  device.print(
    `This is ${names.ofWorld(world.id)}. ${DIRECTIONS.map((way) => `${capitalised(way)}: ${names.ofWorld(worldBeside(roster.worlds, world.id, way))}.`).join(" ")}`,
  );
}

export function showPlayers(device: Device): void {
  const { saved, presence, names } = device;
  device.print(`${saved.name} (you), level ${levelOf(saved.character)}, at ${describePlace(device, saved.place)}`);
  for (const [id, { level, place }] of presence.members)
    device.print(
      `${names.of(id)}${saved.friends.has(id) ? " (friend)" : ""}, level ${level}, at ${describePlace(device, place)}`,
    );
}

export function showWorlds(device: Device): void {
  const { saved, roster, control, names } = device;
  for (const world of roster.worlds) {
    const controller = control.of(world);
    const rule =
      controller === undefined
        ? "changing hands"
        : `controlled by ${controller === saved.id ? "you" : names.of(controller)}`;
    const ways = DIRECTIONS.filter((way) => worldBeside(roster.worlds, saved.place.world, way) === world);
    let where = "";
    if (world === saved.place.world) where = "; you are in it";
    else if (ways.length > 0) where = `; it lies ${listOf(ways)}`;
    device.print(`${names.ofWorld(world)}: ${roster.isActive(world) ? "active" : "inactive"}, ${rule}${where}`);
  }
}

export function showGroups(device: Device): void {
  const { group } = device;
  for (const id of group.others) device.print(`You hear ${group.describe(id)}.`);
  if (group.others.length === 0)
    device.print("You hear no other group. Start with --peer HOST:PORT or --discover to find one.");
}

export function showCharacter(device: Device): void {
  const { name, id, character } = device.saved;
  const level = levelOf(character);
  const { health, damage, armour } = prowessOf(character);
  const next = level < MAX_LEVEL ? `, ${killsFor(level + 1) - character.kills} more to the next level` : "";
  device.print(`${name} (id ${id}), level ${level}. Kills: ${character.kills}${next}.`);
  device.print(`${capitalised(TRAITS.map((trait) => `${trait} ${traitOf(character, trait)}`).join(", "))}.`);
  device.print(
    `Health ${health} of ${fullHealthOf(character)}, damage ${damage}, armour ${armour}, gold ${character.gold}.`,
  );
}
