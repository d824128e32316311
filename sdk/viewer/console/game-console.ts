import type { Message } from "../../../protocol/message.ts";
import type { Ending } from "../../../protocol/session.ts";
import { conform, coreVocabulary } from "../../../protocol/vocabulary.ts";
import { excerpt, WireError } from "../../../protocol/wire-error.ts";
import type { LiveClient } from "../../client/live-client.ts";
import type { Control } from "../../core/api/scene.ts";
import type { Cancel } from "../../core/clock.ts";
import { messageOf } from "../../core/printable.ts";
import { displayUrl, resolveUrl } from "../../core/url.ts";
import { readEcho } from "../../proxy/mud/passwords.ts";
import type { SceneModel } from "../../scene/scene-model.ts";
import { watchForFaults } from "../../tools/server-faults.ts";
import { type Binding, restValueOf } from "./actions.ts";
import { COMMANDS, UsageError } from "./commands.ts";
import type { ConnectInitiator, ConsoleHost, LineKind } from "./console-host.ts";
import { Contacts } from "./contacts.ts";
import { describeMessage } from "./describe.ts";
import { describeChange, describeData } from "./describe-state.ts";
import { Layer, locateServer } from "./layer.ts";
import { RedirectPolicy } from "./redirect-policy.ts";
import { ScriptManager } from "./script-manager.ts";

/**
 * How long a command waits for the replies to earlier lines. The wait is limited, because a stuck server never replies.
 */
const CATCH_UP_MS = 5000;
const MAX_HISTORY = 50;

/**
 * The core of every viewer. It holds the connection to the current server, runs chat lines and `!` commands, and keeps
 * the layers that are to be drawn: the server's, the contacts' and the scripts'.
 *
 * The console uses neither a terminal nor the DOM. A front end supplies those through a {@link ConsoleHost}, so the
 * browser page, `zstar play` and `zstar connect` all have the same commands.
 */
export class GameConsole {
  /**
   * The player's own bindings, by key name. They are kept when the server changes, and apply on any server that has a
   * control of the same name.
   */
  readonly bindings = new Map<string, Binding>();
  controlPage = 0;
  tracing = false;
  /** True while the server has turned echo off. A front end then hides the line, and passes it to `submitPassword`. */
  wantsPassword = false;
  /** Whether any error has been shown. */
  failed = false;
  /** Whether a server has sent something faulty. */
  hasSeenFault = false;
  readonly scripts: ScriptManager;
  readonly contacts: Contacts;
  /**
   * The current server. Each join makes a new object, so code that saved the object earlier can compare it to learn
   * whether the user has left that server.
   */
  current: { readonly client: LiveClient; readonly url: string } | undefined;
  private readonly host: ConsoleHost;
  private readonly redirectPolicy: RedirectPolicy;
  private layer = new Layer();
  /** The layer of a script or of the walk demo, while it is shown in place of the server's layer. */
  private takeoverLayer: Layer | undefined;
  /** The URLs of the servers visited, for `!back`. The last is the current one. */
  private history: string[] = [];
  private pendingBinding: Binding | undefined;
  private stopWatching: Cancel | undefined;
  /** The base path of the server that was joined last. */
  private basePath = "/";
  private isClosed = false;
  /** Runs lines and redirects one at a time, in order. */
  private queue: Promise<void> = Promise.resolve();
  /** The chain of the user's unfinished requests. Each enters `queue` only after the previous one has run. */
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

  /** The scene of the front layer (the first of `layers`). It defines the controls that the player can use. */
  get scene(): SceneModel {
    return (this.takeoverLayer ?? this.layer).scene;
  }

  /**
   * The layers to draw. The first is the front layer, which has the camera and the controls. The server's layer is
   * replaced at each join, and after a reconnection that brings a new scene.
   */
  get layers(): [Layer, ...Layer[]] {
    return this.takeoverLayer ? [this.takeoverLayer] : [this.layer, ...this.contacts.layers, ...this.scripts.layers];
  }

  get serverLayer(): Layer {
    return this.layer;
  }

  get isTakenOver(): boolean {
    return this.takeoverLayer !== undefined;
  }

