import type { Message } from "../../../protocol/message.ts";
import { truncate } from "../../../protocol/truncate.ts";
import { coreVocabulary } from "../../../protocol/vocabulary.ts";
import { excerpt } from "../../../protocol/wire-error.ts";
import { messageOf } from "../../core/printable.ts";
import { tryParseUrl } from "../../core/url.ts";
import { AssetDownloader, resolveAsset } from "../assets/asset-downloader.ts";
import { SCRIPT_LIMITS } from "../script/limits.ts";
import { Script, type ScriptHost, type ScriptPlatform } from "../script/script.ts";
import type { GameConsole } from "./game-console.ts";
import type { Layer } from "./layer.ts";

const MAX_SCRIPTS = 8;
/** Limits how often a server can start scripts, because each start costs a download and a thread. */
const START_LIMIT = { max: 32, withinMs: 10_000 };

interface ScriptSource {
  readonly name: string;
  readonly parameters: Record<string, string>;
  read(): Promise<Uint8Array>;
}

/**
 * Loads, starts and stops the scripts of a console, and passes messages, controls and frames to each {@link Script}.
 * All scripts end when the console leaves its server.
 */
export class ScriptManager {
  private readonly console: GameConsole;
  private readonly scriptPlatform: ScriptPlatform | undefined;
  private readonly running = new Map<string, Script>();
  private startedAt: number[] = [];

  constructor(console: GameConsole, scriptPlatform: ScriptPlatform | undefined) {
    this.console = console;
    this.scriptPlatform = scriptPlatform;
  }

  get layers(): Layer[] {
    return Array.from(this.running.values(), ({ layer }) => layer);
  }

  /** Starts a script, or restarts the one with the same URL. A failure to load is printed, and not thrown. */
  start(url: string, initiator: "user" | "server"): void {
    const { scriptPlatform, running } = this;
    if (scriptPlatform === undefined) throw new Error("this console runs no scripts; zstar play and zstar view do");
    const now = performance.now();
    this.startedAt = this.startedAt.filter((time) => now - time < START_LIMIT.withinMs);
    if (initiator === "server" && this.startedAt.length >= START_LIMIT.max) return;
    this.startedAt.push(now);
    const { name, parameters, read } = this.locate(url, scriptPlatform, initiator);
    this.stop(url);
    if (running.size >= MAX_SCRIPTS) {
      this.fail(url, `the script ${name} is not run, because ${MAX_SCRIPTS} are already running`);
      return;
    }
    const script: Script = new Script(this.hostFor(url, name, () => script));
    running.set(url, script);
    read()
      .then((bytes) => script.start(scriptPlatform, { name, parameters, source: new TextDecoder().decode(bytes) }))
      .catch((error) => {
        if (running.get(url) === script) this.fail(url, `the script ${name} cannot be loaded: ${messageOf(error)}`);
      });
  }

  receive(message: Message): void {
    const isSceneMessage = Boolean(coreVocabulary.get(message.name)?.key);
    for (const script of this.running.values()) script.receive(message, isSceneMessage);
  }

  control(name: string, value: number): void {
    for (const script of this.running.values()) script.control(name, value);
  }

  frame(now: number): void {
    for (const script of this.running.values()) script.frame(now, this.console.layers[0].walkInput.eye);
  }

  stopAll(): void {
    for (const url of this.running.keys()) this.stop(url);
  }

  stopOwnerOf(layer: Layer): void {
    for (const [url, script] of this.running) if (script.layer === layer) this.stop(url);
  }

  private stop(url: string): void {
    const script = this.running.get(url);
    if (script === undefined) return;
    script.stop();
    this.running.delete(url);
    this.console.handBack(script.layer);
  }

  private fail(url: string, text: string): void {
    this.stop(url);
    this.console.print("error", truncate(text, 500));
  }

  /** Decides where a script is read from. A local file is read only if the user names it, and never for a server. */
  private locate(given: string, { route, readFile }: ScriptPlatform, initiator: "user" | "server"): ScriptSource {
    const { sourceBytes } = SCRIPT_LIMITS;
    const [, path = "", query = ""] = /^([^?#]*)\??([^#]*)/s.exec(given) ?? [];
    const isInline = /^data:/i.test(given);
    const name = isInline ? "data:" : path.replace(/^.*[/\\]/s, "").slice(0, 60);
    const parameters = Object.fromEntries(new URLSearchParams(isInline ? "" : query));
    const isPath = /^(\.{0,2}\/|[a-z]:\\)/i.test(path);
    const read = async (): Promise<Uint8Array> => {
      const { base } = this.console.serverLayer;
      if (/\.[cm]?ts$/.test(path)) throw new Error("a script is JavaScript; compile it first");
      if (base === undefined && tryParseUrl(given) === undefined && !(readFile && isPath))
        throw new Error(readFile ? `for a file, write ./${name}` : "for a file, run zstar view --script FILE");
      if (initiator === "server" || readFile === undefined || !isPath)
        return new AssetDownloader(route, sourceBytes).load(resolveAsset(given, base));
      const file = await readFile(path);
      if (file.size > sourceBytes) throw new Error(`it is larger than ${sourceBytes / 2 ** 20} MiB`);
      return new Uint8Array(await file.arrayBuffer());
    };
    return { name, parameters, read };
  }

  private hostFor(url: string, name: string, getScript: () => Script): ScriptHost {
    const { console } = this;
    return {
      scene: () => console.serverLayer.scene.messages(),
      send: (message) => console.client.sendMessage(message),
      control(wanted, value) {
        const control = console.serverLayer.scene.controls().find((defined) => defined.name === wanted);
        if (control === undefined) throw new Error(`the server has no control ${excerpt(wanted)}`);
        if (!Number.isInteger(value)) throw new Error(`a control's value is a whole number, and not ${value}`);
        console.serverLayer.control(control, value);
      },
      print: (text) => console.print("chat", `<${name}> ${truncate(text, 2000)}`),
      takeOver: () => console.takeOver(getScript().layer, name),
      ended: (failure) =>
        failure === undefined ? this.stop(url) : this.fail(url, `the script ${name} is stopped: ${failure}`),
    };
  }
}
