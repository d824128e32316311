import { type Action, isPadKey, isSameAction } from "../../console/actions.ts";
import type { GameConsole } from "../../console/game-console.ts";
import type { InputMapper } from "../../console/input-mapper.ts";
import { labelOf } from "../../console/legend.ts";

import { byId, element } from "./dom.ts";
import { loadPreference, savePreference } from "./preferences.ts";

/** The menu's list of controls, and the memory of the keys that a player has chosen for each game. */
export class KeyBindingEditor {
  private readonly console: GameConsole;
  private readonly inputMapper: InputMapper;
  private game: `keys ${string}` | undefined;
  private awaited: Action | undefined;

  constructor(console: GameConsole, inputMapper: InputMapper) {
    this.console = console;
    this.inputMapper = inputMapper;
    byId("reset-keys").onclick = () => {
      console.bindings.clear();
      this.save();
    };
  }

  load(serverName: string): void {
    this.game = `keys ${serverName.slice(0, 100)}`;
    this.console.bindings.clear();
    for (const [key, binding] of loadPreference(this.game) ?? []) this.console.bindings.set(key, binding);
  }

  save(): void {
    if (this.game !== undefined) savePreference(this.game, [...this.console.bindings]);
    this.refresh();
  }

  /** Takes a key or a gamepad's button, if one is awaited. */
  handleKey(key: string): boolean {
    const { awaited, console } = this;
    this.awaited = undefined;
    if (awaited === undefined) return console.awaitsKey && console.press(key);
    for (const [other, binding] of key === "escape" ? [] : console.bindings)
      if (isSameAction(binding, awaited) && isPadKey(other) === isPadKey(key)) console.bindings.delete(other);
    if (key !== "escape")
      console.bindings.set(key, { control: awaited.control, value: awaited.value, isStep: awaited.isStep });
    this.save();
    return true;
  }

  cancel(): void {
    this.awaited = undefined;
  }

  refresh(): void {
    const { actions } = this.inputMapper;
    const rows = this.console.scene.controls().flatMap(({ name, description }) => {
      const buttons = actions.filter(({ control }) => control === name).map((action) => this.buttonOf(action));
      const text = element("span", { title: name }, (description || name).slice(0, 100));
      return buttons.length === 0 ? [] : element("li", {}, text, ...buttons);
    });
    const focused = document.activeElement?.ariaLabel;
    byId("bindings").replaceChildren(...(rows.length > 0 ? rows : [element("li", {}, "This server has no controls.")]));
    for (const button of byId("bindings").querySelectorAll("button")) if (button.ariaLabel === focused) button.focus();
  }

  private buttonOf(action: Action): HTMLElement {
    const { control, sign, keys } = action;
    const onclick = (): void => {
      this.awaited = action;
      this.refresh();
    };
    const isAwaited = this.awaited !== undefined && isSameAction(this.awaited, action);
    const shown = isAwaited
      ? ["Press a key or a button"]
      : keys.length === 0
        ? ["no key"]
        : keys.map((key) => element("kbd", {}, labelOf(key)));
    const prefix = /\d/.test(sign) ? [`${sign}: `] : [];
    return element("button", { ariaLabel: `Choose a key for ${control} ${sign}`.trim(), onclick }, ...prefix, ...shown);
  }
}
