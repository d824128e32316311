import type { Sender, Vector } from "zstar";
import type { Terrain, Zone } from "zstar/walk";

export interface NamedRoom extends Zone {
  readonly name: string;
  readonly description: string;
}

/** Somewhere to walk. */
export interface Place {
  readonly terrain: Terrain;
  /** The mesh that has the terrain's triangles, and the factor by which it is enlarged. */
  readonly mesh: number;
  readonly scale: number;
  readonly start: Vector;
  readonly rooms: readonly NamedRoom[];
  readonly assets: Readonly<Record<string, string | URL>>;
  /** The URLs of the scripts that each player is to run. */
  readonly scripts: readonly string[];
  readonly hasBarkeeper: boolean;
  draw(to: Sender): void;
}
