// @module-tag slow
import { describe, expect } from "vitest";
import { lobby, start } from "../../sdk.fixture.ts";
import { browserTest, colorAt, eventually, inspect, openViewer, type } from "./viewer.fixture.ts";

const axis = { description: "an axis", min: -100, max: 100, continuous: true };

async function driving(options) {
  const used = [];
  const server = await start({
    name: "drive",
    controls: { "generic.turn.x": axis, "generic.thrust": axis, "generic.fire": { description: "fire" } },
    onControl: (_room, _player, name, value) => used.push(`${name.slice(8)} ${value}`),
    games: { quiet: { name: "quiet", onUnknown: () => used.push("unknown") } },
  });
  const page = await openViewer(server, options);
  await eventually(() => page.textContent("#legend")).toContain("fire");
  const uses = async (...expected) => {
    await eventually(() => used).toEqual(expected);
    used.length = 0;
  };
  return { server, page, uses };
}

describe("controls", () => {
  browserTest("are held with their keys, and let go when the window loses the focus or the chat takes it", async () => {
    const { page, uses } = await driving();
    for (const key of ["ArrowLeft", "d", "w"]) await page.keyboard.down(key);
    await page.keyboard.up("d");
    await uses("turn.x -100", "turn.x 100", "thrust 100", "turn.x -100");
    await page.evaluate(() => dispatchEvent(new Event("blur")));
    await uses("turn.x 0", "thrust 0");
    await page.keyboard.down("s");
    await page.keyboard.press("Enter");
    await page.keyboard.type("a d\n");
    await eventually(() => page.textContent("#log")).toContain("guest1: a d");
    await uses("thrust -100", "thrust 0");
  });

  browserTest("get other keys, which are remembered for that game and active nowhere else", async () => {
    const { page, uses } = await driving();
    await page.keyboard.press("Escape");
    await page.getByLabel("Choose a key for generic.fire").click();
    for (const key of ["j", "Escape"]) await page.keyboard.press(key);
    await type(page, "!keybind generic.thrust set 7 k");
    await eventually(() => page.textContent("#log")).toContain("k sets generic.thrust to 7");
    await page.reload();
    await eventually(() => page.textContent("#legend")).toContain("Jfire");
    for (const key of ["Space", "j", "k"]) await page.keyboard.press(key);
    await uses("fire 1", "thrust 7", "thrust 0");
    await type(page, "!primary /quiet");
    await eventually(() => page.textContent("#legend")).toBe("EnterchatEscmenu");
  });

  browserTest("follow a gamepad", async () => {
    const plugIn = () => {
      window.pad = { axes: [0, 0, 0, 0], buttons: Array.from({ length: 16 }, () => ({ pressed: false })) };
      navigator.getGamepads = () => [null, pad];
    };
    const { page, uses } = await driving({ before: (blank) => blank.addInitScript(plugIn) });
    await page.evaluate(() => Object.assign(pad.axes, [0.6, 0.1]) && Object.assign(pad.buttons[0], { pressed: true }));
    await uses("turn.x 50", "fire 1");
    await page.evaluate(() => Object.assign(pad.buttons[9], { pressed: true }));
    await page.waitForSelector("#menu[open]");
    await uses("turn.x 0");
  });

  browserTest("follow fingers", async () => {
    const { page, uses } = await driving({ hasTouch: true, isMobile: true, viewport: { width: 360, height: 640 } });
    await page.tap("#stick", { position: { x: 66, y: 10 } });
    await page.tap("#touch button");
    await uses("thrust 100", "thrust 0", "fire 1");
  });
});

