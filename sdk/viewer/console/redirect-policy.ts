import { isNearby, parseUrl } from "../../core/url.ts";
import type { ConsoleHost } from "./console-host.ts";
import type { GameConsole } from "./game-console.ts";

/** How often in a row servers can send the user on. */
const MAX_REDIRECTS = 5;
/** After this long with one server, it is no longer in a row. */
const SETTLED_MS = 2000;

/** Decides whether a server's `primary` or `contact` is followed at once, after a question, or not at all. */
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

  /** What the user does ends a row of redirections. */
  userActed(): void {
    this.redirects = 0;
  }

  /** CONN-35. One at a time, and only for as long as the user is with the server that has asked. */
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
      follow().finally(() => this.redirecting === current && Object.assign(this, { redirecting: undefined })),
    );
  }

  contact(url: string): void {
    const { console } = this;
    const { contacts, serverLayer, url: from = url } = console;
    if (!contacts.reserve(url)) return;
    void console.enqueue(async () => {
      if (serverLayer !== console.serverLayer) return;
      const question = `Also connect to ${parseUrl(url).url.href}, which can draw and chat?`;
      // The user's own lines do not wait for it to answer.
      if (isNearby(from, url) || (await this.host.confirm?.(question)))
        contacts.add(url).catch((error) => console.report(error));
    });
  }
}
