import { DataTexture, Group, Source, SRGBColorSpace, type Texture, type Vector3 } from "three";
import type { Layer } from "../../console/layer.ts";
import type { AssetLoader } from "../../render/asset-loader.ts";
import type { MeshPart, Model } from "../../render/model.ts";
import { type ImageBackend, RenderLayer } from "../../render/render-layer.ts";
import { CHECKERBOARD, CHECKERBOARD_SIZE } from "../../render/shapes.ts";
import { InstanceBatch } from "./instance-batch.ts";

const MAX_PIXELS = 8192;

/** The browser's image backend: the browser decodes each image, and the GPU stores it as a texture. */
const GPU_IMAGES: ImageBackend<Texture> = {
  async decode(bytes, settings) {
    const options = { imageOrientation: settings.flipY ? "flipY" : "none", premultiplyAlpha: "none" } as const;
    const image = await createImageBitmap(new Blob([bytes]), options).catch((cause) => {
      throw new Error("it is not an image that this browser can read", { cause });
    });
    if (Math.max(image.width, image.height) > MAX_PIXELS) {
      image.close();
      throw new Error(`it is more than ${MAX_PIXELS} pixels across`);
    }
    return Object.assign(settings.clone(), {
      source: new Source(image),
      colorSpace: SRGBColorSpace,
      anisotropy: 4,
      needsUpdate: true,
    });
  },
  placeholder: () =>
    Object.assign(new DataTexture(CHECKERBOARD, CHECKERBOARD_SIZE, CHECKERBOARD_SIZE), { needsUpdate: true }),
  budgetShareOf: ({ width, height }) => (width * height) / (2 * MAX_PIXELS ** 2),
  free(texture) {
    texture.dispose();
    if (texture.image instanceof ImageBitmap) texture.image.close();
  },
};

/** A {@link RenderLayer} for WebGL. It groups the objects that look alike into batches, with one draw call for each. */
export class GpuRenderLayer extends RenderLayer<Texture> {
  readonly group = new Group();
  private readonly batches = new Map<MeshPart, InstanceBatch[]>();

  constructor(layer: Layer, assetLoader: AssetLoader, report: (problem: string) => void) {
    super(layer, assetLoader, GPU_IMAGES, () => performance.now(), report);
  }

  /** Uploads the objects of the frame that the animator has computed, and returns their number. */
  upload(now: number, eye: Vector3): number {
    const drawables = this.drawables(now);
    for (const object of drawables) {
      const isMirrored = object.world.determinant() < 0;
      for (const part of object.model.parts) {
        const map = object.image ?? this.imageOf(part);
        const isTransparent = part.opacity < 1 || (object.color[3] as number) < 1;
        const batches = this.batches.get(part) ?? [];
        let batch = batches.find(
          ({ key }) => key.map === map && key.isTransparent === isTransparent && key.isMirrored === isMirrored,
        );
        if (batch === undefined) {
          batch = new InstanceBatch({ part, map, isTransparent, isMirrored }, this.group);
          this.batches.set(part, [...batches, batch]);
        }
        batch.instances.push(object);
      }
    }
    for (const batches of this.batches.values()) for (const batch of batches) batch.upload(eye);
    return drawables.length;
  }

  override close(): void {
    super.close();
    this.group.removeFromParent();
  }

  protected override freeModel(model: Model): void {
    super.freeModel(model);
    for (const part of model.parts) {
      for (const batch of this.batches.get(part) ?? []) batch.free();
      this.batches.delete(part);
    }
  }

  protected override freeImage(image: Texture): void {
    super.freeImage(image);
    for (const [part, batches] of this.batches) {
      for (const batch of batches) if (batch.key.map === image) batch.free();
      this.batches.set(
        part,
        batches.filter(({ key }) => key.map !== image),
      );
    }
  }
}
