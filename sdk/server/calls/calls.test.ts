import * as v from "valibot";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { vectors } from "../../../spec/spec.fixture.ts";
import { deferred } from "../../core/deferred.ts";
import { connect, createMessage, defineGame, field, host, proxy, Refusal, reveal } from "../../index.ts";
import { joinAt, start } from "../../sdk.fixture.ts";
import { LocalStore } from "../../store/local-store.ts";
import { createTestServer } from "../../testing/index.ts";

/** Starts a game that has these calls and a `pile`, and joins it. `errors` are the messages of the logged errors. */
async function table(calls, more = {}, options = {}) {
  const errors = [];
  const log = ({ level, error }) => level === "error" && errors.push(error.message);
  const game = defineGame({ name: "table", state: () => ({ pile: [] }), calls, ...more });
  const server = createTestServer(game, { log, ...options });
  return { server, errors, ada: await server.join({ name: "ada" }) };
}

/** Resolves to a call's result, or to its error's code. */
const outcome = (promise) => promise.catch(({ code }) => code);
const rejection = (promise) => promise.then(expect.unreachable, (error) => error);
const push = (room, _player, card) => room.state.pile.push(card);
const slowly = (schema) => schema.refine(async () => true);

/** Sends a `call` message as it is, and returns the name and the values of the answer, without the id. */
async function rawCall({ server, ada }, name, json) {
  ada.sendMessage(createMessage("call", "iss", -1, name, json));
  await server.settle();
  const answer = ada.received.at(-1);
  return [answer.name, ...answer.values.slice(1)];
}

