// The entry point of the browser viewer, which is one client for every game. This file connects a `GameConsole` to the
// page's panels (page/), its input devices (input/) and its renderer (draw/), and runs the frame loop.
import { truncate } from "../../../protocol/truncate.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import { openClient } from "../../client/connect.ts";
import type { LiveClient } from "../../client/live-client.ts";
import { messageOf } from "../../core/printable.ts";
import { Redactor } from "../../tools/capture/redactor.ts";
import { AssetDownloader } from "../assets/asset-downloader.ts";
import { NO_SERVER } from "../console/commands.ts";
import type { ConnectInitiator } from "../console/console-host.ts";
import { GameConsole } from "../console/game-console.ts";
import { InputMapper } from "../console/input-mapper.ts";
import { AudioEngine } from "./audio-engine.ts";
import { browserScriptPlatform } from "./browser-script-platform.ts";
import { browserAssetLoader } from "./draw/browser-asset-loader.ts";
import { GpuRenderer } from "./draw/gpu-renderer.ts";
import { Hud } from "./draw/hud.ts";
import { GamepadInput } from "./input/gamepad.ts";
import { listenToKeyboard } from "./input/keyboard.ts";
import { listenToPointer } from "./input/pointer.ts";
import { showTouchControls } from "./input/touch.ts";
import { ChatPanel } from "./page/chat.ts";
import { byId } from "./page/dom.ts";
import { Inspector } from "./page/inspector.ts";
import { KeyBindingEditor } from "./page/key-binding-editor.ts";
import { showLegend } from "./page/legend.ts";
import { Menu } from "./page/menu.ts";
import { PageRouter } from "./page/page-router.ts";
import { ask } from "./page/question.ts";
import { StatusIndicator } from "./page/status.ts";

const router = new PageRouter();
const downloader = new AssetDownloader(router.asset);
const chat = new ChatPanel(async (line, isPassword) => {
  await (isPassword ? console.submitPassword(line) : console.submit(line));
  if (console.awaitsKey) chat.close();
});
const reportProblem = (problem: string): void => chat.print("error", problem);
let lastUrl = router.firstUrl;

const console: GameConsole = new GameConsole({
  outlivesServer: true,
  connect: (url, initiator) => (initiator === "contact" ? connect(url, initiator) : connectToPrimary(url, initiator)),
  confirm: ask,
  scriptPlatform: browserScriptPlatform(router.asset),
  print: (kind, text) => void chat.print(kind, text),
  password: (event) => chat.onPassword(event),
  tookOver: () => chat.closeIfEmpty(),
  bound: () => keyBindingEditor.save(),
  joined(url, basePath) {
    const { name } = console.client.server;
    lastUrl = url;
    document.title = `${truncate(name, 60)} · z*`;
    status.clear();
    keyBindingEditor.load(name);
    router.arrivedAt(url, basePath);
    byId("back").hidden = !router.canGoBack;
  },
  ended(ending) {
    const why = ending?.by === "peer" ? "The server has closed the connection" : "The connection has ended";
    status.explain(ending?.reason ? `${why}: ${ending.reason}` : `${why}.`, lastUrl);
  },
});
const inputMapper = new InputMapper(console);
const keyBindingEditor = new KeyBindingEditor(console, inputMapper);
const status = new StatusIndicator(console);
const renderer = createRenderer();
const hud = new Hud();
const audio = new AudioEngine(downloader, reportProblem);
const inspector = new Inspector(console, renderer);
const menu = new Menu(console, keyBindingEditor, { "toggle-inspector": inspector, "toggle-sound": audio }, router.name);
const pointer = listenToPointer(byId("view"), console, inputMapper);
const gamepad = new GamepadInput(
  console,
  inputMapper,
  (key) => keyBindingEditor.handleKey(key) || (key === "escape" && toggleMenu()),
);

function createRenderer(): GpuRenderer | undefined {
  try {
    return new GpuRenderer(byId("scene"), browserAssetLoader(downloader), reportProblem);
  } catch (error) {
    reportProblem(`the scene cannot be drawn, because this browser has no WebGL 2: ${messageOf(error)}`);
    return undefined;
  }
}

function connect(url: string, initiator: ConnectInitiator): Promise<LiveClient> {
  const isFirstServer = initiator === "user" && url === router.firstUrl;
  const redactor = new Redactor();
  return openClient(inspector.meter(router.dial), url, {
    name: menu.name,
    ...(isFirstServer && { token: router.token, options: router.options }),
    encoding: router.encodingOf(url),
    resume: true,
    isContact: initiator === "contact",
    trace: (decoded) =>
      inspector.record("←", decoded instanceof WireError ? decoded : redactor.message("server", decoded)),
    traceSent: (message) => inspector.record("→", redactor.message("client", message)),
  });
}

async function connectToPrimary(url: string, initiator: ConnectInitiator): Promise<LiveClient> {
  status.isConnecting = true;
  try {
    return await connect(url, initiator);
  } catch (error) {
    status.explain(messageOf(error), url, router.ownPageOf(url));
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

function interceptKey(key: string, isInField: boolean): boolean {
  if (keyBindingEditor.handleKey(key)) return true;
  if (key === "escape") return !byId<HTMLDialogElement>("question").open && toggleMenu();
  if (isInField || !["return", "!"].includes(key) || document.activeElement?.matches("button, a")) return false;
  chat.open(key === "!" ? key : "");
  return true;
}

let shownActions: unknown;

function frame(now: number): void {
  requestAnimationFrame(frame);
  const { layers } = console;
  gamepad.poll(now, document.hasFocus() && document.querySelector("dialog[open]") === null);
  console.scripts.frame(now);
  // `now` is the start of the frame, and can be earlier than a message that is already applied, so read the clock
  // again.
  renderer?.draw(layers, performance.now());
  audio.update(layers, renderer?.camera.matrixWorldInverse);
  hud.update(layers);
  const { actions } = inputMapper;
  if (actions !== shownActions) {
    shownActions = actions;
    showLegend(console.scene.controls(), actions);
    showTouchControls(inputMapper, console.scene.controls(), actions);
  }
  pointer.update();
  status.update();
  chat.update();
  inspector.update(now);
}

listenToKeyboard(inputMapper, interceptKey);
byId("back").onclick = () => {
  byId("back").blur();
  history.back();
};
byId("open-chat").onclick = () => chat.open();
addEventListener("popstate", ({ state }) => {
  if (state === null) location.reload();
  else void console.go(state.url);
});
// Saying bye frees the player's place at once. After a lost connection, the server would keep it for a resume.
addEventListener("pagehide", () => console.leaveNow());
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) location.reload();
});
requestAnimationFrame(frame);
if (router.firstUrl !== "") void console.go(router.firstUrl);
else if (router.script === undefined) console.print("notice", NO_SERVER);
if (router.script !== undefined) void console.submit(`!script ${router.script}`);
