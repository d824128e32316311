import { writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { scratchFolder, start } from "../../sdk.fixture.ts";
import { openTerminal } from "../terminal/terminal.fixture.ts";

const IMPORTS =
  'import { chat, control, emit, exit, on, onControl, onFrame, onMessage, parameters, print, send, takeOver } from "zstar/script"; ';
const urlOf = (source) => `data:text/javascript,${encodeURIComponent(IMPORTS + source)}`;
const cube = (id, color, x = 0) =>
  `emit("meshShape", 1, "box"); emit("object", ${id}, 1, [${x}, 0, -3]); emit("objectMaterial", ${id}, -1, 1); emit("objectColor", ${id}, [${color}, 1]);`;

async function viewer(game = {}) {
  const heard = [];
  const server = await start({
    name: "host",
    controls: { "generic.fire": { description: "fire", continuous: true } },
    onControl: (_room, _player, ...use) => heard.push(use),
    onUnknown: (_room, _player, { name, values }) => heard.push([name, ...values]),
    ...game,
  });
  const terminal = await openTerminal(server.url);
  const print = vi.spyOn(terminal.game.console, "print");
  const lines = (kind) => print.mock.calls.filter(([own]) => own === kind).map(([, text]) => text);
  /** Draws frames until something holds. */
  const soon = (read) =>
    expect.poll(
      () => {
        terminal.clock.now += 16;
        terminal.screen();
        return read();
      },
      { timeout: 45_000, interval: 5 },
    );
  const load = (source) => server.room().send("loadScript", urlOf(source));
  return {
    ...terminal,
    room: server.room(),
    heard,
    lines,
    soon,
    load,
    running: () => terminal.game.console.scripts.layers.length,
  };
}

test("a script draws beside the server, with ids of its own, and takes its objects along when it ends", async () => {
  const { room, load, soon, colorAt, lines } = await viewer();
  room.send("meshShape", 1, "box");
  room.spawn({ mesh: 1, position: [-1.5, 0, -3], color: [0, 0, 1], glow: 1 });
  load(`${cube(-2, "1, 0, 0")} on("end.now", exit);`);
  await soon(() => [colorAt(0.25, 0.5), colorAt(0.5, 0.5)]).toEqual(["blue", "red"]);
  room.sendMessage({ address: 0, port: 0, name: "end.now", signature: "", values: [] });
  await soon(() => [colorAt(0.25, 0.5), colorAt(0.5, 0.5)]).toEqual(["blue", "black"]);
  expect(lines("error")).toEqual([]);
});

test("a script hears the scene, what came while it loaded, controls and frames, and answers the server", async () => {
  const { room, load, soon, heard, game, lines } = await viewer({ messages: { "quiz.ask": "l[2fb" } });
  room.send("sky", [0, 0, 0.5]);
  load(`
    on("sky", (color) => send("saw.sky", "[3f", color));
    onMessage(({ name, signature, values }) => name === "quiz.ask" && send("quiz.answer", signature, ...values));
    onControl((name, value) => { chat(name + " " + value); control(name, 0); });
    const stop = onFrame(async (seconds) => { await null; if (seconds > 0) { stop(); console.log("frame", { is: seconds <= 0.25 }); } });`);
  room.send("quiz.ask", 2n ** 60n + 1n, [0.5, 2], new Uint8Array([1, 2]));
  await soon(() => heard).toEqual([
    ["saw.sky", [0, 0, 0.5]],
    ["quiz.answer", 2n ** 60n + 1n, [0.5, 2], new Uint8Array([1, 2])],
  ]);
  await soon(() => lines("chat")).toEqual(['<data:> frame {"is":true}']);
  await game.console.submit("!control generic.fire 1");
  await soon(() => [heard.slice(2), lines("chat").at(-1)]).toEqual([
    [
      ["generic.fire", 1],
      ["generic.fire", 0],
    ],
    "guest1: generic.fire 1",
  ]);
});

test("a script that takes over has the screen and the keys until !stop", async () => {
  const { room, game, soon, colorAt, heard, text, load, running } = await viewer();
  room.send("sky", [0, 0, 1]);
  await game.console.submit("!control generic.fire 1");
  load("");
  load(`takeOver(); emit("controlDef", "generic.fire", "paint", 5, 0, 1, 0); onControl(() => emit("sky", [0, 1, 0]));`);
  await soon(text).toContain("paint");
  game.type(" ");
  await soon(() => colorAt(0.5, 0.2)).toBe("green");
  await game.console.submit("!stop");
  expect([colorAt(0.5, 0.2), running(), heard]).toEqual([
    "blue",
    1,
    [
      ["generic.fire", 1],
      ["generic.fire", 0],
    ],
  ]);
  await game.console.submit("!stop");
  expect(running()).toBe(0);
});

describe("a script is stopped with a notice, and the viewer goes on, when it", { tags: ["slow"] }, () => {
  const inFrame = (source) => `onFrame(() => { ${source} });`;
  test.each([
    ["loops while it loads", "for (;;);", "has run for more than 1000 ms"],
    ["loops in a frame, and catches", inFrame("for (;;) try { for (;;); } catch {}"), "has run for more than 50 ms"],
    [
      "loops by promises",
      inFrame("const again = () => Promise.resolve().then(again, again); again();"),
      "has run for more|MiB of memory",
    ],
    [
      "loops inside a built-in function",
      inFrame("Array.prototype.indexOf.call({ length: 2 ** 52 }, 1);"),
      "has not answered|has run for more",
    ],
    [
      "makes small objects without end",
      `let all; ${inFrame("for (let n = 0; n < 20_000; n++) all = { all, n };")}`,
      "more than 32 MiB of memory",
    ],
    [
      "makes large buffers without end",
      "const all = []; for (;;) all.push(new ArrayBuffer(2 ** 20));",
      "more than 32 MiB of memory",
    ],
    ["doubles a string without end", 'let text = "ab"; for (;;) text = text.repeat(2);', "more than 32 MiB of memory"],
    ["recurses", "const deeper = () => deeper() + 1; deeper();", "nested too deeply"],
    ["recurses inside the engine", 'JSON.parse("[".repeat(500_000));', "nested too deeply"],
    ["recurses inside the parser", 'eval("(".repeat(200_000));', "nested too deeply"],
    [
      "floods its scene",
      inFrame('for (let id = 0; id < 2100; id++) emit("objectRemove", id);'),
      "more than 2000 messages at once",
    ],
    ["sends too much at once", 'emit("hudText", 1, "x".repeat(2 ** 21));', "more than 1 MiB at once"],
    [
      "fills its scene",
      `let id = 0; ${inFrame('emit("hudText", id++, " ".repeat(400_000), [9, 9]);')}`,
      "scene is larger than 8 MiB",
    ],
    ["floods the server", inFrame('for (let n = 0; n < 500; n++) send("a.b");'), "more than 60 messages a second"],
    ["floods the chat", "for (let n = 0; n < 500; n++) print(n);", "more than 60 messages a second"],
    ["reaches for the page", "\ndocument.title = 1;", "ReferenceError: 'document' is not defined \\(line 2\\)"],
    ["imports something else", 'await import("node:fs");', "only zstar/script"],
    ["asks for a file", 'emit("objectDef", "data:model/gltf,{}", 1);', "no network, so it cannot emit objectDef"],
    ["asks for an image", 'emit("textureSet", "a.png?secret", 1);', "needs a data: URL"],
    ["sends the player elsewhere", 'emit("primary", "/other");', 'a scene message, and not "primary"'],
    ["loads another", 'emit("loadScript", "data:,");', "a scene message"],
    ["speaks for the connection", 'send("bye", "s", "so long");', "a game's own message, and not bye"],
    ["gives a wrong value", 'emit("object", 1, 1, [0, NaN, 0]);', "cannot hold NaN \\(line 1\\)"],
    ["spreads a vector", 'emit("object", 1, 1, 0, 0, -5);', "object takes 3 values"],
    [
      "is late in built-in functions",
      inFrame("const end = Date.now() + 60; while (Date.now() < end) Array(5000).fill(0.1).join();"),
      "more than 50 ms",
    ],
    ["passes a listener that is not a function", 'on("chatMSG", 7);', "a listener must be a function"],
    ["is not JavaScript", "\n\nlet let;", "SyntaxError: .*\\(line 3\\)"],
    [
      "throws in an async listener",
      'onFrame(async () => { await null; throw new RangeError("late"); });',
      "RangeError: late \\(line 1\\)",
    ],
    ["throws something odd", "throw 7;", "thrown 7"],
    ["tampers with its own module", "JSON.stringify = () => '{\"length\": 1}';", "."],
  ])("%s", async (_what, source, notice) => {
    const { room, load, soon, lines, colorAt, running, heard } = await viewer();
    load(cube(1, "1, 0, 0") + source);
    await soon(() => lines("error")).toEqual([
      expect.stringMatching(new RegExp(`^the script data: is stopped: .*(${notice})`)),
    ]);
    room.send("sky", [0, 1, 0]);
    await soon(() => colorAt(0.5, 0.3)).toBe("green");
    expect(running()).toEqual(0);
    expect(heard.length).toBeLessThan(200);
  });
});

test("a script finds nothing but the language", async () => {
  const { load, soon, lines } = await viewer();
  const names =
    "window self document fetch XMLHttpRequest WebSocket localStorage indexedDB navigator postMessage importScripts process require setTimeout WebAssembly std os".split(
      " ",
    );
  load(
    `const outer = print.constructor("return this")(); print(${JSON.stringify(names)}.filter((name) => name in outer), outer === globalThis);`,
  );
  await soon(() => lines("chat")).toEqual(["<data:> [] true"]);
});

test("what a script has printed is shown before its failure", async () => {
  const { load, soon, lines } = await viewer();
  load('print(new Map([[1, 2]])); throw new Error("x");');
  await soon(() => [lines("chat"), lines("error").length]).toEqual([["<data:> [[1,2]]"], 1]);
});

test("a script's body walks once it has taken over, and goes where the script puts it", async () => {
  const { load, soon, lines, game } = await viewer();
  const body = 'emit("meshShape", 1, "plane", [99, 0, 99]); emit("walkBody", 1, 0); emit("walkAt", 0, [0, 0, 0]);';
  load(`${body} onFrame((_, eye) => eye && print("walks too early"));`);
  await soon(() => lines("chat")).toEqual([expect.stringContaining("only after takeOver()")]);
  await game.console.submit("!stop");
  game.type("!");
  game.type("\x7f");
  load(`takeOver(); ${body} emit("controlDef", "generic.thrust", "", 1, -1, 1, 1); let isBack;
    onFrame((_, eye) => {
      if (eye?.position[2] < -5 && !isBack) isBack = !emit("walkAt", 0, [20, 0, 20]);
      if (eye?.position[0] === 20) { print(eye.position[2] > 16); exit(); }
    });`);
  await soon(() => game.console.isTakenOver).toBe(true);
  await soon(() => game.type("w") ?? lines("chat").slice(1)).toEqual(["<data:> true"]);
});

test("at most eight run, the same URL starts again, and all end when the server is left", {
  tags: ["slow"],
}, async () => {
  const { load, soon, lines, running, game } = await viewer();
  for (const number of [0, 1, 2, 3, 4, 5, 6, 7, 7, 8]) load(`// ${number}`);
  await soon(() => [running(), lines("error")]).toEqual([
    8,
    ["the script data: is not run, because 8 are already running"],
  ]);
  await game.console.submit("!primary /other");
  expect(running()).toBe(0);
});

test("a user can name a file, as it was saved, and a server cannot", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "my own.js"), `\ufeff${IMPORTS}\r\nprint(parameters.who, "é");\r\n`);
  writeFileSync(join(folder, "large.js"), " ".repeat(2 ** 20 + 1));
  const { room, game, soon, lines } = await viewer({
    assets: { "a/b.js": join(folder, "my own.js"), "large.js": join(folder, "large.js") },
  });
  await game.console.submit(`!script ./${relative(".", folder)}/my own.js?who=me`);
  await soon(() => lines("chat")).toEqual(["<my own.js> me é"]);
  room.send("loadScript", "a/b.js?who=it");
  await soon(() => lines("chat").at(-1)).toBe("<b.js> it é");
  for (const url of [join(folder, "my own.js"), `file://${folder}/large.js`, "large.js"]) room.send("loadScript", url);
  for (const name of ["large.js", "none.js"]) await game.console.submit(`!script ${join(folder, name)}`);
  await soon(() =>
    lines("error")
      .map((line) => line.replace(/.*loaded: /, ""))
      .sort(),
  ).toEqual([
    "it is larger than 1 MiB",
    "it is larger than 1 MiB",
    "its server answers 404 Not Found",
    "only http, https and data URLs are loaded",
    expect.stringContaining("no such file"),
  ]);
});