describe("a call", () => {
  const play = (room, _player, { card }) => {
    room.state.pile.push(card);
    room.chat(`played ${card}`);
    if (card > 51) throw new Refusal("no-such-card", "A deck has 52 cards");
    if (card < 0) throw new Error("the password is hunter2");
    return { pile: room.state.pile.length };
  };
  const card = z.object({ card: z.number().int() });

  test.each([
    ["Zod", card],
    ["Valibot", v.object({ card: v.pipe(v.number(), v.integer()) })],
    ["an async schema", slowly(card)],
  ])("is a transaction whose input is checked by %s", async (_name, input) => {
    const { ada, errors } = await table({ "cards.play": { input, run: play } });
    expect(await ada.call("cards.play", { card: 7 })).toEqual({ pile: 1 });
    const refusal = await rejection(ada.call("cards.play", { card: 99 }));
    expect(refusal).toBeInstanceOf(Refusal);
    expect(refusal).toMatchObject({ code: "no-such-card", message: "A deck has 52 cards" });
    const invalid = await rejection(ada.call("cards.play", { card: "7" }));
    expect(invalid).toMatchObject({ code: "invalid-input", message: expect.stringMatching(/^card: Invalid/) });
    expect(errors).toEqual([]);

    const failure = await rejection(ada.call("cards.play", { card: -1 }));
    expect(failure).toMatchObject({ code: "internal", message: "the server failed to answer" });
    expect(errors).toEqual(["the password is hunter2"]);
    expect(ada.state.pile).toEqual([7]);
    expect(ada.received.map(({ values }) => values[0])).toEqual(["played 7"]);
  });

  test("is answered after its changes and its messages", async () => {
    const { server, ada } = await table({ "cards.play": { run: play } });
    const order = [];
    ada.onMessage(({ name }) => order.push([name, ada.state.pile.length]));
    for (const id of [-1, -2]) ada.sendMessage(createMessage("call", "iss", id, "cards.play", '{"card":1}'));
    await server.settle();
    expect(order.map(([name]) => name)).toEqual(["chatMSG", "result", "chatMSG", "result"]);
    expect(order[1][1]).toBeGreaterThanOrEqual(1);
    expect(order[3][1]).toBe(2);
  });

  test.each([
    ["kicks its caller", (_room, player) => player.kick("done")],
    ["closes its room", (room) => room.close("done")],
  ])("that %s still gets its result", async (_name, end) => {
    const run = (room, player) => {
      room.state.pile.push(1);
      end(room, player);
      return "won";
    };
    const { ada } = await table({ "cards.last": { run } });
    expect(await ada.call("cards.last")).toBe("won");
    expect(ada.state.pile).toEqual([1]);
    expect(await ada.closed).toMatchObject({ code: "bye", reason: "done" });
  });

  test("whose changes cannot be committed gets one refusal, and no result", async () => {
    const run = (room) => room.state.pile.push(() => {});
    const { ada, errors } = await table({
      "bad.plain": { run },
      "bad.promise": { run: (room) => Promise.resolve(run(room)) },
    });
    expect(await outcome(ada.call("bad.plain"))).toBe("internal");
    expect(await outcome(ada.call("bad.promise"))).toBe("internal");
    expect(errors).toHaveLength(2);
  });

  test("can be async, and then changes the state only in transactions", async () => {
    const { ada, errors } = await table({
      "slow.good": {
        input: slowly(z.number()),
        run: async (room, player, n) => room.transaction(() => push(room, player, n)),
      },
      "slow.refuse": { run: async () => Promise.reject(new Refusal("no")) },
      "slow.promise": { run: (room, player) => Promise.resolve(push(room, player, 2)) },
      "slow.bad": {
        async run(room, player) {
          await null;
          return push(room, player, 3);
        },
      },
    });
    const names = ["slow.good", "slow.refuse", "slow.promise", "slow.bad"];
    expect(await Promise.all(names.map((name) => outcome(ada.call(name, 1))))).toEqual([1, "no", 2, "internal"]);
    expect(ada.state.pile).toEqual([1, 2]);
    expect(errors).toEqual([expect.stringContaining("an async function is not a transaction")]);
  });

  test("waits under a rate limit, and is not dropped", async () => {
    const { server, ada } = await table({ "pile.push": { run: push } }, {}, { limits: { messagesPerSecond: 10 } });
    const results = Promise.all(Array.from({ length: 50 }, (_, card) => ada.call("pile.push", card)));
    await server.advance(1000);
    expect(ada.state.pile.length).toBeLessThan(30);
    await server.advance(5000);
    expect(await results).toEqual(Array.from({ length: 50 }, (_, at) => at + 1));
  });

  test("is refused as busy while too many of the player's calls run", { tags: ["slow"] }, async () => {
    const gate = deferred();
    const { server, ada } = await table(
      { "slow.wait": { run: async () => gate.promise } },
      {},
      { limits: { handlerMs: 1 } },
    );
    const outcomes = Array.from({ length: 1025 }, () => outcome(ada.call("slow.wait")));
    await server.advance(1100);
    expect(await outcomes.at(-1)).toBe("busy");
    gate.resolve("done");
    expect(await outcomes.at(-2)).toBe("done");
    expect(await ada.call("slow.wait")).toBe("done");
  });

  test.each([
    [{ play: { run() {} } }, /needs a name with a dot/],
    [{ "a.b": () => {} }, /must be an object such as/],
    [{ "a.b": { inputs: card, run() {} } }, /has no member inputs/],
    [{ "a.b": { input: {}, run() {} } }, /needs a Standard Schema/],
    [{ "a.b": { input: card } }, /needs a function run/],
    [new Map(), /must be a plain object/],
  ])("is checked by defineGame: %#", (calls, message) => {
    expect(() => defineGame({ name: "bad", calls })).toThrow(message);
  });
});

