import { AmbientLight, DirectionalLight, type Object3D, PointLight, Vector3 } from "three";
import { VRMLLoader } from "three/addons/loaders/VRMLLoader.js";
import type { ModelFile } from "../meshes.ts";
import { colorOf, type Haze, type Model } from "../model.ts";
import { flatten } from "./flatten.ts";

const STRING_OR_COMMENT = /("(?:[^"\\]|\\.)*")|#[^\r\n]*/g;
/** The nodes that the loader leaves out, or would draw as a sphere. None of them holds another. */
const AIR = /("(?:[^"\\]|\\.)*")|\b(?:DEF\s+(\S+)\s+)?((?:Directional|Point|Spot)Light|Fog|Background)\s*\{([^{}]*)\}/g;

export function read({ bytes, url }: ModelFile): Model {
  const text = new TextDecoder().decode(bytes);
  if (!text.startsWith("#VRML V2.0")) throw new Error("it is no VRML 2 file, which starts with #VRML V2.0");
  // Each becomes an empty group, which keeps its place among the transforms.
  const nodes: { name: string; type: string; fields: string }[] = [];
  const body = text.replace(STRING_OR_COMMENT, "$1").replace(AIR, (whole, string, given, type, fields) => {
    if (string !== undefined) return whole;
    const name = given ?? `zstarAir${nodes.length}`;
    nodes.push({ name, type, fields });
    return `DEF ${name} Group { children [] }`;
  });
  const scene = new VRMLLoader().parse(`#VRML V2.0 utf8\n${body}`, url.href);
  for (const { name, type, fields } of nodes) {
    if (type.endsWith("Light") && !/\bon\s+FALSE/.test(fields))
      scene.getObjectByName(name)?.add(...lightsOf(type, fields));
  }
  const [fog, background] = ["Fog", "Background"].map((wanted) => nodes.find(({ type }) => type === wanted)?.fields);
  return {
    ...flatten(scene),
    haze: fog === undefined ? undefined : hazeOf(fog),
    sky: background === undefined ? undefined : colorOf(numbersOf(background, "skyColor", [0, 0, 0])),
  };
}

function numbersOf(fields: string, name: string, defaults: number[]): number[] {
  const found = new RegExp(`\\b${name}\\b[\\s,[]*([-+.\\deE\\s,]+)`).exec(fields)?.[1] ?? "";
  const numbers = found.split(/[\s,]+/).map((word) => Number.parseFloat(word));
  return defaults.map((otherwise, at) => (Number.isFinite(numbers[at]) ? (numbers[at] as number) : otherwise));
}

function lightsOf(type: string, fields: string): Object3D[] {
  const color = colorOf(numbersOf(fields, "color", [1, 1, 1]));
  const [[intensity], [ambient = 0], [radius]] = [
    numbersOf(fields, "intensity", [1]),
    numbersOf(fields, "ambientIntensity", [0]),
    numbersOf(fields, "radius", [100]),
  ];
  const light =
    type === "DirectionalLight" ? new DirectionalLight(color, intensity) : new PointLight(color, intensity, radius);
  light.position.fromArray(numbersOf(fields, "location", [0, 0, 0]));
  light.quaternion.setFromUnitVectors(
    new Vector3(0, 0, -1),
    new Vector3().fromArray(numbersOf(fields, "direction", [0, 0, -1])).normalize(),
  );
  return ambient > 0 ? [light, new AmbientLight(color, ambient)] : [light];
}

function hazeOf(fields: string): Haze {
  return {
    color: colorOf(numbersOf(fields, "color", [1, 1, 1])),
    near: 0,
    far: numbersOf(fields, "visibilityRange", [0])[0] as number,
  };
}
