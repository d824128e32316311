// Builds the legend of keys that both the browser and the terminal show.

import type { Control } from "../../core/api/scene.ts";
import type { Action } from "./actions.ts";

const LABELS: Readonly<Record<string, string>> = {
  left: "←",
  right: "→",
  up: "↑",
  down: "↓",
  space: "Space",
  pageup: "PgUp",
  pagedown: "PgDn",
};
const MAX_CHARACTERS = 40;

export function labelOf(key: string): string {
  if (Object.hasOwn(LABELS, key)) return LABELS[key] as string;
  return key.length === 1 ? key.toUpperCase() : key;
}

/** Makes an entry for each control that has a key, with the first key of each action and the control's description. */
export function legendOf(controls: readonly Control[], actions: readonly Action[]): { keys: string[]; text: string }[] {
  return [...new Set(actions.map(({ control }) => control))].flatMap((name) => {
    const keys = actions.flatMap((action) => (action.control === name ? action.keys.slice(0, 1) : [])).map(labelOf);
    const text = (controls.find((control) => control.name === name)?.description || name).slice(0, MAX_CHARACTERS);
    const isRun = keys.length > 2 && keys.every((key, at) => Number(key) === Number(keys[0]) + at);
    if (keys.length === 0) return [];
    return { keys: isRun ? [`${keys[0]}-${keys.at(-1)}`] : keys, text };
  });
}
