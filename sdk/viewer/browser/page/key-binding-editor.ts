import { truncate } from "../../../../protocol/truncate.ts";
import { type Action, isPadKey, isSameAction } from "../../console/actions.ts";
import type { GameConsole } from "../../console/game-console.ts";
import type { InputMapper } from "../../console/input-mapper.ts";
import { labelOf } from "../../console/legend.ts";

import { byId, element } from "./dom.ts";
import { loadPreference, savePreference } from "./preferences.ts";

/** The menu's list of controls, in which the player can rebind keys. It saves the chosen keys for each game. */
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

  /** Binds a key or a gamepad button if a binding is waiting for one, and returns whether the key was consumed. */
  handleKey(key: string): boolean {
    const { awaited, console } = this;
    this.awaited = undefined;
    if (awaited === undefined) return console.awaitsKey && console.press(key);
    if (key !== "escape") {
      for (const [other, binding] of console.bindings)
        if (isSameAction(binding, awaited) && isPadKey(other) === isPadKey(key)) console.bindings.delete(other);
      console.bindings.set(key, { control: awaited.control, value: awaited.value, isStep: awaited.isStep });
    }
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
      const text = element("span", { title: name }, truncate(description || name, 100));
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
    let shown: (Node | string)[] = keys.map((key) => element("kbd", {}, labelOf(key)));
    if (isAwaited) shown = ["Press a key or a button"];
    else if (keys.length === 0) shown = ["no key"];
    const prefix = /\d/.test(sign) ? [`${sign}: `] : [];
    return element("button", { ariaLabel: `Choose a key for ${control} ${sign}`.trim(), onclick }, ...prefix, ...shown);
  }
}
