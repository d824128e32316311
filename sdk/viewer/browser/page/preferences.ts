import type { Binding } from "../../console/actions.ts";

export interface Bookmark {
  readonly name: string;
  readonly url: string;
}

interface Preferences {
  name: string;
  isMuted: boolean;
  bookmarks: Bookmark[];
  /** By the server's name, so that a game has its keys wherever it runs. */
  [game: `keys ${string}`]: [key: string, binding: Binding][];
}

/** Each has an entry of its own, so that two pages do not undo each other's. The format's version is in the prefix. */
const PREFIX = "zstar.1.";

/** A browser can forbid storage, and then nothing is remembered. */
export function loadPreference<Key extends keyof Preferences>(key: Key): Preferences[Key] | undefined {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key) ?? "");
  } catch {
    return undefined;
  }
}

/** False if it could not be stored. */
export function savePreference<Key extends keyof Preferences>(key: Key, value: Preferences[Key]): boolean {
  try {
    localStorage.setItem(PREFIX + key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
