// Passes the page's keyboard events to the `InputMapper`, unless the page itself needs the key.

import type { InputMapper } from "../../console/input-mapper.ts";

/** Sees a key before the game does, and returns true to consume it. */
export type Intercept = (key: string, isInField: boolean) => boolean;

const RENAMED: Readonly<Record<string, string>> = { " ": "space", enter: "return" };
const MODIFIERS = ["Control", "Alt", "AltGraph", "Meta", "Shift", "Dead"];

/**
 * Names a key as the terminal viewer does. A letter key that types a non-ASCII character is named by its physical
 * position, so that WASD also works on a Cyrillic layout. A digit key is also named by its position, unless Shift is
 * down or the key types `!`.
 */
function nameOf({ key, code, ctrlKey, shiftKey }: KeyboardEvent): string {
  const lower = key.toLowerCase().replace(/^arrow/, "");
  const isForeign = /^Key/.test(code) && !/^[ -~]$/.test(key);
  const name =
    isForeign || (/^Digit/.test(code) && !shiftKey && key !== "!")
      ? code.slice(-1).toLowerCase()
      : (RENAMED[lower] ?? lower);
  return ctrlKey ? `ctrl+${name}` : name;
}

export function listenToKeyboard(inputMapper: InputMapper, intercept: Intercept): void {
  /** The names of the pressed keys, by physical key, because a modifier can change a key's name while it is down. */
  const down = new Map<string, string>();
  const releaseAll = (): void => {
    down.clear();
    inputMapper.releaseAll();
  };
  addEventListener("keydown", (event) => {
    // Browsers can omit keyup events while Meta is down, which would leave keys stuck.
    if (event.metaKey) releaseAll();
    if (event.defaultPrevented || event.metaKey || event.altKey || MODIFIERS.includes(event.key) || !event.key) return;
    const key = nameOf(event);
    const isInField = (event.target as Element).closest?.("input, dialog") != null;
    if (!event.repeat && intercept(key, isInField)) event.preventDefault();
    else if (!isInField && inputMapper.keyDown(key, event.repeat)) {
      down.set(event.code, key);
      event.preventDefault();
    }
  });
  addEventListener("keyup", ({ code }) => {
    inputMapper.release(down.get(code) ?? "");
    down.delete(code);
  });
  addEventListener("blur", releaseAll);
  addEventListener("focusin", releaseAll);
  document.addEventListener("visibilitychange", releaseAll);
}
