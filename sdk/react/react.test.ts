// biome-ignore-all lint/correctness/noComponentHookFactories: Each test makes its components once.
import fc from "fast-check";
import { Window } from "happy-dom";
import { createElement as h, memo, StrictMode, useEffect } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { renderToString } from "react-dom/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connect, createRoom, watchRooms } from "../client-node.ts";
import { deferred } from "../core/deferred.ts";
import { start } from "../sdk.fixture.ts";
import { createTestServer } from "../testing/index.ts";
import { ImmutableState } from "./immutable-state.ts";
import { useConnection, useGameState, useMessage, useRooms } from "./index.ts";
import { isSameData } from "./same-data.ts";

const window = new Window();
vi.stubGlobal("window", window);

/** Renders an element at once. The result can render another in its place. */
function mount(element) {
  const container = window.document.createElement("div");
  const root = createRoot(container);
  onTestFinished(() => root.unmount());
  const render = (next) => flushSync(() => root.render(next));
  render(element);
  return { container, render };
}

/** Mounts a component that calls a hook. `results` has what the hook returned in each render. */
function mountHook(useHook, props, wrap = (element) => element) {
  const results = [];
  function Probe(given) {
    results.push(useHook(given));
    return null;
  }
  const { render } = mount(wrap(h(Probe, props)));
  return {
    results,
    get last() {
      return results.at(-1);
    },
    render: (next) => render(wrap(h(Probe, next))),
    unmount: () => render(null),
  };
}

const strictly = (element) => h(StrictMode, null, element);
const until = (read) => expect.poll(read, { interval: 2, timeout: 20_000 });

/** Starts a game with one player. `change` runs a function on the server's state, and waits for the patch. */
async function play(state, options) {
  const edits = [];
  const server = createTestServer(
    { name: "table", state, on: { chatMSG: (room) => edits.pop()(room.state) } },
    options,
  );
  const client = await server.join();
  const change = async (edit) => {
    edits.push(edit);
    client.chat("edit");
    await server.settle();
  };
  return { server, client, change };
}

const table = () => ({
  turn: 0,
  players: new Map([
    ["ada", { name: "ada", score: 1 }],
    ["bob", { name: "bob", score: 2 }],
  ]),
  tags: new Set(["new"]),
  pile: [{ rank: 1 }, { rank: 2 }],
});

