// Decodes and samples PNG and JPEG textures for the software renderer.

import { ClampToEdgeWrapping, MirroredRepeatWrapping, Texture, type Wrapping } from "three";
import type { ImageBackend } from "../render-layer.ts";
import { CHECKERBOARD, CHECKERBOARD_SIZE } from "../shapes.ts";

const MAX_MEGAPIXELS = 17;

export interface Bitmap {
  readonly width: number;
  readonly height: number;
  /** RGBA with four bytes for each pixel, row by row from the top left. */
  readonly data: Uint8Array;
  readonly settings: Texture;
}

export const BITMAPS: ImageBackend<Bitmap> = {
  async decode(bytes, settings) {
    const file = Buffer.from(bytes);
    if (file[0] === 0xff && file[1] === 0xd8) {
      const { decode } = (await import("jpeg-js")).default;
      return { ...decode(file, { useTArray: true, maxResolutionInMP: MAX_MEGAPIXELS }), settings };
    }
    if (file.toString("latin1", 1, 4) !== "PNG" || file.length < 24)
      throw new Error("it is neither a PNG nor a JPEG image");
    if (file.readUInt32BE(16) * file.readUInt32BE(20) > MAX_MEGAPIXELS * 1e6)
      throw new Error(`it has more than ${MAX_MEGAPIXELS} million pixels`);
    return { ...(await import("pngjs")).default.PNG.sync.read(file), settings };
  },
  placeholder: () => ({
    width: CHECKERBOARD_SIZE,
    height: CHECKERBOARD_SIZE,
    data: CHECKERBOARD,
    settings: new Texture(),
  }),
  free() {},
  budgetShareOf: ({ width, height }) => (width * height) / (2e6 * MAX_MEGAPIXELS),
};

/** Returns the offset in `data` of the pixel that is nearest to the texture coordinates. */
export function sample({ width, height, settings }: Bitmap, givenU: number, givenV: number): number {
  const u = wrap(givenU * settings.repeat.x + settings.offset.x, settings.wrapS);
  const v = wrap(givenV * settings.repeat.y + settings.offset.y, settings.wrapT);
  const row = Math.min(height - 1, Math.floor((settings.flipY ? 1 - v : v) * height));
  return 4 * (row * width + Math.min(width - 1, Math.floor(u * width)));
}

function wrap(place: number, wrapping: Wrapping): number {
  if (wrapping === ClampToEdgeWrapping) return Math.min(1, Math.max(0, place));
  const whole = Math.floor(place);
  return wrapping === MirroredRepeatWrapping && whole % 2 !== 0 ? 1 + whole - place : place - whole;
}
