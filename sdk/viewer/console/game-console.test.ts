import { expect, test } from "vitest";
import { createMessage } from "../../index.ts";
import { lobby } from "../../sdk.fixture.ts";
import { createTestServer } from "../../testing/index.ts";
import { GameConsole } from "./game-console.ts";

/** A console on test servers, by URL. `type` returns what a line prints. */
async function consoleOn(game = lobby, others = {}) {
  const server = createTestServer(game);
  const servers = { "zstar://home/": server, ...others };
  const printed = [];
  const console = new GameConsole({
    connect: (url) => servers[url]?.join({ name: "ada" }) ?? Promise.reject(new Error("nobody there")),
    print: (kind, text) => printed.push(`${kind}: ${text}`),
    ended: (ending) => printed.push(`ended: ${ending?.by}`),
  });
  await console.open("zstar://home/");
  printed.length = 0;
  const type = async (...lines) => {
    for (const line of lines) await console.submit(line);
    await server.settle();
    await console.submit("");
    return printed.splice(0);
  };
  return { console, server, type };
}

const withControls = (count, used = []) => ({
  name: "g",
  controls: Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`c${index}`, { description: "d", min: -1, max: 5 }]),
  ),
  onControl: (_room, _player, ...use) => used.push(use),
});

test.each([
  ['a "plain" \\n line', 'chat: ada: a "plain" \\n line'],
  ['!chat "!not a \\"command\\""', 'chat: ada: !not a "command"'],
  ["!chat two  words", "chat: ada: two  words"],
  ['!self "only me"', "chat: only me"],
  ['!zs_emit "0 0 chatMSG si\\nhi\\n0\\n\\n"', "chat: ada: hi"],
  ["!zs_emit 0 0 chatMSG si\\nhi\\n0", "chat: ada: hi"],
  ['!zcmd "chatMSG si hi 0"', "chat: ada: hi"],
  ['!zcmd "chatMSG si {hi there} 0"', "chat: ada: hi there"],
  ['!zcmd chatMSG si "hi there" 0', "chat: ada: hi there"],
  ['!zcmd "ping \\[*fb 2 -30 .5 {}"', 'message: pong [*fb [[-30,0.5],""]'],
  [
    '!zcmd "chatMSG si hi there 0"',
    'error: bad-value: item 2 (i) of chatMSG: "there" is not a whole number in decimal digits',
  ],
  ['!zcmd "chatMSG s hi"', 'error: wrong-signature: chatMSG needs the signature "si", not "s"'],
  ['!zcmd "object i 1"', 'error: wrong-signature: object needs the signature "ii[3f"'],
  ['!zcmd "tclcmd s exit"', "notice: this console does nothing with tclcmd"],
  ['!zcmd "chatMSG', 'error: the " at "\\"chatMSG" is not closed'],
  ["!zcmd", 'error: usage: !zcmd "NAME SIGNATURE VALUES..."'],
  ["!constructor", 'error: there is no command "!constructor"; !help lists them'],
  ["!channel red hi", 'error: the player is in no channel "red"'],
  ["!keybind c0 set 1 uparrow", expect.stringContaining('"uparrow" cannot be bound')],
  ["!primary zstar://nowhere/", "error: nobody there"],
])("%s", async (line, output) => {
  expect(await (await consoleOn()).type(line)).toEqual([output]);
});

test("a message that only servers send goes to the console's own scene", async () => {
  const { console, server, type } = await consoleOn();
  const output = await type(
    '!zs_emit "0 0 meshAC3D si\\nhttp://localhost/~arty/inn.ac\\n0\\n\\n0 0 object ii\\[3f\\n0\\n0\\n0\\n0\\n-30\\n\\n"',
  );
  expect(output.filter((line) => !line.startsWith("notice: applied"))).toEqual([]);
  expect(await type("!scene")).toEqual([
    'message: meshAC3D si ["http://localhost/~arty/inn.ac",0]',
    "message: object ii[3f [0,0,[0,0,-30]]",
  ]);
  expect(console.scene.object(0).position).toEqual([0, 0, -30]);
  expect(server.room().scene.messages()).toEqual([]);
});

test("a fault in !zs_emit loses no neighbouring message", async () => {
  const output = await (await consoleOn()).type('!zs_emit "0 0 ping i\\nx\\n\\n0 0 ping\\n\\n"');
  expect(output).toEqual([expect.stringContaining("bad-value: line 2"), "message: pong"]);
});

test("controls are listed a page at a time, and wrap", async () => {
  const { type } = await consoleOn(withControls(12));
  const heading = async (line) => (await type(line))[0];
  expect(await type("!ctl_list")).toHaveLength(11);
  expect(await type("!ctl_list")).toEqual([
    "notice: controls, page 2 of 2:",
    "notice:   c10: d (-1 to 5, one-shot)",
    "notice:   c11: d (-1 to 5, one-shot)",
  ]);
  expect(
    [await heading("!ctl_list"), await heading("!ctl_page 2"), await heading("!ctl_page 9")].map((line) => line.at(-7)),
  ).toEqual(["1", "2", "1"]);
});