describe("an input", () => {
  const echo = { "any.echo": { run: (_room, _player, input) => input } };

  test("follows the vectors", async () => {
    const game = await table(echo);
    for (const { name, input, verdict } of vectors("calls")) {
      const [answer, first] = await rawCall(game, "any.echo", input);
      if (verdict === "take") expect([answer, JSON.parse(first)], name).toEqual(["result", JSON.parse(input)]);
      else expect([answer, first], name).toEqual(["refusal", "invalid-input"]);
    }
    expect(game.errors).toEqual([]);
  });

  test("that is huge, or wrong everywhere, gets a short refusal", async () => {
    const game = await table({ "list.sum": { input: z.record(z.string(), z.array(z.string())), run() {} } });
    const wrong = (length) => JSON.stringify({ ["k".repeat(5000)]: Array(length).fill(0) });
    expect((await rawCall(game, "list.sum", wrong(40_000)))[2]).toBe("the input has more than 32768 values");
    expect((await rawCall(game, "list.sum", wrong(100)))[2]).toMatch(/^.{50,1000}; and 95 more$/);
    expect(await rejection(game.ada.call("list.sum", "x".repeat(2 ** 20)))).toMatchObject({ code: "too-large" });
    expect(await game.ada.call("list.sum", {})).toBe(null);
  });

  test("that is left out fits an optional schema", async () => {
    const { run } = echo["any.echo"];
    const { ada } = await table({
      "a.default": { input: z.number().default(6), run },
      "a.nullable": { input: z.number().nullable().default(6), run },
      "a.needed": { input: z.number(), run },
    });
    expect(await ada.call("a.default")).toBe(6);
    expect(await ada.call("a.nullable", null)).toBe(null);
    expect(await outcome(ada.call("a.needed"))).toBe("invalid-input");
  });

  test("cannot name a call that the game has not declared", async () => {
    const { ada } = await table(echo);
    for (const name of ["constructor", "__proto__", "any.echo ", "run"])
      expect(await outcome(ada.call(name))).toBe("unknown-call");
  });
});

describe("a result", () => {
  class Card {
    rank = 7;
    flip() {}
  }
  class Priced {
    get price() {
      return 1;
    }
  }
  const loop = {};
  loop.self = loop;

  test("is plain JSON, in which undefined is null or is left out", async () => {
    const keyed = Object.fromEntries([["__proto__", 1]]);
    const { ada } = await table({
      "a.nothing": { run() {} },
      "a.mixed": { run: () => ({ card: new Card(), gone: undefined, text: "\ud83d", keyed }) },
    });
    expect(await ada.call("a.nothing")).toBe(null);
    expect(await ada.call("a.mixed")).toStrictEqual({ card: { rank: 7 }, text: "\ud83d", keyed });
  });

  test.each([
    [{ scores: new Map() }, ".scores is of type Map"],
    [[new Date(0)], "[0] is of type Date"],
    [{ a: [1, undefined] }, ".a[1] is undefined"],
    [{ odds: Number.NaN }, ".odds is NaN"],
    [1n, " is 1n"],
    [{ act() {} }, ".act is a value of type Function"],
    [{ toJSON: () => 1 }, " has a toJSON method"],
    [new Priced(), " has the getter price"],
    [loop, " contains itself"],
  ])("that JSON would change is an error on either side: %#", async (value, fault) => {
    const run = (room) => room.state.pile.push(1) && value;
    const { ada, errors } = await table({ "a.bad": { run } });
    expect(await outcome(ada.call("a.bad"))).toBe("internal");
    expect(errors).toEqual([expect.stringContaining(`result${fault}`)]);
    expect(ada.state.pile).toEqual([]);
    const message = expect.stringContaining(`input${fault}`);
    expect(await rejection(ada.call("a.bad", value))).toMatchObject({ code: "invalid-argument", message });
  });

  test("that is too large undoes the call, and a long refusal is cut", async () => {
    const long = "x".repeat(2 ** 20);
    const { ada, errors } = await table({
      "a.result": { run: (room) => room.state.pile.push(1) && long },
      "a.refusal": { run: () => Promise.reject(new Refusal("long", long)) },
    });
    expect(await outcome(ada.call("a.result"))).toBe("internal");
    expect(errors).toEqual([expect.stringContaining("result is larger than the limit")]);
    expect((await rejection(ada.call("a.refusal"))).message).toHaveLength(4096);
    expect(ada.state.pile).toEqual([]);
  });
});

