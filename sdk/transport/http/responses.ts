// Writes the kinds of response that the `Site` gives.

import { open } from "node:fs/promises";
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import type { FoundFile } from "./asset-folder.ts";
import { assetTypeOf } from "./media-types.ts";
import type { ViewerFile } from "./viewer-files.ts";

export function sendText(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${text}\n`);
}

/**
 * Sends the status and the headers. Returns whether a body has to follow, which it does not for HEAD or a cached file.
 */
function sendHeaders(request: IncomingMessage, response: ServerResponse, headers: OutgoingHttpHeaders): boolean {
  const isCached = request.headers["if-none-match"] === headers.etag;
  response.writeHead(isCached ? 304 : 200, headers);
  if (isCached || request.method === "HEAD") response.end();
  return !response.writableEnded;
}

export async function sendFile(
  request: IncomingMessage,
  response: ServerResponse,
  { path, stats }: FoundFile,
): Promise<void> {
  const file = await open(path);
  const headers = {
    "content-type": assetTypeOf(path),
    "content-length": stats.size,
    etag: `W/"${stats.size}-${stats.mtimeMs}"`,
  };
  if (sendHeaders(request, response, headers)) await pipeline(file.createReadStream(), response);
  else await file.close();
}

/** Fetches an asset from the server behind a proxy, and streams it to the client. */
export async function relay(response: ServerResponse, url: URL): Promise<void> {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const answer = await fetch(url, { signal: gone.signal }).catch(() => undefined);
  if (answer?.ok !== true || answer.body === null)
    return sendText(response, answer?.status ?? 502, "The server behind this one does not give that file.");
  response.writeHead(200, { "content-type": assetTypeOf(url.pathname) });
  await pipeline(answer.body, response);
}

export function sendViewerFile(request: IncomingMessage, response: ServerResponse, file: ViewerFile): void {
  const takesGzip = /\bgzip\b/.test(String(request.headers["accept-encoding"]));
  const body = takesGzip ? file.gzipped : file.plain;
  if (takesGzip) response.setHeader("content-encoding", "gzip");
  if (sendHeaders(request, response, { ...file.headers, "content-length": body.length })) response.end(body);
}