  /**
   * Whether the front end draws scenes. This tests for `confirm`, because only the front ends that draw can ask the
   * user questions.
   */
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

  /** Runs a line that the user typed. The promise resolves when the line is done, and never rejects. */
  submit(line: string): Promise<void> {
    const [, name, rest = ""] = /^!(\S*)\s*(.*)$/s.exec(line) ?? [];
    return this.enqueueUserTask(name !== undefined, async () => {
      if (name !== undefined) await this.runCommand(name, rest.trim());
      else if (line.trim() !== "" || this.current?.client.server.options.get("chat") === "commands")
        this.client.chat(line);
      if (this.current?.client.connection.isBehind) await this.client.drained();
    });
  }

  /** Sends a hidden line exactly as it is, even if it looks like a command. The promise never rejects. */
  submitPassword(line: string): Promise<void> {
    const askedBy = this.current;
    return this.enqueueUserTask(false, async () => {
      if (this.current !== askedBy) throw new Error("the password was not sent, since its server has gone");
      this.client.chat(line);
    });
  }

  /**
   * Handles a key press. If `!keybind` is waiting for a key, this key is bound. Otherwise, the player's own binding for
   * the key is applied. Returns false if the key has no effect.
   */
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

  /** Sets one of the front layer's controls for the player, and tells the scripts. */
  control(control: Control, value: number): void {
    this.layers[0].control(control, value);
    this.scripts.control(control.name, value);
  }

  /**
   * Shows a layer in place of all others. The controls that the player is holding are released first, so that they do
   * not stay pressed on the server.
   */
  takeOver(layer: Layer, name: string): void {
    const [front] = this.layers;
    if (front === layer) return;
    for (const control of front.walkInput.holding) this.control(control, restValueOf(control));
    this.takeoverLayer = layer;
    this.host.tookOver?.();
    this.print("notice", `${name} has the screen; !stop ends it`);
  }

  /** Ends the takeover by `layer`, or any takeover if no layer is given. */
  handBack(layer = this.takeoverLayer): void {
    if (layer === this.takeoverLayer) this.takeoverLayer = undefined;
  }

  /** Binds a key. If `key` is undefined, the next key that is pressed is bound. */
  bind(binding: Binding, key: string | undefined): void {
    const effect = `${binding.control} to ${binding.value}`;
    if (key === undefined) {
      this.pendingBinding = binding;
      this.print("notice", `press the key that will set ${effect}`);
      return;
    }
    this.bindings.set(key, binding);
    this.host.bound?.();
    this.print("notice", `${key} sets ${effect}`);
  }

  /**
   * Starts printing the state changes that match a pattern, in place of any earlier pattern. An empty pattern stops the
   * printing.
   */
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

  /** Joins a server. The old server is left only after the new one has answered, so a failure loses nothing. */
  async open(given: string, initiator: ConnectInitiator = "user"): Promise<void> {
    const url = this.resolve(given);
    const client = await this.host.connect(url, initiator);
    const previous = this.current?.client;
    const location = locateServer(url, client);
    this.current = { client, url };
    this.basePath = location.basePath;
    if (url !== this.history.at(-1)) this.history = [...this.history.slice(-MAX_HISTORY), url];
    this.redirectPolicy.joined();
    this.setServerLayer(new Layer(location, client.scene, client));
    this.controlPage = 0;
    void previous?.close();
    if (this.isClosed) void client.close();
    const { name, options } = client.server;
    const player = options.has("player") ? ` as ${options.get("player")}` : "";
    this.print("notice", `joined ${name || "a server"} at ${displayUrl(url)}${player}`);
    client.onMessage((message) => {
      if (client === this.current?.client) this.handleMessage(message);
    });
    client.onReconnect(() => {
      if (client.hasNewScene) this.setServerLayer(new Layer(location, client.scene, client));
    });
    watchForFaults(client, (explanation) => {
      this.hasSeenFault = true;
      this.print("error", explanation);
    });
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
    // The ending is queued, so that a redirect which the server sent before its `bye` is followed first.
    void client.closed.then((ending) => this.enqueue(() => this.onClosed(client, ending)));
    this.host.joined?.(url, location.basePath);
  }