describe("hidden state", () => {
  const seat = (owner) => ({ owner, hand: [{ rank: 1 }] });
  const secrets = {
    state: () => ({
      deck: [{ rank: 2 }, { rank: 3 }],
      seats: [seat("ada"), seat("bob")],
      notes: [
        { to: "bob", plot: "x" },
        { to: "ada", text: "y" },
      ],
      vault: { code: 1234, open: false },
    }),
    shape: {
      deck: field.hidden(),
      seats: field.each({ hand: field.visibleTo((player, { owner }) => owner === player.name) }),
      notes: field.each("any", { visibleTo: (player, { to }) => to === player.name }),
      vault: { code: field.hidden() },
    },
  };
  const add = (list, entry) => list[list.push(entry) - 1];
  const callWith = async (run) => {
    const { ada, errors } = await table({ "a.look": { run } }, secrets);
    return { result: await outcome(ada.call("a.look")), errors, ada };
  };

  test.each([
    ["the whole state", ({ state }) => state, "result.deck is hidden"],
    ["a card of the deck", ({ state }) => ({ top: state.deck[0] }), "result.top would show the hidden state.deck[0]"],
    ["a spread of another's seat", ({ state }) => ({ ...state.seats[1] }), "the hidden state.seats[1].hand"],
    ["a hidden number in its object", ({ state }) => state.vault, "result.code is hidden"],
    ["a hidden field of a revealed object", ({ state }) => reveal(state.vault), "result.code is hidden"],
    ["a filtered entry", ({ state }) => [...state.notes], "the hidden state.notes[0]"],
    ["a seat that is new", ({ state }) => add(state.seats, seat("cy")), "result.hand is hidden"],
    ["a card dealt to another", ({ state }) => add(state.seats[1].hand, state.deck.pop()), "state.seats[1].hand[1]"],
    ["a seat that was removed", ({ state }) => state.seats.pop(), "result.hand is hidden"],
    ["the deck, from an async call", async ({ state }) => state.deck, "the hidden state.deck"],
  ])("in a result is an error: %s", async (_name, run, fault) => {
    const { result, errors, ada } = await callWith(run);
    expect(result).toBe("internal");
    expect(errors).toEqual([expect.stringContaining(fault)]);
    expect(ada.state.seats).toHaveLength(2);
  });

  test.each([
    ["the caller's own seat", ({ state }) => state.seats[0], seat("ada")],
    ["a card dealt to the caller", ({ state }) => add(state.seats[0].hand, state.deck.pop()), { rank: 3 }],
    ["a card that has left the state", ({ state }) => state.deck.pop(), { rank: 3 }],
    ["a revealed card", ({ state }) => ({ top: reveal(state.deck[0]) }), { top: { rank: 2 } }],
    [
      "a card revealed by an async call",
      async (room) => room.transaction(() => reveal(room.state.deck[0])),
      { rank: 2 },
    ],
  ])("is not in %s", async (_name, run, expected) => {
    const { result, errors } = await callWith(run);
    expect(errors).toEqual([]);
    expect(result).toEqual(expected);
  });

  test("is still committed and sent after the search for it", async () => {
    const { ada } = await callWith(({ state }) => add(state.seats[0].hand, state.deck.pop()));
    expect(ada.state.seats).toEqual([{ owner: "ada", hand: [{ rank: 1 }, { rank: 3 }] }, { owner: "bob" }]);
    expect(await ada.checkState()).toBe(undefined);
  });

  test("in a message with a schema may go only to a player who sees it", async () => {
    const messages = { "seat.show": { schema: z.unknown() } };
    const show = (room, player, to) => (to === "room" ? room : player).send("seat.show", room.state.seats[0]);
    const { ada, errors } = await table({ "a.show": { run: show } }, { ...secrets, messages });
    expect(await outcome(ada.call("a.show", "room"))).toBe("internal");
    expect(errors).toEqual([expect.stringContaining("seat.show.hand is hidden")]);
    await ada.call("a.show", "player");
    expect(ada.valuesOf("seat.show")).toEqual([[seat("ada")]]);
  });

  test("is not in describe, which has everything else", async () => {
    const { ada } = await table(
      {
        "cards.play": { description: "Plays a card", input: z.object({ card: z.number() }), run() {} },
        "cards.pass": { run() {} },
        "cards.odd": { input: z.date(), run() {} },
      },
      {
        state: () => {
          const state = { ...secrets.state(), x: 1, scores: new Map([[1, 2n]]), pile: [] };
          state.seats.reverse();
          return Object.assign(state, { self: state });
        },
        shape: { ...secrets.shape, x: field.precision(0.5), pile: field.each("i") },
        messages: { "cards.hint": { schema: z.string(), direction: "server" }, "cards.tap": "ii" },
        controls: { "generic.fire": { description: "Knock" } },
      },
    );
    const $schema = "https://json-schema.org/draft/2020-12/schema";
    const string = { type: "string" };
    expect(await ada.call("describe")).toEqual({
      name: "table",
      messages: {
        "cards.hint": { signature: "s", direction: "server", schema: { $schema, type: "string" } },
        "cards.tap": { signature: "ii", direction: "both" },
      },
      calls: {
        "cards.play": {
          description: "Plays a card",
          input: { $schema, type: "object", properties: { card: { type: "number" } }, required: ["card"] },
        },
        "cards.pass": {},
        "cards.odd": { input: {} },
      },
      controls: { "generic.fire": { description: "Knock", id: 1, min: 0, max: 1, continuous: false } },
      state: {
        type: "object",
        fields: {
          seats: {
            type: "array",
            element: { type: "object", fields: { owner: string, hand: { type: "any", private: true } } },
          },
          notes: { type: "array", filtered: true, element: { type: "object", fields: { to: string, text: string } } },
          vault: { type: "object", fields: { open: { type: "boolean" } } },
          x: { type: "number", precision: 0.5 },
          pile: { type: "array", element: { type: "number", wire: "i" } },
          scores: { type: "map", element: { type: "bigint" } },
          self: { type: "object" },
        },
      },
    });
  });
});

