// Small files in each format. Every model is a square of side 4 that faces +z.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import jpeg from "jpeg-js";
import { PNG } from "pngjs";
import { scratchFolder } from "../../sdk.fixture.ts";

const CORNERS = [-2, -2, 0, 2, -2, 0, 2, 2, 0, -2, 2, 0];
const bytesOf = (array) => Buffer.from(array.buffer);
const floats = (...numbers) => bytesOf(Float32Array.from(numbers));
const shorts = (...numbers) => bytesOf(Uint16Array.from(numbers));
const words = (...numbers) => bytesOf(Uint32Array.from(numbers));

/** An image whose upper half is green, and whose lower half is blue. */
const pixels = {
  width: 32,
  height: 32,
  data: Buffer.from(Array.from({ length: 1024 }, (_, at) => (at < 512 ? [0, 255, 0, 255] : [0, 0, 255, 255])).flat()),
};
const png = PNG.sync.write(pixels);

const geometry = Buffer.concat([floats(...CORNERS), floats(0, 1, 1, 1, 1, 0, 0, 0), shorts(0, 1, 2, 0, 2, 3)]);

const gltf = (buffer, surface, image) => ({
  asset: { version: "2.0" },
  scene: 0,
  scenes: [{ nodes: [0] }],
  nodes: [{ mesh: 0 }],
  meshes: [{ primitives: [{ attributes: { POSITION: 0, TEXCOORD_0: 1 }, indices: 2, material: 0 }] }],
  materials: [{ pbrMetallicRoughness: surface }],
  textures: [{ source: 0 }],
  images: [image],
  buffers: [buffer],
  bufferViews: [
    [0, 48],
    [48, 32],
    [80, 12],
    [92, png.length],
  ].map(([byteOffset, byteLength]) => ({ buffer: 0, byteOffset, byteLength })),
  accessors: [
    { bufferView: 0, componentType: 5126, count: 4, type: "VEC3", min: [-2, -2, 0], max: [2, 2, 0] },
    { bufferView: 1, componentType: 5126, count: 4, type: "VEC2" },
    { bufferView: 2, componentType: 5123, count: 6, type: "SCALAR" },
  ],
});

function glb() {
  const padded = (bytes, fill) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3, fill)]);
  const data = padded(Buffer.concat([geometry, png]), 0);
  const model = gltf(
    { byteLength: data.length },
    { baseColorTexture: { index: 0 } },
    { bufferView: 3, mimeType: "image/png" },
  );
  const json = padded(Buffer.from(JSON.stringify(model)), " ");
  const header = [Buffer.from("glTF"), words(2, 28 + json.length + data.length, json.length), Buffer.from("JSON")];
  return Buffer.concat([...header, json, words(data.length), Buffer.from("BIN\0"), data]);
}

const vrml = (appearance, more = "") => `#VRML V2.0 utf8
# A comment with a { and a "
${more}
Shape {
  appearance Appearance { ${appearance} }
  geometry IndexedFaceSet {
    coord Coordinate { point [ ${CORNERS.join(" ")} ] }
    coordIndex [ 0 1 2 3 -1 ]
    texCoord TextureCoordinate { point [ 0 0, 1 0, 1 1, 0 1 ] }
  }
}
`;
const painted = (color) => `material Material { diffuseColor ${color} }`;

const ac3d = (color, texture = "") => `AC3Db
MATERIAL "paint" rgb ${color} amb 0 0 0 emis 0 0 0 spec 0 0 0 shi 0 trans 0
OBJECT world
kids 1
OBJECT poly
name "square"
${texture}numvert 4
${[0, 3, 6, 9].map((at) => CORNERS.slice(at, at + 3).join(" ")).join("\n")}
numsurf 1
SURF 0x0
mat 0
refs 4
0 0 0
1 1 0
2 1 1
3 0 1
kids 0
`;

const chunk = (id, ...parts) => Buffer.concat([shorts(id), words(6 + Buffer.concat(parts).length), ...parts]);
const name = (text) => Buffer.from(`${text}\0`);

/** Builds a 3DS file. In that format, z is up. */
const tds = (color, ...more) =>
  chunk(
    0x4d4d,
    chunk(
      0x3d3d,
      chunk(0xafff, chunk(0xa000, name("paint")), chunk(0xa020, chunk(0x11, Buffer.from(color)))),
      chunk(
        0x4000,
        name("square"),
        chunk(
          0x4100,
          chunk(0x4110, shorts(4), floats(-2, 0, -2, 2, 0, -2, 2, 0, 2, -2, 0, 2)),
          chunk(0x4120, shorts(2, 0, 1, 2, 0, 0, 2, 3, 0), chunk(0x4130, name("paint"), shorts(2, 0, 1))),
        ),
      ),
      ...more,
    ),
  );

