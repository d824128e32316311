import { parseKeyValuePairs } from "../../../core/options.ts";
import { assetBaseUrl, parseUrl, roomUnder } from "../../../core/url.ts";
import { dial } from "../../../transport/browser-dial.ts";
import type { Dial } from "../../../transport/dial-with-timeout.ts";

/**
 * Reads the page's URL, and decides how the page reaches servers and assets: directly, or through the bridge, which is
 * the local relay that `zstar view` runs. It also keeps the address bar and the browser's history in step with the
 * current server.
 */
export class PageRouter {
  /** The server to join first. It is empty if `zstar view` was given no server. */
  readonly firstUrl: string;
  readonly name: string | undefined;
  /** The login token. Only the first server may be given it (CONN-33). */
  readonly token: string | undefined;
  /** The login options, which are also only for the first server. */
  readonly options: Record<string, string>;
  private readonly scriptName: string | undefined;
  /** The secret that gives access to the bridge. It is undefined if the page does not use the bridge. */
  private readonly secret: string | undefined;
  private hasArrived = false;

  constructor() {
    const given = new URLSearchParams(`${location.search.slice(1)}&${location.hash.slice(1)}`);
    this.secret = given.get("bridge") ?? undefined;
    this.name = given.get("name") ?? undefined;
    this.token = given.get("token") ?? undefined;
    this.options = parseKeyValuePairs(given.getAll("option").filter((pair) => pair.includes("=")));
    this.scriptName = (this.secret && given.get("script")) || undefined;
    // Only the server knows how much of the page's path is its base path, so the path is passed on whole.
    const room = given.has("room") ? `?room=${encodeURIComponent(given.get("room") as string)}` : "";
    const ownPath = location.pathname + room;
    this.firstUrl = this.secret ? (given.get("url") ?? "") : this.socketOrigin + ownPath;
    if (this.token !== undefined)
      history.replaceState(null, "", this.secret ? this.addressOf(this.firstUrl, "/") : location.origin + ownPath);
  }

  readonly dial: Dial = (target, options, onOpen) => {
    const bridged = `${this.socketOrigin}/${this.secret}${encodeURIComponent(target.url.href)}`;
    return dial(this.secret === undefined ? target : parseUrl(bridged, target.encoding), options, onOpen);
  };

  readonly asset = (url: URL): URL | string =>
    this.secret === undefined ? url : `/.zstar/asset?${new URLSearchParams({ secret: this.secret, url: url.href })}`;

  /** The server that served this page is known to speak binary. For any other server, the URL decides the encoding. */
  encodingOf(url: string): "binary" | undefined {
    return url.startsWith(`${this.socketOrigin}/`) ? "binary" : undefined;
  }

  /** Records a server in the browser's history, so that the Back button returns to the previous server. */
  arrivedAt(url: string, basePath: string): void {
    const isNew = this.hasArrived && history.state?.url !== url;
    const depth = (history.state?.depth ?? 0) + Number(isNew);
    this.hasArrived = true;
    if (isNew) history.pushState({ url, depth }, "", this.addressOf(url, basePath));
    else history.replaceState({ url, depth }, "", this.addressOf(url, basePath));
  }

  /** The URL of the file that `zstar view --script` offers. */
  get script(): string | undefined {
    const parts = [this.secret ?? "", this.scriptName ?? ""].map(encodeURIComponent);
    return this.scriptName && `${location.origin}/${parts.join("/")}`;
  }

  get canGoBack(): boolean {
    return history.state?.depth > 0;
  }

  /**
   * Returns the address of the viewer page that another server itself serves. The user is offered that page when a
   * connection fails, because the server may refuse this page's origin.
   */
  ownPageOf(url: string): string | undefined {
    const target = parseUrl(url);
    const page = this.secret === undefined ? assetBaseUrl(target) : undefined;
    if (page === undefined || page.host === location.host) return undefined;
    if (target.carrier !== "websocket") return page.href + encodeURIComponent(target.room);
    const query = target.url.searchParams.has("room") ? `?room=${encodeURIComponent(target.room)}` : "";
    return page.origin + target.url.pathname + query;
  }

  private get socketOrigin(): string {
    return location.origin.replace(/^http/, "ws");
  }

  /**
   * Returns the address bar's text for a server. Without the bridge, the address never names another server, so that no
   * link can make this page connect elsewhere.
   */
  private addressOf(url: string, basePath: string): string {
    if (this.secret !== undefined)
      return `/#${new URLSearchParams({ bridge: this.secret, url, ...(this.scriptName && { script: this.scriptName }) })}`;
    const target = parseUrl(url);
    const page = assetBaseUrl(target, basePath);
    if (page?.host !== location.host) return location.pathname;
    return page.href + encodeURIComponent(roomUnder(target, basePath)).replace(/(?<!^)%2F/g, "/");
  }
}

/** Turns a typed address into a server's URL. People leave out the scheme, or paste the http URL of a server's page. */
export function normalizeLocation(typed: string): string {
  const text = typed.trim().replace(/^http(?=s?:)/i, "ws");
  return /^[\w+]+:\/\/|^[/?]/.test(text) ? text : `zstar${location.protocol === "https:" ? "+tls" : ""}://${text}`;
}
