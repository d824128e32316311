import { vi } from "vitest";
import { createTestServer } from "../../testing/index.ts";
import { MemoryKeyValueStore } from "../../testing/memory-key-value-store.ts";

export async function durable(game, options = {}) {
  const server = createTestServer({ name: "g", ...game }, { durable: true, ...options });
  const client = await server.join({ name: "ada" });
  const restart = async (next) => {
    await server.restart(next && { name: "g", ...next });
    await server.advance(1000);
    return server.room();
  };
  return { server, client, room: server.room(), restart };
}

/** Lets a test see the store's writes, and hold them up or fail them. */
export function disk() {
  const write = MemoryKeyValueStore.prototype.write;
  const seen = { keys: [], bytes: 0, before: undefined, keyValues: undefined };
  vi.spyOn(MemoryKeyValueStore.prototype, "write").mockImplementation(async function (changes) {
    await seen.before?.();
    seen.keyValues = this;
    for (const text of changes.values()) seen.bytes += text?.length ?? 0;
    seen.keys.push(
      ...[...changes.keys()].filter((key) => key.startsWith("room")).map((key) => key.slice("room main ".length)),
    );
    return write.call(this, changes);
  });
  return Object.assign(seen, { [Symbol.dispose]: () => vi.restoreAllMocks() });
}
