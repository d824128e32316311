// Works out which players are in the `range` of which things. Only the things that have changed are placed again, and a
// player costs next to nothing unless it has moved or something around it has.
import type { Place } from "../../core/api/room.ts";
import type { Thing } from "../../core/api/thing.ts";
import { Grid, GridItem, Neighbourhood, pointOf } from "../../state/encoding/spatial-grid.ts";
import type { LiveAudience } from "../messaging/audience.ts";

/** The search for a thing's topmost parent stops at this depth, since parents can form a cycle. */
const MAX_ANCESTORS = 16;
const NO_PARENT = -1;

/** What the things use of a player. */
export interface Viewer extends LiveAudience {
  readonly viewpoint: Place | undefined;
  isIn(audience: LiveAudience): boolean;
}

/** What the index uses of a thing that the clients are shown. */
interface Spawned {
  readonly id: number;
  readonly thing: Thing;
  readonly audience: LiveAudience;
}

/** A thing that has a range or a parent. */
class Placement<Shown> extends GridItem {
  readonly shown: Shown;
  /** The parent's id, under which the placement is listed in `children`. */
  parent = NO_PARENT;
  /** Undefined while the thing has no range. */
  grid: Grid<Placement<Shown>> | undefined;

  constructor(shown: Shown, order: number) {
    super();
    this.shown = shown;
    this.order = order;
  }
}

/** What one player was near at its last look. */
class Surroundings<Shown> {
  readonly neighbourhoods = new Map<Grid<Placement<Shown>>, Neighbourhood<Placement<Shown>>>();
  /** The audiences of the things that are near, each with whether the player was in it. */
  readonly memberships = new Map<LiveAudience, boolean>();
  visible = new Set<Shown>();
}

/** The things of one room that have a `range`, by their places. */
export class RangeIndex<Shown extends Spawned> {
  /** All things by id, since any of them can be a parent. */
  private readonly things = new Map<number, Thing>();
  private readonly placements = new Map<number, Placement<Shown>>();
  /** The placements by the ids of their parents. */
  private readonly children = new Map<number, Set<Placement<Shown>>>();
  /** The grids by cell size. The sizes are powers of two, so things with many different ranges need only a few grids. */
  private readonly grids = new Map<number, Grid<Placement<Shown>>>();
  private readonly surroundings = new Map<Viewer, Surroundings<Shown>>();
  /** The ids of the things that have changed or gone since the last `refresh`. */
  private readonly changed = new Set<number>();

  /** Whether no thing has a range. */
  get isEmpty(): boolean {
    return this.grids.size === 0;
  }

  /** Notes that a thing is new or has changed. */
  update(shown: Shown): void {
    const { id, thing } = shown;
    this.things.set(id, thing);
    let placement = this.placements.get(id);
    if (placement === undefined && (thing.range > 0 || thing.parent !== NO_PARENT)) {
      // Ids count down, so this order is the one in which the things were spawned.
      placement = new Placement(shown, -id);
      this.placements.set(id, placement);
    }
    if (placement !== undefined) this.setParent(placement, thing.parent);
    if (placement !== undefined || this.children.has(id)) this.changed.add(id);
  }

  remove({ id }: Shown): void {
    const placement = this.placements.get(id);
    this.things.delete(id);
    this.placements.delete(id);
    this.changed.add(id);
    if (placement === undefined) return;
    this.setParent(placement, NO_PARENT);
    placement.grid?.remove(placement);
  }

  /** Places the changed things and their descendants. Call it before `look`. */
  refresh(): void {
    const { changed, grids } = this;
    if (changed.size === 0) return;
    for (const id of changed) {
      const placement = this.placements.get(id);
      if (placement !== undefined) this.place(placement);
      for (const child of this.children.get(id) ?? []) changed.add(child.shown.id);
    }
    changed.clear();
    for (const [cellSize, grid] of grids) if (grid.size === 0) grids.delete(cellSize);
  }

  /** Returns the things that have left and entered a player's view since the last call, or undefined if none can have. */
  look(player: Viewer): { left: Shown[]; entered: Shown[] } | undefined {
    let surroundings = this.surroundings.get(player);
    if (surroundings === undefined) {
      if (this.isEmpty) return undefined;
      surroundings = new Surroundings();
      this.surroundings.set(player, surroundings);
    }
    if (!this.hasChanged(player, surroundings)) return undefined;
    const { neighbourhoods, memberships, visible: before } = surroundings;
    const after = new Set<Shown>();
    memberships.clear();
    for (const { items } of neighbourhoods.values()) {
      for (const { shown } of items) {
        const isMember = player.isIn(shown.audience);
        memberships.set(shown.audience, isMember);
        if (isMember) after.add(shown);
      }
    }
    surroundings.visible = after;
    return {
      left: [...before].filter((shown) => !after.has(shown)),
      entered: [...after].filter((shown) => !before.has(shown)),
    };
  }

  /** Forgets a player, and returns the things that it saw. */
  forget(player: Viewer): Iterable<Shown> {
    const visible = this.surroundings.get(player)?.visible ?? [];
    this.surroundings.delete(player);
    return visible;
  }

  /** Updates a player's neighbourhoods. Returns whether they, or the player's channels, have changed. */
  private hasChanged(player: Viewer, { neighbourhoods, memberships }: Surroundings<Shown>): boolean {
    for (const grid of this.grids.values())
      if (!neighbourhoods.has(grid)) neighbourhoods.set(grid, new Neighbourhood(grid));
    const viewpoint = pointOf(player.viewpoint);
    let hasChanged = false;
    for (const [grid, neighbourhood] of neighbourhoods) {
      if (neighbourhood.update(viewpoint)) hasChanged = true;
      if (grid.size === 0) neighbourhoods.delete(grid);
    }
    for (const [audience, wasMember] of memberships) hasChanged ||= player.isIn(audience) !== wasMember;
    return hasChanged;
  }

  private place(placement: Placement<Shown>): void {
    const { thing } = placement.shown;
    const grid = thing.range > 0 ? this.gridFor(thing.range) : undefined;
    if (grid !== placement.grid) placement.grid?.remove(placement);
    placement.grid = grid;
    grid?.place(placement, pointOf(this.topParentOf(thing)), thing.range);
  }

  private gridFor(range: number): Grid<Placement<Shown>> {
    const cellSize = 2 ** Math.ceil(Math.log2(range));
    const grid = this.grids.get(cellSize) ?? new Grid(cellSize);
    this.grids.set(cellSize, grid);
    return grid;
  }

  private setParent(placement: Placement<Shown>, parent: number): void {
    const { children } = this;
    if (parent === placement.parent) return;
    const siblings = children.get(placement.parent);
    siblings?.delete(placement);
    if (siblings?.size === 0) children.delete(placement.parent);
    placement.parent = parent;
    if (parent !== NO_PARENT)
      children.set(parent, (children.get(parent) ?? new Set<Placement<Shown>>()).add(placement));
  }

  /** A child's position is relative to its parent, so its range is measured from its topmost parent. */
  private topParentOf(thing: Thing): Thing {
    let top = thing;
    for (let depth = 0; depth < MAX_ANCESTORS && top.parent !== NO_PARENT; depth++)
      top = this.things.get(top.parent) ?? top;
    return top;
  }
}
