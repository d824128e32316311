// The browser's `AssetLoader`. It makes 3D text from the browser's fonts, and runs Assimp in a worker.

import { ExtrudeGeometry } from "three";
import type { AssetDownloader, Bytes } from "../../assets/asset-downloader.ts";
import type { AssetLoader } from "../../render/asset-loader.ts";
import { type Model, plainModel } from "../../render/model.ts";
import { viewerFileUrl } from "../viewer-url.ts";
import { traceOutlines } from "./outlines.ts";

const ASSIMP_MS = 60_000;
/**
 * The most bytes that the files waiting for Assimp may have together. Each file counts as at least `MIN_FILE_BYTES`.
 */
const ASSIMP_QUEUE_BYTES = 128 * 2 ** 20;
const MIN_FILE_BYTES = 4096;

export function browserAssetLoader(downloader: AssetDownloader): AssetLoader {
  let queue: Promise<unknown> = Promise.resolve();
  let queuedBytes = 0;
  const assimp = (file: Bytes): Promise<string> => {
    const weight = Math.max(file.length, MIN_FILE_BYTES);
    if (queuedBytes + weight > ASSIMP_QUEUE_BYTES)
      return Promise.reject(new Error("too many files are waiting to be read"));
    queuedBytes += weight;
    // Files are converted one at a time, because each worker allocates a WebAssembly heap of its own.
    const converted = queue.then(() => runAssimp(file));
    queue = converted
      .catch(() => {})
      .then(() => {
        queuedBytes -= weight;
      });
    return converted;
  };
  return { downloader, sides: 32, maxVertices: 5_000_000, text: textModel, assimp };
}

/**
 * Makes 3D text by tracing letters on a canvas. The browser's fonts cover every writing system, and need no download.
 */
function textModel(letters: string, height: number, depth: number): Model {
  let size = 40;
  if (letters.length <= 4) size = 160;
  else if (letters.length <= 40) size = 72;
  const canvas = new OffscreenCanvas(1, 2 * size);
  const context = canvas.getContext("2d", { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  const font = `bold ${size}px system-ui, sans-serif`;
  context.font = font;
  const capital = context.measureText("H").actualBoundingBoxAscent;
  canvas.width = Math.min(16_384, Math.ceil(context.measureText(letters).width) + size);
  // Resizing the canvas has reset the font.
  context.font = font;
  context.textAlign = "center";
  context.fillText(letters, canvas.width / 2, size + capital / 2);
  const shapes = traceOutlines(context.getImageData(0, 0, canvas.width, canvas.height));
  const geometry = new ExtrudeGeometry(shapes, { depth: 1, bevelEnabled: false }).translate(
    -canvas.width / 2,
    -size,
    -0.5,
  );
  const uvs = geometry.getAttribute("uv");
  for (let at = 0; at < uvs.count; at++) uvs.setXY(at, uvs.getX(at) / canvas.width, 1 - uvs.getY(at) / canvas.height);
  return plainModel(geometry.rotateX(Math.PI).scale(height / capital, height / capital, depth));
}

function runAssimp(file: Bytes): Promise<string> {
  const worker = new Worker(viewerFileUrl("assimp-worker.js"));
  const converted = new Promise<string>((resolve, reject) => {
    worker.onmessage = ({ data }) => (typeof data === "string" ? resolve(data) : reject(new Error(data.failure)));
    worker.onerror = () => reject(new Error("the reader for AC3D could not be started"));
    setTimeout(() => reject(new Error("reading it took too long")), ASSIMP_MS);
    worker.postMessage(file);
  });
  return converted.finally(() => worker.terminate());
}