describe("waiting", () => {
  const never = { "slow.never": { run: () => new Promise(() => {}) } };

  test("ends after 30 s, or after the call's own timeout", async () => {
    const { server, ada } = await table(never);
    const codes = [];
    for (const timeoutMs of [undefined, 50, Number.POSITIVE_INFINITY])
      void outcome(ada.call("slow.never", null, { timeoutMs })).then((code) => codes.push([timeoutMs, code]));
    await server.advance(29_999);
    expect(codes).toEqual([[50, "timeout"]]);
    await server.advance(1);
    expect(codes.at(-1)).toEqual([undefined, "timeout"]);
    expect(codes).toHaveLength(2);
    expect(await outcome(ada.call("slow.never", null, { timeoutMs: -1 }))).toBe("invalid-argument");
  });

  test("ends when a signal aborts. A call that was sent still runs, and its late answer is ignored", async () => {
    const { server, ada } = await table({ "pile.push": { run: push } });
    const controller = new AbortController();
    const sent = ada.call("pile.push", 1, { signal: controller.signal });
    controller.abort("enough");
    expect(await rejection(sent)).toBe("enough");
    expect(await rejection(ada.call("pile.push", 2, { signal: controller.signal }))).toBe("enough");
    await server.settle();
    expect(ada.state.pile).toEqual([1]);
    expect(ada.received).toEqual([]);
  });

  test("ends with the client", async () => {
    const { server, ada } = await table(never);
    const pending = outcome(ada.call("slow.never"));
    await server.settle();
    for (const player of server.room().players) player.kick();
    expect(await pending).toBe("bye");
    expect(await outcome(ada.call("slow.never"))).toBe("bye");
  });

  test("ends when the client comes back as a new player", async () => {
    const { server, ada } = await table({ "pile.push": { run: push } }, {}, { limits: { resumeMs: 100 } });
    ada.drop(1000);
    const lost = outcome(ada.call("pile.push", 1));
    await server.advance(10_000);
    expect(await lost).toBe("not-resumed");
    expect(await ada.call("pile.push", 2)).toBe(1);
  });

  test("goes on inside a loop whose mailbox is full", async () => {
    const flood = (room) => {
      for (let line = 0; line < 20; line++) room.chat("x".repeat(1000));
    };
    const { server } = await table({ "a.flood": { run: flood } });
    const bob = await server.join({ limits: { unreadBytes: 1000 } });
    bob.chat("go");
    for await (const _message of bob) {
      expect(await bob.call("a.flood")).toBe(null);
      break;
    }
  });
});

