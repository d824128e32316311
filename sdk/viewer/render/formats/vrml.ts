// Reads VRML 2 models. The file is parsed by vrml-tree.ts, simplified here, and then given to the loader of three.js.

import {
  AmbientLight,
  type BufferGeometry,
  DirectionalLight,
  Float32BufferAttribute,
  type Mesh,
  type MeshBasicMaterial,
  type Object3D,
  PointLight,
  Vector3,
} from "three";
import { VRMLLoader } from "three/addons/loaders/VRMLLoader.js";
import type { ModelFile } from "../asset-loader.ts";
import { colorOf, type Model } from "../model.ts";
import { flatten } from "./flatten.ts";
import { parseVrml, type VrmlNode } from "./vrml-tree.ts";

/** Limits the nodes after `USE` is expanded, because a few lines of `USE` can stand for millions of nodes. */
const MAX_NODES = 100_000;
const GROUP_NODES = /^(Group|Transform|Anchor|Billboard|Collision|LOD|Switch)$/;
const SHAPE_NODES =
  /^(Shape|Appearance|Material|(Image|Pixel)Texture|TextureTransform|IndexedFaceSet|Box|Cone|Cylinder|Sphere|ElevationGrid|Extrusion|Color|Coordinate|Normal|TextureCoordinate)$/;
const INVISIBLE_NODES = /(Sensor|Interpolator)$|^(WorldInfo|NavigationInfo|Viewpoint|Script|Sound|Fog|Background)$/;

export function read({ bytes, url, assetLoader }: ModelFile): Model {
  const text = new TextDecoder().decode(bytes);
  if (!text.startsWith("#VRML V2.0")) throw new Error("it is not a VRML 2 file, which starts with #VRML V2.0");
  const normalizer = new VrmlNormalizer();
  const body = parseVrml(text).map((node) => normalizer.write(node));
  const scene = new VRMLLoader().parse(`#VRML V2.0 utf8\nGroup { children [ ${body.join("\n")} ] }`, url.href);
  scene.traverse((object) => {
    const light = normalizer.lights.get(object.name);
    if (light !== undefined) object.add(...lightsOf(light));
    // The loader makes a shape with no Material black, but VRML specifies white.
    const material = (object as Mesh).material as MeshBasicMaterial | undefined;
    if (material?.isMeshBasicMaterial) material.color.set(0xffffff);
    if ((object as Mesh).isMesh && !(object as Mesh).geometry.hasAttribute("uv"))
      addDefaultUvs((object as Mesh).geometry);
  });
  const fog = normalizer.first.get("Fog");
  const background = normalizer.first.get("Background");
  return {
    ...flatten(scene, assetLoader.maxVertices),
    fog: fog && {
      color: colorOf(numbersOf(fog, "color", [1, 1, 1])),
      near: 0,
      far: numbersOf(fog, "visibilityRange", [0])[0] as number,
    },
    sky: background && colorOf(numbersOf(background, "skyColor", [0, 0, 0])),
    omissions: [...normalizer.omissions],
  };
}

/** Rewrites nodes in the subset of VRML that the loader of three.js draws correctly. */
class VrmlNormalizer {
  /** The light nodes. Each is replaced with an empty group in the output, and the key is that group's name. */
  readonly lights = new Map<string, VrmlNode>();
  /** The first node of each type. Only the first Fog and the first Background apply. */
  readonly first = new Map<string, VrmlNode>();
  readonly omissions = new Set<string>();
  private readonly written = new Map<VrmlNode, { readonly use: string; readonly count: number }>();
  private count = 0;

  write(node: VrmlNode): string {
    const known = this.written.get(node);
    const before = this.count;
    this.count += known?.count ?? 1;
    if (this.count > MAX_NODES) throw new Error(`it has more than ${MAX_NODES} nodes`);
    if (known !== undefined) return known.use;
    if (!this.first.has(node.type)) this.first.set(node.type, node);
    const name = `node${before}`;
    const text = this.textOf(node, name);
    this.written.set(node, { use: text && `USE ${name}`, count: this.count - before });
    return text && `DEF ${name} ${text}`;
  }

