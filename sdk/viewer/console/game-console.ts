import type { Message } from "../../../protocol/message.ts";
import type { Ending } from "../../../protocol/session.ts";
import { conform, coreVocabulary } from "../../../protocol/vocabulary.ts";
import { excerpt, WireError } from "../../../protocol/wire-error.ts";
import type { LiveClient } from "../../client/live-client.ts";
import type { Control } from "../../core/api/scene.ts";
import type { Cancel } from "../../core/clock.ts";
import { messageOf } from "../../core/printable.ts";
import { displayUrl, resolveUrl } from "../../core/url.ts";
import type { SceneModel } from "../../scene/scene-model.ts";
import { type Binding, restValueOf } from "./actions.ts";
import { COMMANDS, UsageError } from "./commands.ts";
import type { ConnectInitiator, ConsoleHost, LineKind } from "./console-host.ts";
import { Contacts } from "./contacts.ts";
import { describeMessage } from "./describe.ts";
import { describeChange, describeData } from "./describe-state.ts";
import { Layer } from "./layer.ts";
import { RedirectPolicy } from "./redirect-policy.ts";
import { ScriptManager } from "./script-manager.ts";

/** How long a command waits for earlier replies, which a server that is stuck never sends. */
const CATCH_UP_MS = 5000;
const MAX_HISTORY = 50;

/** The `!` console, with no terminal and no DOM, so that every front end has the same commands. */
export class GameConsole {
  /** By the name of the key. They outlive a server, and act wherever a control has that name. */
  readonly bindings = new Map<string, Binding>();
  controlPage = 0;
  tracing = false;
  /** Whether any error has been shown. */
  failed = false;
  readonly scripts: ScriptManager;
  readonly contacts: Contacts;
  /** A new object for each stay with a server. */
  current: { readonly client: LiveClient; readonly url: string } | undefined;
  private readonly host: ConsoleHost;
  private readonly redirectPolicy: RedirectPolicy;
  private layer = new Layer();
  /** A game of the console's own, which is shown in place of the server's. */
  private takeoverLayer: Layer | undefined;
  /** Where it has been, and last where it is. */
  private history: string[] = [];
  private pendingBinding: Binding | undefined;
  private stopWatching: Cancel | undefined;
  private isClosed = false;
  /** Lines and redirections run one at a time, in order. */
  private queue: Promise<void> = Promise.resolve();
  /** What the user has asked for, and is not yet in that queue. */
  private userTasks: Promise<void> = Promise.resolve();

  constructor(host: ConsoleHost) {
    this.host = host;
    this.contacts = new Contacts(this, (url) => host.connect(url, "contact"));
    this.redirectPolicy = new RedirectPolicy(this, host);
    this.scripts = new ScriptManager(this, host.scriptPlatform);
  }

  get client(): LiveClient {
    if (this.current === undefined) throw new Error("not connected; !primary URL joins a server");
    return this.current.client;
  }

  /** The one that the player's controls go to. */
  get scene(): SceneModel {
    return (this.takeoverLayer ?? this.layer).scene;
  }

  /** What is to be drawn. The first has the camera and the controls. A new stay has a new one. */
  get layers(): [Layer, ...Layer[]] {
    return this.takeoverLayer ? [this.takeoverLayer] : [this.layer, ...this.contacts.layers, ...this.scripts.layers];
  }

  get serverLayer(): Layer {
    return this.layer;
  }

  get isTakenOver(): boolean {
    return this.takeoverLayer !== undefined;
  }

  /** Whether its front end shows scenes. */
  get hasGraphics(): boolean {
    return this.host.confirm !== undefined;
  }

  get url(): string | undefined {
    return this.current?.url;
  }

  get isConnected(): boolean {
    return this.current !== undefined;
  }

  /** True while the next key pressed will be bound. */
  get awaitsKey(): boolean {
    return this.pendingBinding !== undefined;
  }

  /** Takes a line that the user typed. It resolves when the line is done, and never rejects. */
  submit(line: string): Promise<void> {
    const [, name, rest = ""] = /^!(\S*)\s*(.*)$/s.exec(line) ?? [];
    return this.enqueueUserTask(name !== undefined, async () => {
      if (name !== undefined) await this.runCommand(name, rest.trim());
      else if (line.trim() !== "" || this.current?.client.server.options.get("chat") === "commands")
        this.client.chat(line);
      if (this.current?.client.connection.isBehind) await this.client.drained();
    });
  }

