import { type BufferGeometry, Color, Matrix3, type Matrix4, Vector3 } from "three";
import { NEAR_PLANE } from "../render-layer.ts";
import { NORMAL, POSITION, type Shader, TINT, UV, VERTEX_SIZE } from "./shader.ts";

/**
 * The x position at which a sample is taken within its grid square, from 0 to 1. It is slightly off the centre, so that
 * an edge which two triangles share is not drawn twice.
 */
const OFF_X = 0.500013;
/** The y position within the square. It is off the centre for the same reason. */
const OFF_Y = 0.500037;

type Vertex = number[];

interface Surface {
  /** -1 if the object's transform mirrors it, and otherwise 1. */
  readonly handedness: number;
  readonly isDoubleSided: boolean;
  readonly shader: Shader;
}

const blank = (): Vertex => Array.from({ length: VERTEX_SIZE }, () => Number.NaN);
const MISSING_VERTEX = blank();
/** Returns how far a vertex is beyond the near plane. The result is negative if the vertex must be clipped. */
const distancePastNearPlane = (vertex: Vertex): number => -(vertex[2] as number) - NEAR_PLANE;

const point = new Vector3();
const normalMatrix = new Matrix3();
const scratchColor = new Color();
const interpolated = blank();

/**
 * Draws triangles into a colour buffer with a depth test, and calls a {@link Shader} for each visible sample. A sample
 * is one point of the buffer, and each pixel on the screen is the average of a square of samples.
 */
export class Rasterizer {
  readonly width: number;
  readonly height: number;
  private readonly colors: Float32Array;
  /** The depth buffer. It holds one over the distance, so the sky is 0. */
  private readonly inverseDepths: Float32Array;
  /** The camera's focal length, measured in samples. */
  private focalLength = 1;
  /** The transformed vertices of the current part. The arrays are reused, to avoid allocations. */
  private readonly vertices: Vertex[] = [];

  constructor(width: number, height: number) {
    this.width = width;
    this.height = height;
    this.colors = new Float32Array(3 * width * height);
    this.inverseDepths = new Float32Array(width * height);
  }

  clear(sky: Color, fieldOfView: number): void {
    this.focalLength = this.height / 2 / Math.tan((fieldOfView * Math.PI) / 360);
    this.inverseDepths.fill(0);
    for (let at = 0; at < this.colors.length; at += 3) sky.toArray(this.colors, at);
  }

  /** Projects an x coordinate from camera space to samples. `yOf` does the same for y. */
  xOf(x: number, z: number): number {
    return this.width / 2 - (this.focalLength * x) / z;
  }

  yOf(y: number, z: number): number {
    return this.height / 2 + (this.focalLength * y) / z;
  }

  distanceAt(x: number, y: number): number {
    return 1 / (this.inverseDepths[Math.floor(y) * this.width + Math.floor(x)] ?? 0);
  }

  /**
   * Averages a square of samples into 0xRRGGBB. The average is taken over square roots, which approximate sRGB, because
   * a linear average makes bright shapes look larger.
   */
  pixelAt(left: number, top: number, side: number): number {
    const meanOf = (channel: number): number => {
      let sum = 0;
      for (let y = top; y < top + side; y++)
        for (let x = left; x < left + side; x++)
          sum += Math.sqrt(this.colors[3 * (y * this.width + x) + channel] as number);
      return (sum / (side * side)) ** 2;
    };
    return scratchColor.setRGB(meanOf(0), meanOf(1), meanOf(2)).getHex();
  }

  draw(geometry: BufferGeometry, toCamera: Matrix4, isDoubleSided: boolean, shader: Shader): void {
    const count = this.transform(geometry, toCamera);
    const surface = { handedness: Math.sign(toCamera.determinant()), isDoubleSided, shader };
    const { vertices } = this;
    const corners = geometry.index?.array;
    const vertexAt = (corner: number): Vertex => vertices[corners?.[corner] ?? corner] ?? MISSING_VERTEX;
    for (let corner = 0; corner + 2 < (corners?.length ?? count); corner += 3) {
      const a = vertexAt(corner);
      const b = vertexAt(corner + 1);
      const c = vertexAt(corner + 2);
      if (distancePastNearPlane(a) >= 0 && distancePastNearPlane(b) >= 0 && distancePastNearPlane(c) >= 0)
        this.fill(a, b, c, surface);
      else {
        const [first, ...others] = clip([a, b, c]);
        for (let at = 1; at < others.length; at++)
          this.fill(first as Vertex, others[at - 1] as Vertex, others[at] as Vertex, surface);
      }
    }
  }

