// Reads 3DS models. The loader of three.js reads the meshes, and this file reads the lights and the fog.

import { TDSLoader } from "three/addons/loaders/TDSLoader.js";
import type { ModelFile } from "../asset-loader.ts";
import { colorOf, type FogSettings, lightSourceOf, type Model } from "../model.ts";
import { flatten } from "./flatten.ts";

const MAIN = 0x4d4d;
const EDITOR = 0x3d3d;
const NAMED = 0x4000;
const LIGHT = 0x4600;
const LIGHT_OFF = 0x4620;
const AMBIENT = 0x2100;
const FOG = 0x2200;
const USE_FOG = 0x2201;
const FLOAT_COLOR = 0x10;
const BYTE_COLOR = 0x11;
const LINEAR_BYTE_COLOR = 0x12;
const LINEAR_FLOAT_COLOR = 0x13;

const FACES = 0x4120;
/** The chunks whose children the loader reads. The bare numbers are a mesh, a material, and a material's four maps. */
const CONTAINER_CHUNKS = [EDITOR, NAMED, FACES, 0x4100, 0xafff, 0xa200, 0xa204, 0xa210, 0xa230];

/** Reads a 3DS file. The model is rotated, because z is up in the file and y is up in the scene. */
export function read({ bytes, url, assetLoader }: ModelFile): Model {
  const [main] = chunksIn(new DataView(bytes.buffer), 0).filter(({ id }) => id === MAIN);
  if (main === undefined) throw new Error("it is not a 3DS file");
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
  // Nearly every file has an ambient light. It is used only if the file also has point lights, because ambient light
  // alone gives no shading, and so would show no shapes.
  const ambient = points.length > 0 ? find(AMBIENT) : undefined;
  const fog = find(USE_FOG) && find(FOG);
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

/** Validates chunk lengths in advance, because the loader would loop forever on a chunk of length 0. */
function checkLengths(view: DataView, start: number, depth: number): void {
  const chunks = chunksIn(view, start);
  if (depth > 8 || chunks.reduce((end, { body }) => end + 6 + body.byteLength, start) < view.byteLength)
    throw new Error("a chunk has a wrong length");
  for (const { id, body } of chunks) {
    let inner = 0;
    if (id === NAMED) inner = bytesOf(body).indexOf(0) + 1;
    else if (id === FACES) inner = 2 + 8 * body.getUint16(0, true);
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