describe("exactly once", () => {
  test.each([
    ["plain", { run: push }],
    ["behind an async schema", { input: slowly(z.number()), run: push }],
    ["async", { run: async (room, player, card) => room.transaction(() => push(room, player, card)) }],
  ])("a call that is %s runs once, wherever a break or a crash falls", { tags: ["slow"] }, async (kind, call) => {
    const seen = new Set();
    for (const disturb of [({ ada }) => ada.drop(), ({ server }) => server.restart()]) {
      // Each round lets the call go one more microtask on its way before the fault, until its answer comes first.
      for (let steps = 0, wasEarly = true; wasEarly; steps++) {
        let runs = 0;
        const counted = kind === "async" ? { run: async (...values) => ++runs && call.run(...values) } : call;
        const game = await table({ "pile.push": counted }, {}, { durable: true });
        const first = outcome(game.ada.call("pile.push", 1));
        let isSettled = false;
        void first.then(() => {
          isSettled = true;
        });
        for (let step = 0; step < steps; step++) await null;
        wasEarly = !isSettled;
        await disturb(game);
        await game.server.advance(1000);
        const answer = await first;
        seen.add(answer);
        const { pile } = game.ada.state;
        if (answer === "interrupted") expect(pile.length).toBeLessThanOrEqual(1);
        else expect([answer, pile]).toEqual([1, [1]]);
        expect(runs).toBeLessThanOrEqual(1);
      }
    }
    expect(seen.has(1)).toBe(true);
    expect(seen.has("interrupted")).toBe(kind !== "plain");
  });

  test("an async call survives a break and an orderly restart, and a crash interrupts it", async () => {
    let runs = 0;
    let gate = deferred();
    const wait = async () => ++runs && gate.promise;
    const { server, ada } = await table({ "slow.wait": { run: wait } }, {}, { durable: true });
    const begin = async () => {
      gate = deferred();
      const answer = outcome(ada.call("slow.wait"));
      await server.settle();
      return { answer };
    };

    const broken = await begin();
    ada.drop(500);
    gate.resolve("after the break");
    await server.advance(2000);
    expect(await broken.answer).toBe("after the break");

    const stopped = await begin();
    const restarting = server.restart(undefined, { orderly: true });
    gate.resolve("after the stop");
    await restarting;
    await server.advance(2000);
    expect(await stopped.answer).toBe("after the stop");

    const crashed = await begin();
    await server.restart();
    await server.restart();
    await server.advance(2000);
    expect(await crashed.answer).toBe("interrupted");
    expect(runs).toBe(3);
  });

  test("a client that takes the player over hears nothing of the earlier client's call, even after a crash", async () => {
    const login = () => ({ account: "ada" });
    const { server, ada } = await table(
      { "slow.never": { run: () => new Promise(() => {}) } },
      { login },
      { durable: true },
    );
    const earlier = outcome(ada.call("slow.never"));
    await server.settle();
    const reloaded = await server.join();
    expect(await earlier).toBe("bye");
    await server.restart();
    await server.advance(2000);
    expect(reloaded.player.id).toBe(ada.player.id);
    expect(reloaded.valuesOf("refusal")).toEqual([]);
  });

  test.each([
    ["plain", z.array(z.number())],
    ["async", slowly(z.array(z.number()))],
  ])("a transaction that runs again for a named object gets its input anew from a %s schema", async (_name, input) => {
    // A store that answers later, as a cluster's does, makes the first attempt meet a conflict.
    const spy = vi.spyOn(LocalStore.prototype, "takeNamed").mockResolvedValueOnce(new Map());
    onTestFinished(() => spy.mockRestore());
    let attempts = 0;
    const run = (room, _player, coins) => {
      attempts++;
      const coin = coins.pop();
      const bank = room.named("bank", () => ({ total: 0 }));
      bank.total += coin;
      return bank.total;
    };
    const { ada } = await table({ "bank.pay": { input, run } }, {}, { durable: true });
    expect(await ada.call("bank.pay", [1, 20])).toBe(20);
    expect(attempts).toBe(2);
  });
});

