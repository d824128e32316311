// The renderer of the terminal viewer. The build bundles this file with three.js.
import { Matrix4, Vector3 } from "three";
import { AssetDownloader } from "../../assets/asset-downloader.ts";
import { hudOf } from "../../console/hud.ts";
import type { Layer } from "../../console/layer.ts";
import { CellBuffer, cellsOf } from "../../terminal/cell-buffer.ts";
import { environmentOf } from "../environment.ts";
import { clamp01, colorOf } from "../model.ts";
import { nodeAssetLoader } from "../node-asset-loader.ts";
import { type Drawable, NEAR_PLANE, RenderLayer, syncRenderLayers } from "../render-layer.ts";
import { BITMAPS, type Bitmap } from "./bitmaps.ts";
import { drawBlockText, hasGlyphs, LETTER_HEIGHT, LETTER_WIDTH } from "./font.ts";
import { paintHud } from "./hud.ts";
import { Rasterizer } from "./rasterizer.ts";
import { Shader } from "./shader.ts";

/** The budget of samples for a frame. For anti-aliasing, a pixel averages 1, 4 or 9 samples, as the budget allows. */
const MAX_SAMPLES = 60_000;
const MAX_VERTICES = 500_000;

/** An object in the camera's space. */
interface CameraSpaceObject {
  readonly renderLayer: RenderLayer<Bitmap>;
  readonly object: Drawable<Bitmap>;
  readonly toCamera: Matrix4;
  readonly place: Vector3;
}

/**
 * Draws a console's layers into a {@link CellBuffer} on the CPU. It sorts the objects, has the {@link Rasterizer} and
 * the {@link Shader} draw their triangles, and adds text and the HUD. `GpuRenderer` does the same job in a browser.
 */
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

  /** Draws a frame. If nothing has changed, the previous frame's buffer is returned. */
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

  /** Rasterizes the objects, except for small text. That text is returned, from far to near, for `print` to draw. */
  private drawObjects(renderLayers: readonly RenderLayer<Bitmap>[], samplesPerSide: number): CameraSpaceObject[] {
    const { rasterizer } = this;
    const now = this.now();
    for (const { animator } of renderLayers) animator.place(now);
    const { world, fieldOfView } = (renderLayers[0] as RenderLayer<Bitmap>).animator.view(now);
    const fromWorld = world.invert();
    const environment = environmentOf(renderLayers);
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
    // Opaque parts are drawn first, from near to far, so that hidden samples are not shaded. Transparent parts follow
    // from far to near, so that they blend correctly.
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

  /** Returns the height of a text mesh's capital letters on the screen, in pixels. */
  private sizeOf({ object: { model }, toCamera, place: { z } }: CameraSpaceObject, samplesPerSide: number): number {
    const height = (model.text?.height ?? 0) * new Vector3().setFromMatrixColumn(toCamera, 1).length();
    return (this.rasterizer.yOf(0, z) - this.rasterizer.yOf(height, z)) / samplesPerSide;
  }

  /**
   * Whether a text mesh is too small to read when rasterized, or has letters that the font lacks. `print` draws such
   * text instead, as terminal characters or in the bitmap font aligned to whole pixels.
   */
  private isLabel(item: CameraSpaceObject, samplesPerSide: number): boolean {
    const { text, parts } = item.object.model;
    return text !== undefined && (parts.length === 0 || this.sizeOf(item, samplesPerSide) < 3 * LETTER_HEIGHT);
  }

  private print(cells: CellBuffer, item: CameraSpaceObject, samplesPerSide: number): void {
    const { object, place, toCamera } = item;
    const { letters = "", height = 0 } = object.model.text ?? {};
    const x = this.rasterizer.xOf(place.x, place.z);
    const y = this.rasterizer.yOf(place.y, place.z);
    const size = this.sizeOf(item, samplesPerSide);
    if (!(size > 0) || this.rasterizer.distanceAt(x, y) < -place.z - height * toCamera.getMaxScaleOnAxis()) return;
    const foreground = colorOf(object.color).getHex();
    const opacity = Math.sqrt(clamp01(object.color[3]));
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