function wav() {
  const samples = bytesOf(Int16Array.from({ length: 4000 }, (_, at) => 9000 * Math.sin(at / 3)));
  const format = [Buffer.from("WAVEfmt "), words(16), shorts(1, 1), words(8000, 16_000), shorts(2, 16)];
  return Buffer.concat([
    Buffer.from("RIFF"),
    words(36 + samples.length),
    ...format,
    Buffer.from("data"),
    words(samples.length),
    samples,
  ]);
}

const FILES = {
  "halves.png": png,
  "halves.jpg": jpeg.encode(pixels, 95).data,
  "square.bin": geometry,
  "red.gltf": JSON.stringify(
    gltf({ uri: "square.bin", byteLength: 92 }, { baseColorFactor: [1, 0, 0, 1] }, { uri: "halves.png" }),
  ),
  "halves.glb": glb(),
  "red.wrl": vrml(painted("1 0 0")),
  "yellow.wrz": gzipSync(vrml(painted("1 1 0"))),
  "windows.wrl": `\ufeff${vrml(painted("0 1 1")).replaceAll("\n", "\r\n")}`,
  "halves.wrl": vrml(`${painted("1 1 1")} texture ImageTexture { url "halves.png" }`),
  "lit.wrl": vrml(painted("1 1 1"), "PointLight { color 0 1 0 location 0 0 9 }"),
  "foggy.wrl": vrml(painted("1 0 0"), "Fog { color 0 0 1 visibilityRange 4 }"),
  "cyan.ac": ac3d("0 1 1"),
  "windows.ac": `\ufeff${ac3d("1 0 0").replaceAll("\n", "\r\n")}`,
  "halves.ac": ac3d("1 1 1", 'texture "C:\\work\\halves.png"\n'),
  "yellow.3ds": tds([255, 255, 0]),
  "lit.3ds": tds(
    [255, 255, 255],
    chunk(0x4000, name("lamp"), chunk(0x4600, floats(0, -9, 0), chunk(0x10, floats(1, 0, 0)))),
  ),
  "beep.wav": wav(),
  "exported.wrl": `#VRML V2.0 utf8
PROTO Lamp [ field SFFloat size 1 ] { Sphere { radius IS size } }
DEF Cube.001 Transform { scale 1. 1. 1. center 0 -3 0 rotation 0 0 1 3.1416 children [
  Switch { whichChoice 1 choice [ Shape { geometry Box { size 30 30 1 } } LOD { level [ Billboard { children [
    Transform { translation 0 -6 0 rotation 0 0 1 3.1416 children ${vrml(`${painted("1 1 1")} texture ImageTexture { url [ "halves.png" ] }`).replace(/^[^S]*|texCoord.*/g, "")} }
  ] } ] } ] }
  Lamp { size 9 } Inline { url "more.wrl" } DEF Clock TimeSensor {}
] }
ROUTE Clock.fraction_changed TO Cube.001.set_scale`,
  "typo.wrl": "#VRML V2.0 utf8\nGroup {\n children [ USE Nobody ] }",
  "doubling.wrl": `#VRML V2.0 utf8\nDEF g0 Group {}${Array.from({ length: 40 }, (_, n) => ` DEF g${n + 1} Group { children [ USE g${n} USE g${n} ] }`).join("")}`,
  "endless.3ds": chunk(0x4d4d, Buffer.alloc(12)),
  "hollow.gltf": JSON.stringify({
    ...gltf({ byteLength: 0 }, {}, {}),
    accessors: Array(3).fill({ componentType: 5126, count: 9e6, type: "VEC3" }),
  }),
  "bare.wrl": "#VRML V2.0 utf8\nShape { geometry Box { size 4 4 0.1 } }",
  "old.wrl": "#VRML V1.0 ascii\nCube {}",
  "damaged.glb": "glTF, or so it says",
};

export function assetFolder() {
  const folder = scratchFolder();
  for (const [file, content] of Object.entries(FILES)) writeFileSync(join(folder, file), content);
  return folder;
}

const asObject = (...definition) => [definition, ["object", 1, 1, [0, 0, 0]]];
const textured = (url) => [
  ...asObject("meshShape", 1, "box", [4, 4, 0.1]),
  ["textureSet", url, 5],
  ["objectMaterial", 1, 5],
];

/**
 * The test scenes. Each has a title, its messages, and the colours expected just above and just below the middle of the
 * view, for a camera at z = 5. Some also have a part of the problem report that the viewer must print.
 */
