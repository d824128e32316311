// Reads glTF and GLB models with the loader of three.js.

import { ClampToEdgeWrapping, type Light, MirroredRepeatWrapping, RepeatWrapping } from "three";
import { GLTFLoader, type GLTFLoaderPlugin, type GLTFParser } from "three/addons/loaders/GLTFLoader.js";
import { resolveAsset } from "../../assets/asset-downloader.ts";
import type { ModelFile } from "../asset-loader.ts";
import { checkVertices, type Model } from "../model.ts";
import { flatten, textureFrom } from "./flatten.ts";

const WRAPPINGS = { 33071: ClampToEdgeWrapping, 33648: MirroredRepeatWrapping } as const;
/** The compression extensions. They are refused, because their decoders are larger than the whole viewer. */
const COMPRESSIONS = /draco|meshopt|basisu/;

export async function read(file: ModelFile): Promise<Model> {
  checkHeader(file.bytes);
  const loader = new GLTFLoader().register((parser) => fetchingPlugin(parser, file));
  const { scene } = await loader.parseAsync(file.bytes.buffer, "");
  if (scene === undefined) throw new Error("it has no scene");
  // glTF gives intensities in lux and candela. The viewers have no exposure control and would show plain white, so
  // intensities are capped at 1.
  scene.traverse((object) => {
    const light = object as Light;
    if (light.isLight) light.intensity = Math.min(1, light.intensity);
  });
  return flatten(scene, file.assetLoader.maxVertices);
}

/** Gives clear errors for common bad files. The loader would only report an array bound or a JSON syntax error. */
function checkHeader(bytes: Uint8Array): void {
  const start = new TextDecoder().decode(bytes.subarray(0, 200)).trimStart();
  if (start.startsWith("version https://git-lfs")) throw new Error("it is only a Git LFS pointer; run git lfs pull");
  if (!/^(glTF|\{)/.test(start)) throw new Error(bytes.length === 0 ? "it is empty" : "it is not a glTF file");
  const isTruncated =
    start.startsWith("glTF") && (bytes.length < 12 || new DataView(bytes.buffer).getUint32(8, true) > bytes.length);
  if (isTruncated) throw new Error("it is cut short");
}

/**
 * Makes the loader get buffers and images through the viewer's downloader, so that the viewer's URL checks and size
 * limits apply to them.
 */
function fetchingPlugin(parser: GLTFParser, { url, assetLoader }: ModelFile): GLTFLoaderPlugin {
  const { json } = parser;
  const compression = (json.extensionsRequired as string[] | undefined)?.find((name) => COMPRESSIONS.test(name));
  if (compression !== undefined)
    throw new Error(`it needs the extension ${compression}; export it without that compression`);
  // An accessor without a buffer view takes no space in the file, so a tiny file could demand any amount of memory.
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