  /** Takes a key. Returns false if the key means nothing here. */
  press(key: string): boolean {
    const { pendingBinding } = this;
    if (pendingBinding !== undefined) {
      this.pendingBinding = undefined;
      if (key === "escape") this.print("notice", "nothing was bound");
      else this.bind(pendingBinding, key);
      return true;
    }
    const binding = this.bindings.get(key);
    const control = this.scene.controls().find(({ name }) => name === binding?.control);
    if (binding === undefined || control === undefined) return false;
    this.control(control, binding.value);
    return true;
  }

  /** The player uses one of `scene`'s controls. */
  control(control: Control, value: number): void {
    this.layers[0].control(control, value);
    this.scripts.control(control.name, value);
  }

  takeOver(layer: Layer, name: string): void {
    const [front] = this.layers;
    if (front === layer) return;
    for (const control of front.walkInput.holding) this.control(control, restValueOf(control));
    this.takeoverLayer = layer;
    this.host.tookOver?.();
    this.print("notice", `${name} has the screen; !stop ends it`);
  }

  /** Without a layer, whichever has taken over. */
  handBack(layer = this.takeoverLayer): void {
    if (layer === this.takeoverLayer) this.takeoverLayer = undefined;
  }

  /** Without a key, the next one pressed is bound. */
  bind(binding: Binding, key: string | undefined): void {
    const effect = `${binding.control} to ${binding.value}`;
    if (key === undefined) this.pendingBinding = binding;
    else this.bindings.set(key, binding);
    if (key !== undefined) this.host.bound?.();
    this.print("notice", key === undefined ? `press the key that will set ${effect}` : `${key} sets ${effect}`);
  }

  /** Shows the changes that match a pattern, in place of any earlier one. An empty one only stops. */
  watch(pattern: string): void {
    this.stopWatching?.();
    this.stopWatching = undefined;
    if (pattern === "") this.print("notice", "no changes are shown; !watch ** shows all");
    else {
      let hasMatched = false;
      this.stopWatching = this.client.onChange(pattern, (change) => {
        hasMatched = true;
        this.print("message", describeChange(change));
      });
      if (!hasMatched) this.print("notice", `nothing matches ${pattern} yet`);
    }
  }

  /** Joins a server. The old one is left only once the new one has answered. */
  async open(given: string, initiator: ConnectInitiator = "user"): Promise<void> {
    const url = resolveUrl(given, this.history.at(-1));
    const client = await this.host.connect(url, initiator);
    const previous = this.current?.client;
    this.current = { client, url };
    if (url !== this.history.at(-1)) this.history = [...this.history.slice(-MAX_HISTORY), url];
    this.redirectPolicy.joined();
    this.setServerLayer(new Layer(url, client.scene, client));
    this.controlPage = 0;
    void previous?.close();
    if (this.isClosed) void client.close();
    const { name, options } = client.server;
    const player = options.has("player") ? ` as ${options.get("player")}` : "";
    this.print("notice", `joined ${name || "a server"} at ${displayUrl(url)}${player}`);
    client.onMessage((message) => client === this.current?.client && this.handleMessage(message));
    client.onReconnect(() => client.hasNewScene && this.setServerLayer(new Layer(url, client.scene, client)));
    client.onFault((error) => this.report(error));
    client.onDrop((reason) => this.print("notice", `${reason}; connecting again`));
    client.onReconnect((isResumed) =>
      this.print(
        "notice",
        isResumed ? "connected again" : "connected again, as a new player: some messages may be lost",
      ),
    );
    client.onDivergence(({ path, local, remote }) =>
      this.print("error", `${path} was ${describeData(local)} here and ${describeData(remote)} on the server`),
    );
    // Behind any redirection that the server sent before its `bye`.
    void client.closed.then((ending) => this.enqueue(() => this.onClosed(client, ending)));
    this.host.joined?.(url);
  }

  async back(): Promise<void> {
    const earlier = this.history.slice(0, -1);
    const url = earlier.at(-1);
    if (url === undefined) throw new Error("there is no earlier server to go back to");
    await this.open(url);
    this.history = earlier;
  }

  /** Opens a location for the user, behind any lines that are still running. It never rejects. */
  go(url: string): Promise<void> {
    return this.enqueueUserTask(false, () => this.open(url));
  }

  /** Sends a message. One that only servers send acts here instead, as if the server had sent it. */
  async emit(message: Message): Promise<void> {
    const entry = coreVocabulary.get(message.name);
    if (message.name === "bye") return this.close(String(message.values[0] ?? ""));
    if (entry?.direction !== "server") return this.client.sendUnchecked(message);
    const full = conform(message, entry);
    if (full === undefined)
      throw new WireError("wrong-signature", `${entry.name} needs the signature "${entry.signature}"`);
    if (full.name === "primary") return this.open(full.values[0] as string);
    const { hasGraphics } = this;
    if (full.name === "loadScript" && hasGraphics) return this.scripts.start(full.values[0] as string, "user");
    if (full.name === "contact" && hasGraphics)
      return this.contacts.add(resolveUrl(full.values[0] as string, this.url));
    if (this.layers[0].apply(full)) this.print("notice", `applied to your own scene: ${describeMessage(full)}`);
    else if (!(hasGraphics && full.name.startsWith("sound")))
      this.print("notice", `this console does nothing with ${full.name}`);
  }

