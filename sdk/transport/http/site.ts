import { open } from "node:fs/promises";
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import type { Service } from "../connection-registry.ts";
import type { FoundFile } from "./asset-folder.ts";
import type { AssetSource } from "./asset-list.ts";
import { assetTypeOf, isAssetPath } from "./media-types.ts";
import { mayReadMetrics } from "./metrics-access.ts";
import type { OriginCheck } from "./origin.ts";
import { ViewerFiles } from "./viewer-files.ts";

/** No asset's path starts with a dot. */
const OWN = "/.zstar/";
const METRICS_ARE_LOCAL = "The metrics are only for this machine, unless the server is given --metrics-token.";

/** What a listener offers over plain HTTP: the viewer, its number of players, and assets. */
export class Site {
  private readonly service: Service;
  private readonly folders: readonly AssetSource[];
  private readonly allows: OriginCheck;
  private readonly viewer = new ViewerFiles();

  constructor(service: Service, folders: readonly AssetSource[], allows: OriginCheck) {
    this.service = service;
    this.folders = folders;
    this.allows = allows;
  }

  /** Never rejects. */
  async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { origin, host } = request.headers;
    response.setHeader("connection", "close").setHeader("x-content-type-options", "nosniff");
    response.setHeader("cache-control", "no-cache").setHeader("vary", "accept, accept-encoding, origin");
    if (origin !== undefined && this.allows(origin, host)) response.setHeader("access-control-allow-origin", origin);
    try {
      await this.route(request, response);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else if (error instanceof URIError) say(response, 400, "The path has a bad percent escape.");
      else {
        this.service.registry.context.log({ level: "error", message: "could not answer over HTTP", error });
        say(response, 500, "The server has failed.");
      }
    }
  }

  private async route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { registry, players = registry.admitted } = this.service;
    const url = URL.parse(`http://host${request.url?.startsWith("/") ? request.url : "/"}`) ?? new URL("http://host");
    const path = decodeURIComponent(url.pathname);
    const introduction = `This is ${registry.name}, a z* server. Open it in a browser, or join it on this port by zstar:// or WebSocket.`;
    if (request.method !== "GET" && request.method !== "HEAD") return say(response, 404, introduction);
    if (path === `${OWN}status`) {
      response.setHeader("content-type", "application/json");
      return void response.end(`${JSON.stringify({ name: registry.name, players })}\n`);
    }
    if (path === "/health")
      return say(response, this.service.trouble === undefined ? 200 : 503, this.service.trouble ?? "ok");
    if (path === "/metrics" && this.service.metrics !== undefined) {
      const { token, read } = this.service.metrics;
      if (!mayReadMetrics(request, token))
        return say(response, 403, token === undefined ? METRICS_ARE_LOCAL : "The metrics need the right bearer token.");
      const text = await read();
      return void response.setHeader("content-type", "text/plain; version=0.0.4; charset=utf-8").end(text);
    }
    if (path.startsWith(OWN) && (await this.sendOwn(request, response, path.slice(OWN.length)))) return;
    for (const folder of this.folders) {
      const file = await folder.find(path);
      if (file !== undefined) return sendFile(request, response, file);
    }
    const elsewhere = this.service.relayedAsset?.(url);
    if (elsewhere !== undefined) return relay(response, elsewhere);
    // Any other path that a browser opens is a room.
    const wantsPage = request.headers.accept?.includes("text/html") && !isAssetPath(path) && !path.startsWith(OWN);
    if (!(wantsPage && (await this.sendOwn(request, response, "index.html"))))
      say(response, path === "/" ? 200 : 404, introduction);
  }

  private async sendOwn(request: IncomingMessage, response: ServerResponse, name: string): Promise<boolean> {
    const file = await this.viewer.find(name);
    if (file === undefined) return false;
    const takesGzip = /\bgzip\b/.test(String(request.headers["accept-encoding"]));
    const body = takesGzip ? file.gzipped : file.plain;
    if (takesGzip) response.setHeader("content-encoding", "gzip");
    if (begin(request, response, { ...file.headers, "content-length": body.length })) response.end(body);
    return true;
  }
}

function say(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${text}\n`);
}

/** Tells whether the body is wanted. */
function begin(request: IncomingMessage, response: ServerResponse, headers: OutgoingHttpHeaders): boolean {
  const isKnown = request.headers["if-none-match"] === headers.etag;
  response.writeHead(isKnown ? 304 : 200, headers);
  if (isKnown || request.method === "HEAD") response.end();
  return !response.writableEnded;
}

async function sendFile(request: IncomingMessage, response: ServerResponse, { path, stats }: FoundFile): Promise<void> {
  const file = await open(path);
  const headers = {
    "content-type": assetTypeOf(path),
    "content-length": stats.size,
    etag: `W/"${stats.size}-${stats.mtimeMs}"`,
  };
  if (begin(request, response, headers)) await pipeline(file.createReadStream(), response);
  else await file.close();
}

async function relay(response: ServerResponse, url: URL): Promise<void> {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const answer = await fetch(url, { signal: gone.signal }).catch(() => undefined);
  if (answer?.ok !== true || answer.body === null)
    return say(response, answer?.status ?? 502, "The server behind this one does not give that file.");
  response.writeHead(200, { "content-type": assetTypeOf(url.pathname) });
  await pipeline(answer.body, response);
}
