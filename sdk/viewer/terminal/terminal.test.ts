import { describe, expect, test } from "vitest";
import { start } from "../../sdk.fixture.ts";
import { AnsiEncoder } from "./ansi-encoder.ts";
import { CellBuffer, cellsOf } from "./cell-buffer.ts";
import { KeyReader } from "./key-reader.ts";
import { openTerminal } from "./terminal.fixture.ts";

const axis = { description: "axis", min: -1, max: 1, continuous: true };

async function driving() {
  const used = [];
  const server = await start({
    name: "g",
    controls: { "generic.turn.x": axis, "generic.thrust": axis, "generic.fire": { description: "fire" } },
    onControl: (_room, _player, name, value) => used.push(`${name.slice(8)} ${value}`),
  });
  const terminal = await openTerminal(server.url);
  const [player] = server.room().players;
  /** Types at a time, and returns what the server then holds of turn and thrust. */
  const typeAt = async (time, input = "") => {
    terminal.clock.now = time;
    terminal.game.type(input);
    terminal.screen();
    await terminal.settle();
    return [player.control("generic.turn.x"), player.control("generic.thrust")];
  };
  return { ...terminal, room: server.room(), used, typeAt };
}

describe("keys", () => {
  test("that come at once are taps of their own", async () => {
    const { used, typeAt } = await driving();
    await typeAt(0, "\x1b[D\x1bOD ");
    await typeAt(200);
    expect(used).toEqual(["turn.x -1", "turn.x 0", "turn.x -1", "fire 1", "turn.x 0"]);
  });

  test("that were repeating stay held under another, until the keyboard is silent", async () => {
    const { typeAt } = await driving();
    for (const time of [0, 20, 40, 60]) await typeAt(time, "w");
    expect([await typeAt(80, "d"), await typeAt(400), await typeAt(700)]).toEqual([
      [1, 1],
      [0, 1],
      [0, 0],
    ]);
  });

  test("are held until their release where the terminal tells it, or until it loses the focus", async () => {
    const { typeAt } = await driving();
    await typeAt(0, "\x1b[?27u\x1b[119;;119u\x1b[1;1:1C");
    expect([await typeAt(9000), await typeAt(9001, "\x1b[119;1:3u"), await typeAt(9002, "\x1b[O")]).toEqual([
      [1, 1],
      [1, 0],
      [0, 0],
    ]);
  });

  test("work again when a control has gone and come back", async () => {
    const { room, typeAt } = await driving();
    await typeAt(0, "\x1b[?27u\x1b[119u");
    room.send("controlRemove", 2);
    await typeAt(1);
    await typeAt(2, "\x1b[119;1:3u");
    room.send("controlDef", "generic.thrust", "", 2, -1, 1, 1);
    await typeAt(3);
    expect(await typeAt(4, "\x1b[119u")).toEqual([0, 1]);
  });

  test("type into the chat line, and then move nothing", async () => {
    const { used, typeAt, text, game } = await driving();
    await typeAt(0, "\rwasd é你x\x7f");
    expect(text()).toContain("> wasd é你█");
    game.type("\r");
    await expect.poll(text).toContain("guest1: wasd é你");
    expect(used).toEqual([]);
  });

  test("are read from a sequence that comes in pieces", () => {
    const reader = new KeyReader();
    const keys = ["\x1b[1;", "5A\x1b[15~\x03", "\x1b", "\x1b[49;2;33u"].flatMap((piece) => reader.read(piece));
    expect(keys.map(({ key, text }) => key + text)).toEqual(["ctrl+up", "f5", "ctrl+c", "escape", "1!"]);
  });
});

test("another host is entered only after a yes", async () => {
  const { room, game, text, settle } = await driving();
  for (const path of ["nowhere", "again"]) room.send("primary", `zstar+unix:///${path}`);
  for (let line = 0; line < 30; line++) room.chat("* Play another round?");
  await settle();
  expect(text()).not.toContain("another round");
  await expect.poll(text).toContain("Leave this server for zstar+unix:///nowhere?");
  game.type(" n");
  await expect.poll(text).toContain("the server suggests another");
});

test("text is printed while it is small, and drawn when it is large", async () => {
  const { room, settle, lines, screen } = await driving();
  room.send("hudText", 1, "top\nleft");
  room.send("hudText", 2, "right", [1, 0.5]);
  room.send("meshText", 1, "far away", 1);
  room.send("object", 1, 1, [0, 8, -40]);
  await settle();
  expect([lines()[0].trim(), lines()[1].trim(), lines()[7].trim(), lines()[11].slice(-5)]).toEqual([
    "top",
    "left",
    "far away",
    "right",
  ]);
  room.send("hudText", 1, "T", [0, 0], 0.14);
  await settle();
  expect([0, 1, 2, 80, 81].map((at) => screen().pixels[at] > 0)).toEqual([true, true, true, false, true]);
});

test("no text of a server's reaches the terminal as a control sequence", async () => {
  const { room, settle, screen } = await driving();
  const hostile = "\x1b]0;title\x07\x9b2J\r\u202e";
  room.chat(hostile);
  room.send("hudText", 1, hostile);
  room.send("meshText", 1, hostile);
  room.send("object", 1, 1, [0, 0, -40]);
  room.send("objectDef", hostile, 2);
  room.send("controlDef", hostile, hostile, 9, 0, 1, 0);
  await settle();
  const output = new AnsiEncoder("true").show(screen());
  expect(output).toContain("title");
  expect(output.replace(/\p{Cc}\[(\?2026[hl]|[\d;]+[mH])/gu, "")).not.toMatch(/\p{C}/u);
});

describe("the ANSI encoder", () => {
  test("sends only the cells that have changed", () => {
    const [display, cells] = [new AnsiEncoder("256"), new CellBuffer(4, 2)];
    display.show(cells);
    expect(display.show(cells)).toBe("");
    cells.fill(2, 2, 3, 3, 0xff0000, 1);
    expect(display.show(cells)).toBe("\x1b[?2026h\x1b[2;3H\x1b[38;5;196;48;5;16m▀\x1b[?2026l");
  });

  test("with no colours uses shades", () => {
    const cells = new CellBuffer(2, 1);
    cells.fill(1, 0, 2, 2, 0xffffff, 1);
    expect(new AnsiEncoder("none").show(cells)).toBe("\x1b[?2026h\x1b[1;1H █\x1b[?2026l");
  });

  test("never keeps half of a wide character", () => {
    const cells = new CellBuffer(5, 1);
    cells.write(0, 0, cellsOf("你好🙂"), 1);
    cells.write(1, 0, cellsOf("e\u0301"), 1);
    expect(cells.characters).toEqual([" ", "e\u0301", "好", "", " "]);
  });
});

test("a password is hidden and sent as typed, also if echo comes back on in the middle of it", async () => {
  const heard = [];
  const on = { chatMSG: (_room, _player, text) => void heard.push(text) };
  const server = await start({ name: "g", messages: { chatEcho: "i" }, on });
  const { game, settle, text } = await openTerminal(server.url);
  const echo = (isOn) => {
    server.room().send("chatEcho", isOn);
    return settle();
  };
  await echo(0);
  game.type("\r!plo\tv");
  await echo(1);
  game.type("er ");
  expect(text()).toContain("(hidden)>");
  expect(text()).not.toMatch(/plo|er █|chatEcho/);
  game.type("\r\rlook");
  expect(text()).toContain("> look");
  await expect.poll(() => heard).toEqual(["!plo\tver "]);

  await echo(0);
  await game.console.open(server.url);
  game.type("\rnew");
  expect(text()).toContain("> new█");
});
