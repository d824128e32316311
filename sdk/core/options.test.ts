import { expect, test } from "vitest";
import { invalidArgument } from "../../protocol/errors.ts";
import { connect, host, mudProxy, openPeers, proxy, record, replay, serve, serveReplay, watch } from "../index.ts";
import { createTestServer } from "../testing/index.ts";

const game = { name: "g" };
const url = "zstar://127.0.0.1:1/";
const TAKERS = {
  serve: (options) => serve(game, options),
  connect: (options) => connect(url, options),
  host: (options) => host(["true"], options),
  proxy: (options) => proxy(url, options),
  mudProxy: (options) => mudProxy("telnet://127.0.0.1:1", options),
  record: (options) => record(url, "unused", options),
  watch: (options) => watch(url, "unused", options),
  replay: (options) => replay("unused", url, options),
  serveReplay: (options) => serveReplay("unused", options),
  openPeers: (options) => openPeers(options),
  createTestServer: async (options) => createTestServer(game, options),
  join: (options) => createTestServer(game).join(options),
};

test.each(Object.entries(TAKERS))(
  "%s refuses a misspelt option, and options that are no object",
  async (name, take) => {
    await expect(take({ dataDir: "x" })).rejects.toThrow(`${name} has no option dataDir; its options are `);
    await expect(take(7811)).rejects.toThrow(invalidArgument(`${name} takes its options as an object, but got 7811`));
  },
);

test("a cluster's options need Redis, and are checked too", async () => {
  await expect(serve(game, { cluster: {} })).rejects.toThrow("cluster goes with redis");
  await expect(serve(game, { redis: "redis://127.0.0.1:1", cluster: { lease: 1 } })).rejects.toThrow("no option lease");
});

test("a greeting's options can be a Map", async () => {
  const server = createTestServer({ name: "g", login: ({ options }) => ({ name: options.get("title") }) });
  const client = await server.join({ room: "den", options: new Map([["title", "Countess"]]) });
  expect(client.player).toEqual({ id: 1, name: "Countess", room: "den" });
});
