import type { Encoding } from "../../protocol/codec.ts";
import type { NodeAddress } from "../core/node-address.ts";
import type { Admission } from "./admission.ts";
import type { RequestPaths } from "./http/base-path.ts";

/** What a listener knows of a new connection. */
export interface ConnectionInfo {
  readonly encoding: Encoding;
  /** The time by which the client must have greeted and logged in, on the server's clock. */
  readonly deadline: number;
  /** The client's IP address, which behind a trusted proxy is the one that the proxy gives. */
  readonly address?: string | undefined;
  /** The headers of a WebSocket's request. */
  readonly headers?: Readonly<Record<string, string | undefined>> | undefined;
  /** The room in a WebSocket's URL. */
  readonly room?: string | undefined;
  /** The path of a WebSocket's request, from which the server finds its base path. */
  readonly paths?: RequestPaths | undefined;
  /** If this is set, the connection is refused at once with this reason. */
  readonly refusal?: string | undefined;
  /** The result of the login, if another node of the cluster has done that and passed the connection on. */
  readonly admission?: Admission | undefined;
  /** Whether another node has done the login. If `admission` is missing, its data could not be passed on. */
  readonly hasLoggedIn?: boolean | undefined;
  /** The `search` of that node's admission. */
  readonly search?: unknown;
  /**
   * Passes the connection on to another node, which gets all that the client has sent. Resolves to false if that node
   * cannot be reached.
   */
  readonly passOn?: (to: NodeAddress, admission: Admission | undefined) => Promise<boolean>;
}
