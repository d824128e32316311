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
  /** The room as a URL names it, with the server's base path in front. */
  readonly path: string;
  readonly invitation: string | undefined;
  readonly token: string;
}

/** A page that is reloaded never removes its sessions, so only the newest are kept. */
const MAX_SESSIONS = 16;

/** The clients that this page has, by their current tokens. */
const LIVE_CLIENTS = new Map<string | undefined, LiveClient>();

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

  /** Whether a client of this page is connected with a session. */
  isInUse({ token }: SavedSession): boolean {
    return LIVE_CLIENTS.get(token)?.away === false;
  }

  /**
   * Saves a client's session, keeps it up to date, and removes it when the client has ended for good. `offered` is the token
   * that the client has given for a takeover.
   */
  follow(client: LiveClient, request: string, offered: string | undefined): void {
    let saved = client.server.options.has("takeover") ? offered : undefined;
    const save = (): void => {
      const { options } = client.server;
      const token = options.get("resume");
      if (token === undefined) return;
      const { room = "", invitation } = client.player;
      const path = `${options.get("basePath") ?? "/"}${room}`.slice(1);
      // Other calls can have led to the same player, and must go on doing so.
      const others = this.read()
        .filter((other) => other.request !== request)
        .map((other) => (other.token === saved ? { ...other, token } : other));
      this.write([{ request, room, path, invitation, token }, ...others]);
      LIVE_CLIENTS.delete(saved);
      LIVE_CLIENTS.set(token, client);
      saved = token;
    };
    save();
    client.onReconnect(save);
    // A client that has taken the player over has saved another token, which stays.
    void client.closed.then(({ by }) => {
      LIVE_CLIENTS.delete(saved);
      if (by !== "lost") this.write(this.read().filter(({ token }) => token !== saved));
    });
  }

  private write(sessions: readonly SavedSession[]): void {
    this.storage.setItem(this.key, JSON.stringify(sessions.slice(0, MAX_SESSIONS)));
  }
}
