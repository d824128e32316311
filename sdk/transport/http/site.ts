import type { IncomingMessage, ServerResponse } from "node:http";
import type { Service } from "../connection-registry.ts";
import type { AssetSource } from "./asset-list.ts";
import { pathWithin } from "./base-path.ts";
import { isAssetPath } from "./media-types.ts";
import { mayReadMetrics } from "./metrics-access.ts";
import type { HttpPolicy } from "./policy.ts";
import { decodePath, urlOf } from "./request-url.ts";
import { relay, sendFile, sendText, sendViewerFile } from "./responses.ts";
import { clientOf } from "./trusted-proxies.ts";
import { ViewerFiles } from "./viewer-files.ts";

/**
 * Matches the viewer's files and the status. They cannot collide with an asset, because an asset folder hides paths
 * that start with a dot. They are offered in every folder, so that the viewer's page can name them by relative URLs
 * without knowing where a proxy has put it.
 */
const INTERNAL_FILE = /\/\.zstar\/(.*)/s;
const METRICS_ARE_LOCAL = "The metrics are only for this machine, unless the server is given --metrics-token.";

/** Writes the answer to a request. */
type Answer = (request: IncomingMessage, response: ServerResponse) => void | Promise<void>;

/**
 * Answers a listener's HTTP requests other than WebSocket upgrades: the browser viewer, the game's assets, the status,
 * `/health` and `/metrics`. None of its methods rejects, because a failure becomes an HTTP error.
 */
export class Site {
  private readonly service: Service;
  private readonly assets: readonly AssetSource[];
  private readonly policy: HttpPolicy;
  private readonly viewer = new ViewerFiles();

  constructor(service: Service, assets: readonly AssetSource[], policy: HttpPolicy) {
    this.service = service;
    this.assets = assets;
    this.policy = policy;
  }

  isHealthCheck(request: IncomingMessage): boolean {
    const path = pathWithin(urlOf(request).pathname, this.policy.mount);
    // HAProxy checks with OPTIONS.
    return (path === "/health" || path === "/.zstar/health") && (isRead(request) || request.method === "OPTIONS");
  }

  /** Answers a request for one of the site's routes or files. For any other, it returns false and changes nothing. */
  async answerKnown(request: IncomingMessage, response: ServerResponse): Promise<boolean> {
    const answer = await this.route(request).catch(
      (error): Answer =>
        () =>
          Promise.reject(error),
    );
    if (answer !== undefined) await this.send(request, response, answer);
    return answer !== undefined;
  }

  /** Whether a browser opens this URL as a page. Any such path names a room, and gets the viewer. */
  wantsViewer(request: IncomingMessage): boolean {
    const path = decodePath(urlOf(request));
    const acceptsHtml = request.headers.accept?.includes("text/html") ?? false;
    return isRead(request) && acceptsHtml && path !== undefined && !isAssetPath(path) && !INTERNAL_FILE.test(path);
  }

  /** Answers a request that nothing else wants, with the viewer's page or with an explanation. */
  answerOther(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { mount } = this.policy;
    const url = urlOf(request);
    const introduction = `This is ${this.service.registry.name}, a z* server. Open it in a browser, or join it on this port by zstar:// or WebSocket.`;
    return this.send(request, response, async () => {
      if (decodePath(url) === undefined) return sendText(response, 400, "The path has a bad percent escape.");
      if (!this.wantsViewer(request)) {
        const isFrontPage = isRead(request) && pathWithin(url.pathname, mount) === "/";
        return sendText(response, isFrontPage ? 200 : 404, introduction);
      }
      if (url.pathname === mount) {
        // From /play, the page's relative URLs would lead out of the mount. The redirect is relative too, because a
        // proxy can have changed the start of the path.
        response.setHeader("location", `.${mount.slice(mount.lastIndexOf("/"))}/${url.search}`);
        return sendText(response, 302, "The viewer's address ends with a slash.");
      }
      const page = await this.viewer.find("index.html");
      return page === undefined ? sendText(response, 404, introduction) : sendViewerFile(request, response, page);
    });
  }

  /** Logs a failure to answer, and tells the client if that is still possible. */
  fail(response: ServerResponse, error: unknown): void {
    this.service.registry.context.log({ level: "error", message: "could not answer over HTTP", error });
    if (!response.headersSent) {
      for (const name of response.getHeaderNames()) response.removeHeader(name);
      sendText(response, 500, "The server has failed.");
    } else if (!response.writableEnded) {
      response.destroy();
    }
  }

  private async send(request: IncomingMessage, response: ServerResponse, answer: Answer): Promise<void> {
    const { origin } = request.headers;
    const { accessOf, isProxy } = this.policy;
    try {
      response.setHeader("x-content-type-options", "nosniff");
      response.setHeader("cache-control", "no-cache").setHeader("vary", "accept, accept-encoding, origin");
      if (origin !== undefined && accessOf(origin, clientOf(request, isProxy)) !== "refused")
        response.setHeader("access-control-allow-origin", origin);
      await answer(request, response);
    } catch (error) {
      // A download usually breaks off because its client has left, which is not worth a line in the log.
      if (response.headersSent) response.destroy();
      else this.fail(response, error);
    }
  }

  private async route(request: IncomingMessage): Promise<Answer | undefined> {
    const { metrics } = this.service;
    const url = urlOf(request);
    url.pathname = pathWithin(url.pathname, this.policy.mount);
    const path = decodePath(url);
    if (this.isHealthCheck(request)) return this.sendHealth;
    if (path === undefined || !isRead(request)) return undefined;
    if (path === "/metrics" && metrics !== undefined) return this.sendMetrics;

    const internalName = INTERNAL_FILE.exec(path)?.[1];
    if (internalName === "status") return this.sendStatus;
    const viewerFile = internalName === undefined ? undefined : await this.viewer.find(internalName);
    if (viewerFile !== undefined) return (_request, response) => sendViewerFile(request, response, viewerFile);
    for (const source of this.assets) {
      const file = await source.find(path);
      if (file !== undefined) return (_request, response) => sendFile(request, response, file);
    }
    const elsewhere = this.service.relayedAsset?.(url);
    return elsewhere && ((_request, response) => relay(response, elsewhere));
  }

  private readonly sendHealth: Answer = (_request, response) => {
    const { trouble } = this.service;
    response.setHeader("allow", "GET, HEAD, OPTIONS");
    sendText(response, trouble === undefined ? 200 : 503, trouble ?? "ok");
  };

  private readonly sendStatus: Answer = (_request, response) => {
    const { registry, players = registry.admitted } = this.service;
    response.setHeader("content-type", "application/json");
    response.end(`${JSON.stringify({ name: registry.name, players })}\n`);
  };

  private readonly sendMetrics: Answer = async (request, response) => {
    const { token, read } = this.service.metrics as NonNullable<Service["metrics"]>;
    if (!mayReadMetrics(request, clientOf(request, this.policy.isProxy), token)) {
      sendText(response, 403, token === undefined ? METRICS_ARE_LOCAL : "The metrics need the right bearer token.");
      return;
    }
    const text = await read();
    response.setHeader("content-type", "text/plain; version=0.0.4; charset=utf-8").end(text);
  };
}

function isRead({ method }: IncomingMessage): boolean {
  return method === "GET" || method === "HEAD";
}
