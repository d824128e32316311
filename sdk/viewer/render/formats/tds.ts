import { TDSLoader } from "three/addons/loaders/TDSLoader.js";
import type { ModelFile } from "../asset-loader.ts";
import { colorOf, type FogSettings, lightSourceOf, type Model } from "../model.ts";
import { flatten } from "./flatten.ts";

const [MAIN, EDITOR, NAMED, LIGHT, LIGHT_OFF, AMBIENT, FOG, USE_FOG] = [
  0x4d4d, 0x3d3d, 0x4000, 0x4600, 0x4620, 0x2100, 0x2200, 0x2201,
];
const [FLOAT_COLOR, BYTE_COLOR, LINEAR_BYTE_COLOR, LINEAR_FLOAT_COLOR] = [0x10, 0x11, 0x12, 0x13];

const FACES = 0x4120;
/** The chunks whose own the loader goes through: also a mesh, a material and its four maps. */
const CONTAINER_CHUNKS = [EDITOR, NAMED, FACES, 0x4100, 0xafff, 0xa200, 0xa204, 0xa210, 0xa230];

/** The file's z is up, and the scene's y. */
export function read({ bytes, url, assetLoader }: ModelFile): Model {
  const [main] = chunksIn(new DataView(bytes.buffer), 0).filter(({ id }) => id === MAIN);
  if (main === undefined) throw new Error("it is no 3DS file");
  checkLengths(main.body, 0, 0);
  const group = new TDSLoader().parse(bytes.buffer, url.href);
  group.rotation.x = -Math.PI / 2;
  // The loader reads neither lights nor fog.
  const editor = chunksIn(main.body, 0).flatMap(({ id, body }) => (id === EDITOR ? chunksIn(body, 0) : []));
  const named = editor.flatMap(({ id, body }) => (id === NAMED ? chunksIn(body, bytesOf(body).indexOf(0) + 1) : []));
  const lights = named.filter(
    ({ id, body }) => id === LIGHT && !chunksIn(body, 12).some((inner) => inner.id === LIGHT_OFF),
  );
  const points = lights.map(({ body }) => {
    const [x = 0, y = 0, z = 0] = floatsIn(body, 3);
    return lightSourceOf("point", colorIn(body, 12), [x, z, -y]);
  });
  const find = (wanted: number): DataView | undefined => editor.find(({ id }) => id === wanted)?.body;
  // An ambient light alone, which nearly every file has, would show no shapes.
  const [ambient, fog] = [points.length > 0 ? find(AMBIENT) : undefined, find(USE_FOG) && find(FOG)];
  return {
    ...flatten(group, assetLoader.maxVertices),
    lights: ambient === undefined ? points : [lightSourceOf("ambient", colorIn(ambient, 0)), ...points],
    fog: fog && fogOf(fog),
  };
}

const bytesOf = (view: DataView): Uint8Array => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
const floatsIn = (view: DataView, count: number): number[] =>
  Array.from({ length: count }, (_, at) => view.getFloat32(4 * at, true));

function chunksIn(view: DataView, start: number): { id: number; body: DataView }[] {
  const chunks: { id: number; body: DataView }[] = [];
  for (let at = start; at + 6 <= view.byteLength; ) {
    const length = view.getUint32(at + 2, true);
    if (length < 6 || at + length > view.byteLength) break;
    chunks.push({
      id: view.getUint16(at, true),
      body: new DataView(view.buffer, view.byteOffset + at + 6, length - 6),
    });
    at += length;
  }
  return chunks;
}

/** The loader would never get past a chunk whose length is 0. */
function checkLengths(view: DataView, start: number, depth: number): void {
  const chunks = chunksIn(view, start);
  if (depth > 8 || chunks.reduce((end, { body }) => end + 6 + body.byteLength, start) < view.byteLength)
    throw new Error("a chunk has a wrong length");
  for (const { id, body } of chunks) {
    const inner = id === NAMED ? bytesOf(body).indexOf(0) + 1 : id === FACES ? 2 + 8 * body.getUint16(0, true) : 0;
    if (CONTAINER_CHUNKS.includes(id)) checkLengths(body, inner, depth + 1);
  }
}

function colorIn(view: DataView, start: number): FogSettings["color"] {
  for (const { id, body } of chunksIn(view, start)) {
    if (id === FLOAT_COLOR || id === LINEAR_FLOAT_COLOR) return colorOf(floatsIn(body, 3));
    if (id === BYTE_COLOR || id === LINEAR_BYTE_COLOR) return colorOf(Array.from(bytesOf(body), (byte) => byte / 255));
  }
  return colorOf([1, 1, 1]);
}

function fogOf(view: DataView): FogSettings {
  const [near = 0, , far = 0] = floatsIn(view, 4);
  return { color: colorIn(view, 16), near, far };
}
