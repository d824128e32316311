import type { Sender } from "zstar";
import { Terrain } from "zstar/walk";
import { type Face, hullOf, meshOf } from "./faces.ts";

/** The mesh that is walked on. It is not drawn. */
export const HULL = 1;
/** The meshes and objects that are drawn count from here. */
const FIRST_ID = 200;
/** A mesh of so many faces stays within the 65,536 bytes that every client takes, as text too. */
const FACES_A_MESH = 200;

/** A place that is built of faces: what is drawn, and what is solid. */
export class Scenery {
  private readonly faces: Record<"lit" | "glowing" | "solid", Face[]> = { lit: [], glowing: [], solid: [] };

  /** Drawn and solid. */
  build(...solids: Face[][]): void {
    this.decorate(...solids);
    this.block(...solids);
  }

  /** Only drawn. */
  decorate(...solids: Face[][]): void {
    this.faces.lit.push(...solids.flat());
  }

  /** Only drawn, and bright in any light. */
  glow(...solids: Face[][]): void {
    this.faces.glowing.push(...solids.flat());
  }

  /** Only solid. */
  block(...solids: Face[][]): void {
    this.faces.solid.push(...solids.flat());
  }

  /** `draw` sends the same triangles that the terrain has, so that clients predict exactly. */
  finish(): { terrain: Terrain; draw(to: Sender): void } {
    const hull = hullOf(this.faces.solid);
    const meshes = [this.faces.lit, this.faces.glowing].flatMap((faces, glow) =>
      Array.from({ length: Math.ceil(faces.length / FACES_A_MESH) }, (_, at) => ({
        values: meshOf(faces.slice(at * FACES_A_MESH, (at + 1) * FACES_A_MESH)),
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
