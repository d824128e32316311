// The scene as a terminal shows it. The build bundles this file with three.js.
import { Matrix4, Vector3 } from "three";
import { AssetDownloader } from "../../assets/asset-downloader.ts";
import { hudOf } from "../../console/hud.ts";
import type { Layer } from "../../console/layer.ts";
import { CellBuffer, cellsOf } from "../../terminal/cell-buffer.ts";
import { clamp01, colorOf } from "../model.ts";
import { nodeAssetLoader } from "../node-asset-loader.ts";
import { type Drawable, environmentOf, NEAR_PLANE, RenderLayer, syncRenderLayers } from "../render-layer.ts";
import { BITMAPS, type Bitmap } from "./bitmaps.ts";
import { drawBlockText, hasGlyphs, LETTER_HEIGHT, LETTER_WIDTH } from "./font.ts";
import { paintHud } from "./hud.ts";
import { Rasterizer } from "./rasterizer.ts";
import { Shader } from "./shader.ts";

/** Each pixel is the mean of up to nine samples, as many as this allows. */
const MAX_SAMPLES = 60_000;
const MAX_VERTICES = 500_000;

/** An object in the camera's space. */
interface CameraSpaceObject {
  readonly renderLayer: RenderLayer<Bitmap>;
  readonly object: Drawable<Bitmap>;
  readonly toCamera: Matrix4;
  readonly place: Vector3;
}

export class SoftwareRenderer {
  private readonly renderLayers = new Map<Layer, RenderLayer<Bitmap>>();
  private readonly makeRenderLayer: (layer: Layer) => RenderLayer<Bitmap>;
  private readonly now: () => number;
  private cells = new CellBuffer(0, 0);
  private rasterizer = new Rasterizer(0, 0);

  constructor(now: () => number, report: (problem: string) => void) {
    const assetLoader = nodeAssetLoader(new AssetDownloader(), MAX_VERTICES);
    this.now = now;
    this.makeRenderLayer = (layer) => new RenderLayer(layer, assetLoader, BITMAPS, now, report);
  }

  /** The same cells as the last time, if nothing has changed. */
  render(layers: readonly Layer[], columns: number, rows: number): CellBuffer {
    const isResized = columns !== this.cells.columns || rows !== this.cells.rows;
    if (!syncRenderLayers(this.renderLayers, layers, this.makeRenderLayer) && !isResized) return this.cells;
    const samplesPerSide = Math.max(1, Math.min(3, Math.floor(Math.sqrt(MAX_SAMPLES / (2 * columns * rows)))));
    if (isResized) this.rasterizer = new Rasterizer(samplesPerSide * columns, samplesPerSide * 2 * rows);
    const cells = new CellBuffer(columns, rows);
    const labels = this.drawObjects(
      layers.map((layer) => this.renderLayers.get(layer) as RenderLayer<Bitmap>),
      samplesPerSide,
    );
    for (let at = 0; at < cells.pixels.length; at++)
      cells.pixels[at] = this.rasterizer.pixelAt(
        samplesPerSide * (at % columns),
        samplesPerSide * Math.floor(at / columns),
        samplesPerSide,
      );
    for (const label of labels) this.print(cells, label, samplesPerSide);
    paintHud(cells, hudOf(layers));
    this.cells = cells;
    return cells;
  }

  /** Returns the text that is better printed, from far to near. */
  private drawObjects(renderLayers: readonly RenderLayer<Bitmap>[], samplesPerSide: number): CameraSpaceObject[] {
    const { rasterizer } = this;
    const now = this.now();
    for (const { animator } of renderLayers) animator.place(now);
    const { world, fieldOfView } = (renderLayers[0] as RenderLayer<Bitmap>).animator.view(now);
    const [fromWorld, environment] = [world.invert(), environmentOf(renderLayers)];
    const shader = new Shader(environment, fromWorld);
    const all = renderLayers.flatMap((renderLayer) =>
      renderLayer.drawables(now).map((object): CameraSpaceObject => {
        const toCamera = new Matrix4().multiplyMatrices(fromWorld, object.world);
        return { renderLayer, object, toCamera, place: new Vector3().setFromMatrixPosition(toCamera) };
      }),
    );
    rasterizer.clear(environment.sky, fieldOfView);
    const farFirst = all.sort((one, other) => one.place.z - other.place.z);
    const labels = new Set(farFirst.filter((item) => this.isLabel(item, samplesPerSide)));
    // What is opaque goes from near to far, which saves shading what is hidden.
    for (const isOpaque of [true, false]) {
      for (const item of isOpaque ? farFirst.toReversed() : farFirst) {
        const { renderLayer, object, toCamera } = item;
        for (const part of labels.has(item) ? [] : object.model.parts) {
          if (part.opacity * clamp01(object.color[3]) >= 1 !== isOpaque) continue;
          shader.use(object, part, object.image ?? renderLayer.imageOf(part));
          rasterizer.draw(part.geometry, toCamera, part.isDoubleSided === true, shader);
        }
      }
    }
    return [...labels].filter(
      ({ place }) => -place.z > NEAR_PLANE && -place.z < (environment.fog?.far ?? Number.POSITIVE_INFINITY),
    );
  }

  /** How many pixels high a text's capitals are. */
  private sizeOf({ object: { model }, toCamera, place: { z } }: CameraSpaceObject, samplesPerSide: number): number {
    const height = (model.text?.height ?? 0) * new Vector3().setFromMatrixColumn(toCamera, 1).length();
    return (this.rasterizer.yOf(0, z) - this.rasterizer.yOf(height, z)) / samplesPerSide;
  }

  /** Small letters that lie between the pixels cannot be read, so they are printed, or else put on whole pixels. */
  private isLabel(item: CameraSpaceObject, samplesPerSide: number): boolean {
    const { text, parts } = item.object.model;
    return text !== undefined && (parts.length === 0 || this.sizeOf(item, samplesPerSide) < 3 * LETTER_HEIGHT);
  }

  private print(cells: CellBuffer, item: CameraSpaceObject, samplesPerSide: number): void {
    const { object, place, toCamera } = item;
    const { letters = "", height = 0 } = object.model.text ?? {};
    const [x, y] = [this.rasterizer.xOf(place.x, place.z), this.rasterizer.yOf(place.y, place.z)];
    const size = this.sizeOf(item, samplesPerSide);
    if (!(size > 0) || this.rasterizer.distanceAt(x, y) < -place.z - height * toCamera.getMaxScaleOnAxis()) return;
    const [foreground, opacity] = [colorOf(object.color).getHex(), Math.sqrt(clamp01(object.color[3]))];
    const scale = hasGlyphs(letters) ? Math.floor(size / LETTER_HEIGHT) : 0;
    if (scale === 0) {
      const text = cellsOf(letters);
      cells.write(
        Math.round(x / samplesPerSide - text.length / 2),
        Math.floor(y / samplesPerSide / 2),
        text,
        foreground,
        opacity,
      );
      return;
    }
    const left = Math.round(x / samplesPerSide - (scale * (LETTER_WIDTH * letters.length - 1)) / 2);
    drawBlockText(
      cells,
      letters,
      [left, Math.round(y / samplesPerSide - (scale * LETTER_HEIGHT) / 2)],
      scale,
      foreground,
      opacity,
    );
  }
}
