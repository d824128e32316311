import { Matrix4, RepeatWrapping, Texture } from "three";
import { messageOf } from "../../core/printable.ts";
import { type Bytes, nameOf, resolveAsset } from "../assets/asset-downloader.ts";
import type { Layer } from "../console/layer.ts";
import { AssetCache, explainFailure } from "./asset-cache.ts";
import { type AssetLoader, makeModel } from "./asset-loader.ts";
import { BACKGROUND, type MeshPart, type Model, verticesOf } from "./model.ts";
import { SceneAnimator } from "./scene-animator.ts";
import { placeholder } from "./shapes.ts";
import { TerrainLoader } from "./terrain-loader.ts";

/** The distance of the camera's near clipping plane, in metres. */
export const NEAR_PLANE = 0.1;
/** The distance of the camera's far clipping plane, in metres. */
export const FAR_PLANE = 20_000;
/** A scene may have this many times as many vertices as the largest allowed model. */
const SCENE_BUDGET_IN_MODELS = 4;

/** How a renderer decodes and stores images: as GPU textures in a browser, and as bitmaps in a terminal. */
export interface ImageBackend<Image> {
  /** `settings` says how the image wraps, and whether it is flipped vertically. */
  decode(bytes: Bytes, settings: Texture): Promise<Image>;
  placeholder(): Image;
  free(image: Image): void;
  /** Returns the fraction of a scene's image budget that an image uses. */
  budgetShareOf(image: Image): number;
}

/** One object, as it is to be drawn in the current frame. */
export interface Drawable<Image> {
  readonly model: Model;
  readonly world: Matrix4;
  /** Red, green, blue and opacity from 0 to 1, in sRGB as on the wire. */
  readonly color: readonly number[];
  readonly glow: number;
  /** The object's texture, which replaces the textures of its model. */
  readonly image: Image | undefined;
}

const AT_THE_ORIGIN = { world: new Matrix4(), color: [1, 1, 1, 1], glow: 0, image: undefined };

/**
 * Prepares one {@link Layer} for drawing. It loads the layer's meshes and textures, animates its objects, and runs the
 * prediction of walking. Both renderers keep one for each layer, and draw what `drawables` returns.
 */
export class RenderLayer<Image = unknown> {
  readonly layer: Layer;
  readonly animator: SceneAnimator;
  readonly models: AssetCache<Model>;
  private readonly terrainLoader: TerrainLoader;
  private readonly now: () => number;
  private readonly textures: AssetCache<Image>;
  /** The images of the textures that model files refer to. A value is undefined while its image loads. */
  private readonly modelImages = new Map<Texture, Image | undefined>();
  private readonly imageBackend: ImageBackend<Image>;
  private readonly load: (source: string | Bytes, settings: Texture) => Promise<Image>;
  private readonly report: (problem: string) => void;
  private readonly stopListening: () => void;
  /** Whether something has finished loading since the last frame. */
  private hasLoaded = false;
  private needsSync = true;

  constructor(
    layer: Layer,
    assetLoader: AssetLoader,
    imageBackend: ImageBackend<Image>,
    now: () => number,
    report: (problem: string) => void,
  ) {
    this.layer = layer;
    this.imageBackend = imageBackend;
    this.report = report;
    this.animator = new SceneAnimator(layer, now);
    let decoding: Promise<unknown> = Promise.resolve();
    this.load = async (source, settings) => {
      const bytes =
        typeof source === "string" ? await assetLoader.downloader.load(resolveAsset(source, layer.base)) : source;
      // Images are decoded one at a time with a pause between them, because a small file can hold a huge image.
      const decoded = decoding.then(() => imageBackend.decode(bytes, settings));
      decoding = decoded.catch(() => {}).then(() => new Promise((resolve) => setTimeout(resolve)));
      return decoded;
    };
    const changed = (): void => {
      this.hasLoaded = true;
    };
    this.models = new AssetCache("mesh", {
      make(definition) {
        const made = makeModel(definition, layer.base, assetLoader);
        if (!(made instanceof Promise)) return made;
        return made.then((model) => {
          if (model.omissions?.length)
            report(
              `${nameOf(definition.values[0] as string)} is drawn without its ${model.omissions.join(", ").slice(0, 200)}`,
            );
          return model;
        });
      },
      budgetShareOf: ({ parts }) =>
        parts.reduce((sum, { geometry }) => sum + verticesOf(geometry), 0) /
        (SCENE_BUDGET_IN_MODELS * assetLoader.maxVertices),
      fail(definition, id, error) {
        report(explainFailure("mesh", id, definition, error));
        return id === BACKGROUND ? undefined : placeholder();
      },
      free: (model) => this.freeModel(model),
      changed,
    });
    this.textures = new AssetCache("texture", {
      make: ({ values }) =>
        this.load(values[0] as string, Object.assign(new Texture(), { wrapS: RepeatWrapping, wrapT: RepeatWrapping })),
      fail(definition, id, error) {
        report(explainFailure("texture", id, definition, error));
        return imageBackend.placeholder();
      },
      free: (image) => this.freeImage(image),
      budgetShareOf: imageBackend.budgetShareOf,
      changed,
    });
    this.terrainLoader = new TerrainLoader(layer, this.models, report);
    this.now = now;
    this.stopListening = layer.messages.add(({ name }) => {
      this.needsSync ||= /^(mesh|texture|objectDef|load3DS)/.test(name);
    });
  }