browserTest("a server's text is text, wherever it shows", async () => {
  const hostile = '<img src=x onerror="document.title=1"><b>bold</b>';
  const server = await start({
    name: hostile,
    state: () => ({ [hostile]: hostile }),
    controls: { [hostile]: { description: hostile } },
  });
  const page = await openViewer(server, { viewport: { width: 900, height: 600 } });
  await inspect(page);
  server.room().chat(hostile);
  server.room().send("hudText", 1, hostile);
  server.room().send("objectDef", hostile, 1);
  await page.keyboard.press("Escape");
  await page.click("#add-bookmark");
  server.room().close(hostile);
  for (const id of ["log", "hud", "legend", "messages", "whereabouts", "bookmarks", "bindings", "trouble"])
    await eventually(async () => `${id}: ${await page.textContent(`#${id}`)}`).toContain("<img src=x");
  expect(await page.locator("img, b").count()).toBe(0);
});

browserTest("it asks before it goes to another host, and the token and options stay behind", async () => {
  const tokens = [];
  const login = ({ token, options }) => tokens.push([token, options.get("team")]) > 0;
  const [home, away] = [await start({ name: "home", login }), await start({ name: "away", login }, { origins: ["*"] })];
  // A name for this machine that the page does not know to be one.
  const elsewhere = `ws://elsewhere.test:${away.port}/`;
  const page = await openViewer(home, { path: "?option=team=a=b#token=secret" });
  expect(page.url()).not.toContain("secret");
  home.room().send("primary", elsewhere);
  await eventually(() => page.textContent("#question[open]")).toContain(elsewhere);
  await page.keyboard.press("Space");
  await eventually(() => page.textContent("#log")).toContain("the server suggests another");
  expect(tokens).toEqual([["secret", "a=b"]]);
  home.room().send("primary", elsewhere);
  await page.getByRole("button", { name: "Yes" }).click();
  await eventually(() => page.textContent("#status")).toBe("away");
  await page.click("#back");
  await eventually(() => page.textContent("#status")).toBe("home");
  expect(tokens).toEqual([
    ["secret", "a=b"],
    [undefined, undefined],
    ["secret", "a=b"],
  ]);
});

browserTest("a server that does not allow this page is offered by its own", async () => {
  const [home, away] = [await start(), await start()];
  const page = await openViewer(home);
  await type(page, `!primary ws://elsewhere.test:${away.port}/den`);
  await eventually(() => page.getAttribute("#own-viewer", "href")).toBe(`http://elsewhere.test:${away.port}/den`);
  await page.getByRole("button", { name: "Stay here" }).click();
  expect(await page.textContent("#status")).toBe("lobby");
});

browserTest("a contact draws and chats, and can do no more", async () => {
  const [main, contact] = [
    await start(),
    await start({ name: "sign", controls: { "generic.fire": { description: "steal" } } }),
  ];
  for (const message of [
    ["meshShape", 1, "box"],
    ["object", 1, 1, [0, 0, -3]],
    ["objectColor", 1, [1, 0, 0, 1]],
    ["sky", [0, 1, 0]],
    ["camera", [9, 9, 9]],
  ])
    contact.room().send(...message);
  const page = await openViewer(main);
  main.room().send("contact", contact.url);
  await eventually(() => colorAt(page)).toBe("red");
  contact.room().send("primary", contact.url);
  contact.room().chat("hello");
  await eventually(() => page.textContent("#log")).toContain(`<${contact.url}> hello`);
  expect([await colorAt(page, 0.1, 0.3), await page.textContent("#legend"), await page.textContent("#status")]).toEqual(
    ["black", "EnterchatEscmenu", "lobby"],
  );
  await contact.close();
  await eventually(() => colorAt(page)).toBe("black");
});

browserTest("it resumes after a break, says bye when it is left, and offers to connect again", async () => {
  const events = [];
  const hooks = ["onJoin", "onResume", "onLeave"].map((hook) => [
    hook,
    (_room, { id }) => events.push(`${hook} ${id}`),
  ]);
  const server = await start({ ...lobby, ...Object.fromEntries(hooks) });
  const page = await openViewer(server);
  [...server.room().players][0].link.stream.destroy();
  await eventually(() => page.textContent("#log")).toContain("connected again");
  [...server.room().players][0].kick("tea time");
  await eventually(() => page.textContent("#trouble")).toContain("tea time");
  await page.click("#retry");
  await page.waitForSelector("#status[data-state=open]");
  await page.goto("about:blank");
  await eventually(() => events).toEqual(["onJoin 1", "onResume 1", "onLeave 1", "onJoin 2", "onLeave 2"]);
});

browserTest("the menu opens a location as people type it, and keeps bookmarks and a name", async () => {
  const [home, away] = [await start({ name: "home" }), await start({ name: "away" })];
  const page = await openViewer(home, { viewport: { width: 800, height: 600 } });
  await page.keyboard.press("Escape");
  await page.fill("#name", "ada");
  await page.fill("#location", ` 127.0.0.1:${away.port}/den `);
  await page.keyboard.press("Enter");
  await eventually(() => page.textContent("#status")).toBe("away");
  await page.click("#open-menu");
  await page.click("#add-bookmark");
  await page.reload();
  await eventually(() => page.textContent("#status")).toBe("home");
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: /^away at/ }).click();
  await eventually(() => [...away.room("den").players].map(({ name }) => name)).toEqual(["ada"]);
});

browserTest("the inspector shows messages both ways, the state and the bytes", async () => {
  const server = await start({
    ...lobby,
    state: () => ({ boat: { knots: 0 } }),
    onTick: ({ state }) => state.boat.knots++,
  });
  const page = await openViewer(server, { viewport: { width: 900, height: 600 } });
  const count = await inspect(page);
  await page.fill("#filter", "chatMSG");
  await page.fill("#path", "boat");
  await page.click("#open-chat");
  await page.keyboard.type("ahoy\n");
  await eventually(() => page.textContent("#messages")).toMatch(/^→ chatMSG.*ahoy.*\n← chatMSG.*guest1: ahoy.*$/);
  expect(await page.textContent("#state")).toMatch(/^state\.boat\.knots = \d+$/);
  await eventually(() => count("B/s in")).toBeGreaterThan(0);
});

browserTest("a password is hidden, is sent as typed, and stays out of the history", async () => {
  const heard = [];
  const on = { chatMSG: (_room, player, text) => player.send("chatEcho", heard.push(text) === 1 ? 0 : 1) };
  const page = await openViewer(await start({ name: "g", messages: { chatEcho: "i" }, on }));
  await inspect(page);
  await type(page, "ada");
  await eventually(() => page.getAttribute("#line", "type")).toBe("password");
  await page.keyboard.type("\n!plover \n");
  await eventually(() => page.getAttribute("#line", "type")).toBe("text");
  expect(heard).toEqual(["ada", "!plover "]);
  for (const key of ["Enter", "ArrowUp"]) await page.keyboard.press(key);
  expect(await page.inputValue("#line")).toBe("ada");
  await eventually(() => page.textContent("#messages")).toContain("[password]");
  expect(await page.content()).not.toContain("plover");
});
