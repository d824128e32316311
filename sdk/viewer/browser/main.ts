// The browser viewer: one client for every game. This file joins its parts.
import { openClient } from "../../client/connect.ts";
import type { LiveClient } from "../../client/live-client.ts";
import { messageOf } from "../../core/printable.ts";
import { Assets } from "../assets/assets.ts";
import { NO_SERVER } from "../console/commands.ts";
import type { Cause } from "../console/console-host.ts";
import { GameConsole } from "../console/game-console.ts";
import { Keypad } from "../console/keypad.ts";
import { Hud } from "./draw/hud.ts";
import { Renderer } from "./draw/renderer.ts";
import { webWorkshop } from "./draw/web-workshop.ts";
import { Gamepad } from "./input/gamepad.ts";
import { listenToKeyboard } from "./input/keyboard.ts";
import { listenToPointer } from "./input/pointer.ts";
import { showTouchControls } from "./input/touch.ts";
import { Chat } from "./page/chat.ts";
import { byId } from "./page/dom.ts";
import { Inspector } from "./page/inspector.ts";
import { KeyChooser } from "./page/key-chooser.ts";
import { showLegend } from "./page/legend.ts";
import { Menu } from "./page/menu.ts";
import { ask } from "./page/question.ts";
import { Route } from "./page/route.ts";
import { Status } from "./page/status.ts";
import { pageScripting } from "./page-scripting.ts";
import { Speaker } from "./speaker.ts";

const route = new Route();
const assets = new Assets(route.asset);
const chat = new Chat((line) => void console.submit(line).then(() => console.awaitsKey && chat.close()));
const complain = (problem: string): void => chat.print("error", problem);
let lastUrl = route.firstUrl;

const console: GameConsole = new GameConsole({
  outlivesServer: true,
  connect: (url, cause) => (cause === "contact" ? connect : connectToPrimary)(url, cause),
  confirm: ask,
  scripting: pageScripting(route.asset),
  print: (kind, text) => void chat.print(kind, text),
  tookOver: () => chat.closeIfEmpty(),
  bound: () => keyChooser.save(),
  joined(url) {
    const { name } = console.client.server;
    lastUrl = url;
    document.title = `${name.slice(0, 60)} · z*`;
    status.clear();
    keyChooser.load(name);
    route.arrivedAt(url);
    byId("back").hidden = !route.canGoBack;
  },
  ended(ending) {
    const why = ending?.by === "peer" ? "The server has closed the connection" : "The connection has ended";
    status.explain(ending?.reason ? `${why}: ${ending.reason}` : `${why}.`, lastUrl);
  },
});
const keypad = new Keypad(console);
const keyChooser = new KeyChooser(console, keypad);
const status = new Status(console);
const renderer = createRenderer();
const hud = new Hud();
const speaker = new Speaker(assets, complain);
const inspector = new Inspector(console, renderer);
const menu = new Menu(console, keyChooser, { "toggle-inspector": inspector, "toggle-sound": speaker }, route.name);
const pointer = listenToPointer(byId("view"), console, keypad);
const gamepad = new Gamepad(console, keypad, (key) => keyChooser.take(key) || (key === "escape" && toggleMenu()));

function createRenderer(): Renderer | undefined {
  try {
    return new Renderer(byId("scene"), webWorkshop(assets), complain);
  } catch (error) {
    complain(`the scene cannot be drawn, since this browser gives no WebGL 2: ${messageOf(error)}`);
    return undefined;
  }
}

function connect(url: string, cause: Cause): Promise<LiveClient> {
  const isOwn = cause === "user" && url === route.firstUrl;
  return openClient(inspector.meter(route.dial), url, {
    name: menu.name,
    ...(isOwn && { token: route.token, options: route.options }),
    encoding: route.encodingOf(url),
    resume: true,
    isContact: cause === "contact",
    trace: (decoded) => inspector.note("←", decoded),
    traceSent: (message) => inspector.note("→", message),
  });
}

async function connectToPrimary(url: string, cause: Cause): Promise<LiveClient> {
  status.isConnecting = true;
  try {
    return await connect(url, cause);
  } catch (error) {
    status.explain(messageOf(error), url, route.ownPageOf(url));
    throw error;
  } finally {
    status.isConnecting = false;
  }
}

function toggleMenu(): true {
  if (menu.isOpen) menu.close();
  else menu.open();
  return true;
}

function takeKey(key: string, isInField: boolean): boolean {
  if (keyChooser.take(key)) return true;
  if (key === "escape") return !byId<HTMLDialogElement>("question").open && toggleMenu();
  if (isInField || !["return", "!"].includes(key) || document.activeElement?.matches("button, a")) return false;
  chat.open(key === "!" ? key : "");
  return true;
}

let shownKeys: unknown;

function frame(now: number): void {
  requestAnimationFrame(frame);
  const { layers } = console;
  gamepad.poll(now, document.hasFocus() && document.querySelector("dialog[open]") === null);
  console.scripts.frame(now);
  // Not `now`, which can be before the arrival of a message that has been applied.
  renderer?.draw(layers, performance.now());
  speaker.update(layers, renderer?.camera.matrixWorldInverse);
  hud.update(layers);
  const { actions } = keypad;
  if (actions !== shownKeys) {
    shownKeys = actions;
    showLegend(console.scene.controls(), actions);
    showTouchControls(keypad, console.scene.controls(), actions);
  }
  pointer.update();
  status.update();
  chat.update();
  inspector.update(now);
}

listenToKeyboard(keypad, takeKey);
byId("back").onclick = () => {
  byId("back").blur();
  history.back();
};
byId("open-chat").onclick = () => chat.open();
addEventListener("popstate", ({ state }) => (state === null ? location.reload() : void console.go(state.url)));
// A bye frees the player's place at once, where a lost connection would keep it for a resume.
addEventListener("pagehide", () => console.leaveNow());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
requestAnimationFrame(frame);
if (route.firstUrl !== "") void console.go(route.firstUrl);
else if (route.script === undefined) console.print("notice", NO_SERVER);
if (route.script !== undefined) void console.submit(`!script ${route.script}`);
