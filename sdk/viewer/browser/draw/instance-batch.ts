import {
  Color,
  DoubleSide,
  DynamicDrawUsage,
  FrontSide,
  InstancedBufferAttribute,
  InstancedMesh,
  Matrix4,
  MeshLambertMaterial,
  type Object3D,
  type Texture,
  type Vector3,
} from "three";
import { clamp01, colorOf, type MeshPart } from "../../render/model.ts";

/** What one object adds to a batch. */
export interface Instance {
  readonly world: Matrix4;
  /** Red, green, blue and opacity from 0 to 1, in sRGB as on the wire. */
  readonly color: readonly number[];
  readonly glow: number;
}

/** The properties that all instances in one draw call must share. */
export interface BatchKey {
  readonly part: MeshPart;
  readonly map: Texture | undefined;
  readonly isTransparent: boolean;
  readonly isMirrored: boolean;
}

const MIRROR = new Matrix4().makeScale(-1, 1, 1);
const matrix = new Matrix4();
const linear = new Color();

/**
 * Draws any number of objects that share a {@link BatchKey} in one instanced draw call. `GpuRenderLayer` fills it for
 * each frame.
 */
export class InstanceBatch {
  readonly key: BatchKey;
  /** The instances for the next frame. `upload` empties the list. */
  instances: Instance[] = [];
  private readonly parent: Object3D;
  private readonly material: MeshLambertMaterial;
  private mesh: InstancedMesh | undefined;

  constructor(key: BatchKey, parent: Object3D) {
    const { part, map, isTransparent } = key;
    this.key = key;
    this.parent = parent;
    this.material = new MeshLambertMaterial({
      color: part.color,
      emissive: part.emissive ?? 0,
      opacity: part.opacity,
      map: map ?? null,
      vertexColors: part.geometry.hasAttribute("color"),
      side: part.isDoubleSided ? DoubleSide : FrontSide,
      transparent: isTransparent,
      depthWrite: !isTransparent,
      alphaTest: map === undefined || isTransparent ? 0 : 0.5,
    });
    this.material.onBeforeCompile = addTintAndGlow;
  }

  /**
   * Sends the instances to the GPU. Transparent instances are sorted from far to near, so that they blend correctly.
   */
  upload(eye: Vector3): void {
    const { instances, key } = this;
    this.instances = [];
    // An empty batch frees its mesh but keeps its material. Compiling the material's shader again would cost far more
    // than sending the geometry to the GPU again.
    if (instances.length === 0) this.freeMesh();
    else if (instances.length > (this.mesh?.instanceMatrix.count ?? 0)) this.grow(instances.length);
    const { mesh } = this;
    if (mesh === undefined) return;
    mesh.count = instances.length;

    const distance = ({ world: { elements } }: Instance): number =>
      Math.hypot((elements[12] as number) - eye.x, (elements[13] as number) - eye.y, (elements[14] as number) - eye.z);
    if (key.isTransparent) {
      instances.sort((one, other) => distance(other) - distance(one));
      mesh.renderOrder = -distance(instances[0] as Instance);
    }
    const tints = mesh.geometry.getAttribute("tint");
    const glows = mesh.geometry.getAttribute("glow");
    for (const [index, { world, color, glow }] of instances.entries()) {
      mesh.setMatrixAt(index, key.isMirrored ? matrix.multiplyMatrices(MIRROR, world) : world);
      const { r, g, b } = colorOf(color, linear);
      tints.setXYZW(index, r, g, b, clamp01(color[3]));
      glows.setX(index, key.part.isUnlit ? 1 : glow);
    }
    for (const attribute of [mesh.instanceMatrix, tints, glows]) attribute.needsUpdate = true;
  }

  free(): void {
    this.freeMesh();
    this.material.dispose();
  }

  private freeMesh(): void {
    this.mesh?.removeFromParent().dispose();
    this.mesh?.geometry.dispose();
    this.mesh = undefined;
  }

  private grow(count: number): void {
    const capacity = 2 ** Math.ceil(Math.log2(count));
    const perInstance = (size: number): InstancedBufferAttribute =>
      new InstancedBufferAttribute(new Float32Array(size * capacity), size).setUsage(DynamicDrawUsage);
    const geometry = this.key.part.geometry
      .clone()
      .setAttribute("tint", perInstance(4))
      .setAttribute("glow", perInstance(1));
    this.freeMesh();
    this.mesh = new InstancedMesh(geometry, this.material, capacity);
    this.mesh.instanceMatrix.setUsage(DynamicDrawUsage);
    this.mesh.frustumCulled = false;
    // three.js reverses the winding order for a mirrored mesh, but not for a mirrored instance. So the mesh is mirrored
    // here, and `upload` undoes that in each instance's matrix.
    if (this.key.isMirrored) this.mesh.scale.x = -1;
    this.parent.add(this.mesh);
  }
}

/**
 * Patches the shader to give each instance its own tint, opacity and glow. three.js supports only a colour for each
 * instance.
 */
function addTintAndGlow(shader: { vertexShader: string; fragmentShader: string }): void {
  const passed = "varying vec4 vTint; varying float vGlow;";
  shader.vertexShader = shader.vertexShader.replace(
    "void main() {",
    `attribute vec4 tint; attribute float glow; ${passed} void main() { vTint = tint; vGlow = glow;`,
  );
  shader.fragmentShader = shader.fragmentShader
    .replace("void main() {", `${passed} void main() {`)
    .replace("#include <color_fragment>", "$&\ndiffuseColor *= vTint; totalEmissiveRadiance *= vTint.rgb;")
    .replace("#include <opaque_fragment>", "outgoingLight = mix(outgoingLight, diffuseColor.rgb, vGlow);\n$&");
}
