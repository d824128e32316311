// The interface between `GameConsole` and its front ends: the browser page, `zstar play` and `zstar connect`.

import type { Ending } from "../../../protocol/session.ts";
import type { LiveClient } from "../../client/live-client.ts";
import type { ScriptPlatform } from "../script/script.ts";

/** Who asked for a connection: the user, a server's `primary` message ("server"), or its `contact` message. */
export type ConnectInitiator = "user" | "server" | "contact";

export type LineKind = "chat" | "message" | "notice" | "error";

/**
 * A step in asking for a password (CONN-52). After "over", a line that was begun while hidden stays hidden. After
 * "abandoned", the server that asked has gone, so such a line is thrown away.
 */
export type PasswordEvent = "wanted" | "over" | "abandoned";

/** What the console needs from its front end. */
export interface ConsoleHost {
  /** Opens a connection. A login token may be sent only if the user is the initiator (CONN-33). */
  connect(url: string, initiator: ConnectInitiator): Promise<LiveClient>;
  /**
   * Asks the user a yes/no question. If a front end lacks this method, the console follows no `contact` message, and no
   * `primary` message that would need the user's consent, such as one to another host.
   */
  confirm?(question: string): Promise<boolean>;
  /** Called each time that a server has accepted the connection. */
  joined?(url: string, basePath: string): void;
  /** The means to run scripts. Without it, the console runs none. */
  readonly scriptPlatform?: ScriptPlatform;
  /** Called when a script or the walk demo has taken over the screen, and needs the keyboard. */
  tookOver?(): void;
  /** Called when the user has bound a key. */
  bound?(): void;
  /** Called when the typed line must be hidden, or can be shown again. */
  password?(event: PasswordEvent): void;
  /** True if the console stays open after its server has gone, as the browser page does. */
  readonly outlivesServer?: boolean;
  /**
   * Shows a line. The text can come from a server, so it must never be treated as markup or escape sequences. If a
   * promise is returned, the console reads nothing more from the server until the promise settles.
   */
  print(kind: LineKind, text: string): Promise<unknown> | undefined;
  /** How long the console waits for the answer to a `ping`, before a command and before it leaves. */
  readonly pingMs?: number;
  /** Called when the console leaves a server that has not answered its last `ping`. */
  unanswered?(): void;
  /** Called when the user has quit, or the connection to the server has ended. */
  ended(ending: Ending | undefined): void;
}
