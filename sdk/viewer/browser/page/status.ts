import { truncate } from "../../../../protocol/truncate.ts";
import type { GameConsole } from "../../console/game-console.ts";
import { byId, setText } from "./dom.ts";

/** Shows the state of the connection, and a panel that explains a failure and offers to try again. */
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
    let state: "connecting" | "closed" | "away" | "open" = "open";
    if (this.isConnecting) state = "connecting";
    else if (client === undefined) state = "closed";
    else if (client.away) state = "away";
    const name = client?.server.name.slice(0, 24) || "connected";
    // Hide the failure while a script or the walk demo has the screen, because those need no server.
    if (this.console.isTakenOver && state === "closed") this.clear();
    if (this.light.dataset.state !== state) this.light.dataset.state = state;
    setText(this.light, { connecting: "connecting", closed: "not connected", away: "reconnecting", open: name }[state]);
  }

  explain(text: string, url: string, ownPage?: string): void {
    byId("trouble").hidden = false;
    byId("trouble-text").textContent = truncate(text, 500);
    byId("retry").textContent = this.console.isConnected ? "Stay here" : "Connect again";
    byId("retry").onclick = () => {
      this.clear();
      if (!this.console.isConnected) void this.console.go(url);
    };
    const link = byId<HTMLAnchorElement>("own-viewer");
    link.hidden = ownPage === undefined;
    link.href = ownPage ?? "";
  }

  clear(): void {
    byId("trouble").hidden = true;
  }
}
