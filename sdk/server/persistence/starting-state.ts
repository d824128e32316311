// Makes the state that a room starts with: a new one, or one from a store that is brought up to date with the game.
import type { FieldShape } from "../../state/shape.ts";
import { migrateValue } from "../../store/versions.ts";
import type { CompiledGame } from "../compile-game.ts";
import type { ServerContext } from "../context.ts";
import { newState } from "../new-state.ts";
import type { ClassNames } from "./class-table.ts";
import { addNewFields } from "./new-fields.ts";
import { type Outline, outlineOf, templateOf } from "./state-template.ts";
import type { LoadedNodes } from "./stored-nodes.ts";
import { fillUnstored, pathsOfShapes } from "./stored-shapes.ts";

/** For each game, the fields that are known not to be random keys. */
const CONFIRMED_FIELDS = new WeakMap<CompiledGame, Set<string>>();

/** A room's state before it is tracked, and what the result of the game's `state` has shown. */
export interface StartingState {
  readonly state: unknown;
  /** The classes whose instances the room can store. */
  readonly classes: ClassNames;
  /** The fields that `state` makes. Undefined if the server has no store. */
  readonly outline: Outline | undefined;
}

/** A room's state as it was decoded from a store. */
export interface StoredState extends Pick<LoadedNodes, "containers"> {
  readonly state: unknown;
  readonly version: number;
  readonly outline: Outline | undefined;
}

/** Makes a new room's state. Throws if the game's `state` does. */
export function startingState({ game, groupCommit }: ServerContext, room: string): StartingState {
  const hasStore = groupCommit !== undefined;
  const state = newState(game, room);
  const outline = hasStore ? outlineOf(templateOf(state, game.shape)) : undefined;
  return { state, outline, classes: game.classes.forRoom(room, state, hasStore) };
}

/**
 * Migrates a stored state, and then fills in its new fields and those that are not stored from the new state `fresh`.
 * `migrate` goes first, so that it sees the data as it was stored and can give a new field another value. Also returns
 * the shape that each container had when it was stored.
 */
export function upgradeState(
  { game, log }: ServerContext,
  room: string,
  stored: StoredState,
  fresh: unknown,
): { state: unknown; shapes: ReadonlyMap<object, FieldShape> } {
  if (stored.state === undefined || !game.shape.isStored) return { state: fresh, shapes: new Map() };
  const state = migrateValue(game, stored.version, stored.state);
  const shapes = stored.version === game.version ? storedShapes(stored, game.shape) : new Map<object, FieldShape>();
  const confirmed = CONFIRMED_FIELDS.get(game) ?? new Set();
  CONFIRMED_FIELDS.set(game, confirmed);
  const missing = addNewFields({
    state,
    shapes,
    confirmed,
    before: stored.outline,
    template: templateOf(fresh, game.shape),
    sample: () => templateOf(newState(game, room), game.shape),
  });
  for (const path of missing) {
    const message = `the stored room lacks the new field ${path}, which differs between the entries that state() makes; set it in \`migrate\``;
    log({ level: "warn", message, room });
  }
  fillUnstored(state, game.shape, fresh);
  for (const [value, shape] of shapes) if (!shape.isAllStored) fillUnstored(value, shape);
  return { state, shapes };
}

/** A container keeps its shape wherever the game has moved it, so that what was hidden stays hidden. */
function storedShapes({ containers }: StoredState, root: FieldShape): Map<object, FieldShape> {
  const shapesByPath = new Map(Array.from(pathsOfShapes(root), ([shape, path]) => [path, shape]));
  const shapes = new Map<object, FieldShape>();
  for (const { value, flat } of containers.values()) {
    const [, shapePath] = flat;
    const shape = shapesByPath.get(shapePath);
    if (shape !== undefined) shapes.set(value, shape);
  }
  return shapes;
}
