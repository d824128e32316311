import type { Ending } from "../../../protocol/session.ts";
import type { LiveClient } from "../../client/live-client.ts";
import type { ScriptPlatform } from "../script/script.ts";

/** Who has named a URL: the user, or a server by `primary` or by `contact`. */
export type ConnectInitiator = "user" | "server" | "contact";

export type LineKind = "chat" | "message" | "notice" | "error";

/** What the console needs of a terminal or a page. */
export interface ConsoleHost {
  /** Only where the user has asked to go may it give a token (CONN-33). */
  connect(url: string, initiator: ConnectInitiator): Promise<LiveClient>;
  /** Asks the user. Only a front end that has this follows `contact`, or `primary` to another host. */
  confirm?(question: string): Promise<boolean>;
  /** A server has answered, whether it is the first or another. */
  joined?(url: string): void;
  /** Only a front end that has this runs scripts. */
  readonly scriptPlatform?: ScriptPlatform;
  /** A game of the console's own has taken the screen, and wants the keys. */
  tookOver?(): void;
  /** A key has been bound. */
  bound?(): void;
  /** True if the console stays open when its server has gone, as a page does. */
  readonly outlivesServer?: boolean;
  /** The text can come from a peer. The host must show it as text. The server waits for a promise. */
  print(kind: LineKind, text: string): Promise<unknown> | undefined;
  /** The user has quit, or the server has gone. */
  ended(ending: Ending | undefined): void;
}
