// The colour of one sample. It follows the browser's shader, so that a scene looks the same in both.
import { Color, type Matrix4, Vector3 } from "three";
import { colorOf, type Lamp, type Part, unit } from "../model.ts";
import type { Air, Shown } from "../stage.ts";
import { type Bitmap, sample } from "./bitmaps.ts";

/** Where a vertex has its numbers: its place and its normal in the camera's space, its u and v, and its colour. */
export const [PLACE, NORMAL, UV, TINT, VERTEX_NUMBERS] = [0, 3, 6, 8, 11];

const LINEAR = Float32Array.from({ length: 256 }, (_, byte) => colorOf([byte / 255]).r);
const [place, normal, way] = [new Vector3(), new Vector3(), new Vector3()];
const [own, light] = [new Color(), new Color()];

export class Shading {
  /** The result of `shade`. */
  readonly color = new Color();
  private readonly lamps: readonly Lamp[];
  private readonly haze: Air["haze"];
  private readonly base = new Color();
  private readonly emissive = new Color();
  private opacity = 1;
  private glow = 0;
  private image: Bitmap | undefined;

  constructor({ lamps, haze }: Air, toCamera: Matrix4) {
    this.haze = haze;
    this.lamps = lamps.map((lamp) => {
      const position = lamp.position.clone();
      return {
        ...lamp,
        position: lamp.kind === "point" ? position.applyMatrix4(toCamera) : position.transformDirection(toCamera),
      };
    });
  }

  use({ color, glow }: Shown<Bitmap>, part: Part, image: Bitmap | undefined): void {
    colorOf(color, this.base);
    this.emissive.set(part.emissive ?? 0).multiply(this.base);
    this.base.multiply(part.color);
    [this.opacity, this.glow, this.image] = [part.opacity * unit(color[3]), part.isUnlit ? 1 : glow, image];
  }

  /** Returns its opacity. */
  shade(numbers: readonly number[], isBack: boolean): number {
    const { color, image, haze } = this;
    let { opacity } = this;
    own.fromArray(numbers, TINT).multiply(this.base);
    if (image !== undefined) {
      const at = sample(image, numbers[UV] as number, numbers[UV + 1] as number);
      const byte = (offset: number): number => image.data[at + offset] ?? 0;
      own.multiply(light.setRGB(LINEAR[byte(0)] as number, LINEAR[byte(1)] as number, LINEAR[byte(2)] as number));
      opacity *= opacity < 1 ? byte(3) / 255 : Number(byte(3) >= 128);
    }
    place.fromArray(numbers, PLACE);
    if (this.glow === 1) color.copy(own);
    else color.copy(this.lightAt(numbers, isBack)).multiply(own).add(this.emissive).lerp(own, this.glow);
    color.setRGB(unit(color.r), unit(color.g), unit(color.b));
    if (haze !== undefined) color.lerp(haze.color, unit((-place.z - haze.near) / (haze.far - haze.near)));
    return opacity;
  }

  private lightAt(numbers: readonly number[], isBack: boolean): Color {
    normal.fromArray(numbers, NORMAL).normalize();
    if (isBack) normal.negate();
    light.setRGB(0, 0, 0);
    for (const { kind, color, position, range } of this.lamps) {
      let strength = kind === "directional" ? Math.max(0, normal.dot(position)) : 1;
      if (kind === "point") {
        const distance = way.subVectors(position, place).length();
        strength = Math.max(0, normal.dot(way) / distance) * (range > 0 ? unit(1 - (distance / range) ** 4) ** 2 : 1);
      }
      light.setRGB(light.r + color.r * strength, light.g + color.g * strength, light.b + color.b * strength);
    }
    return light;
  }
}