describe("a one-way message", () => {
  const messages = {
    "pile.add": { schema: z.object({ card: z.coerce.number().max(51) }), direction: "client" },
    "pile.slow": { schema: slowly(z.number()) },
    "pile.size": { schema: z.object({ size: z.number().transform((size) => `${size} cards`) }), direction: "server" },
    "pile.tap": { signature: "i", direction: "client" },
  };
  const on = {
    "pile.add"(room, player, { card }) {
      room.send("pile.size", { size: push(room, player, card) });
      if (card === 13) throw new Refusal("unlucky", "Not that one");
    },
    "pile.slow": push,
  };

  test("is checked by its schema, and a refusal undoes it with no logged error", async () => {
    const { server, ada, errors } = await table(undefined, { messages, on });
    const sizes = [];
    ada.on("pile.size", ({ size }) => sizes.push(size));
    ada.send("pile.slow", 1);
    for (const card of ["7", 99, 13]) ada.send("pile.add", { card });
    ada.sendMessage(createMessage("pile.add", "s", "{"));
    await server.settle();
    expect(ada.state.pile).toEqual([1, 7]);
    expect(sizes).toEqual(["2 cards"]);
    expect(ada.valuesOf("error")).toEqual([
      ["not-allowed", expect.stringMatching(/^invalid-input: card: Too big/)],
      ["not-allowed", "unlucky: Not that one"],
      ["not-allowed", "invalid-input: the input is not JSON"],
    ]);
    expect(errors).toEqual([]);
  });

  test("from the server is checked at both ends", async () => {
    const { server, ada } = await table(undefined, { messages });
    const faults = [];
    ada.onFault(({ message }) => faults.push(message));
    expect(() => server.room().send("pile.size", { size: "2" })).toThrow(/^pile.size is not valid: size: /);
    expect(() => server.room().send("pile.slow", 1)).toThrow(/cannot be async/);
    server.room().sendMessage(createMessage("pile.size", "s", "{}"));
    await server.settle();
    expect(faults).toEqual([expect.stringContaining("pile.size is not valid")]);
    expect(ada.received).toEqual([]);
  });

  test("goes only in its direction", async () => {
    const { server, ada } = await table(undefined, { messages });
    expect(() => ada.send("pile.size", { size: 1 })).toThrow("only a server sends pile.size");
    expect(() => server.room().send("pile.tap", 1)).toThrow("only a client sends pile.tap");
    ada.sendUnchecked(createMessage("pile.size", "s", '{"size":1}'));
    await server.settle();
    expect(ada.valuesOf("error")).toEqual([["not-allowed", "only a server sends pile.size"]]);
  });

  test.each([
    [{ messages, on: { "pile.size"() {} } }, /would never run/],
    [{ messages: { "a.b": { signature: "s", schema: z.string() } } }, /cannot have a signature/],
    [{ messages: { "a.b": { schema: {} } } }, /must be a Standard Schema/],
    [{ messages: { "a.b": { signature: "s", direction: "up" } } }, /says who sends it/],
    [{ messages: { chatMSG: { direction: "client" } } }, /is a core message/],
  ])("is checked by defineGame: %#", (game, message) => {
    expect(() => defineGame({ name: "bad", ...game })).toThrow(message);
  });
});

