import type { Sender, Vector } from "zstar";
import type { Terrain, Zone } from "zstar/walk";

/** A part of a place, which is described to a player who enters it. It has nothing to do with the SDK's `Room`. */
export interface NamedRoom extends Zone {
  readonly name: string;
  readonly description: string;
}

/** A world to walk in. inn.ts builds one in code, and own-model.ts makes one from a model file. */
export interface Place {
  readonly terrain: Terrain;
  /** The id of the mesh that has the terrain's triangles. */
  readonly mesh: number;
  /** The factor by which that mesh is enlarged. */
  readonly scale: number;
  readonly start: Vector;
  readonly rooms: readonly NamedRoom[];
  readonly assets: Readonly<Record<string, string | URL>>;
  /** The URLs of the scripts that each player is to run. */
  readonly scripts: readonly string[];
  readonly hasBarkeeper: boolean;
  draw(to: Sender): void;
}
