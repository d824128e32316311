// Collects the sky, the fog and the lights of a frame from all layers, for both renderers.

import { Color } from "three";
import { BACKGROUND, colorOf, type FogSettings, type LightSource, lightSourceOf } from "./model.ts";
import type { RenderLayer } from "./render-layer.ts";

/** The most lights in a frame. Any more are ignored, because each light adds work for every pixel. */
const MAX_LIGHTS = 16;
/** A scene that has no lights gets these, so that its shapes can be seen (SCENE-11). */
const DEFAULT_LIGHTS = [
  lightSourceOf("ambient", new Color(0.3, 0.3, 0.32)),
  lightSourceOf("directional", new Color(0.75, 0.73, 0.7), [0.35, 0.7, 0.75]),
];

/** The settings that apply to all objects of a frame. */
export interface Environment {
  readonly sky: Color;
  readonly fog: FogSettings | undefined;
  readonly lights: readonly LightSource[];
}

/**
 * Every layer can add lights, but only the first layer sets the sky and the fog. If no message of that layer sets the
 * sky or the fog, the layer's background mesh supplies it. That mesh also adds its own lights (SCENE-10).
 */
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