  /** Resolves a URL that starts with `/` or `?` against the server that was joined last. */
  private resolve(url: string): string {
    return resolveUrl(url, this.history.at(-1), this.basePath);
  }

  async back(): Promise<void> {
    const earlier = this.history.slice(0, -1);
    const url = earlier.at(-1);
    if (url === undefined) throw new Error("there is no earlier server to go back to");
    await this.open(url);
    this.history = earlier;
  }

  /** Joins a server for the user, after any lines that are still running. The promise never rejects. */
  go(url: string): Promise<void> {
    return this.enqueueUserTask(false, () => this.open(url));
  }

  /** Sends a message. A message that only servers may send is applied locally instead, as if the server had sent it. */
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
    if (full.name === "contact" && hasGraphics) return this.contacts.add(this.resolve(full.values[0] as string));
    if (this.layers[0].apply(full)) this.print("notice", `applied to your own scene: ${describeMessage(full)}`);
    else if (!(hasGraphics && full.name.startsWith("sound")))
      this.print("notice", `this console does nothing with ${full.name}`);
  }

  /** Closes the console after the server has replied to all lines so far. */
  finish(): Promise<void> {
    return this.enqueueUserTask(false, async () => {
      if (!(await this.catchUp()) && this.current?.client.connection.isOpen) this.host.unanswered?.();
      await this.close();
    });
  }

  /** Closes the console and flushes the `bye` at once, for a page that is unloading and will run no more tasks. */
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

  /** Starts afresh with a new scene. The contacts and scripts of the old scene end with it (CONN-33). */
  private setServerLayer(layer: Layer): void {
    this.layer = layer;
    this.cleanUpAfterServer();
  }

  private cleanUpAfterServer(): void {
    this.wantsPassword = false;
    this.host.password?.("abandoned");
    this.contacts.closeAll();
    this.scripts.stopAll();
    this.handBack();
  }

  /**
   * Queues a task that the user has asked for. With `catchesUp`, the task first waits for all effects of earlier lines.
   * Then `!control` knows a control that was just defined, and `!state` uses the new server after a redirect.
   */
  private enqueueUserTask(catchesUp: boolean, task: () => Promise<void>): Promise<void> {
    this.redirectPolicy.userActed();
    this.userTasks = this.userTasks.then(async () => {
      let caughtUpWith: object | undefined;
      while (catchesUp && caughtUpWith !== this.current) {
        caughtUpWith = this.current;
        await this.enqueue(async () => void (await this.catchUp()));
        // Wait for any redirect that arrived during the ping. If the server has changed, the loop catches up again.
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

  /** Waits for a ping's round trip. Returns false if the time is up. `onClosed` reports a connection that has ended. */
  private async catchUp(): Promise<boolean> {
    if (this.current?.client.away) return true;
    const signal = AbortSignal.timeout(this.host.pingMs ?? CATCH_UP_MS);
    await this.current?.client.ping({ signal }).catch(() => {});
    return !signal.aborted;
  }

  private handleMessage(message: Message): void {
    const [first, second] = message.values;
    const { hasGraphics } = this;
    const isEchoOn = readEcho(message);
    this.layer.receive(message);
    this.scripts.receive(message);
    if (message.name === "chatMSG") {
      const channel = this.layer.scene.get("channel", second as number, "membership")?.values[1] || second;
      this.print("chat", second === 0 ? (first as string) : `[${channel}] ${first}`);
    } else if (isEchoOn !== undefined) {
      this.wantsPassword = !isEchoOn;
      this.host.password?.(isEchoOn ? "over" : "wanted");
    } else if (message.name === "error") {
      this.print("error", `${first}: ${second}`);
    } else if (message.name === "bye") {
      this.print("notice", `the server said bye${first && `: ${first}`}`);
    } else if (message.name === "primary") {
      this.redirectPolicy.redirect(this.resolve(first as string));
    } else if (message.name === "contact" && hasGraphics) {
      this.redirectPolicy.contact(this.resolve(first as string));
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
    // An error that the server sent was printed on arrival, so only local errors and lost connections are reported
    // here.
    if (ending.by === "lost" || (ending.by === "self" && ending.error)) this.report(ending.error ?? ending.reason);
    this.host.ended(ending);
  }
}
