import { Color, Matrix4, RepeatWrapping, Texture } from "three";
import { messageOf } from "../../core/printable.ts";
import { type Bytes, nameOf, resolveAsset } from "../assets/assets.ts";
import type { Layer } from "../console/layer.ts";
import { Animation } from "./animation.ts";
import { Footing } from "./footing.ts";
import { makeModel, type Workshop } from "./meshes.ts";
import { colorOf, type Haze, type Lamp, lampOf, type Model, type Part, verticesOf } from "./model.ts";
import { placeholder } from "./shapes.ts";
import { explainFailure, Shelf } from "./shelf.ts";

/** In metres from the camera. */
export const NEAREST = 0.1;
export const FARTHEST = 20_000;
const BACKGROUND = -1;
/** A scene can have as many vertices as so many of the largest models. */
const MODELS_WORTH = 4;
/** Each light costs every pixel. */
const MAX_LAMPS = 16;
/** SCENE-11 */
const DEFAULT_LAMPS = [
  lampOf("ambient", new Color(0.3, 0.3, 0.32)),
  lampOf("directional", new Color(0.75, 0.73, 0.7), [0.35, 0.7, 0.75]),
];

/** What is around the objects. */
export interface Air {
  readonly sky: Color;
  readonly haze: Haze | undefined;
  readonly lamps: readonly Lamp[];
}

/** How a front end holds images. */
export interface Imaging<Image> {
  /** `settings` says how it wraps, and which way up it is. */
  decode(bytes: Bytes, settings: Texture): Promise<Image>;
  placeholder(): Image;
  free(image: Image): void;
  /** Its part of all that one scene may have. */
  shareOf(image: Image): number;
}

/** An object in one frame. */
export interface Shown<Image> {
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
export class Stage<Image = unknown> {
  readonly layer: Layer;
  readonly animation: Animation;
  readonly models: Shelf<Model>;
  private readonly footing: Footing;
  private readonly now: () => number;
  private readonly textures: Shelf<Image>;
  /** Those that models name. Undefined while one loads. */
  private readonly ownImages = new Map<Texture, Image | undefined>();
  private readonly imaging: Imaging<Image>;
  private readonly load: (source: string | Bytes, settings: Texture) => Promise<Image>;
  private readonly report: (problem: string) => void;
  private readonly stopListening: () => void;
  /** Whether something has finished loading since the last frame. */
  private hasLoaded = false;
  private hasDefinitions = true;

  constructor(
    layer: Layer,
    workshop: Workshop,
    imaging: Imaging<Image>,
    now: () => number,
    report: (problem: string) => void,
  ) {
    this.layer = layer;
    this.imaging = imaging;
    this.report = report;
    this.animation = new Animation(layer, now);
    let decoding: Promise<unknown> = Promise.resolve();
    this.load = async (source, settings) => {
      const bytes = typeof source === "string" ? await workshop.assets.load(resolveAsset(source, layer.base)) : source;
      // One at a time and with a pause, since a small file can be a large image.
      const decoded = decoding.then(() => imaging.decode(bytes, settings));
      decoding = decoded.catch(() => {}).then(() => new Promise((resolve) => setTimeout(resolve)));
      return decoded;
    };
    const changed = (): void => {
      this.hasLoaded = true;
    };
    this.models = new Shelf("mesh", {
      make(definition) {
        const made = makeModel(definition, layer.base, workshop);
        if (!(made instanceof Promise)) return made;
        return made.then((model) => {
          if (model.omissions?.length)
            report(
              `${nameOf(definition.values[0] as string)} is drawn without its ${model.omissions.join(", ").slice(0, 200)}`,
            );
          return model;
        });
      },
      shareOf: ({ parts }) =>
        parts.reduce((sum, { geometry }) => sum + verticesOf(geometry), 0) / (MODELS_WORTH * workshop.mostVertices),
      fail(definition, id, error) {
        report(explainFailure("mesh", id, definition, error));
        return id === BACKGROUND ? undefined : placeholder();
      },
      free: (model) => this.freeModel(model),
      changed,
    });
    this.textures = new Shelf("texture", {
      make: ({ values }) =>
        this.load(values[0] as string, Object.assign(new Texture(), { wrapS: RepeatWrapping, wrapT: RepeatWrapping })),
      fail(definition, id, error) {
        report(explainFailure("texture", id, definition, error));
        return imaging.placeholder();
      },
      free: (image) => this.freeImage(image),
      shareOf: imaging.shareOf,
      changed,
    });
    this.footing = new Footing(layer, this.models, report);
    this.now = now;
    this.stopListening = layer.messages.add(({ name }) => {
      this.hasDefinitions ||= /^(mesh|texture|objectDef|load3DS)/.test(name);
    });
  }

