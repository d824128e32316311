import { Color, Matrix4, RepeatWrapping, Texture } from "three";
import { messageOf } from "../../core/printable.ts";
import { type Bytes, nameOf, resolveAsset } from "../assets/asset-downloader.ts";
import type { Layer } from "../console/layer.ts";
import { AssetCache, explainFailure } from "./asset-cache.ts";
import { type AssetLoader, makeModel } from "./asset-loader.ts";
import {
  colorOf,
  type FogSettings,
  type LightSource,
  lightSourceOf,
  type MeshPart,
  type Model,
  verticesOf,
} from "./model.ts";
import { SceneAnimator } from "./scene-animator.ts";
import { placeholder } from "./shapes.ts";
import { TerrainLoader } from "./terrain-loader.ts";

/** In metres from the camera. */
export const NEAR_PLANE = 0.1;
export const FAR_PLANE = 20_000;
const BACKGROUND = -1;
/** A scene can have as many vertices as so many of the largest models. */
const SCENE_BUDGET_IN_MODELS = 4;
/** Each light costs every pixel. */
const MAX_LIGHTS = 16;
/** SCENE-11 */
const DEFAULT_LIGHTS = [
  lightSourceOf("ambient", new Color(0.3, 0.3, 0.32)),
  lightSourceOf("directional", new Color(0.75, 0.73, 0.7), [0.35, 0.7, 0.75]),
];

/** What is around the objects. */
export interface Environment {
  readonly sky: Color;
  readonly fog: FogSettings | undefined;
  readonly lights: readonly LightSource[];
}

/** How a front end holds images. */
export interface ImageBackend<Image> {
  /** `settings` says how it wraps, and which way up it is. */
  decode(bytes: Bytes, settings: Texture): Promise<Image>;
  placeholder(): Image;
  free(image: Image): void;
  /** Its part of all that one scene may have. */
  budgetShareOf(image: Image): number;
}

/** An object in one frame. */
export interface Drawable<Image> {
  readonly model: Model;
  readonly world: Matrix4;
  /** As on the wire. */
  readonly color: readonly number[];
  readonly glow: number;
  /** In place of the model's own. */
  readonly image: Image | undefined;
}

const AT_THE_ORIGIN = { world: new Matrix4(), color: [1, 1, 1, 1], glow: 0, image: undefined };

/** One layer, ready to be drawn by whatever draws it. */
export class RenderLayer<Image = unknown> {
  readonly layer: Layer;
  readonly animator: SceneAnimator;
  readonly models: AssetCache<Model>;
  private readonly terrainLoader: TerrainLoader;
  private readonly now: () => number;
  private readonly textures: AssetCache<Image>;
  /** Those that models name. Undefined while one loads. */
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
      // One at a time and with a pause, since a small file can be a large image.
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

  /** Brings what has been made up to date with the scene, and tells whether a frame could differ from the last. */
  update(isFront = true): boolean {
    this.needsSync &&= ![this.models, this.textures].every((cache) => cache.sync(this.layer.scene));
    const now = this.now();
    this.animator.advance(now);
    this.layer.walkInput.eye = isFront ? this.terrainLoader.advance(now, this.animator.moment) : undefined;
    this.animator.setEye(this.layer.walkInput.eye);
    const isStale = this.hasLoaded || this.animator.isStale;
    this.hasLoaded = false;
    return isStale;
  }

  /** For the frame that the animation has worked out (SCENE-8, SCENE-10). */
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

  /** It is fetched when it is first wanted. */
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

/** Keeps a stage for each layer, and tells whether a frame could differ from the last. */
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
  return (
    Array.from(renderLayers, ([layer, renderLayer]) => renderLayer.update(layer === layers[0])).includes(true) ||
    gone.length > 0
  );
}

/** The first stage is the server's own, and the others are its contacts (SCENE-10). */
export function environmentOf(renderLayers: readonly Pick<RenderLayer, "layer" | "models">[]): Environment {
  const background = renderLayers[0]?.models.get(BACKGROUND);
  const world = (aspect: string): readonly unknown[] | undefined =>
    renderLayers[0]?.layer.scene.get("world", 0, aspect)?.values;
  const [sky] = (world("sky") ?? []) as number[][];
  const [color, near, far] = (world("fog") ?? []) as [number[]?, number?, number?];
  const fog =
    color === undefined ? background?.fog : { color: colorOf(color), near: near as number, far: far as number };
  const lights = [...renderLayers.flatMap(lightsOfLayer), ...(background?.lights ?? [])].slice(0, MAX_LIGHTS);
  return {
    sky: sky === undefined ? (background?.sky ?? new Color(0)) : colorOf(sky),
    fog: fog !== undefined && fog.far > fog.near ? fog : undefined,
    lights: lights.length > 0 ? lights : DEFAULT_LIGHTS,
  };
}

function lightsOfLayer({ layer: { scene } }: Pick<RenderLayer, "layer">): LightSource[] {
  return scene
    .ids("light")
    .slice(0, MAX_LIGHTS)
    .flatMap((id) => {
      const values = scene.get("light", id, "source")?.values ?? [];
      const [, kind, color, intensity, position, range] = values as [
        number,
        string,
        number[],
        number,
        number[],
        number,
      ];
      if (kind !== "ambient" && kind !== "directional" && kind !== "point") return [];
      return lightSourceOf(kind, colorOf(color).multiplyScalar(Math.max(0, intensity)), position, range);
    });
}
