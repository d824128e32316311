import {
  AmbientLight,
  DirectionalLight,
  Fog,
  Group,
  type Light,
  PerspectiveCamera,
  PointLight,
  Scene,
  WebGLRenderer,
} from "three";
import type { Layer } from "../../console/layer.ts";
import type { Workshop } from "../../picture/meshes.ts";
import type { Lamp } from "../../picture/model.ts";
import { type Air, airOf, FARTHEST, followLayers, NEAREST } from "../../picture/stage.ts";
import { GpuStage } from "./gpu-stage.ts";

/** Draws a console's layers on a canvas, when they have changed. Throws if the browser has no WebGL. */
export class Renderer {
  readonly camera = new PerspectiveCamera(60, 1, NEAREST, FARTHEST);
  private readonly gl: WebGLRenderer;
  private readonly scene = new Scene();
  private readonly lights = new Group();
  private readonly fog = new Fog(0);
  private readonly stages = new Map<Layer, GpuStage>();
  private readonly makeStage: (layer: Layer) => GpuStage;
  private objects = 0;
  private isResized = true;

  constructor(canvas: HTMLCanvasElement, workshop: Workshop, report: (problem: string) => void) {
    this.gl = new WebGLRenderer({ canvas, antialias: true });
    this.scene.add(this.lights);
    this.camera.matrixAutoUpdate = false;
    this.makeStage = (layer) => {
      const stage = new GpuStage(layer, workshop, report);
      this.scene.add(stage.group);
      return stage;
    };
    const redraw = (): void => {
      this.isResized = true;
    };
    new ResizeObserver(redraw).observe(canvas);
    canvas.addEventListener("webglcontextrestored", redraw);
  }

  get summary(): string {
    const { render, memory } = this.gl.info;
    return `${this.objects} objects in ${render.calls} draw calls, ${render.triangles} triangles\n${memory.geometries} geometries and ${memory.textures} textures on the GPU`;
  }

  draw(layers: readonly Layer[], now: number): void {
    const { camera, gl, isResized } = this;
    if (!followLayers(this.stages, layers, this.makeStage) && !isResized) return;
    if (isResized) this.resize();
    const stages = layers.map((layer) => this.stages.get(layer) as GpuStage);
    for (const { animation } of stages) animation.place(now);
    const { world, fieldOfView } = (stages[0] as GpuStage).animation.view(now);
    camera.matrix.copy(world);
    camera.position.setFromMatrixPosition(world);
    camera.fov = fieldOfView;
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld(true);
    this.objects = stages.reduce((sum, stage) => sum + stage.upload(now, camera.position), 0);
    this.setAir(airOf(stages));
    gl.render(this.scene, camera);
  }

  private resize(): void {
    const { clientWidth: width, clientHeight: height } = this.gl.domElement;
    this.isResized = false;
    this.gl.setDrawingBufferSize(width, height, Math.min(2, devicePixelRatio));
    this.camera.aspect = width / height;
  }

  private setAir({ sky, haze, lamps }: Air): void {
    this.gl.setClearColor(sky);
    this.scene.fog = haze === undefined ? null : Object.assign(this.fog, haze);
    this.lights.clear().add(...lamps.map(lightOf));
  }
}

/** three.js counts a light of pi as the one that makes a white surface white. */
function lightOf({ kind, color, position, range }: Lamp): Light {
  if (kind === "ambient") return new AmbientLight(color, Math.PI);
  const light = kind === "point" ? new PointLight(color, Math.PI, range, 0) : new DirectionalLight(color, Math.PI);
  light.position.copy(position);
  return light;
}
