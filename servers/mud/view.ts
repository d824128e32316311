import type { Audience, Vector } from "zstar";
import { box, column, type Span, wedge } from "../common/blocks.ts";
import { type Face, meshOf, type Rgb, shaded } from "../common/faces.ts";
import { COLORS } from "../common/figure.ts";
import type { Device } from "./device.ts";
import { fullHealthOf, levelOf, prowessOf } from "./play/character.ts";
import { MONSTER_KINDS } from "./play/monsters.ts";
import { describePlace } from "./play/sights.ts";
import { hashOf } from "./words.ts";
import { CENTRE, DIRECTIONS, SIDE, worldBeside, xOf, yOf } from "./world/grid.ts";
import { MAX_MONSTERS, MAX_PLAYERS, type World } from "./world/world.ts";

// The ids of the meshes. Each row of tiles is also a mesh and an object, both with the row's number as their id.
const PAWN = 20;
const BEAST = 21;
// The ids of the objects. Each sign has a mesh with the same id as its object.
const OWN = 30;
const FIRST_BEAST = 40;
const FIRST_OTHER = 60;
const FIRST_SIGN = 90;
const GROUND: Readonly<Record<string, Rgb>> = {
  grass: [0.42, 0.66, 0.3],
  water: [0.22, 0.48, 0.85],
  forest: [0.25, 0.48, 0.24],
  house: [0.66, 0.6, 0.48],
};
const FURS: readonly Rgb[] = [
  [0.6, 0.5, 0.45],
  [0.35, 0.35, 0.42],
  [0.6, 0.75, 0.1],
  [0.5, 0.2, 0.55],
];
const SIGNS: readonly [place: Vector, turn: number][] = [
  [[4.5, 0.5, -1.2], 0],
  [[10.1, 0, 4.5], -90],
  [[4.5, 0, 10], 0],
  [[-1.1, 0, 4.5], 90],
];
const STONE: Rgb = [0.7, 0.7, 0.74];

const around = (middle: number, half: number): Span => [middle - half, middle + half];

function facesOf(world: World, at: number): Face[] {
  const x = xOf(at);
  const z = yOf(at);
  const tile = world.tile(at);
  const solids = [
    box(
      around(x, 0.5),
      [-0.4, tile.kind === "water" ? -0.08 : 0],
      around(z, 0.5),
      shaded(GROUND[tile.kind] as Rgb, (x + z) % 2 ? 1 : 0.93),
    ),
  ];
  if (tile.kind === "forest")
    for (const side of [-0.28, 0.28])
      solids.push(column(x + side, [0, 0.8], z - 0.22, [0.22, 0], [0.1, 0.36, 0.18], 5));
  if (tile.kind === "house") {
    const roof: Rgb = tile.isPrivate ? [0.25, 0.25, 0.35] : [0.8, 0.3, 0.2];
    solids.push(box(around(x, 0.3), [0, 0.35], [z - 0.45, z - 0.05], [0.95, 0.9, 0.78]));
    solids.push(
      wedge([x - 0.38, x], 0.33, [z - 0.48, z], "x", [0.35, 0.65], roof),
      wedge([x, x + 0.38], 0.33, [z - 0.48, z], "x", [0.65, 0.35], roof),
    );
  }
  if (at === CENTRE)
    solids.push(
      column(x - 0.33, [0, 0.8], z - 0.3, [0.13, 0.07], STONE, 4),
      column(x + 0.27, [0, 0.6], z - 0.25, [0.25, 0], [1, 0.8, 0.2], 6),
    );
  if (!world.isOpen(at, "east")) solids.push(box(around(x + 0.5, 0.05), [0, 0.35], around(z, 0.5), STONE));
  if (!world.isOpen(at, "south")) solids.push(box(around(x, 0.5), [0, 0.35], around(z + 0.5, 0.05), STONE));
  return solids.flat();
}

/** Draws the world that the player is in as a board, for the viewer. */
export class View {
  private readonly room: Audience;
  /**
   * The id and the checksums of the world whose tiles were last drawn. Building the rows is slow, so it is done only
   * when this value changes.
   */
  private drawn = "";

