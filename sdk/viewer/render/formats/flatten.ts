// Flattens the object tree that a three.js loader returns into a `Model`, which is a list of parts and lights.

import {
  BufferGeometry,
  Color,
  DoubleSide,
  type Light,
  type Material,
  type Mesh,
  type MeshPhongMaterial,
  type Object3D,
  type PointLight,
  Texture,
  TextureLoader,
  Vector3,
} from "three";
import { deinterleaveGeometry } from "three/addons/utils/BufferGeometryUtils.js";
import { tryParseUrl } from "../../../core/url.ts";
import { checkVertices, type LightSource, lightSourceOf, type MeshPart, type Model, verticesOf } from "../model.ts";

/**
 * Makes a texture that only records its source. `RenderLayer` fetches the image later, with the same URL checks and
 * size limits as for any other asset.
 */
export function textureFrom(source: string | Uint8Array): Texture {
  return Object.assign(new Texture(), { userData: { source } });
}

// The VRML and 3DS loaders create their own TextureLoader, which needs the DOM and would fetch images directly. Its
// method is replaced here to prevent that.
TextureLoader.prototype.load = function load(this: TextureLoader, url: string): never {
  return textureFrom(tryParseUrl(url, this.path)?.href ?? url) as never;
};

/**
 * Flattens an object tree into a model, and throws if it has more than `maxVertices`. Each mesh's vertices are counted
 * before they are copied, because a small file can use one mesh a great many times.
 */
export function flatten(root: Object3D, maxVertices: number): Model {
  const parts: MeshPart[] = [];
  const lights: LightSource[] = [];
  let vertices = 0;
  root.updateMatrixWorld(true);
  root.traverseVisible((object) => {
    if ((object as Light).isLight) lights.push(lightSourceFrom(object as Light));
    if (!(object as Mesh).isMesh) return;
    vertices += verticesOf((object as Mesh).geometry);
    checkVertices(vertices, maxVertices);
    parts.push(...partsOf(object as Mesh));
  });
  return { parts, lights };
}

function partsOf({ geometry: shared, material, matrixWorld }: Mesh): MeshPart[] {
  if (!shared.hasAttribute("position")) return [];
  const whole = shared.clone();
  deinterleaveGeometry(whole);
  if (!whole.hasAttribute("normal")) whole.computeVertexNormals();
  whole.applyMatrix4(matrixWorld);
  const corners = Array.from(whole.index?.array ?? Array(whole.getAttribute("position").count).keys());
  const isGrouped = Array.isArray(material) && whole.groups.length > 0;
  return (isGrouped ? whole.groups : [{ start: 0, count: corners.length, materialIndex: 0 }]).map((group) => {
    const indices = corners.slice(group.start, group.start + group.count);
    // A mirroring transform swaps the front and the back of each triangle, so the winding order is reversed to undo
    // that.
    const geometry = new BufferGeometry().setIndex(matrixWorld.determinant() < 0 ? indices.reverse() : indices);
    for (const name of ["position", "normal", "uv", "color"])
      if (whole.hasAttribute(name)) geometry.setAttribute(name, whole.getAttribute(name));
    return { geometry, ...surfaceOf([material].flat()[group.materialIndex ?? 0]) };
  });
}

function surfaceOf(material: Material | undefined): Omit<MeshPart, "geometry"> {
  const {
    color = new Color(1, 1, 1),
    emissive,
    emissiveMap,
    map,
    opacity = 1,
    transparent,
    side,
    type,
  } = (material ?? {}) as Partial<MeshPhongMaterial>;
  return {
    color,
    opacity: transparent ? opacity : 1,
    // Emissive maps are not supported. The emissive colour is dropped with the map, or the whole surface would glow.
    emissive: emissiveMap ? undefined : emissive,
    map: map ?? undefined,
    isDoubleSided: side === DoubleSide,
    isUnlit: type === "MeshBasicMaterial",
  };
}

/**
 * Converts a three.js light. A spotlight becomes a point light, and a directional light shines along its own -z axis.
 */
function lightSourceFrom(light: Light): LightSource {
  const color = light.color.clone().multiplyScalar(light.intensity);
  if (light.type === "AmbientLight") return lightSourceOf("ambient", color);
  if (light.type === "DirectionalLight")
    return lightSourceOf("directional", color, new Vector3(0, 0, 1).transformDirection(light.matrixWorld).toArray());
  return lightSourceOf("point", color, light.getWorldPosition(new Vector3()).toArray(), (light as PointLight).distance);
}
