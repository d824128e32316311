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
import type { AssetLoader } from "../../render/asset-loader.ts";
import { type Environment, environmentOf } from "../../render/environment.ts";
import type { LightSource } from "../../render/model.ts";
import { FAR_PLANE, NEAR_PLANE, syncRenderLayers } from "../../render/render-layer.ts";
import { GpuRenderLayer } from "./gpu-render-layer.ts";

/**
 * Draws a console's layers on a canvas with WebGL, and skips frames in which nothing has changed. `SoftwareRenderer`
 * does the same job in a terminal. The constructor throws if the browser has no WebGL.
 */
export class GpuRenderer {
  readonly camera = new PerspectiveCamera(60, 1, NEAR_PLANE, FAR_PLANE);
  private readonly gl: WebGLRenderer;
  private readonly scene = new Scene();
  private readonly lights = new Group();
  private readonly fog = new Fog(0);
  private readonly renderLayers = new Map<Layer, GpuRenderLayer>();
  private readonly makeRenderLayer: (layer: Layer) => GpuRenderLayer;
  private objects = 0;
  private isResized = true;

  constructor(canvas: HTMLCanvasElement, assetLoader: AssetLoader, report: (problem: string) => void) {
    this.gl = new WebGLRenderer({ canvas, antialias: true });
    this.scene.add(this.lights);
    this.camera.matrixAutoUpdate = false;
    this.makeRenderLayer = (layer) => {
      const renderLayer = new GpuRenderLayer(layer, assetLoader, report);
      this.scene.add(renderLayer.group);
      return renderLayer;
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
    if (!syncRenderLayers(this.renderLayers, layers, this.makeRenderLayer) && !isResized) return;
    if (isResized) this.resize();
    const renderLayers = layers.map((layer) => this.renderLayers.get(layer) as GpuRenderLayer);
    for (const { animator } of renderLayers) animator.place(now);
    const { world, fieldOfView } = (renderLayers[0] as GpuRenderLayer).animator.view(now);
    camera.matrix.copy(world);
    camera.position.setFromMatrixPosition(world);
    camera.fov = fieldOfView;
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld(true);
    this.objects = renderLayers.reduce((sum, renderLayer) => sum + renderLayer.upload(now, camera.position), 0);
    this.setEnvironment(environmentOf(renderLayers));
    gl.render(this.scene, camera);
  }

  private resize(): void {
    const { clientWidth: width, clientHeight: height } = this.gl.domElement;
    this.isResized = false;
    this.gl.setDrawingBufferSize(width, height, Math.min(2, devicePixelRatio));
    this.camera.aspect = width / height;
  }

  private setEnvironment({ sky, fog, lights }: Environment): void {
    this.gl.setClearColor(sky);
    this.scene.fog = fog === undefined ? null : Object.assign(this.fog, fog);
    this.lights.clear().add(...lights.map(lightOf));
  }
}

/** Makes a three.js light. In three.js, an intensity of pi makes a white surface white. */
function lightOf({ kind, color, position, range }: LightSource): Light {
  if (kind === "ambient") return new AmbientLight(color, Math.PI);
  const light = kind === "point" ? new PointLight(color, Math.PI, range, 0) : new DirectionalLight(color, Math.PI);
  light.position.copy(position);
  return light;
}
