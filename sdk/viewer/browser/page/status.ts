import type { GameConsole } from "../../console/game-console.ts";
import { byId, setText } from "./dom.ts";

/** Shows whether there is a connection, and why there is none. */
export class StatusIndicator {
  /** Set while a server is being dialled. */
  isConnecting = false;
  private readonly console: GameConsole;
  private readonly light = byId("status");

  constructor(console: GameConsole) {
    this.console = console;
  }

  update(): void {
    const client = this.console.isConnected ? this.console.client : undefined;
    const state = this.isConnecting ? "connecting" : client === undefined ? "closed" : client.away ? "away" : "open";
    const name = client?.server.name.slice(0, 24) || "connected";
    // Why there is no server is of no interest while something plays without one.
    if (this.console.isTakenOver && state === "closed") this.clear();
    if (this.light.dataset.state !== state) this.light.dataset.state = state;
    setText(this.light, { connecting: "connecting", closed: "not connected", away: "reconnecting", open: name }[state]);
  }

  explain(text: string, url: string, ownPage?: string): void {
    byId("trouble").hidden = false;
    byId("trouble-text").textContent = text.slice(0, 500);
    byId("retry").textContent = this.console.isConnected ? "Stay here" : "Connect again";
    byId("retry").onclick = () => {
      this.clear();
      if (!this.console.isConnected) void this.console.go(url);
    };
    Object.assign(byId("own-viewer"), { hidden: ownPage === undefined, href: ownPage ?? "" });
  }

  clear(): void {
    byId("trouble").hidden = true;
  }
}