  /** Leaves, once the lines so far have had their replies. */
  finish(): Promise<void> {
    return this.enqueueUserTask(false, async () => {
      await this.catchUp();
      await this.close();
    });
  }

  /** For a page that is being left, and gets no further turn. */
  leaveNow(): void {
    const connection = this.current?.client.connection;
    void this.close();
    connection?.flush();
  }

  async close(reason?: string): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    this.cleanUpAfterServer();
    await this.current?.client.close(reason);
    this.host.ended(undefined);
  }

  print(kind: LineKind, text: string): void {
    this.failed ||= kind === "error";
    const shown = this.host.print(kind, text);
    if (shown instanceof Promise) this.current?.client.connection.holdUntil("backpressure", shown);
  }

  report(error: unknown): void {
    this.print("error", error instanceof WireError ? `${error.code}: ${error.message}` : messageOf(error));
  }

  enqueue(task: () => void | Promise<void>): Promise<void> {
    this.queue = this.queue.then(() => (this.isClosed ? undefined : task())).catch((error) => this.report(error));
    return this.queue;
  }

  /** CONN-33 */
  private setServerLayer(layer: Layer): void {
    this.layer = layer;
    this.cleanUpAfterServer();
  }

  private cleanUpAfterServer(): void {
    this.contacts.closeAll();
    this.scripts.stopAll();
    this.handBack();
  }

  /** With `catchesUp`, it follows all that earlier lines have caused: `!control` knows a new control, and `!state` a new server. */
  private enqueueUserTask(catchesUp: boolean, task: () => Promise<void>): Promise<void> {
    this.redirectPolicy.userActed();
    this.userTasks = this.userTasks.then(async () => {
      for (let caughtUpWith: object | undefined; catchesUp && caughtUpWith !== this.current; ) {
        caughtUpWith = this.current;
        await this.enqueue(() => this.catchUp());
        // A redirection that has come meanwhile is in the queue by now.
        await this.queue;
      }
      await this.enqueue(task);
    });
    return this.userTasks;
  }

  private async runCommand(name: string, rest: string): Promise<void> {
    const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
    if (command === undefined) throw new Error(`there is no command ${excerpt(`!${name}`)}; !help lists them`);
    try {
      await command.run(this, rest);
    } catch (error) {
      throw error instanceof UsageError ? new Error(`usage: !${name} ${command.usage}`) : error;
    }
  }

  /** If the connection ends meanwhile, `onClosed` says so. */
  private async catchUp(): Promise<void> {
    if (this.current?.client.away) return;
    await this.current?.client.ping({ signal: AbortSignal.timeout(CATCH_UP_MS) }).catch(() => {});
  }

  private handleMessage(message: Message): void {
    const [first, second] = message.values;
    const { hasGraphics } = this;
    this.layer.receive(message);
    this.scripts.receive(message);
    if (message.name === "chatMSG") {
      const channel = this.layer.scene.get("channel", second as number, "membership")?.values[1] || second;
      this.print("chat", second === 0 ? (first as string) : `[${channel}] ${first}`);
    } else if (message.name === "error") {
      this.print("error", `${first}: ${second}`);
    } else if (message.name === "bye") {
      this.print("notice", `the server said bye${first && `: ${first}`}`);
    } else if (message.name === "primary") {
      this.redirectPolicy.redirect(resolveUrl(first as string, this.url));
    } else if (message.name === "contact" && hasGraphics) {
      this.redirectPolicy.contact(resolveUrl(first as string, this.url));
    } else if (message.name === "loadScript" && this.host.scriptPlatform !== undefined) {
      this.scripts.start(first as string, "server");
    } else if (this.tracing || (!hasGraphics && !coreVocabulary.get(message.name)?.key)) {
      this.print("message", describeMessage(message));
    }
  }

  private onClosed(client: LiveClient, ending: Ending): void {
    if (client !== this.current?.client) return;
    this.current = undefined;
    this.isClosed = !this.host.outlivesServer;
    this.cleanUpAfterServer();
    // An error from the server was shown when it came.
    if (ending.by === "lost" || (ending.by === "self" && ending.error)) this.report(ending.error ?? ending.reason);
    this.host.ended(ending);
  }
}
