import type { LiveClient } from "../../client/live-client.ts";
import { parseUrl } from "../../core/url.ts";
import type { GameConsole } from "./game-console.ts";
import { Layer, locateServer } from "./layer.ts";

/** How many contacts one server can have at a time. */
const MAX_CONTACTS = 8;

/**
 * The connections to contacts. A contact is an extra server that the main server has named in a `contact` message. Each
 * contact has a layer of its own, and can only draw and chat (CONN-34).
 */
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

  /** Reserves a place for a contact. Returns false if the URL has one already, or if there are too many contacts. */
  reserve(url: string): boolean {
    if (this.reserved.size >= MAX_CONTACTS || this.reserved.has(url)) return false;
    this.reserved.add(url);
    return true;
  }

  async add(url: string): Promise<void> {
    const { open, reserved } = this;
    const client = await this.connect(url);
    // `closeAll` replaces the map, so a different map means that the user has left the main server meanwhile.
    if (open !== this.open) return client.close();
    const { label } = parseUrl(url);
    const location = locateServer(url, client);
    open.set(client, new Layer(location));
    this.console.print("notice", `${client.server.name || "a server"} at ${label} draws here too`);
    client.onReconnect(() => {
      if (client.hasNewScene) open.set(client, new Layer(location));
    });
    client.onMessage((message) => {
      // Chat is labelled with the contact's address and not its name. A contact chooses its own name, and so could
      // imitate a channel of the main server.
      if (message.name === "chatMSG") this.console.print("chat", `<${label}> ${message.values[0]}`);
      else open.get(client)?.receive(message);
    });
    void client.closed.then(() => {
      if (open.delete(client)) reserved.delete(url);
    });
  }

  closeAll(): void {
    for (const client of this.open.keys()) void client.close();
    this.open = new Map();
    this.reserved = new Set();
  }
}