  private textOf(node: VrmlNode, name: string): string {
    const { type, fields } = node;
    if (GROUP_NODES.test(type)) return this.groupOf(node);
    if (/^(Directional|Point|Spot)Light$/.test(type)) {
      if (fields.get("on")?.[0] !== "FALSE") this.lights.set(name, node);
      return "Group { children [] }";
    }
    if (!SHAPE_NODES.test(type)) {
      if (!INVISIBLE_NODES.test(type)) this.omissions.add(type);
      return "";
    }
    const lines = [...fields].map(([field, values]) => {
      const text = values.map((value) => (typeof value === "string" ? value : this.write(value))).join(" ");
      if (text === "") return "";
      const needsBrackets = typeof values[0] === "string" && /^[-\d]/.test(text) && field !== "image";
      return needsBrackets ? `${field} [ ${text} ]` : `${field} ${text}`;
    });
    return type === "Shape" && !lines.some((line) => line.startsWith("geometry"))
      ? ""
      : `${type} { ${lines.join("\n")} }`;
  }

  private groupOf(node: VrmlNode): string {
    const { type, fields } = node;
    const [choice = -1] = numbersOf(node, "whichChoice", [-1]);
    let all = fields.get("children");
    if (type === "LOD") all = fields.get("level")?.slice(0, 1);
    else if (type === "Switch") all = [fields.get("choice")?.[choice] ?? ""];
    const children = (all ?? []).map((child) => (typeof child === "string" ? "" : this.write(child))).join("\n");
    const transform = (inner: string, settings: Record<string, number[]>): string =>
      `Transform { ${Object.entries(settings)
        .map(([field, numbers]) => `${field} ${numbers.join(" ")}`)
        .join(" ")} children [ ${inner} ] }`;
    if (type !== "Transform") return transform(children, {});
    const center = numbersOf(node, "center", [0, 0, 0]);
    const centred = center.some(Boolean)
      ? transform(children, { translation: center.map((number) => -number) })
      : children;
    return transform(centred, {
      translation: numbersOf(node, "translation", [0, 0, 0]).map((number, at) => number + (center[at] as number)),
      rotation: numbersOf(node, "rotation", [0, 0, 1, 0]),
      scale: numbersOf(node, "scale", [1, 1, 1]),
    });
  }
}

function numbersOf({ fields }: VrmlNode, name: string, defaults: number[]): number[] {
  return defaults.map((otherwise, at) => Number(fields.get(name)?.[at] ?? otherwise) || 0);
}

function lightsOf(node: VrmlNode): Object3D[] {
  const color = colorOf(numbersOf(node, "color", [1, 1, 1]));
  const [intensity, ambient = 0, radius] = Object.entries({ intensity: 1, ambientIntensity: 0, radius: 100 }).flatMap(
    ([name, otherwise]) => numbersOf(node, name, [otherwise]),
  );
  const light =
    node.type === "DirectionalLight"
      ? new DirectionalLight(color, intensity)
      : new PointLight(color, intensity, radius);
  light.position.fromArray(numbersOf(node, "location", [0, 0, 0]));
  light.quaternion.setFromUnitVectors(
    new Vector3(0, 0, -1),
    new Vector3().fromArray(numbersOf(node, "direction", [0, 0, -1])).normalize(),
  );
  return ambient > 0 ? [light, new AmbientLight(color, ambient)] : [light];
}

/**
 * Adds VRML's default texture coordinates: u runs along the longest side of the bounding box, and v along the second
 * longest, at the same scale.
 */
function addDefaultUvs(geometry: BufferGeometry): void {
  geometry.computeBoundingBox();
  const {
    boundingBox: box,
    attributes: { position },
  } = geometry;
  if (box === null || position === undefined) return;
  const size = box.getSize(new Vector3()).toArray();
  const axes = [0, 1, 2].sort((one, other) => (size[other] as number) - (size[one] as number));
  const along = (index: number, axis: number): number =>
    (position.getComponent(index, axis) - box.min.getComponent(axis)) / (Math.max(...size) || 1);
  geometry.setAttribute(
    "uv",
    new Float32BufferAttribute(
      Array.from({ length: 2 * position.count }, (_, at) => along(at >> 1, axes[at & 1] as number)),
      2,
    ),
  );
}
