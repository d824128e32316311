import { truncate } from "../../../../protocol/truncate.ts";
import { displayUrl } from "../../../core/url.ts";
import type { GameConsole } from "../../console/game-console.ts";
import { byId, element } from "./dom.ts";
import type { KeyBindingEditor } from "./key-binding-editor.ts";
import { normalizeLocation } from "./page-router.ts";
import { type Bookmark, loadPreference, savePreference } from "./preferences.ts";

/** A feature that a button of the menu turns on and off. */
export interface Toggle {
  isOn: boolean;
}

/** The dialog that Escape opens. It has the location, bookmarks, the player's name, key bindings and toggles. */
export class Menu {
  private readonly dialog = byId<HTMLDialogElement>("menu");
  private readonly location = byId<HTMLInputElement>("location");
  private readonly nameField = byId<HTMLInputElement>("name");
  private readonly console: GameConsole;
  private readonly keys: KeyBindingEditor;
  private readonly toggles: Record<string, Toggle>;

  /** The keys of `toggles` are the element ids of their buttons. */
  constructor(console: GameConsole, keys: KeyBindingEditor, toggles: Record<string, Toggle>, name: string | undefined) {
    this.console = console;
    this.keys = keys;
    this.toggles = toggles;
    this.nameField.value = name ?? loadPreference("name") ?? "";
    if (name !== undefined) savePreference("name", this.name);
    this.nameField.onchange = () => savePreference("name", this.name);
    this.dialog.onclose = () => keys.cancel();
    byId("open-menu").onclick = () => this.open();
    byId("close-menu").onclick = () => this.close();

    byId("fullscreen").onclick = () =>
      this.closeAndAwait(
        document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
      );
    byId("go").onsubmit = (event) => {
      event.preventDefault();
      this.closeAndAwait(console.go(normalizeLocation(this.location.value)));
    };
    byId("add-bookmark").onclick = () => {
      const url = console.url as string;
      this.store([...this.bookmarksExcept(url), { name: truncate(console.client.server.name, 60), url }]);
    };
    for (const [id, toggle] of Object.entries(toggles)) {
      byId(id).onclick = () => {
        toggle.isOn = !toggle.isOn;
        this.refresh();
      };
    }
  }

  get name(): string {
    return this.nameField.value.toWellFormed();
  }

  get isOpen(): boolean {
    return this.dialog.open;
  }

  open(): void {
    this.location.value = this.console.url ?? this.location.value;
    this.refresh();
    this.dialog.showModal();
  }

  close(): void {
    this.dialog.close();
    // Focus returns to the button that opened the menu. Remove it, or Space would press that button again.
    (document.activeElement as HTMLElement | null)?.blur();
  }

  private closeAndAwait(work: Promise<unknown>): void {
    this.close();
    work.catch((error) => this.console.report(error));
  }

  private refresh(): void {
    const { console } = this;
    const server = console.isConnected ? console.client.server : undefined;
    const player = server?.options.has("player") ? `, as ${server.options.get("player")}` : "";
    byId("whereabouts").textContent =
      server === undefined ? "Not connected" : `${server.name || "A server"}${player}`.slice(0, 200);

    byId<HTMLButtonElement>("add-bookmark").disabled = server === undefined;
    for (const [id, { isOn }] of Object.entries(this.toggles)) byId(id).ariaPressed = String(isOn);
    byId("bookmarks").replaceChildren(...this.bookmarksExcept().map((bookmark) => this.rowOf(bookmark)));
    this.keys.refresh();
  }

  private rowOf({ name, url }: Bookmark): HTMLElement {
    return element(
      "li",
      {},
      element("button", { onclick: () => this.closeAndAwait(this.console.go(url)) }, `${name} at ${displayUrl(url)}`),
      element(
        "button",
        { ariaLabel: `Remove ${name}`, onclick: () => this.store(this.bookmarksExcept(url)) },
        "Remove",
      ),
    );
  }

  private bookmarksExcept(url?: string): Bookmark[] {
    return (loadPreference("bookmarks") ?? []).filter((bookmark) => bookmark.url !== url);
  }

  private store(bookmarks: Bookmark[]): void {
    if (!savePreference("bookmarks", bookmarks))
      this.console.print("error", "this browser does not let the page store bookmarks");
    this.refresh();
  }
}
