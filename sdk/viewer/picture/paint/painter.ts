// The scene as a terminal shows it. The build bundles this file with three.js.
import { Matrix4, Vector3 } from "three";
import { Assets } from "../../assets/assets.ts";
import { hudOf } from "../../console/hud.ts";
import type { Layer } from "../../console/layer.ts";
import { Cells, cellsOf } from "../../terminal/cells.ts";
import { colorOf, unit } from "../model.ts";
import { nodeWorkshop } from "../node-workshop.ts";
import { airOf, followLayers, NEAREST, type Shown, Stage } from "../stage.ts";
import { BITMAPS, type Bitmap } from "./bitmaps.ts";
import { hasGlyphs, LETTER_HEIGHT, LETTER_WIDTH, stamp } from "./font.ts";
import { paintHud } from "./hud.ts";
import { Raster } from "./raster.ts";
import { Shading } from "./shading.ts";

/** Each pixel is the mean of up to nine samples, as many as this allows. */
const MAX_SAMPLES = 60_000;
const MAX_VERTICES = 500_000;

/** An object in the camera's space. */
interface Seen {
  readonly stage: Stage<Bitmap>;
  readonly object: Shown<Bitmap>;
  readonly toCamera: Matrix4;
  readonly place: Vector3;
}

export class Painter {
  private readonly stages = new Map<Layer, Stage<Bitmap>>();
  private readonly makeStage: (layer: Layer) => Stage<Bitmap>;
  private readonly now: () => number;
  private cells = new Cells(0, 0);
  private raster = new Raster(0, 0);

  constructor(now: () => number, report: (problem: string) => void) {
    const workshop = nodeWorkshop(new Assets(), MAX_VERTICES);
    this.now = now;
    this.makeStage = (layer) => new Stage(layer, workshop, BITMAPS, now, report);
  }

  /** The same cells as the last time, if nothing has changed. */
  paint(layers: readonly Layer[], columns: number, rows: number): Cells {
    const isResized = columns !== this.cells.columns || rows !== this.cells.rows;
    if (!followLayers(this.stages, layers, this.makeStage) && !isResized) return this.cells;
    const side = Math.max(1, Math.min(3, Math.floor(Math.sqrt(MAX_SAMPLES / (2 * columns * rows)))));
    if (isResized) this.raster = new Raster(side * columns, side * 2 * rows);
    const cells = new Cells(columns, rows);
    const labels = this.drawObjects(
      layers.map((layer) => this.stages.get(layer) as Stage<Bitmap>),
      side,
    );
    for (let at = 0; at < cells.pixels.length; at++)
      cells.pixels[at] = this.raster.pixelAt(side * (at % columns), side * Math.floor(at / columns), side);
    for (const label of labels) this.print(cells, label, side);
    paintHud(cells, hudOf(layers));
    this.cells = cells;
    return cells;
  }

  /** Returns the text that is better printed, from far to near. */
  private drawObjects(stages: readonly Stage<Bitmap>[], side: number): Seen[] {
    const { raster } = this;
    const now = this.now();
    for (const { animation } of stages) animation.place(now);
    const { world, fieldOfView } = (stages[0] as Stage<Bitmap>).animation.view(now);
    const [fromWorld, air] = [world.invert(), airOf(stages)];
    const shading = new Shading(air, fromWorld);
    const all = stages.flatMap((stage) =>
      stage.shown(now).map((object): Seen => {
        const toCamera = new Matrix4().multiplyMatrices(fromWorld, object.world);
        return { stage, object, toCamera, place: new Vector3().setFromMatrixPosition(toCamera) };
      }),
    );
    raster.clear(air.sky, fieldOfView);
    const farFirst = all.sort((one, other) => one.place.z - other.place.z);
    const labels = new Set(farFirst.filter((seen) => this.isLabel(seen, side)));
    // What is opaque goes from near to far, which saves shading what is hidden.
    for (const isOpaque of [true, false]) {
      for (const seen of isOpaque ? farFirst.toReversed() : farFirst) {
        const { stage, object, toCamera } = seen;
        for (const part of labels.has(seen) ? [] : object.model.parts) {
          if (part.opacity * unit(object.color[3]) >= 1 !== isOpaque) continue;
          shading.use(object, part, object.image ?? stage.imageOf(part));
          raster.draw(part.geometry, toCamera, part.isDoubleSided === true, shading);
        }
      }
    }
    return [...labels].filter(
      ({ place }) => -place.z > NEAREST && -place.z < (air.haze?.far ?? Number.POSITIVE_INFINITY),
    );
  }

  /** How many pixels high a text's capitals are. */
  private sizeOf({ object: { model }, toCamera, place: { z } }: Seen, side: number): number {
    const height = (model.text?.height ?? 0) * new Vector3().setFromMatrixColumn(toCamera, 1).length();
    return (this.raster.yOf(0, z) - this.raster.yOf(height, z)) / side;
  }

  /** Small letters that lie between the pixels cannot be read, so they are printed, or else put on whole pixels. */
  private isLabel(seen: Seen, side: number): boolean {
    const { text, parts } = seen.object.model;
    return text !== undefined && (parts.length === 0 || this.sizeOf(seen, side) < 3 * LETTER_HEIGHT);
  }

  private print(cells: Cells, seen: Seen, side: number): void {
    const { object, place, toCamera } = seen;
    const { letters = "", height = 0 } = object.model.text ?? {};
    const [x, y] = [this.raster.xOf(place.x, place.z), this.raster.yOf(place.y, place.z)];
    const size = this.sizeOf(seen, side);
    if (!(size > 0) || this.raster.distanceAt(x, y) < -place.z - height * toCamera.getMaxScaleOnAxis()) return;
    const [ink, opacity] = [colorOf(object.color).getHex(), Math.sqrt(unit(object.color[3]))];
    const scale = hasGlyphs(letters) ? Math.floor(size / LETTER_HEIGHT) : 0;
    if (scale === 0) {
      const text = cellsOf(letters);
      cells.write(Math.round(x / side - text.length / 2), Math.floor(y / side / 2), text, ink, opacity);
      return;
    }
    const left = Math.round(x / side - (scale * (LETTER_WIDTH * letters.length - 1)) / 2);
    stamp(cells, letters, [left, Math.round(y / side - (scale * LETTER_HEIGHT) / 2)], scale, ink, opacity);
  }
}
