// Lighting, texturing and fog for the software renderer.
import { Color, type Matrix4, Vector3 } from "three";
import type { Environment } from "../environment.ts";
import { clamp01, colorOf, type FogSettings, type LightSource, type MeshPart } from "../model.ts";
import type { Drawable } from "../render-layer.ts";
import { type Bitmap, sample } from "./bitmaps.ts";

// A vertex is an array of `VERTEX_SIZE` numbers. These constants are the offsets of its position and its normal (both
// in camera space), its texture coordinates and its colour.
export const POSITION = 0;
export const NORMAL = 3;
export const UV = 6;
export const TINT = 8;
export const VERTEX_SIZE = 11;

const LINEAR = Float32Array.from({ length: 256 }, (_, byte) => colorOf([byte / 255]).r);
const place = new Vector3();
const normal = new Vector3();
const toLight = new Vector3();
const surfaceColor = new Color();
const light = new Color();

/**
 * Computes the colour of one sample. It follows the browser's shader, so that a scene looks the same in both viewers.
 * Call `use` for each part, and then `shade` for each sample of that part.
 */
export class Shader {
  /** The result of `shade`. */
  readonly color = new Color();
  private readonly lights: readonly LightSource[];
  private readonly fog: FogSettings | undefined;
  private readonly base = new Color();
  private readonly emissive = new Color();
  private opacity = 1;
  private glow = 0;
  private image: Bitmap | undefined;

  constructor({ lights, fog }: Environment, toCamera: Matrix4) {
    this.fog = fog;
    this.lights = lights.map((source) => {
      const position = source.position.clone();
      return {
        ...source,
        position: source.kind === "point" ? position.applyMatrix4(toCamera) : position.transformDirection(toCamera),
      };
    });
  }

  use({ color, glow }: Drawable<Bitmap>, part: MeshPart, image: Bitmap | undefined): void {
    colorOf(color, this.base);
    this.emissive.set(part.emissive ?? 0).multiply(this.base);
    this.base.multiply(part.color);
    this.opacity = part.opacity * clamp01(color[3]);
    this.glow = part.isUnlit ? 1 : glow;
    this.image = image;
  }

  /** Sets `color` for an interpolated vertex, and returns the sample's opacity. */
  shade(vertex: readonly number[], isBack: boolean): number {
    const { color, image, fog } = this;
    let { opacity } = this;
    surfaceColor.fromArray(vertex, TINT).multiply(this.base);
    if (image !== undefined) {
      const at = sample(image, vertex[UV] as number, vertex[UV + 1] as number);
      const byte = (offset: number): number => image.data[at + offset] ?? 0;
      surfaceColor.multiply(
        light.setRGB(LINEAR[byte(0)] as number, LINEAR[byte(1)] as number, LINEAR[byte(2)] as number),
      );
      opacity *= opacity < 1 ? byte(3) / 255 : Number(byte(3) >= 128);
    }
    place.fromArray(vertex, POSITION);
    if (this.glow === 1) color.copy(surfaceColor);
    else
      color.copy(this.lightAt(vertex, isBack)).multiply(surfaceColor).add(this.emissive).lerp(surfaceColor, this.glow);
    color.setRGB(clamp01(color.r), clamp01(color.g), clamp01(color.b));
    if (fog !== undefined) color.lerp(fog.color, clamp01((-place.z - fog.near) / (fog.far - fog.near)));
    return opacity;
  }

  private lightAt(vertex: readonly number[], isBack: boolean): Color {
    normal.fromArray(vertex, NORMAL).normalize();
    if (isBack) normal.negate();
    light.setRGB(0, 0, 0);
    for (const { kind, color, position, range } of this.lights) {
      let strength = kind === "directional" ? Math.max(0, normal.dot(position)) : 1;
      if (kind === "point") {
        const distance = toLight.subVectors(position, place).length();
        strength =
          Math.max(0, normal.dot(toLight) / distance) * (range > 0 ? clamp01(1 - (distance / range) ** 4) ** 2 : 1);
      }
      light.setRGB(light.r + color.r * strength, light.g + color.g * strength, light.b + color.b * strength);
    }
    return light;
  }
}
