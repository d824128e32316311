/**
 * Runs a game and its clients in memory, on a clock that the test moves. Messages pass through the real codecs.
 *
 * @module zstar/testing
 */
export { createTestServer, type TestClient, type TestServer, type TestServerOptions } from "./test-server.ts";
