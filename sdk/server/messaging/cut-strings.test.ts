import { describe, expect, test } from "vitest";
import { createTestServer } from "../../testing/test-server.ts";
import { defineGame } from "../define-game.ts";

const CUT = "Kim \u{1F98A}".slice(0, 5);
const MENDED = "Kim \uFFFD";

const game = defineGame({
  name: CUT,
  messages: { "g.echo": "s[*si" },
  controls: { [CUT]: { description: CUT } },
  login: ({ token }) => (token === "refuse" ? { refuse: CUT } : token === "move" ? { room: CUT, name: CUT } : true),
  onControl: (room, _player, name) => room.chat(name),
  on: { "g.echo": (_room, player, text, list) => player.send("g.echo", text + CUT, [...list, CUT], 1) },
});

describe.each(["text", "binary"] as const)("half an emoji becomes U+FFFD in the %s encoding", (encoding) => {
  test("in the strings of a message, with no change to the sender's array", async () => {
    const server = createTestServer(game);
    const client = await server.join({ encoding });
    const list = [CUT, "\u{1F98A}"];
    client.send("g.echo", CUT, list, 0);
    client.chat(CUT);
    await server.settle();
    expect(client.valuesOf("g.echo")).toEqual([[MENDED + MENDED, [MENDED, "\u{1F98A}", MENDED], 1]]);
    expect(client.valuesOf("chatMSG")).toEqual([[`guest1: ${MENDED}`, 0]]);
    expect(list[0]).toBe(CUT);
    expect(() => client.send("g.echo", CUT, [], 0.5)).toThrow("whole number");
  });

  test("in a stored message, which sendIfChanged sends only once", async () => {
    const server = createTestServer(game);
    const first = await server.join({ encoding });
    server.room().sendIfChanged("hudText", 1, CUT);
    server.room().sendIfChanged("hudText", 1, CUT);
    const late = await server.join({ encoding });
    for (const client of [first, late]) expect(client.valuesOf("hudText").map(([, text]) => text)).toEqual([MENDED]);
  });

  test("in the names of games, players, rooms, channels, controls and named objects", async () => {
    const server = createTestServer(game);
    const asked = await server.join({ encoding, name: CUT, room: CUT, options: { [CUT]: CUT } });
    const moved = await server.join({ encoding, token: "move" });
    for (const { player } of [asked, moved]) expect(player).toMatchObject({ name: MENDED, room: MENDED });
    expect(asked.server.name).toBe(MENDED);

    const room = server.room(CUT);
    expect(room.channel(CUT)).toBe(room.channel(MENDED));
    for (const player of room.players) room.channel(CUT).add(player);
    await server.settle();
    asked.chat("hi", CUT);
    asked.control(CUT, 1);
    await server.settle();
    expect(moved.valuesOf("chatMSG")).toEqual([
      [`${MENDED}: hi`, 1],
      [MENDED, 0],
    ]);
    await room.transaction(() => room.named(CUT, () => ({ gold: 1 })));
    expect(await room.transaction(() => room.named<{ gold: number }>(MENDED).gold)).toBe(1);
  });

  test("in the reasons of a refusal, a kick and a close", async () => {
    const reasons: string[] = [];
    const server = createTestServer({ ...game, onLeave: (_room, _player, reason) => reasons.push(reason) });
    await expect(server.join({ encoding, token: "refuse" })).rejects.toThrow(MENDED);
    await (await server.join({ encoding })).close(CUT);
    expect(reasons).toEqual([MENDED]);

    const kicked = await server.join({ encoding });
    for (const player of server.room().players) player.kick(CUT);
    expect(await kicked.closed).toMatchObject({ reason: MENDED });
    const last = await server.join({ encoding });
    server.room().close(CUT);
    expect(await last.closed).toMatchObject({ reason: MENDED });
  });
});
