import { describe, expect, test } from "vitest";
import { createNetwork, createTestServer } from "./index.ts";

describe("the simulated network", () => {
  /** Sends numbered packets a millisecond apart, and returns what arrives. */
  async function arrivals(options, { count = 2000, size = 100 } = {}) {
    const network = createNetwork(options);
    const found = [];
    const far = network.socket("b", (bytes) => {
      const number = bytes[0] * 256 + bytes[1];
      found.push({ number, took: network.now() - number, time: network.now() });
    });
    const near = network.socket("a", () => {});
    for (let number = 0; number < count; number++) {
      near.send(
        Uint8Array.from({ length: size }, (_, at) => (at === 0 ? number >> 8 : number)),
        far.address,
      );
      await network.advance(1);
    }
    await network.advance(60_000);
    return Object.assign(found, { counts: network.counts });
  }
  const overtaken = (found) => found.filter(({ number }, at) => found[at - 1]?.number > number).length;

  test("delays, and by default does nothing else", async () => {
    const found = await arrivals({ delayMs: 30 }, { count: 50 });
    expect(found.map(({ number, took }) => [number, took])).toEqual(Array.from({ length: 50 }, (_, at) => [at, 30]));
    expect(found.counts).toEqual({ packets: 50, lost: 0, bytes: 50 * 128 });
  });

  test("loses, duplicates and reorders the shares that it is told to", async () => {
    expect((await arrivals({ loss: 0.3 })).length / 2000).toBeCloseTo(0.7, 1);
    expect((await arrivals({ duplication: 0.2 })).length / 2000).toBeCloseTo(1.2, 1);
    expect(overtaken(await arrivals({ reordering: 0.2 })) / 2000).toBeCloseTo(0.18, 1);
  });

  test("jitters within its bounds, and keeps the order", async () => {
    const found = await arrivals({ delayMs: 20, jitterMs: 10 });
    const took = found.map(({ took }) => took);
    expect(Math.min(...took)).toBeGreaterThanOrEqual(20);
    expect(Math.min(...took)).toBeLessThan(24);
    expect(Math.round(Math.max(...took))).toBe(30);
    expect(overtaken(found)).toBe(0);
  });

  test("drops what is past the MTU", async () => {
    expect(await arrivals({ mtu: 100 }, { count: 1, size: 100 })).toHaveLength(1);
    expect(await arrivals({ mtu: 100 }, { count: 1, size: 101 })).toHaveLength(0);
  });

  test("holds to its bandwidth, and drops at the end of its queue", async () => {
    const found = await arrivals({ bytesPerSecond: 12_800, queueBytes: 1280 });
    expect(found.filter(({ time }) => time <= 1000)).toHaveLength(100);
    expect(Math.max(...found.map(({ took }) => took))).toBeLessThan(110);
  });

  test("repeats itself for one seed, and not for another", async () => {
    const run = (seed) => arrivals({ seed, loss: 0.2, jitterMs: 9, duplication: 0.1 }, { count: 100 });
    expect(await run(7)).toEqual(await run(7));
    expect(await run(8)).not.toEqual(await run(7));
  });

  test.each([
    [{ loss: 5 }, "loss runs from 0 to 1"],
    [{ delay: 5 }, "a network has no delay; it has loss, delayMs"],
    [{ jitterMs: "5" }, "jitterMs runs from"],
    [{ bytesPerSecond: 0 }, "runs from 1"],
    [{ seed: 0.5 }, "whole number"],
  ])("refuses %j", (options, cause) => {
    expect(() => createNetwork(options)).toThrow(cause);
  });
});

