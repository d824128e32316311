// The player's settings, which are kept in the browser's local storage.

import type { Binding } from "../../console/actions.ts";

export interface Bookmark {
  readonly name: string;
  readonly url: string;
}

interface Preferences {
  name: string;
  isMuted: boolean;
  bookmarks: Bookmark[];
  /** Key bindings are stored by the server's name, so that a game keeps its keys at any address. */
  [game: `keys ${string}`]: [key: string, binding: Binding][];
}

/**
 * The prefix of each storage key, with the format's version. Each setting has its own entry, so that two open pages do
 * not overwrite each other's changes.
 */
const PREFIX = "zstar.1.";

/** Returns undefined if the setting was never saved, or if the browser forbids storage. */
export function loadPreference<Key extends keyof Preferences>(key: Key): Preferences[Key] | undefined {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key) ?? "");
  } catch {
    return undefined;
  }
}

/** Returns false if the browser refuses to store the value. */
export function savePreference<Key extends keyof Preferences>(key: Key, value: Preferences[Key]): boolean {
  try {
    localStorage.setItem(PREFIX + key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
