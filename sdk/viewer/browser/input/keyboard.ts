import type { InputMapper } from "../../console/input-mapper.ts";

/** Gets a key before the game does, and tells whether it has used it. */
export type Intercept = (key: string, isInField: boolean) => boolean;

const RENAMED: Readonly<Record<string, string>> = { " ": "space", enter: "return" };
const MODIFIERS = ["Control", "Alt", "AltGraph", "Meta", "Shift", "Dead"];

/** As the terminal names it. A digit or a letter goes by its place when the layout gives something else there. */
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
  /** By the physical key, whose name can change while it is down. */
  const down = new Map<string, string>();
  const releaseAll = (): void => {
    down.clear();
    inputMapper.releaseAll();
  };
  addEventListener("keydown", (event) => {
    // No key reports its release while Meta is down.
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
