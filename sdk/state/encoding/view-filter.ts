import type { Player } from "../../core/api/room.ts";
import type { EntryFilter, Visibility } from "../shape.ts";
import { NODES, type StateNode } from "../tracking/node.ts";
import { Grid, isWithin, pointOf } from "./spatial-grid.ts";

/** The grids of one moment, which all players share. */
export class Grids extends Map<StateNode, Grid<unknown>> {
  /** The budget's turn in which they were last forgotten. */
  turn = -1;
}

/** Answers what one player may see. A rule that throws, or gives anything but `true`, hides. */
export class ViewFilter {
  private readonly player: Player;
  private readonly grids: Grids;
  private readonly onError: (error: unknown) => void;

  constructor(player: Player, grids: Grids, onError: (error: unknown) => void) {
    this.player = player;
    this.grids = grids;
    this.onError = onError;
  }

  /** What the player itself is in the state, if its viewpoint tells. */
  get ownNodes(): StateNode[] {
    const viewpoint = this.player.viewpoint as { readonly position?: object } | undefined;
    return [viewpoint, viewpoint?.position].flatMap((part) => NODES.get(part as object) ?? []);
  }

  /** Things may have moved since the grids of an earlier turn were made. */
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

  /** The keys of a collection's entries that pass its filter. An array's are in order. */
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
