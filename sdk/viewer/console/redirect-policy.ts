import { isNearby, parseUrl } from "../../core/url.ts";
import type { ConsoleHost } from "./console-host.ts";
import type { GameConsole } from "./game-console.ts";

/** How many redirects in a row are followed without asking the user. */
const MAX_REDIRECTS = 5;
/** After this long with one server, the count of redirects starts again. */
const SETTLED_MS = 2000;

/**
 * Decides whether the console follows a server's `primary` or `contact` message at once, after asking the user, or not
 * at all. This keeps a server from sending the user to another host unnoticed, or round in a loop.
 */
export class RedirectPolicy {
  private readonly console: GameConsole;
  private readonly host: ConsoleHost;
  private joinedAt = 0;
  private redirects = 0;
  private redirecting: object | undefined;

  constructor(console: GameConsole, host: ConsoleHost) {
    this.console = console;
    this.host = host;
  }

  joined(): void {
    this.joinedAt = performance.now();
  }

  /** Resets the count of redirects, because a redirect that follows a user's action is not part of a loop. */
  userActed(): void {
    this.redirects = 0;
  }

  /**
   * Follows a `primary` message. The user is asked first if the URL names another host or gives up TLS (CONN-35), or
   * after `MAX_REDIRECTS` redirects in a row. A server can have only one redirect pending, which is dropped if the user
   * leaves that server meanwhile.
   */
  redirect(url: string): void {
    const { console } = this;
    const { current } = console;
    if (current === undefined || this.redirecting === current) return;
    this.redirecting = current;
    this.redirects = performance.now() - this.joinedAt > SETTLED_MS ? 1 : this.redirects + 1;
    const isWithinLimit = this.redirects <= MAX_REDIRECTS;
    const follow = async (): Promise<void> => {
      if (current !== console.current) return;
      const { href } = parseUrl(url).url;
      if (
        (isWithinLimit && isNearby(current.url, url)) ||
        (await this.host.confirm?.(`Leave this server for ${href}?`))
      )
        await console.open(url, "server");
      else console.print("notice", `the server suggests another; to go there, type: !primary ${href}`);
    };
    void console.enqueue(() =>
      follow().finally(() => {
        if (this.redirecting === current) this.redirecting = undefined;
      }),
    );
  }

  contact(url: string): void {
    const { console } = this;
    const { contacts, serverLayer, url: from = url } = console;
    if (!contacts.reserve(url)) return;
    void console.enqueue(async () => {
      if (serverLayer !== console.serverLayer) return;
      const question = `Also connect to ${parseUrl(url).url.href}, which can draw and chat?`;
      // The connection is not awaited, so that a slow contact does not hold up the user's lines.
      if (isNearby(from, url) || (await this.host.confirm?.(question)))
        contacts.add(url).catch((error) => console.report(error));
    });
  }
}