  /**
   * Advances loading, animation and prediction, and returns whether the next frame could differ from the last. Walking
   * is predicted only for the front layer, which is the layer that has the camera and the controls.
   */
  update(isFront = true): boolean {
    if (this.needsSync) {
      const isSynced = this.models.sync(this.layer.scene) && this.textures.sync(this.layer.scene);
      this.needsSync = !isSynced;
    }
    const now = this.now();
    this.animator.advance(now);
    this.layer.walkInput.eye = isFront ? this.terrainLoader.advance(now, this.animator.moment) : undefined;
    this.animator.setEye(this.layer.walkInput.eye);
    const isStale = this.hasLoaded || this.animator.isStale;
    this.hasLoaded = false;
    return isStale;
  }

  /**
   * Lists what to draw in the frame that the animator has computed. The background comes first (SCENE-10), and an
   * object whose mesh has not loaded is left out (SCENE-8).
   */
  drawables(now: number): Drawable<Image>[] {
    const background = this.models.get(BACKGROUND);
    const drawables: Drawable<Image>[] = background === undefined ? [] : [{ ...AT_THE_ORIGIN, model: background }];
    for (const { mesh, world, color, glow, texture } of this.animator.placed) {
      const model = mesh === -1 ? undefined : this.models.get(mesh);
      if (model === undefined) continue;
      const object = {
        model,
        world,
        color: color.at(now),
        glow,
        image: texture === -1 ? undefined : this.textures.get(texture),
      };
      if ((object.color[3] as number) > 0) drawables.push(object);
    }
    return drawables;
  }

  /**
   * Returns the image of a part's own texture, or undefined if the part has no texture or the image has not loaded yet.
   * The first call starts loading the image.
   */
  imageOf({ map }: MeshPart): Image | undefined {
    const { modelImages } = this;
    if (map?.userData.source === undefined || modelImages.has(map)) return map && modelImages.get(map);
    const { source } = map.userData;
    const fail = (error: unknown): Image => {
      const named = typeof source === "string" ? ` (${nameOf(source)})` : "";
      this.report(`a model's texture${named} cannot be loaded: ${messageOf(error)}`);
      return this.imageBackend.placeholder();
    };
    modelImages.set(map, undefined);
    void this.load(source, map)
      .catch(fail)
      .then((image) => {
        if (modelImages.has(map)) modelImages.set(map, image);
        else this.freeImage(image);
        this.hasLoaded = true;
      });
    return undefined;
  }

  close(): void {
    this.stopListening();
    this.animator.stop();
    this.terrainLoader.stop();
    this.models.clear();
    this.textures.clear();
  }

  protected freeModel({ parts }: Model): void {
    for (const map of parts.flatMap((part) => part.map ?? [])) {
      const image = this.modelImages.get(map);
      this.modelImages.delete(map);
      if (image !== undefined) this.freeImage(image);
    }
  }

  protected freeImage(image: Image): void {
    this.imageBackend.free(image);
  }
}

/** Keeps one updated render layer for each layer, and returns whether the next frame could differ from the last. */
export function syncRenderLayers<Subtype extends Pick<RenderLayer, "update" | "close">>(
  renderLayers: Map<Layer, Subtype>,
  layers: readonly Layer[],
  make: (layer: Layer) => Subtype,
): boolean {
  const gone = [...renderLayers].filter(([layer]) => !layers.includes(layer));
  for (const [layer, renderLayer] of gone) {
    renderLayer.close();
    renderLayers.delete(layer);
  }
  for (const layer of layers) if (!renderLayers.has(layer)) renderLayers.set(layer, make(layer));
  let hasChanged = gone.length > 0;
  for (const [layer, renderLayer] of renderLayers) {
    if (renderLayer.update(layer === layers[0])) hasChanged = true;
  }
  return hasChanged;
}
