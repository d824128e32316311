import type { Sender } from "zstar";
import { Terrain } from "zstar/walk";
import { type Face, hullOf, meshOf } from "./faces.ts";

/** The id of the collision mesh, on which players walk. No object shows it. */
export const HULL = 1;
/** The first id of the visible meshes and of their objects. */
const FIRST_ID = 200;
/** A mesh with this many faces fits the 65,536 bytes that every client takes, even in the text encoding. */
const FACES_PER_MESH = 200;

/** Collects the faces of a level, and turns them into visible meshes and one collision mesh. */
export class Scenery {
  private readonly faces: Record<"lit" | "glowing" | "solid", Face[]> = { lit: [], glowing: [], solid: [] };

  /** Adds solids that are drawn and that stop a player. */
  build(...solids: Face[][]): void {
    this.decorate(...solids);
    this.block(...solids);
  }

  /** Adds solids that are drawn, and that a player can walk through. */
  decorate(...solids: Face[][]): void {
    this.faces.lit.push(...solids.flat());
  }

  /** Like `decorate`, for solids that are bright in any light. */
  glow(...solids: Face[][]): void {
    this.faces.glowing.push(...solids.flat());
  }

  /** Adds invisible solids that stop a player. */
  block(...solids: Face[][]): void {
    this.faces.solid.push(...solids.flat());
  }

  /**
   * Returns the terrain for the server's physics, and a function that sends the level. Clients get the same collision
   * triangles as the terrain has, so they predict their movement exactly.
   */
  finish(): { terrain: Terrain; draw(to: Sender): void } {
    const hull = hullOf(this.faces.solid);
    const meshes = [this.faces.lit, this.faces.glowing].flatMap((faces, glow) =>
      Array.from({ length: Math.ceil(faces.length / FACES_PER_MESH) }, (_, at) => ({
        values: meshOf(faces.slice(at * FACES_PER_MESH, (at + 1) * FACES_PER_MESH)),
        glow,
      })),
    );
    const draw = (to: Sender): void => {
      to.send("meshInline", HULL, ...hull);
      for (const [at, { values, glow }] of meshes.entries()) {
        to.send("meshInline", FIRST_ID + at, ...values);
        to.send("object", FIRST_ID + at, FIRST_ID + at, [0, 0, 0]);
        if (glow > 0) to.send("objectMaterial", FIRST_ID + at, -1, glow);
      }
    };
    return { terrain: new Terrain(...hull), draw };
  }
}
