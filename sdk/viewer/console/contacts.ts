import type { LiveClient } from "../../client/live-client.ts";
import { parseUrl } from "../../core/url.ts";
import type { GameConsole } from "./game-console.ts";
import { Layer } from "./layer.ts";

/** How many a server can have at a time. */
const MAX_CONTACTS = 8;

/** The further servers that a console's server has brought in, which only draw and chat (CONN-34). */
export class Contacts {
  private readonly console: GameConsole;
  private readonly connect: (url: string) => Promise<LiveClient>;
  private open = new Map<LiveClient, Layer>();
  private reserved = new Set<string>();

  constructor(console: GameConsole, connect: Contacts["connect"]) {
    this.console = console;
    this.connect = connect;
  }

  get layers(): Layer[] {
    return [...this.open.values()];
  }

  /** False for one that the server has named before, and past the limit. */
  reserve(url: string): boolean {
    return this.reserved.size < MAX_CONTACTS && !this.reserved.has(url) && this.reserved.add(url).size > 0;
  }

  async add(url: string): Promise<void> {
    const { open, reserved } = this;
    const client = await this.connect(url);
    if (open !== this.open) return client.close();
    const { label } = parseUrl(url);
    open.set(client, new Layer(url));
    this.console.print("notice", `${client.server.name || "a server"} at ${label} draws here too`);
    client.onReconnect(() => client.hasNewScene && open.set(client, new Layer(url)));
    client.onMessage((message) => {
      // Its name for itself could pose as a channel of the main server.
      if (message.name === "chatMSG") this.console.print("chat", `<${label}> ${message.values[0]}`);
      else open.get(client)?.receive(message);
    });
    void client.closed.then(() => open.delete(client) && reserved.delete(url));
  }

  closeAll(): void {
    for (const client of this.open.keys()) void client.close();
    [this.open, this.reserved] = [new Map(), new Set()];
  }
}
