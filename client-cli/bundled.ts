// The games that are built into `zstar serve`, and the flags that belong to just one of those games. A game's code is
// imported only when that game is chosen, so that the command starts quickly.
import { basename } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { messageOf, printable } from "../sdk/core/printable.ts";
import type { Game, ServeOptions, Vector } from "../sdk/index.ts";
import { readModel } from "../sdk/viewer/assets/read-model.ts";
import { readFile, refuseFlags, wholeNumber } from "./options.ts";

export interface GameFlags {
  config?: string;
  bots?: number;
  model?: string;
  scale?: number;
  start?: Vector;
}

const BUNDLED = new Map<string, (flags: GameFlags) => Promise<unknown>>([
  ["arcade", loadArcade],
  ["arena", async ({ bots }) => (await import("../servers/arena/arena.ts")).createArena({ bots })],
  ["cards", async () => (await import("../servers/cards/cards.ts")).default],
  ["clock", async () => (await import("../servers/clock/clock.ts")).default],
  ["snowman", async () => (await import("../servers/snowman/snowman.ts")).default],
  ["tank", async () => (await import("../servers/tank/tank.ts")).default],
  ["tetris", async () => (await import("../servers/tetris/tetris.ts")).default],
  ["walk", loadWalk],
]);
const FLAGS_BY_GAME = { arcade: ["config"], arena: ["bots"], walk: ["model"] };

export const BUNDLED_NAMES = [...BUNDLED.keys()].join(", ");

export function addGameFlags(command: Command): void {
  command
    .optionsGroup("For one game:")
    .option("--config <file>", "arcade: a JSON file that names other servers to list")
    .option("--bots <count>", "arena: how many bots a lone player meets (default: 5)", wholeNumber(0, 15))
    .option("--model <file>", "walk: a glTF, VRML 2, AC3D or 3DS file to walk on, in place of the inn")
    .option("--scale <factor>", "with --model: metres for each of its units, such as 0.01 (default: 1)", parseScale)
    .option("--start <x,y,z>", "with --model: where players appear, in metres (default: a free floor)", parsePosition);
}

/**
 * Loads the bundled game with this name, or returns undefined if there is none. Throws a usage error if a flag of
 * another game is given.
 */
export async function loadBundled(name: string, flags: GameFlags, command: Command): Promise<Game | undefined> {
  for (const [game, gameFlags] of Object.entries(FLAGS_BY_GAME))
    if (game !== name) refuseFlags(command, gameFlags, `goes with the game ${game}`);
  if (flags.model === undefined) refuseFlags(command, ["scale", "start"], "goes with --model");
  return BUNDLED.get(name)?.(flags) as Promise<Game> | undefined;
}

/** Loads the HTTP handler of a bundled game that has its own page. Returns undefined for any other game. */
export async function loadPageHandler(name: string): Promise<ServeOptions["handler"]> {
  return name === "cards" ? (await import("../servers/cards/serve-page.ts")).servePage : undefined;
}

function parseScale(text: string): number {
  if (!(Number(text) >= 1e-6 && Number(text) <= 1e6))
    throw new InvalidArgumentError("It must be a number from 0.000001 to 1000000, such as 0.01.");
  return Number(text);
}

function parsePosition(text: string): Vector {
  const numbers = text
    .trim()
    .split(/\s*,\s*|\s+/)
    .map((part) => (part === "" ? Number.NaN : Number(part)));
  if (numbers.length !== 3 || !numbers.every((number) => Math.abs(number) < 1e7))
    throw new InvalidArgumentError("It must be three numbers, such as 0,1.5,-4.");
  return numbers as unknown as Vector;
}

async function loadArcade({ config }: GameFlags): Promise<unknown> {
  const { createArcade, readConfig } = await import("../servers/arcade/arcade.ts");
  const text = config === undefined ? undefined : new TextDecoder().decode(readFile(config));
  try {
    return createArcade(text === undefined ? undefined : readConfig(text));
  } catch (error) {
    throw new Error(`cannot use ${config}: ${messageOf(error)}`);
  }
}

/** Loads the walking game, with the user's model if `--model` names one, and otherwise with the built-in inn. */
async function loadWalk({ model: file, scale, start }: GameFlags): Promise<unknown> {
  const { default: inn, createWalk, ownPlace } = await import("../servers/walk/walk.ts");
  if (file === undefined) return inn;
  const model = await readModel(file);
  for (const name of model.missing)
    process.stderr.write(
      `zstar: the texture ${printable(name)} is left out: it is not a PNG or JPEG file in the model's folder or below\n`,
    );
  try {
    const place = ownPlace(model, basename(file), scale, start);
    process.stderr.write(
      `${printable(basename(file))} has ${model.vertices.length / 9} triangles. ${place.rooms[0]?.description} If it should not, set --scale.\n`,
    );
    return createWalk(place);
  } catch (error) {
    throw new Error(`cannot walk on ${file}: ${messageOf(error)}`);
  }
}
