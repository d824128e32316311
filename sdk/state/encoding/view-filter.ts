// Applies a shape's visibility rules (`visibleTo` and `near`) for one player.
import type { Player } from "../../core/api/room.ts";
import type { EntryFilter, Visibility } from "../shape.ts";
import { attachedNodeOf, type StateNode } from "../tracking/node.ts";
import { Grid, isWithin, pointOf } from "./spatial-grid.ts";

/**
 * A cache of the spatial grid of each collection with a `near` filter. All players of a room share it. It must be
 * cleared whenever entries may have moved.
 */
export class Grids extends Map<StateNode, Grid<unknown>> {
  /** The turn of the bandwidth scheduler in which `dropGridsBefore` last cleared the cache. */
  turn = -1;
}

/**
 * Tells a private encoder what its player may see. If a rule throws, or returns anything but `true`, the value is
 * hidden.
 */
export class ViewFilter {
  private readonly player: Player;
  private readonly grids: Grids;
  private readonly onError: (error: unknown) => void;

  constructor(player: Player, grids: Grids, onError: (error: unknown) => void) {
    this.player = player;
    this.grids = grids;
    this.onError = onError;
  }

  /** The nodes that represent the player: its viewpoint and that viewpoint's `position`, if they are in the state. */
  get ownNodes(): StateNode[] {
    const viewpoint = this.player.viewpoint as { readonly position?: object } | undefined;
    return [viewpoint, viewpoint?.position].flatMap((part) => attachedNodeOf(part as object) ?? []);
  }

  /** Clears the grids if they were made in an earlier turn of the bandwidth scheduler, since entries may have moved. */
  dropGridsBefore(turn: number): void {
    if (this.grids.turn !== turn) this.grids.clear();
    this.grids.turn = turn;
  }

  allows(rule: Visibility, subject: unknown): boolean {
    try {
      return rule(this.player, subject) === true;
    } catch (error) {
      this.onError(error);
      return false;
    }
  }

  passes({ near, visibleTo }: EntryFilter, entry: unknown): boolean {
    if (near !== undefined && !isWithin(near, pointOf(this.player.viewpoint), pointOf(entry))) return false;
    return visibleTo === undefined || this.allows(visibleTo, entry);
  }

  /** Returns the keys of the entries that pass a collection's filter. An array's indexes are in ascending order. */
  visibleKeys(node: StateNode, { near, visibleTo }: EntryFilter): unknown[] {
    const keys =
      near === undefined
        ? Array.from(node.entries(), ([key]) => key)
        : this.gridOf(node, near).near(pointOf(this.player.viewpoint));
    if (near !== undefined && node.kind === "a") (keys as number[]).sort((one, other) => one - other);
    return visibleTo === undefined ? keys : keys.filter((key) => this.allows(visibleTo, node.get(key)));
  }

  private gridOf(node: StateNode, distance: number): Grid<unknown> {
    let grid = this.grids.get(node);
    if (grid === undefined) {
      grid = new Grid(distance);
      for (const [key, value] of node.entries()) grid.add(pointOf(value), key);
      this.grids.set(node, grid);
    }
    return grid;
  }
}
