import { Terrain, walk } from "./index.ts";

export const quad = (a, b, c, d) => [a, b, c, a, c, d].flat();

export const floor = (y = 0, half = 50) => quad([-half, y, -half], [-half, y, half], [half, y, half], [half, y, -half]);

/** Closed on all six sides. */
export function box([x0, x1], [y0, y1], [z0, z1]) {
  const at = (bits) => [bits & 1 ? x1 : x0, bits & 2 ? y1 : y0, bits & 4 ? z1 : z0];
  return ["0264", "1375", "0154", "2376", "0132", "4576"].flatMap((corners) =>
    quad(...[...corners].map(Number).map(at)),
  );
}

/** The shape starts at z = -2 and rises along -z. */
export function ramp(degrees, length = 10) {
  const top = length * Math.tan((degrees * Math.PI) / 180);
  return quad([-20, top, -2 - length], [-20, 0, -2], [20, 0, -2], [20, top, -2 - length]);
}

export const terrainOf = (...parts) => new Terrain(parts.flat());

export const bodyAt = (position, velocity = [0, 0, 0]) => ({ position, velocity, isGrounded: false });

/** Returns the body after each step. */
export function run(terrain, body, intent, seconds, { rate = 60, ...gait } = {}) {
  return Array.from({ length: Math.round(seconds * rate) }, () => {
    walk(terrain, body, intent, 1 / rate, gait);
    return { ...body };
  });
}