  constructor(room: Audience) {
    this.room = room;
    const white: Rgb = [1, 1, 1];
    room.send("sky", [0.07, 0.09, 0.16]);
    room.send("camera", [4.5, 12.5, 13.6], [-55.5, 0, 0], 42);
    room.send(
      "meshInline",
      PAWN,
      ...meshOf([...column(0, [0, 0.45], 0, [0.2, 0.08], white), ...column(0, [0.45, 0.68], 0, [0.13, 0.11], white)]),
    );
    const body = [
      box([-0.25, 0.15], [0.08, 0.3], [-0.1, 0.1], white),
      box([0.1, 0.32], [0.2, 0.42], [-0.11, 0.11], white),
      box([0.2, 0.28], [0.32, 0.37], [-0.12, 0.12], [1, 0, 0]),
    ];
    room.send("meshInline", BEAST, ...meshOf(body.flat()));
    for (let row = 0; row < SIDE; row++) room.send("object", row, row, [0, 0, 0]);
    for (const [at, [place, turn]] of SIGNS.entries()) {
      room.send("object", FIRST_SIGN + at, FIRST_SIGN + at, place);
      room.send("objectRotation", FIRST_SIGN + at, [turn === 0 ? -52 : -90, turn, 0]);
      room.send("objectMaterial", FIRST_SIGN + at, -1, 0.7);
    }
    room.send("objectMaterial", OWN, -1, 0.6);
  }

  refresh(device: Device): void {
    const { room } = this;
    const { saved, presence, roster, names, sheets } = device;
    const world = device.world();
    const version = String([world.id, sheets.checksumsOf(world.id)]);
    if (version !== this.drawn) {
      for (let row = 0; row < SIDE; row++) {
        const faces = [...Array(SIDE).keys()].flatMap((x) => facesOf(world, SIDE * row + x));
        room.sendIfChanged("meshInline", row, ...meshOf(faces));
      }
      this.drawn = version;
    }
    for (const [at, way] of DIRECTIONS.entries())
      room.sendIfChanged(
        "meshText",
        FIRST_SIGN + at,
        names.ofWorld(worldBeside(roster.worlds, world.id, way)),
        0.28,
        0.02,
      );

    this.place(OWN, PAWN, saved.place.tile, [0, 0.2], [1, 1, 1]);
    const living = world.monsters.filter(({ isAlive }) => isAlive);
    const others = presence.in(world.id);
    for (let slot = 0; slot < MAX_MONSTERS; slot++) {
      const monster = living.find((one) => one.slot === slot);
      this.place(
        FIRST_BEAST + slot,
        BEAST,
        monster?.tile,
        [-0.2, -0.2 + 0.05 * slot],
        FURS[MONSTER_KINDS.indexOf(monster?.kind ?? "rat")] as Rgb,
      );
    }
    for (let at = 0; at < MAX_PLAYERS; at++) {
      const id = others[at] ?? "";
      this.place(
        FIRST_OTHER + at,
        PAWN,
        presence.members.get(id)?.place.tile,
        [0.32 - 0.64 * (at % 2), 0.3],
        COLORS[hashOf(id) & 7] as Rgb,
      );
    }
    const { character, name, place } = saved;
    const health = `${prowessOf(character).health}/${fullHealthOf(character)}`;
    room.sendIfChanged(
      "hudText",
      1,
      `${name}  level ${levelOf(character)}  health ${health}  gold ${character.gold}`,
      [0.01, 0.01],
      0.045,
    );
    room.sendIfChanged("hudText", 2, describePlace(device, place), [0.99, 0.01], 0.045, [1, 0.85, 0.4, 1]);
  }

  /** Moves a piece to a tile, offset from the tile's middle. A piece with no tile is hidden. */
  private place(id: number, mesh: number, tile: number | undefined, [east, south]: Span, color: Rgb): void {
    this.room.sendIfChanged(
      "objectMove",
      id,
      tile === undefined ? -1 : mesh,
      [xOf(tile ?? CENTRE) + east, 0, yOf(tile ?? CENTRE) + south],
      0.15,
    );
    if (tile !== undefined) this.room.sendIfChanged("objectColor", id, [...color, 1]);
  }
}