export const SCENES = [
  ["glTF", asObject("objectDef", "red.gltf", 1), "red", "red"],
  ["binary glTF with its texture", asObject("objectDef", "halves.glb", 1), "green", "blue"],
  ["VRML", asObject("meshVRML", "red.wrl", 1), "red", "red"],
  ["VRML with no appearance", asObject("meshVRML", "bare.wrl", 1), "white", "white"],
  ["gzipped VRML", asObject("objectDef", "yellow.wrz", 1), "yellow", "yellow"],
  ["VRML from Windows", asObject("meshVRML", "windows.wrl", 1), "cyan", "cyan"],
  ["VRML with a texture", asObject("objectDef", "halves.wrl", 1), "green", "blue"],
  [
    "VRML as it is exported",
    asObject("meshVRML", "exported.wrl", 1),
    "green",
    "blue",
    "exported.wrl is drawn without its Lamp, Inline",
  ],
  ["VRML with a mistake", asObject("meshVRML", "typo.wrl", 1), "magenta", "magenta", 'line 3 has "Nobody"'],
  ["VRML that doubles itself", asObject("meshVRML", "doubling.wrl", 1), "magenta", "magenta", "100000 nodes"],
  [
    "3DS with an empty chunk",
    asObject("objectDef", "endless.3ds", 1),
    "magenta",
    "magenta",
    "a chunk has a wrong length",
  ],
  ["glTF of nothing but counts", asObject("objectDef", "hollow.gltf", 1), "magenta", "magenta", "vertices"],
  ["AC3D", asObject("meshAC3D", "cyan.ac", 1), "cyan", "cyan"],
  ["AC3D from Windows", asObject("meshAC3D", "windows.ac", 1), "red", "red"],
  ["AC3D with a texture", asObject("objectDef", "halves.ac", 1), "green", "blue"],
  ["3DS", asObject("objectDef", "yellow.3ds", 1), "yellow", "yellow"],
  ["a 3DS background with its light", [["load3DS", "lit.3ds"]], "red", "red"],
  ["a VRML background with its light", [["meshVRML", "lit.wrl", -1]], "green", "green"],
  ["a background with its fog", [["meshVRML", "foggy.wrl", -1]], "blue", "blue"],
  [
    "fog in place of the background's",
    [
      ["meshVRML", "foggy.wrl", -1],
      ["fog", [0, 0, 0], 0, 0],
    ],
    "red",
    "red",
  ],
  ["a PNG texture", textured("halves.png"), "green", "blue"],
  ["a JPEG texture", textured("halves.jpg"), "green", "blue"],
  ["a mirrored object", [...asObject("objectDef", "red.gltf", 1), ["objectScale", 1, [-1, 1, 1]]], "red", "red"],
  [
    "an inline mesh",
    asObject("meshInline", 1, [-3, 0, 0, 3, 0, 0, 0, 3, 0], [], [1, 1, 0, 1, 1, 0, 1, 1, 0]),
    "yellow",
    "black",
  ],
  [
    "glow in the dark",
    [
      ...asObject("meshShape", 1, "sphere", [4, 4, 4]),
      ["light", 1, "ambient", [0, 0, 0]],
      ["objectColor", 1, [0, 1, 0, 1]],
      ["objectMaterial", 1, -1, 1],
    ],
    "green",
    "green",
  ],
  [
    "glass before the sky",
    [
      ...asObject("objectDef", "red.gltf", 1),
      ["objectMaterial", 1, -1, 1],
      ["objectColor", 1, [1, 1, 1, 0.5]],
      ["sky", [0, 1, 0]],
    ],
    "yellow",
    "yellow",
  ],
  ["a HUD box", [["hudBox", 1, [0, 0.5], [1, 0.5], [0, 1, 1, 1]]], "black", "cyan"],
  [
    "a missing file",
    asObject("objectDef", "gone.glb", 1),
    "magenta",
    "magenta",
    "mesh 1 (gone.glb) cannot be loaded: its server answers 404",
  ],
  ["VRML 1", asObject("meshVRML", "old.wrl", 1), "magenta", "magenta", "it is not a VRML 2 file"],
  [
    "a damaged file",
    asObject("objectDef", "damaged.glb", 1),
    "magenta",
    "magenta",
    "mesh 1 (damaged.glb) cannot be loaded",
  ],
  ["an unknown format", asObject("objectDef", "tea.obj", 1), "magenta", "magenta", "its name ends in none of"],
  ["a local file", asObject("objectDef", "file:///tea.glb", 1), "magenta", "magenta", "only http, https and data URLs"],
  [
    "an unknown shape",
    asObject("meshShape", 1, "constructor"),
    "magenta",
    "magenta",
    'there is no shape "constructor"',
  ],
];

/** The y positions at which the two colours of each entry in `SCENES` are read, as fractions of the view's height. */
export const PROBES = [0.45, 0.55];

/** A game whose room names are indices into `SCENES`. Each room shows the scene at its index. */
export const gallery = {
  name: "gallery",
  onCreate(room) {
    room.send("camera", [0, 0, 5]);
    for (const message of SCENES[room.name]?.[1] ?? []) room.send(...message);
  },
};
