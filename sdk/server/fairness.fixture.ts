// A server in memory whose clients can come from any address, on a fake clock and with the limits of a real one.
import { createReader } from "../../protocol/index.ts";
import { LocalStore } from "../store/local-store.ts";
import { FakeClock } from "../testing/fake-clock.ts";
import { MemoryCarrier } from "../testing/memory-carrier.ts";
import { MemoryKeyValueStore } from "../testing/memory-key-value-store.ts";
import { FULL } from "../transport/connection-registry.ts";
import { GameHost } from "./game-host.ts";

export const upTo = (count) => Array.from({ length: count }, (_, n) => n);
export const chatLine = (size) => `0 0 chatMSG si\n${"x".repeat(size)}\n0\n\n`;

export async function crowdedServer(
  game = {},
  limits = {},
  { isDurable = false, clock = new FakeClock(0), gatherToken } = {},
) {
  const logs = [];
  const store = isDurable ? new LocalStore(new MemoryKeyValueStore(), clock) : undefined;
  const host = new GameHost({ name: "g", ...game }, clock, (entry) => logs.push(entry), { limits, store, gatherToken });
  await host.ready;
  return { host, logs, rooms: () => [...host.roomRegistry.rooms.keys()], ...connectInMemory(host.registry, clock) };
}

export function connectInMemory(registry, clock) {
  /** A client that has not said anything yet. */
  function open(address) {
    const [near, far] = MemoryCarrier.pair();
    const reader = createReader("text", { source: "connection" });
    const client = {
      received: [],
      isClosed: false,
      /** Set to make it read so many bytes a second. */
      readRate: undefined,
      write: (text) => near.write(Buffer.from(text)),
      stall: (isStalled = true) => near.stall(isStalled),
      drop: () => near.destroy(),
      count: (name) => client.received.filter((message) => message.name === name).length,
      error: () => client.received.find(({ name }) => name === "error" || name === "bye")?.values.join(": "),
    };
    near.listen({
      onData(bytes) {
        client.received.push(...reader.push(bytes));
        if (client.readRate === undefined) return;
        near.pause();
        clock.after((1000 * bytes.length) / client.readRate, () => near.resume());
      },
      onEnd: () => near.end(),
      onDrain() {},
      onClose: () => Object.assign(client, { isClosed: true }),
    });
    const refusal = registry.makeSpaceFor(address) ? undefined : FULL;
    registry.accept(far, { encoding: "text", deadline: clock.now() + 30_000, address, refusal });
    return client;
  }

  async function join(address, ...options) {
    const client = open(address);
    client.write(`0 0 hello s[*s\nsomeone\n${[options.length, ...options].join("\n")}\n\n`);
    await clock.advance(0);
    return client;
  }

  return { open, join, advance: (ms = 0) => clock.advance(ms) };
}
