import { ClampToEdgeWrapping, type Light, MirroredRepeatWrapping, RepeatWrapping } from "three";
import { GLTFLoader, type GLTFLoaderPlugin, type GLTFParser } from "three/addons/loaders/GLTFLoader.js";
import { resolveAsset } from "../../assets/asset-downloader.ts";
import type { ModelFile } from "../asset-loader.ts";
import { checkVertices, type Model } from "../model.ts";
import { flatten, textureFrom } from "./flatten.ts";

const WRAPPINGS = { 33071: ClampToEdgeWrapping, 33648: MirroredRepeatWrapping } as const;
/** They need decoders that are larger than the whole viewer. */
const COMPRESSIONS = /draco|meshopt|basisu/;

export async function read(file: ModelFile): Promise<Model> {
  checkHeader(file.bytes);
  const loader = new GLTFLoader().register((parser) => fetchingPlugin(parser, file));
  const { scene } = await loader.parseAsync(file.bytes.buffer, "");
  if (scene === undefined) throw new Error("it has no scene");
  // Its lights are in lux and candela, which a viewer with no exposure would show as plain white.
  scene.traverse(
    (object) =>
      (object as Light).isLight && Object.assign(object, { intensity: Math.min(1, (object as Light).intensity) }),
  );
  return flatten(scene, file.assetLoader.maxVertices);
}

/** The loader's own words for these are those of an array or of JSON. */
function checkHeader(bytes: Uint8Array): void {
  const start = new TextDecoder().decode(bytes.subarray(0, 200)).trimStart();
  if (start.startsWith("version https://git-lfs")) throw new Error("it is only a Git LFS pointer; run git lfs pull");
  if (!/^(glTF|\{)/.test(start)) throw new Error(bytes.length === 0 ? "it is empty" : "it is no glTF file");
  const isTruncated =
    start.startsWith("glTF") && (bytes.length < 12 || new DataView(bytes.buffer).getUint32(8, true) > bytes.length);
  if (isTruncated) throw new Error("it is cut short");
}

/** Keeps the loader from fetching anything by itself. */
function fetchingPlugin(parser: GLTFParser, { url, assetLoader }: ModelFile): GLTFLoaderPlugin {
  const { json } = parser;
  const compression = (json.extensionsRequired as string[] | undefined)?.find((name) => COMPRESSIONS.test(name));
  if (compression !== undefined)
    throw new Error(`it needs the extension ${compression}; export it without that compression`);
  // An accessor needs no bytes in the file.
  const counts = ((json.accessors ?? []) as { count: number; bufferView?: number }[]).map(({ count, bufferView }) =>
    bufferView === undefined ? Math.abs(count) : 0,
  );
  checkVertices(
    counts.reduce((sum, count) => sum + count, 0),
    assetLoader.maxVertices / 10,
  );
  const loadBuffer = parser.loadBuffer.bind(parser);
  parser.loadBuffer = async (index) => {
    const { uri } = json.buffers[index];
    return uri === undefined ? loadBuffer(index) : (await assetLoader.downloader.load(resolveAsset(uri, url))).buffer;
  };
  parser.loadTextureImage = async (textureIndex, imageIndex) => {
    const { uri, bufferView } = json.images[imageIndex];
    const source =
      uri === undefined
        ? new Uint8Array(await parser.getDependency("bufferView", bufferView))
        : resolveAsset(uri, url).href;
    const sampler = json.samplers?.[json.textures[textureIndex].sampler] ?? {};
    const [wrapS, wrapT] = [sampler.wrapS, sampler.wrapT].map((code) => WRAPPINGS[code as 33071] ?? RepeatWrapping);
    return Object.assign(textureFrom(source), { wrapS, wrapT, flipY: false });
  };
  return { name: "zstar" };
}