  private transform({ attributes: { position, normal, uv, color } }: BufferGeometry, toCamera: Matrix4): number {
    const count = position?.count ?? 0;
    while (this.vertices.length < count) this.vertices.push(blank());
    normalMatrix.getNormalMatrix(toCamera);
    for (let at = 0; position !== undefined && at < count; at++) {
      const vertex = this.vertices[at] as Vertex;
      point.fromBufferAttribute(position, at).applyMatrix4(toCamera).toArray(vertex, POSITION);
      if (normal) point.fromBufferAttribute(normal, at);
      else point.set(0, 0, 1);
      point.applyNormalMatrix(normalMatrix).toArray(vertex, NORMAL);
      if (color) point.fromBufferAttribute(color, at);
      else point.set(1, 1, 1);
      point.toArray(vertex, TINT);
      vertex[UV] = uv?.getX(at) ?? 0;
      vertex[UV + 1] = uv?.getY(at) ?? 0;
    }
    return count;
  }

  private fill(a: Vertex, b: Vertex, c: Vertex, { handedness, isDoubleSided, shader }: Surface): void {
    const { width, height, colors, inverseDepths } = this;
    const az = a[2] as number;
    const bz = b[2] as number;
    const cz = c[2] as number;
    const ax = this.xOf(a[0] as number, az);
    const bx = this.xOf(b[0] as number, bz);
    const cx = this.xOf(c[0] as number, cz);
    const ay = this.yOf(a[1] as number, az);
    const by = this.yOf(b[1] as number, bz);
    const cy = this.yOf(c[1] as number, cz);
    const area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax);
    // On the screen y runs down, so a triangle that faces the camera has a negative area.
    const isBack = area * handedness > 0;
    if (!(Math.abs(area) > 0) || (isBack && !isDoubleSided)) return;
    const left = Math.max(0, Math.ceil(Math.min(ax, bx, cx) - OFF_X));
    const right = Math.min(width - 1, Math.max(ax, bx, cx) - OFF_X);
    const bottom = Math.min(height - 1, Math.max(ay, by, cy) - OFF_Y);
    for (let y = Math.max(0, Math.ceil(Math.min(ay, by, cy) - OFF_Y)); y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const dx = x + OFF_X - ax;
        const dy = y + OFF_Y - ay;
        const ofB = (dx * (cy - ay) - dy * (cx - ax)) / area;
        const ofC = ((bx - ax) * dy - (by - ay) * dx) / area;
        if (ofB < 0 || ofC < 0 || ofB + ofC > 1) continue;
        const at = y * width + x;
        // Dividing the barycentric weights by depth makes the interpolation perspective-correct.
        const weightA = (ofB + ofC - 1) / az;
        const weightB = -ofB / bz;
        const weightC = -ofC / cz;
        const near = weightA + weightB + weightC;
        if (!(near >= (inverseDepths[at] as number))) continue;
        for (let which = 0; which < VERTEX_SIZE; which++)
          interpolated[which] =
            ((a[which] as number) * weightA + (b[which] as number) * weightB + (c[which] as number) * weightC) / near;
        const opacity = shader.shade(interpolated, isBack);
        if (opacity >= 1) {
          inverseDepths[at] = near;
          shader.color.toArray(colors, 3 * at);
        } else blend(scratchColor.fromArray(colors, 3 * at), shader.color, opacity).toArray(colors, 3 * at);
      }
    }
  }
}

/** Blends two linear colours. A browser blends in sRGB, and square roots approximate that closely enough. */
function blend(under: Color, over: Color, opacity: number): Color {
  const mix = (from: number, to: number): number => (Math.sqrt(from) * (1 - opacity) + Math.sqrt(to) * opacity) ** 2;
  return under.setRGB(mix(under.r, over.r), mix(under.g, over.g), mix(under.b, over.b));
}

/** Clips a triangle at the near plane, and returns the corners of the remaining polygon. */
function clip(triangle: Vertex[]): Vertex[] {
  return triangle.flatMap((from, at) => {
    const to = triangle[(at + 1) % 3] as Vertex;
    const fraction = distancePastNearPlane(from) / (distancePastNearPlane(from) - distancePastNearPlane(to));
    const crossing =
      fraction > 0 && fraction < 1
        ? [from.map((number, which) => number + ((to[which] as number) - number) * fraction)]
        : [];
    return distancePastNearPlane(from) >= 0 ? [from, ...crossing] : crossing;
  });
}