describe("useGameState", () => {
  test("renders again only for the part that has changed", async () => {
    const { client, change } = await play(table);
    const selectors = [(s) => s.turn, (s) => s.players, (s) => s.players.get("bob"), (s) => s.tags, undefined];
    const hooks = selectors.map((select) => mountHook(() => useGameState(client, select)));
    const counts = () => hooks.map(({ results }) => results.length);
    await change((state) => state.players.get("ada").score++);
    expect(counts()).toEqual([1, 2, 1, 1, 2]);
    await change((state) => state.tags.add("old"));
    expect(counts()).toEqual([1, 2, 1, 2, 3]);
    await change((state) => {
      state.turn++;
      state.players.delete("bob");
    });
    expect(counts()).toEqual([2, 3, 2, 2, 4]);
    expect(hooks[2].last).toBeUndefined();
    expect(hooks[4].last).toEqual(client.state);
    expect(hooks[4].last.players).toBe(hooks[1].last);
    expect(hooks[4].results[0]).toEqual(table());
    expect(() => hooks[4].last.pile.reverse()).toThrow(TypeError);
  });

  test("memo and effects see which items have changed, also when the items move", async () => {
    const { client, change } = await play(table);
    const events = [];
    const Card = memo(({ card }) => {
      events.push(`card ${card.rank}`);
      return card.rank;
    });
    function Pile() {
      const { pile, tags } = useGameState(client);
      useEffect(() => void events.push(`tags ${tags.size}`), [tags]);
      return pile.map((card) => h(Card, { key: card.rank, card }));
    }
    const { container } = mount(h(Pile));
    events.length = 0;
    await change((state) => state.pile.unshift({ rank: 3 }));
    await change((state) => {
      state.pile.reverse();
      state.pile[0].rank = 9;
    });
    await change((state) => state.tags.clear());
    expect(events).toEqual(["card 3", "card 9", "tags 0"]);
    expect(container.textContent).toBe("913");
  });

  test("a derived value keeps its identity while its data is the same, and follows the props", async () => {
    const { client, change } = await play(table);
    const above = (least) => (state) =>
      [...state.players.values()].filter(({ score }) => score >= least).map(({ name }) => ({ name }));
    const hook = mountHook(({ least }) => useGameState(client, above(least)), { least: 2 });
    await change((state) => state.players.get("bob").score++);
    expect(hook.results).toEqual([[{ name: "bob" }]]);
    hook.render({ least: 3 });
    expect(hook.results[1]).toBe(hook.results[0]);
    hook.render({ least: 1 });
    expect(hook.last).toEqual([{ name: "ada" }, { name: "bob" }]);
  });

  test("a field that no selector reads is not copied, and a result that holds the root does not change", async () => {
    const { client, change } = await play(table);
    const copying = vi.spyOn(client.state.players, Symbol.iterator);
    mountHook(() => useGameState(client, (state) => state.turn));
    await change((state) => state.players.get("ada").score++);
    expect(copying).not.toHaveBeenCalled();
    const hook = mountHook(() => useGameState(client, (state) => [{ state }]));
    expect(copying).toHaveBeenCalledOnce();
    await change((state) => state.turn++);
    expect(hook.results.map(([{ state }]) => state.turn)).toEqual([0, 1]);
  });

  test("a result that cannot be compared renders once for each patch", async () => {
    const { client, change } = await play(table);
    const hook = mountHook(() => useGameState(client, (state) => new Date(state.turn)));
    await change((state) => state.turn++);
    expect(hook.results).toEqual([new Date(0), new Date(1)]);
  });

  test("the snapshot after a restart renders only what differs", async () => {
    const { server, client } = await play(table, { durable: true });
    const players = mountHook(() => useGameState(client, (state) => state.players));
    const added = mountHook(() => useGameState(client, (state) => state.added));
    await server.restart({ name: "table", state: () => ({ ...table(), added: 7 }) });
    await server.advance(1000);
    expect(players.results).toHaveLength(1);
    expect(added.results).toEqual([undefined, 7]);
  });

  test("the copies follow random changes to shared and circular objects, and keep what has not changed", async () => {
    const index = fc.nat(5);
    const edit = fc.tuple(fc.constantFrom("count", "link", "unlink", "member", "entry"), index, index);
    const patches = fc.array(fc.array(edit, { maxLength: 3 }), { minLength: 8, maxLength: 8 });
    const createNode = (id) => ({ id, count: 0, links: [], members: new Set(), entries: new Map() });
    const apply = ({ nodes }, [kind, from, to]) => {
      if (kind === "count") nodes[from].count++;
      else if (kind === "link") nodes[from].links.unshift(nodes[to]);
      else if (kind === "unlink") nodes[from].links.pop();
      else if (kind === "member") nodes[from].members.add(nodes[to]);
      else nodes[from].entries.set(to % 2, { wrapped: nodes[to] });
    };
    const property = fc.asyncProperty(patches, async (all) => {
      const { client, change } = await play(() => ({ nodes: [0, 1, 2, 3, 4, 5].map(createNode), still: [{}] }));
      const read = () => ImmutableState.of(client.replica.receiver).select((state) => state);
      for (const edits of all) {
        const before = read();
        const expected = structuredClone(before);
        await change((live) => edits.map((one) => apply(live, one)));
        expect(isSameData(read(), client.state)).toBe(true);
        expect(isSameData(before, expected)).toBe(true);
        expect(read().still).toBe(before.still);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  test("every holder of a widely shared object gets its change", async () => {
    const { client, change } = await play(() => {
      const team = { score: 0 };
      return { units: Array.from({ length: 100 }, () => ({ team })) };
    });
    const hook = mountHook(() => useGameState(client, (state) => state.units[99]));
    await change((state) => state.units[0].team.score++);
    expect(hook.results).toEqual([{ team: { score: 0 } }, { team: { score: 1 } }]);
  });

  test.for([
    [[1], [1, 2]],
    [{ a: undefined }, { b: undefined }],
    [new Set([1, 2]), new Set([2, 1])],
    [new Map([[1, { a: 1 }]]), new Map([[1, { a: 2 }]])],
    [[], {}],
    [null, {}],
    [new Date(0), new Date(1)],
  ])("%o and %o count as different data", ([one, other]) => {
    expect(isSameData(one, other)).toBe(false);
    expect(isSameData(other, one)).toBe(false);
  });
});

describe("useConnection", () => {
  test("joins once under StrictMode, misses no message, has no state before the snapshot, and leaves", async () => {
    const events = [];
    const server = await start({
      name: "table",
      state: table,
      onJoin(_room, player) {
        events.push("join");
        player.send("chatMSG", "welcome", 0);
      },
      onLeave: () => void events.push("leave"),
    });
    const heard = [];
    const usePage = ({ label }) => {
      const { client, status } = useConnection(() => connect(server.url), []);
      useMessage(client, "chatMSG", (text) => heard.push(`${label} ${text}`));
      return { client, line: `${status} ${useGameState(client, (state) => state.turn)}` };
    };
    const hook = mountHook(usePage, { label: "first" }, strictly);
    await until(() => hook.last.line).toBe("connected 0");
    const lines = new Set(hook.results.map(({ line }) => line));
    expect([...lines]).toEqual(["connecting undefined", "connected undefined", "connected 0"]);
    await hook.last.client.ping();
    hook.render({ label: "second" });
    server.room().chat("again");
    await until(() => heard).toEqual(["first welcome", "second again"]);
    hook.unmount();
    await until(() => events).toEqual(["join", "leave"]);
  });

  test("reports a break, a new player, an ending and a refusal, and can join again", async () => {
    let isOpen = true;
    const server = createTestServer({ name: "table", login: () => isOpen }, { limits: { resumeMs: 1000 } });
    const hook = mountHook(() => useConnection(() => server.join(), []));
    await until(() => hook.last.status).toBe("connected");
    const { client, player, reconnect } = hook.last;
    hook.render({});
    expect(hook.last).toBe(hook.results.at(-2));
    client.drop(3000);
    await server.settle();
    expect(hook.last.status).toBe("away");
    await server.advance(15_000);
    expect(hook.last).toMatchObject({ status: "connected", player: { id: player.id + 1 } });
    for (const present of server.room().players) present.kick("closing time");
    await server.settle();
    await until(() => hook.last.status).toBe("closed");
    expect(hook.last.ending).toMatchObject({ code: "bye", reason: "closing time" });
    expect(hook.last.client).toBe(client);
    isOpen = false;
    reconnect();
    await until(() => hook.last.status).toBe("failed");
    expect(hook.last.error.code).toBe("refused");
    expect(hook.last.client).toBeUndefined();
  });

  test("never gives the client of other dependencies, and is idle without a function", async () => {
    const server = await start({ name: "table" });
    const useRoom = ({ room }) => {
      const { status, player } = useConnection(room && ((signal) => connect(server.url, { room, signal })), [room]);
      return `${room} ${status} ${player?.room}`;
    };
    const hook = mountHook(useRoom, {});
    for (const room of ["a", "b"]) {
      hook.render({ room });
      await until(() => hook.last).toContain("connected");
    }
    hook.render({});
    expect(hook.results).toEqual([
      "undefined idle undefined",
      "a connecting undefined",
      "a connected a",
      "b connecting undefined",
      "b connected b",
      "undefined idle undefined",
    ]);
    await until(() => server.room("b")?.players.size ?? 0).toBe(0);
  });

  test.for([
    ["a dependency changes", { name: "new" }],
    ["another component takes its place", { name: "new", key: "other" }],
  ])("when %s, a slow join is closed before the next one starts", async ([, props]) => {
    const events = [];
    const server = await start({
      name: "table",
      onJoin: (_room, player) => void events.push(`${player.name} joins`),
      onLeave: (_room, player) => void events.push(`${player.name} leaves`),
    });
    const gate = deferred();
    const join = async (name) => {
      events.push(`${name} starts`);
      if (name === "old") await gate.promise;
      return connect(server.url, { name });
    };
    const hook = mountHook(({ name }) => useConnection(() => join(name), [name]), { name: "old" });
    await until(() => events).toEqual(["old starts"]);
    hook.render(props);
    await new Promise(setImmediate);
    gate.resolve();
    await until(() => hook.last.player?.name).toBe("new");
    expect(events.indexOf("new starts")).toBeGreaterThan(events.indexOf("old joins"));
    await until(() => [...server.room().players].map(({ name }) => name)).toEqual(["new"]);
  });

  test("a join that never ends is aborted, and holds the next one up for only two seconds", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => vi.useRealTimers());
    const signals = [];
    const join = (signal) => (signals.push(signal) === 1 ? new Promise(() => {}) : Promise.reject("no"));
    const hook = mountHook(({ step }) => useConnection(join, [step]), { step: 1 });
    await vi.advanceTimersByTimeAsync(0);
    hook.render({ step: 2 });
    await vi.advanceTimersByTimeAsync(1999);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
    await vi.advanceTimersByTimeAsync(1);
    expect(hook.last.error).toMatchObject({ message: "no" });
  });

  const renderOnServer = (useHook) => renderToString(h(() => String(useHook())));

  test("does not join while rendering on a server", async () => {
    const join = vi.fn();
    const html = renderOnServer(() => {
      const { client, status } = useConnection(join, []);
      useMessage(client, "chatMSG", join);
      return `${status} ${useGameState(client)}`;
    });
    await new Promise(setImmediate);
    expect(html).toBe("connecting undefined");
    expect(join).not.toHaveBeenCalled();
  });

  test.for([
    [() => useConnection(Promise.resolve(), []), "takes a function"],
    [() => useConnection(() => {}), "needs an array"],
    [() => useGameState({ status: "idle" }), "takes a client"],
    [() => useGameState(undefined, "score"), "must be a function"],
  ])("a wrong argument gets a clear error: %$", ([useHook, text]) => {
    const error = { code: "invalid-argument", message: expect.stringContaining(text) };
    expect(() => renderOnServer(useHook)).toThrow(expect.objectContaining(error));
  });
});

test("useRooms follows the list, and a room is created only once under StrictMode", async () => {
  const server = await start({ name: "table" });
  const list = mountHook(() =>
    useRooms((signal) => watchRooms(server.url, { signal, limits: { reconnectMs: 1 } }), []),
  );
  expect(list.last).toMatchObject({ status: "connecting", rooms: undefined });
  await until(() => list.last).toMatchObject({ status: "connected", rooms: [] });
  const host = mountHook(() => useConnection(() => createRoom(server.url), []), {}, strictly);
  await until(() => host.last.status).toBe("connected");
  await until(() => list.last.rooms).toMatchObject([{ name: host.last.player.room, players: 1 }]);
  await server.close();
  await until(() => list.last.status).toBe("closed");
});
