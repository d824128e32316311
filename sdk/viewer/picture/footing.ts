import { messageOf } from "../../core/printable.ts";
import { Terrain } from "../../walk/terrain.ts";
import type { Layer } from "../console/layer.ts";
import { type Eye, Pilot } from "../prediction/pilot.ts";
import { type Model, trianglesOf } from "./model.ts";
import type { Shelf } from "./shelf.ts";

interface Ground {
  readonly model: Model;
  readonly scale: number;
  terrain?: Terrain;
}

/** Gives a layer's body the ground that is drawn. Until that has loaded, the player does not walk (WALK-1). */
export class Footing {
  private readonly layer: Layer;
  private readonly models: Shelf<Model>;
  private readonly report: (problem: string) => void;
  private ground: Ground | undefined;
  private pilot: Pilot | undefined;

  constructor(layer: Layer, models: Shelf<Model>, report: (problem: string) => void) {
    this.layer = layer;
    this.models = models;
    this.report = report;
  }

  advance(now: number, moment: number): Eye | undefined {
    const values = this.layer.scene.get("walk", 0, "body")?.values as readonly number[] | undefined;
    const model = values && this.models.get(values[0] as number);
    const terrain = model && !model.isPlaceholder ? this.terrainOf(model, values?.at(-1) as number) : undefined;
    if (terrain === undefined) return void this.stop();
    this.pilot ??= new Pilot(this.layer);
    return this.pilot.advance(now, terrain, moment);
  }

  stop(): void {
    this.pilot?.stop();
    this.pilot = undefined;
  }

  private terrainOf(model: Model, scale: number): Terrain | undefined {
    if (this.ground?.model === model && this.ground.scale === scale) return this.ground.terrain;
    this.ground = { model, scale };
    try {
      this.ground.terrain = new Terrain(trianglesOf(model).map((part) => part * scale));
    } catch (error) {
      this.report(`the terrain cannot be walked on: ${messageOf(error)}`);
    }
    return this.ground.terrain;
  }
}
