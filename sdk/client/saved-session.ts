// Implements the option `keepSession`. A client saves its resume token, and after a reload the next client takes the
// player over with it (spec/accounts.md).

import { invalidArgument } from "../../protocol/errors.ts";
import type { LiveClient } from "./live-client.ts";

/** Where `keepSession` saves a session. A browser's `sessionStorage` and `localStorage` both fit. */
export interface SessionStorage {
  /** Returns the text that was saved under a key, or null. */
  getItem(key: string): string | null;
  /** Saves a text under a key. */
  setItem(key: string, value: string): void;
}

export interface SavedSession {
  /** Identifies the call that has started the session, with its arguments. */
  readonly request: string;
  readonly room: string;
  readonly invitation: string | undefined;
  readonly token: string;
}

/** A page that is reloaded never removes its sessions, so only the newest are kept. */
const MAX_SESSIONS = 16;

/** The saved sessions with one host. */
export class SavedSessions {
  private readonly storage: SessionStorage;
  private readonly key: string;

  constructor(keepSession: true | SessionStorage, host: string) {
    const storage =
      keepSession === true ? (globalThis as { sessionStorage?: SessionStorage }).sessionStorage : keepSession;
    if (typeof storage?.getItem !== "function")
      throw invalidArgument("keepSession needs a browser's sessionStorage, or an object with getItem and setItem");
    this.storage = storage;
    this.key = `zstar.sessions ${host}`;
  }

  /** The sessions, newest first. */
  read(): SavedSession[] {
    return JSON.parse(this.storage.getItem(this.key) ?? "[]");
  }

  /** Saves a client's session, keeps it up to date, and removes it when the client has ended for good. */
  follow(client: LiveClient, request: string): void {
    let saved: string | undefined;
    const save = (): void => {
      const token = client.server.options.get("resume");
      const { room = "", invitation } = client.player;
      const others = this.read().filter(
        (other) => other.token !== saved && other.request !== request && other.room !== room,
      );
      this.write(token === undefined ? others : [{ request, room, invitation, token }, ...others]);
      saved = token;
    };
    save();
    client.onReconnect(save);
    // A client that has taken the player over has saved another token, which stays.
    void client.closed.then(({ by }) => {
      if (by !== "lost") this.write(this.read().filter(({ token }) => token !== saved));
    });
  }

  private write(sessions: readonly SavedSession[]): void {
    this.storage.setItem(this.key, JSON.stringify(sessions.slice(0, MAX_SESSIONS)));
  }
}
