import { messageOf } from "../../core/printable.ts";
import { Terrain } from "../../walk/terrain.ts";
import type { Layer } from "../console/layer.ts";
import { type EyePose, WalkPredictor } from "../prediction/walk-predictor.ts";
import type { AssetCache } from "./asset-cache.ts";
import { type Model, trianglesOf } from "./model.ts";

interface LoadedTerrain {
  readonly model: Model;
  readonly scale: number;
  terrain?: Terrain;
}

/**
 * Builds a `Terrain` from the mesh that a layer's `walkBody` names, and runs a {@link WalkPredictor} on it. Until the
 * mesh has loaded, the client does not walk, and shows the eye where the server puts it (WALK-1).
 */
export class TerrainLoader {
  private readonly layer: Layer;
  private readonly models: AssetCache<Model>;
  private readonly report: (problem: string) => void;
  private loaded: LoadedTerrain | undefined;
  private predictor: WalkPredictor | undefined;

  constructor(layer: Layer, models: AssetCache<Model>, report: (problem: string) => void) {
    this.layer = layer;
    this.models = models;
    this.report = report;
  }

  advance(now: number, moment: number): EyePose | undefined {
    const values = this.layer.scene.get("walk", 0, "body")?.values as readonly number[] | undefined;
    const model = values && this.models.get(values[0] as number);
    const terrain = model && !model.isPlaceholder ? this.terrainOf(model, values?.at(-1) as number) : undefined;
    if (terrain === undefined) {
      this.stop();
      return undefined;
    }
    this.predictor ??= new WalkPredictor(this.layer);
    return this.predictor.advance(now, terrain, moment);
  }

  stop(): void {
    this.predictor?.stop();
    this.predictor = undefined;
  }

  private terrainOf(model: Model, scale: number): Terrain | undefined {
    if (this.loaded?.model === model && this.loaded.scale === scale) return this.loaded.terrain;
    this.loaded = { model, scale };
    try {
      this.loaded.terrain = new Terrain(trianglesOf(model).map((coordinate) => coordinate * scale));
    } catch (error) {
      this.report(`the terrain cannot be walked on: ${messageOf(error)}`);
    }
    return this.loaded.terrain;
  }
}