describe("a game with its own call and result", () => {
  test.each([
    [
      "declares them",
      {
        messages: { call: "i", result: "is" },
        on: { call: (room, _player, chips) => room.send("result", chips, "won") },
      },
    ],
    [
      "does not declare them",
      { onUnknown: (room, _player, { values }) => room.sendMessage(createMessage("result", "is", values[0], "won")) },
    ],
  ])("keeps them if it %s, and a call fails at once", async (_name, poker) => {
    const { server, ada } = await table(undefined, poker);
    ada.sendMessage(createMessage("call", "i", 5));
    await server.settle();
    expect(ada.valuesOf("result")).toEqual([[5, "won"]]);
    expect(await outcome(ada.call("describe"))).toBe("unsupported");
  });

  test("can still send them if it only answers describe", async () => {
    const { server, ada } = await table(undefined);
    expect((await ada.call("describe")).calls).toEqual({});
    for (const name of ["call", "result"]) server.room().sendMessage(createMessage(name, "s", "bob"));
    await server.settle();
    expect(ada.received.map(({ name }) => name)).toEqual(["call", "result"]);
  });

  test("cannot have calls as well", () => {
    expect(() => defineGame({ name: "poker", messages: { call: "i" }, calls: {} })).toThrow(/put a dot in that name/);
  });
});

describe("over a network", () => {
  const QUIET = { port: 0, log() {} };
  const closing = (listener) => {
    onTestFinished(() => listener.close());
    return listener;
  };

  test("calls work on every variant, and through both kinds of proxy", async () => {
    const echo = { name: "echo", calls: { "any.echo": { run: (_room, _player, input) => input } } };
    const server = await start(echo, { gatherToken: "secret" });
    const relay = closing(await proxy(server.url, QUIET));
    const gatherer = closing(await proxy(server.url, { ...QUIET, gather: { token: "secret" } }));
    const schemes = ["zstar", "zstar+bin", "zstar+udp", "zstar+bin+udp", "ws"];
    const urls = [...schemes.map((scheme) => `${scheme}://127.0.0.1:${server.port}/`), relay.url, gatherer.url];
    const input = { text: 'a\n\n"b"\\ é🙂', long: "x".repeat(5000) };
    for (const url of urls) {
      const client = await joinAt(url);
      expect(await client.call("any.echo", input), url).toEqual(input);
      expect(await outcome(client.call("no.such")), url).toBe("unknown-call");
    }
  });

  const PROGRAM = `while read -r address port message _; do
    id=; name=; input=; IFS= read -r id; rest=$id
    [ "$message" = call ] && IFS= read -r name && IFS= read -r input
    while [ -n "$rest" ]; do IFS= read -r rest; done
    case $name in
      any.echo) printf '%s %s result is\\n%s\\n%s\\n\\n' "$address" "$port" "$id" "$input" ;;
      any.exit) exit ;;
      ?*) printf '%s %s refusal iss\\n%s\\nunknown-call\\nno\\n\\n' "$address" "$port" "$id" ;;
    esac
  done`;

  test("a hosted program answers calls, and its end interrupts them", async () => {
    const hosted = closing(await host(["sh", "-c", PROGRAM], { ...QUIET, calls: true, restart: true }));
    const client = await joinAt(hosted.url);
    expect(await client.call("any.echo", { text: "a\n\\n" })).toEqual({ text: "a\n\\n" });
    expect(await outcome(client.call("describe"))).toBe("unknown-call");
    expect(await outcome(client.call("any.exit"))).toBe("interrupted");
    expect(await client.call("any.echo", "again")).toBe("again");
  });

  test("a call to a host whose program answers none fails at once, and the names stay free", async () => {
    const hosted = closing(await host(["cat"], QUIET));
    const client = closing(await connect(hosted.url, { messages: { call: "s" } }));
    expect(await outcome(client.call("describe"))).toBe("unsupported");
    client.send("call", "your bluff");
    expect(await client.once("call")).toEqual(["your bluff"]);
  });
});
