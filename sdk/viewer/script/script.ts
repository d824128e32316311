import type { Message } from "../../../protocol/message.ts";
import { messageOf } from "../../core/printable.ts";
import { Layer } from "../console/layer.ts";
import type { EyePose } from "../prediction/walk-predictor.ts";
import { ScriptEventQueue } from "./event-queue.ts";
import { SCRIPT_LIMITS } from "./limits.ts";
import { readEmitted, readSent } from "./requests.ts";
import { lineSuffixOf, type ScriptWorker, type WorkerCommand, type WorkerReply } from "./worker-protocol.ts";

/** The platform's means of running scripts, which differ between a browser and Node.js. */
export interface ScriptPlatform {
  spawn(onReply: (reply: WorkerReply) => void): ScriptWorker;
  /** Maps a script's URL to the URL that is really fetched. */
  route?(url: URL): URL | string;
  /** Reads a local file whose path the user has typed. */
  readFile?(path: string): Promise<Blob>;
}

/** What a script can do outside its own layer. `ScriptManager` implements it. If a method throws, the script stops. */
export interface ScriptHost {
  /** Returns the messages of the server's current scene. */
  scene(): readonly Message[];
  send(message: Message): void;
  control(name: string, value: number): void;
  print(text: string): void;
  takeOver(): void;
  /** Called when the script has ended. `failure` is undefined if the script called `exit`. */
  ended(failure?: string): void;
}

/**
 * The time between the watchdog's ticks. The watchdog counts ticks and not elapsed time, so that a machine's sleep is
 * not mistaken for a hung script.
 */
const WATCHDOG_MS = 250;
const MAX_WATCHDOG_TICKS = 12;
/**
 * The families of scene messages that take effect only in the layer that has the camera and the controls. A script's
 * layer has those only after `takeOver`.
 */
const FRONT_LAYER_FAMILIES = ["camera", "world", "control", "walk"];
const LAST_LINES = 20;
const MAX_FRAME_MS = 250;
/** How many seconds of unused `outwardPerSecond` a script can save up for a burst. */
const BURST_SECONDS = 2;

/**
 * The viewer's side of one running script. It sends queued events to the `Sandbox` in a worker, one turn at a time, and
 * then validates and carries out the requests in the reply. A watchdog ends a worker that stops answering.
 */
export class Script {
  readonly layer = new Layer();
  private readonly eventQueue = new ScriptEventQueue();
  private readonly host: ScriptHost;
  private worker: ScriptWorker | undefined;
  private watchdog: ReturnType<typeof setInterval> | undefined;
  private phase: "starting" | "loading" | "idle" | "busy" | "ended" = "starting";
  private watchdogTicks = 0;
  private lastFrameAt: number | undefined;
  private allowance = { left: BURST_SECONDS * SCRIPT_LIMITS.outwardPerSecond, at: performance.now() };

  constructor(host: ScriptHost) {
    this.host = host;
  }

  start(scriptPlatform: ScriptPlatform, load: WorkerCommand): void {
    if (this.phase === "ended") return;
    this.worker = scriptPlatform.spawn((reply) => {
      try {
        this.handleReply(reply, load);
      } catch (error) {
        this.end(messageOf(error));
      }
    });
    this.watchdog = setInterval(() => this.onWatchdogTick(), WATCHDOG_MS);
  }

  receive(message: Message, isSceneMessage: boolean): void {
    this.eventQueue.enqueueMessage(message, isSceneMessage);
    if (this.eventQueue.isOverfull && this.phase === "busy") this.end("messages come faster than it handles them");
  }

  control(name: string, value: number): void {
    this.eventQueue.enqueue("control", name, value);
  }

  /** Gives the script a frame. A script that is still busy misses it, and its next frame covers the missed time. */
  frame(now: number, eye: EyePose | undefined): void {
    if (this.phase !== "idle") return;
    const seconds = Math.max(0, Math.min(MAX_FRAME_MS, now - (this.lastFrameAt ?? now))) / 1000;
    this.eventQueue.enqueue(
      "frame",
      seconds,
      eye && { position: eye.position, pitch: eye.rotation[0], heading: eye.rotation[1] },
    );
    this.lastFrameAt = now;
    this.giveTurn();
  }