describe("a game over UDP", () => {
  const messages = { "t.sure": "is", "t.maybe": { signature: "i", unreliable: true }, object: { unreliable: true } };
  const echo = {
    name: "echo",
    messages,
    on: {
      "t.sure": (_room, player, ...values) => player.send("t.sure", ...values),
      "t.maybe": (room, _player, n) => room.state.push(n),
    },
    state: () => [],
  };
  async function joinOver(options, game = echo, joinOptions = {}) {
    const server = createTestServer(game);
    const network = server.createNetwork(options);
    return { server, network, client: await server.join({ network, ...joinOptions }) };
  }
  async function until(server, isDone, limitMs = 300_000) {
    for (let waited = 0; !isDone() && waited < limitMs; waited += 250) await server.advance(250);
  }
  const isRising = (numbers) => numbers.every((number, at) => at === 0 || number > numbers[at - 1]);

  test("over 1,000 seeds with up to 30% loss, duplication and reordering, reliable messages arrive once and in order", {
    tags: ["slow"],
    timeout: 300_000,
  }, async () => {
    const first = Number(process.env.SEED ?? 0);
    let lost = 0;
    for (let seed = first; seed < first + 1000 * Number(process.env.SCALE ?? 1); seed++) {
      const conditions = {
        seed,
        loss: (seed % 7) * 0.05,
        duplication: 0.1,
        reordering: 0.2,
        delayMs: 5 + (seed % 90),
        jitterMs: seed % 31,
        mtu: 1200,
      };
      const encoding = seed % 2 ? "text" : "binary";
      const { server, network, client } = await joinOver(conditions, echo, {
        encoding,
        limits: { greetingMs: 30_000 },
      });
      const sent = Array.from({ length: 30 }, (_, n) => [
        n,
        "é".repeat(n % 10 === 3 ? (seed * 7 + n * 131) % 3000 : n),
      ]);
      for (const [n, text] of sent) {
        client.send("t.sure", n, text);
        client.send("t.maybe", n);
        if (n === 15 && seed % 5 === 0) client.changePort();
        if (n % 3 === 0) await server.advance(20);
      }
      await until(server, () => client.received.length >= sent.length);
      const endings = [];
      void client.close().then(() => endings.push("closed"));
      await until(server, () => endings.length > 0 && server.room().players.size === 0);
      expect(client.valuesOf("t.sure"), `seed ${seed}`).toEqual(sent);
      expect(isRising(server.room().state), `seed ${seed}`).toBe(true);
      expect(server.room().players.size, `seed ${seed}`).toBe(0);
      lost += network.counts.lost;
    }
    expect(lost).toBeGreaterThan(10_000);
  });

  test.each([
    { seed: 1, bytesPerSecond: 250_000, queueBytes: 20_000, delayMs: 40, lateMs: 0 },
    { seed: 2, bytesPerSecond: 250_000, queueBytes: 65_536, delayMs: 10, lateMs: 3000 },
    { seed: 3, bytesPerSecond: 60_000, queueBytes: 12_000, delayMs: 50, lateMs: 3000 },
    { seed: 4, bytesPerSecond: 1_000_000, queueBytes: 40_000, delayMs: 20, jitterMs: 1, lateMs: 1000 },
  ])(
    "two flows each get a third of a bottleneck at least: %j",
    { tags: ["slow"] },
    async ({ lateMs, ...conditions }) => {
      const bulk = {
        name: "bulk",
        messages: { "t.bulk": "b" },
        playerData: () => ({ bytes: 0 }),
        on: {
          "t.bulk": (_room, player, bytes) => Object.assign(player.data, { bytes: player.data.bytes + bytes.length }),
        },
      };
      const { server, network, client } = await joinOver(conditions, bulk, { encoding: "binary" });
      const flood = async (sender) => {
        while (sender.connection.isOpen) {
          for (let count = 0; count < 32; count++) sender.send("t.bulk", new Uint8Array(2000));
          await sender.drained();
        }
      };
      const other = await server.join({ network, encoding: "binary" });
      void flood(client);
      await server.advance(lateMs);
      void flood(other);
      for (const player of server.room().players) player.data.bytes = 0;
      await server.advance(30_000);
      const shares = [...server.room().players].map(({ data }) => data.bytes / (30 * conditions.bytesPerSecond));
      expect(Math.min(...shares)).toBeGreaterThan(1 / 3);
      expect(shares).toHaveLength(2);
      expect(network.counts.lost / network.counts.packets).toBeLessThan(0.05);
    },
  );

  test.each([
    ["all at once", 70_000],
    ["one to a packet", 1],
  ])(
    "one reliable message, 70,000 unreliable %s, one reliable, with loss",
    { tags: ["slow"] },
    async (_how, perTick) => {
      const { server, network, client } = await joinOver({ loss: 0.1, delayMs: 2, duplication: 0.05 }, echo, {
        encoding: "binary",
      });
      client.send("t.sure", 1, "");
      for (let n = 1; n <= 70_000; n++) {
        client.send("t.maybe", n);
        if (n % perTick === 0) await server.advance(1);
      }
      client.send("t.sure", 2, "");
      await server.advance(10_000);
      expect(client.valuesOf("t.sure").map(([n]) => n)).toEqual([1, 2]);
      const { state } = server.room();
      expect(isRising(state)).toBe(true);
      expect(state.length).toBeGreaterThan(1000);
      expect(state.length).toBeLessThan(70_000);
      if (perTick === 1) expect(network.counts.packets).toBeGreaterThan(70_000);
    },
  );

  test.each(["text", "binary"])(
    "a message of 100 KB passes a path that drops packets above 1,200 bytes, in %s",
    async (encoding) => {
      const { server, network, client } = await joinOver({ mtu: 1200, delayMs: 10 }, echo, { encoding });
      client.send("t.sure", 1, "🙂".repeat(25_000));
      await server.advance(2000);
      expect([client.valuesOf("t.sure"), network.counts.lost]).toEqual([[[1, "🙂".repeat(25_000)]], 0]);
    },
  );

  test("a late object never brings a removed one back", async () => {
    const { server, client } = await joinOver({ loss: 0.2, reordering: 0.5, duplication: 0.3, delayMs: 30 });
    for (let id = 0; id < 300; id++) {
      for (const x of [1, 2]) {
        server.room().send("object", id, 0, [x, 0, 0]);
        await server.advance(5);
      }
      server.room().send("objectRemove", id);
    }
    await server.advance(10_000);
    expect(client.valuesOf("object").length).toBeGreaterThan(300);
    expect(client.valuesOf("object").length).toBeLessThan(550);
    expect(client.scene.objects()).toEqual([]);
  });

  test("on a good network and on a stream, a marked message arrives in its place, and a late joiner's scene is reliable", async () => {
    const { server, client } = await joinOver({ delayMs: 10 });
    const overStream = await server.join();
    for (let id = 0; id < 100; id++) {
      server.room().send("object", id % 50, 0, [id, 0, 0]);
      server.room().chat(`${id}`);
    }
    await server.advance(100);
    expect([overStream.received.length, client.received]).toEqual([200, overStream.received]);
    const late = await server.join({ network: server.createNetwork({ loss: 0.3, delayMs: 10 }) });
    expect(late.scene.objects()).toHaveLength(50);
  });

  test("an object that is removed and made again behind a long message is there in the end", async () => {
    const { server, client } = await joinOver({ delayMs: 20 });
    server.room().send("object", 1, 0, [1, 0, 0]);
    server.room().chat("x".repeat(50_000));
    server.room().send("objectRemove", 1);
    server.room().send("object", 1, 0, [2, 0, 0]);
    await server.advance(1000);
    expect(client.scene.object(1).position).toEqual([2, 0, 0]);
  });

  test("a perfect network loses nothing of a tick that is larger than the unreliable queue", async () => {
    const { server, client } = await joinOver({});
    for (let tick = 0; tick < 5; tick++) {
      server.room().state.length = 0;
      for (let n = 0; n < 4000; n++) client.send("t.maybe", n);
      await server.advance(100);
    }
    expect(server.room().state).toHaveLength(4000);
  });

  test.each(["text", "binary"])("the two classes in turn, hundreds a tick, do not stall %s", async (encoding) => {
    const { server, client } = await joinOver({ loss: 0.002, delayMs: 50, seed: 5 }, echo, { encoding });
    for (let n = 0; n < 20_000; n++) {
      client.send("t.sure", n, "");
      client.send("t.maybe", n);
      if (n % 400 === 0) await server.advance(50);
    }
    await until(server, () => client.received.length >= 20_000);
    expect(client.received).toHaveLength(20_000);
  });

  test("closing waits for as long as the server is still taking what was sent", async () => {
    const game = { ...echo, on: { "t.sure": (room, _player, n) => room.state.push(n) } };
    const { server, client } = await joinOver({ bytesPerSecond: 50_000, delayMs: 20 }, game);
    client.send("t.sure", 1, "x".repeat(500_000));
    void client.close();
    await server.advance(20_000);
    expect([server.room().state, (await client.closed).by]).toEqual([[1], "self"]);
  });

  test("a client that waits for a handler is slowed and not closed, even under the lowest limits", async () => {
    const pending = [];
    const wait = (_room, _player, n) => n === 0 && new Promise((resolve) => pending.push(resolve));
    const server = createTestServer(
      { ...echo, on: { "t.sure": wait } },
      { limits: { messageBytes: 65_536, queueBytes: 65_536 } },
    );
    const client = await server.join({ network: server.createNetwork() });
    for (let n = 0; n < 40_000; n++) client.send("t.sure", n, "");
    await server.advance(5000);
    pending[0]();
    await server.advance(5000);
    expect(server.room().players.size).toBe(1);
    expect(client.connection.isBehind).toBe(false);
  });

  test("a flood of unreliable messages does not starve the reliable ones, nor the other way round", async () => {
    const { server, client } = await joinOver({ bytesPerSecond: 50_000, queueBytes: 6000, delayMs: 20 });
    for (let n = 0; n < 50; n++) client.send("t.sure", n, "x".repeat(10_000));
    for (let tick = 0; tick < 250; tick++) {
      for (let n = 0; n < 200; n++) client.send("t.maybe", tick * 200 + n);
      await server.advance(20);
    }
    expect(client.valuesOf("t.sure").length).toBeGreaterThan(5);
    expect(client.valuesOf("t.sure").length).toBeLessThan(25);
    expect(server.room().state.length).toBeGreaterThan(3000);
  });

  test("a client that stops reading is closed as too slow, and a vanished one after 30 seconds", async () => {
    const reasons = [];
    const { server, network, client } = await joinOver(
      {},
      { ...echo, onLeave: (_room, _player, why) => reasons.push(why) },
    );
    client.stall();
    for (let count = 0; count < 600; count++) {
      server.room().chat("x".repeat(10_000));
      await server.advance(10);
    }
    (await server.join({ network, resume: false })).drop();
    await server.advance(31_000);
    expect(reasons).toEqual([
      expect.stringContaining("waiting to be read"),
      "nothing has come from the client for 30 s",
    ]);
  });

  test("joining over a dead network fails in the client's time", async () => {
    await expect(joinOver({ loss: 1 })).rejects.toThrow("no answer in 10000 ms");
  });

  test.each([
    [{ objectRemove: { unreliable: true } }, "objectRemove must arrive"],
    [{ ping: { unreliable: true } }, "ping must arrive"],
    [{ "t.gone": { signature: "", key: { removes: true }, unreliable: true } }, "t.gone must arrive"],
    [{ objectMov: { unreliable: true } }, "is not a core message, and needs a signature"],
    [{ "t.aim": { signature: "f", unrelaible: true } }, "has no member unrelaible"],
  ])("the declaration %j is refused", (declared, cause) => {
    expect(() => createTestServer({ name: "bad", messages: declared })).toThrow(cause);
  });
});
