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

/**
 * The prefix of the viewer's files and of the status. It cannot collide with an asset, because an asset folder hides
 * paths that start with a dot.
 */
const INTERNAL_PREFIX = "/.zstar/";
const METRICS_ARE_LOCAL = "The metrics are only for this machine, unless the server is given --metrics-token.";

/**
 * Answers a listener's HTTP requests other than WebSocket upgrades: the browser viewer, the game's assets, the status,
 * `/health` and `/metrics`.
 */
export class Site {
  private readonly service: Service;
  private readonly assets: readonly AssetSource[];
  private readonly allows: OriginCheck;
  private readonly viewer = new ViewerFiles();

  constructor(service: Service, assets: readonly AssetSource[], allows: OriginCheck) {
    this.service = service;
    this.assets = assets;
    this.allows = allows;
  }

  /** Answers one request. It never rejects, because a failure becomes an HTTP error. */
  async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { origin, host } = request.headers;
    response.setHeader("connection", "close").setHeader("x-content-type-options", "nosniff");
    response.setHeader("cache-control", "no-cache").setHeader("vary", "accept, accept-encoding, origin");
    if (origin !== undefined && this.allows(origin, host)) response.setHeader("access-control-allow-origin", origin);
    try {
      await this.route(request, response);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else if (error instanceof URIError) sendText(response, 400, "The path has a bad percent escape.");
      else {
        this.service.registry.context.log({ level: "error", message: "could not answer over HTTP", error });
        sendText(response, 500, "The server has failed.");
      }
    }
  }

  private async route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { registry, players = registry.admitted } = this.service;
    const url = URL.parse(`http://host${request.url?.startsWith("/") ? request.url : "/"}`) ?? new URL("http://host");
    const path = decodeURIComponent(url.pathname);
    const introduction = `This is ${registry.name}, a z* server. Open it in a browser, or join it on this port by zstar:// or WebSocket.`;
    if (request.method !== "GET" && request.method !== "HEAD") return sendText(response, 404, introduction);
    if (path === `${INTERNAL_PREFIX}status`) {
      response.setHeader("content-type", "application/json");
      response.end(`${JSON.stringify({ name: registry.name, players })}\n`);
      return;
    }
    if (path === "/health")
      return sendText(response, this.service.trouble === undefined ? 200 : 503, this.service.trouble ?? "ok");
    if (path === "/metrics" && this.service.metrics !== undefined) {
      const { token, read } = this.service.metrics;
      if (!mayReadMetrics(request, token))
        return sendText(
          response,
          403,
          token === undefined ? METRICS_ARE_LOCAL : "The metrics need the right bearer token.",
        );
      const text = await read();
      response.setHeader("content-type", "text/plain; version=0.0.4; charset=utf-8").end(text);
      return;
    }
    if (
      path.startsWith(INTERNAL_PREFIX) &&
      (await this.sendViewerFile(request, response, path.slice(INTERNAL_PREFIX.length)))
    )
      return;
    for (const source of this.assets) {
      const file = await source.find(path);
      if (file !== undefined) return sendFile(request, response, file);
    }
    const elsewhere = this.service.relayedAsset?.(url);
    if (elsewhere !== undefined) return relay(response, elsewhere);
    // Any other path that a browser opens names a room, so it gets the viewer's page.
    const wantsPage =
      request.headers.accept?.includes("text/html") && !isAssetPath(path) && !path.startsWith(INTERNAL_PREFIX);
    if (wantsPage && (await this.sendViewerFile(request, response, "index.html"))) return;
    sendText(response, path === "/" ? 200 : 404, introduction);
  }

  private async sendViewerFile(request: IncomingMessage, response: ServerResponse, name: string): Promise<boolean> {
    const file = await this.viewer.find(name);
    if (file === undefined) return false;
    const takesGzip = /\bgzip\b/.test(String(request.headers["accept-encoding"]));
    const body = takesGzip ? file.gzipped : file.plain;
    if (takesGzip) response.setHeader("content-encoding", "gzip");
    if (sendHeaders(request, response, { ...file.headers, "content-length": body.length })) response.end(body);
    return true;
  }
}

function sendText(response: ServerResponse, status: number, text: string): void {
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

async function sendFile(request: IncomingMessage, response: ServerResponse, { path, stats }: FoundFile): Promise<void> {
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
async function relay(response: ServerResponse, url: URL): Promise<void> {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const answer = await fetch(url, { signal: gone.signal }).catch(() => undefined);
  if (answer?.ok !== true || answer.body === null)
    return sendText(response, answer?.status ?? 502, "The server behind this one does not give that file.");
  response.writeHead(200, { "content-type": assetTypeOf(url.pathname) });
  await pipeline(answer.body, response);
}