  stop(): void {
    this.phase = "ended";
    this.worker?.terminate();
    clearInterval(this.watchdog);
  }

  private end(failure?: string): void {
    if (this.phase === "ended") return;
    this.stop();
    this.host.ended(failure);
  }

  /**
   * Checks for a hung worker. It also gives an idle script a turn, because turns normally start with a frame, and a
   * hidden browser page gets no frames.
   */
  private onWatchdogTick(): void {
    if (this.phase === "idle") this.giveTurn();
    else if (this.phase !== "starting" && ++this.watchdogTicks > MAX_WATCHDOG_TICKS)
      this.end(`it has not answered for ${(MAX_WATCHDOG_TICKS * WATCHDOG_MS) / 1000} seconds`);
  }

  private giveTurn(): void {
    if (!this.eventQueue.isEmpty) this.post("busy", { events: this.eventQueue.drain() });
  }

  private post(phase: "loading" | "busy", command: WorkerCommand): void {
    this.phase = phase;
    this.watchdogTicks = 0;
    this.worker?.post(command);
  }

  private handleReply(reply: WorkerReply, load: WorkerCommand): void {
    if (this.phase === "ended") return;
    if ("failure" in reply) this.fail(reply.failure, reply.requests);
    else if (this.phase === "starting") this.post("loading", load);
    else this.finishTurn(reply.requests);
  }

  private fail(failure: string, json = "[]"): void {
    const requests: unknown = json.length <= SCRIPT_LIMITS.charactersPerTurn ? JSON.parse(json) : [];
    const printed = Array.isArray(requests) ? requests.filter((request) => request?.[0] === "print") : [];
    for (const [, text] of printed.slice(-LAST_LINES)) this.host.print(String(text));
    this.end(failure);
  }

  private finishTurn(json: string): void {
    const { phase } = this;
    const { requestsPerTurn, charactersPerTurn } = SCRIPT_LIMITS;
    if (json.length > charactersPerTurn)
      throw new Error(`it has sent more than ${charactersPerTurn / 2 ** 20} MiB at once`);
    const requests = JSON.parse(json) as [string, ...unknown[]][];
    if (requests.length > requestsPerTurn) throw new Error(`it has sent more than ${requestsPerTurn} messages at once`);
    this.phase = "idle";
    for (const [kind, ...values] of requests) if (this.phase === "idle") this.handleRequest(kind, values);
    if (phase !== "loading") return;
    this.eventQueue.finishLoading(this.host.scene());
    const isIgnored =
      !requests.some(([kind]) => kind === "takeOver") &&
      FRONT_LAYER_FAMILIES.some((family) => this.layer.scene.ids(family).length > 0);
    if (isIgnored) this.host.print("its camera, sky, fog, controls and body count only after takeOver()");
  }

  private handleRequest(kind: string, [first, second, third]: unknown[]): void {
    if (["send", "control", "print"].includes(kind)) this.spend(JSON.stringify([first, second, third]).length);
    if (kind === "emit") this.draw(readEmitted(first, second));
    else if (kind === "send") this.host.send(readSent(first, second, third));
    else if (kind === "control") this.host.control(String(first), Number(second));
    else if (kind === "print") this.host.print(String(first));
    else if (kind === "listen") this.eventQueue.listen(String(first).slice(0, 100));
    else if (kind === "takeOver") this.host.takeOver();
    else this.end(kind === "exit" ? undefined : String(first) + lineSuffixOf(second));
  }

  private draw(message: Message): void {
    this.layer.apply(message);
    if (this.layer.scene.stored.size > SCRIPT_LIMITS.sceneBytes)
      throw new Error(`its scene is larger than ${SCRIPT_LIMITS.sceneBytes / 2 ** 20} MiB`);
  }

  /** Charges a `send`, `control` or `print` request to the script's rate limit, which is a token bucket. */
  private spend(characters: number): void {
    const now = performance.now();
    const rate = SCRIPT_LIMITS.outwardPerSecond;
    const saved = Math.min(BURST_SECONDS * rate, this.allowance.left + (rate * (now - this.allowance.at)) / 1000);
    this.allowance = { left: saved - 1 - Math.floor(characters / 1024), at: now };
    if (this.allowance.left < 0) throw new Error(`it sends and prints more than ${rate} messages a second`);
  }
}