  /** Brings what has been made up to date with the scene, and tells whether a frame could differ from the last. */
  update(isFront = true): boolean {
    this.hasDefinitions &&= ![this.models, this.textures].every((shelf) => shelf.follow(this.layer.scene));
    const now = this.now();
    this.animation.advance(now);
    this.layer.steering.eye = isFront ? this.footing.advance(now, this.animation.moment) : undefined;
    this.animation.steer(this.layer.steering.eye);
    const isStale = this.hasLoaded || this.animation.isStale;
    this.hasLoaded = false;
    return isStale;
  }

  /** For the frame that the animation has worked out (SCENE-8, SCENE-10). */
  shown(now: number): Shown<Image>[] {
    const background = this.models.get(BACKGROUND);
    const shown: Shown<Image>[] = background === undefined ? [] : [{ ...AT_THE_ORIGIN, model: background }];
    for (const { mesh, world, color, glow, texture } of this.animation.placed) {
      const model = mesh === -1 ? undefined : this.models.get(mesh);
      if (model === undefined) continue;
      const object = {
        model,
        world,
        color: color.at(now),
        glow,
        image: texture === -1 ? undefined : this.textures.get(texture),
      };
      if ((object.color[3] as number) > 0) shown.push(object);
    }
    return shown;
  }

  /** It is fetched when it is first wanted. */
  imageOf({ map }: Part): Image | undefined {
    const { ownImages } = this;
    if (map?.userData.source === undefined || ownImages.has(map)) return map && ownImages.get(map);
    const { source } = map.userData;
    const fail = (error: unknown): Image => {
      const named = typeof source === "string" ? ` (${nameOf(source)})` : "";
      this.report(`a model's texture${named} cannot be loaded: ${messageOf(error)}`);
      return this.imaging.placeholder();
    };
    ownImages.set(map, undefined);
    void this.load(source, map)
      .catch(fail)
      .then((image) => {
        if (ownImages.has(map)) ownImages.set(map, image);
        else this.freeImage(image);
        this.hasLoaded = true;
      });
    return undefined;
  }

  close(): void {
    this.stopListening();
    this.animation.stop();
    this.footing.stop();
    this.models.clear();
    this.textures.clear();
  }

  protected freeModel({ parts }: Model): void {
    for (const map of parts.flatMap((part) => part.map ?? [])) {
      const image = this.ownImages.get(map);
      this.ownImages.delete(map);
      if (image !== undefined) this.freeImage(image);
    }
  }

  protected freeImage(image: Image): void {
    this.imaging.free(image);
  }
}

/** Keeps a stage for each layer, and tells whether a frame could differ from the last. */
export function followLayers<Own extends Pick<Stage, "update" | "close">>(
  stages: Map<Layer, Own>,
  layers: readonly Layer[],
  make: (layer: Layer) => Own,
): boolean {
  const gone = [...stages].filter(([layer]) => !layers.includes(layer));
  for (const [layer, stage] of gone) {
    stage.close();
    stages.delete(layer);
  }
  for (const layer of layers) if (!stages.has(layer)) stages.set(layer, make(layer));
  return Array.from(stages, ([layer, stage]) => stage.update(layer === layers[0])).includes(true) || gone.length > 0;
}

/** The first stage is the server's own, and the others are its contacts (SCENE-10). */
export function airOf(stages: readonly Pick<Stage, "layer" | "models">[]): Air {
  const background = stages[0]?.models.get(BACKGROUND);
  const world = (aspect: string): readonly unknown[] | undefined =>
    stages[0]?.layer.scene.get("world", 0, aspect)?.values;
  const [sky] = (world("sky") ?? []) as number[][];
  const [color, near, far] = (world("fog") ?? []) as [number[]?, number?, number?];
  const haze =
    color === undefined ? background?.haze : { color: colorOf(color), near: near as number, far: far as number };
  const lamps = [...stages.flatMap(lampsOf), ...(background?.lamps ?? [])].slice(0, MAX_LAMPS);
  return {
    sky: sky === undefined ? (background?.sky ?? new Color(0)) : colorOf(sky),
    haze: haze !== undefined && haze.far > haze.near ? haze : undefined,
    lamps: lamps.length > 0 ? lamps : DEFAULT_LAMPS,
  };
}

function lampsOf({ layer: { scene } }: Pick<Stage, "layer">): Lamp[] {
  return scene
    .ids("light")
    .slice(0, MAX_LAMPS)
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
      return lampOf(kind, colorOf(color).multiplyScalar(Math.max(0, intensity)), position, range);
    });
}