test("controls are set by command and by bound keys", async () => {
  const used = [];
  const { console, type } = await consoleOn(withControls(2, used));
  await type("!control c1 -1", "!keybind c0 set 3");
  expect(console.press("w")).toBe(true);
  expect(console.press("w")).toBe(true);
  expect(console.press("x")).toBe(false);
  await type("!keybind c1 set 4 up", "!key up", "!keybind c1 set 5", "!key escape");
  expect(used).toEqual([
    ["c1", -1],
    ["c0", 3],
    ["c1", 4],
  ]);
  expect(await type("!control c1 6", "!control c9 1", "!keybind c0 add 1")).toEqual([
    "error: c1 runs from -1 to 5",
    'error: there is no control "c9"; !ctl_list shows them',
    "error: usage: !keybind NAME set VALUE [KEY]",
  ]);
});

test("!primary leaves one server for another, and drops its controls", async () => {
  const other = createTestServer({ name: "other" });
  const { console, server, type } = await consoleOn(withControls(1), { "zstar://other/": other });
  await type("!keybind c0 set 1 w");
  expect(await type("!primary zstar://other/", "!ctl_list")).toEqual([
    "notice: joined other at zstar://other/ as ada",
    "notice: there are no controls",
  ]);
  expect(console.press("w")).toBe(false);
  expect(server.room().players.size).toEqual(0);
  expect(other.room().players.size).toEqual(1);
});

test("a server's primary is followed on the same host, and only suggested for another", async () => {
  const others = { "zstar://home:1/": createTestServer({ name: "next" }), "zstar://far/": createTestServer(lobby) };
  const { server, type } = await consoleOn(lobby, others);
  server.room().send("primary", "zstar://far/");
  expect(await type()).toEqual(["notice: the server suggests another; to go there, type: !primary zstar://far/"]);
  server.room().send("primary", "zstar://home:1/");
  server.room().close("moved");
  expect(await type()).toEqual(["notice: the server said bye: moved", "notice: joined next at zstar://home:1/ as ada"]);
});

test("scene messages show only with !trace, channels are named, and a link that stays broken ends the console", async () => {
  const { console, server, type } = await consoleOn({
    name: "g",
    onJoin: (room, player) => room.channel("red").add(player),
  });
  server.room().send("sky", [0, 0, 0]);
  server.room().channel("red").chat("go");
  server.room().sendMessage(createMessage("tank.hit", "l", 7n));
  expect(await type()).toEqual(["chat: [red] go", 'message: tank.hit l ["7"]']);
  expect(await type("!channel red me too")).toEqual(["chat: [red] ada: me too"]);
  await type("!trace");
  server.room().send("sky", [1, 1, 1]);
  expect(await type()).toEqual(["message: sky [3f [[1,1,1]]"]);
  console.client.drop();
  expect(await type()).toEqual(["notice: the connection broke; connecting again"]);
  await server.advance(200);
  expect(await type()).toContain("notice: connected again");
  console.client.drop(70_000);
  await server.advance(61_000);
  expect((await type()).slice(1)).toEqual([
    "error: the connection broke, and no new connection could be made in time",
    "ended: lost",
  ]);
});

test("!state shows the live state or a part, and !watch its changes", async () => {
  const state = () => ({ round: 1n, tanks: new Map([[7, { hp: 3, tags: new Set(["a\n"]) }]]), "odd key": [] });
  const { server, type } = await consoleOn({ name: "g", state });
  expect(await type("!state")).toEqual([
    "message: state.round = 1n",
    'message: state.tanks = Map {7: {hp: 3, tags: Set {"a\\n"}}}',
    'message: state["odd key"] = []',
  ]);
  const tank = server.room().state.tanks.get(7);
  tank.hp = 2;
  await server.settle();
  expect(await type("!state tanks.7.hp", "!state state.tanks[8].hp", "!watch tanks.*.hp")).toEqual([
    "message: state.tanks[7].hp = 2",
    'error: state.tanks has no "8"',
    "message: state.tanks[7].hp = 2",
  ]);
  Object.assign(tank, { hp: 1, self: tank });
  expect(await type()).toEqual(["message: state.tanks[7].hp = 1"]);
  expect((await type("!state tanks.7.self"))[2]).toMatch(
    /^message: state.tanks\[7\].self.self = \{hp: 1, .{150,}\.\.\.$/,
  );
  expect(await (await consoleOn()).type("!state")).toEqual(["error: this server sends no state"]);
});
