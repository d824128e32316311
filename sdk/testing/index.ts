/**
 * Runs a game and its clients in memory, on a clock that the test moves. Messages pass through the real codecs.
 *
 * @module zstar/testing
 */
export type { SocketAddress } from "../../protocol/datagram/listener.ts";
export type { FailureCode } from "../../protocol/errors.ts";
export type { NetworkConditions } from "../connection/simulation/conditions.ts";
export { createNetwork, type Network, type NetworkOptions, type NetworkSocket } from "./network.ts";
export {
  createTestServer,
  type TestClient,
  type TestJoinOptions,
  type TestListOptions,
  type TestServer,
  type TestServerOptions,
} from "./test-server.ts";
