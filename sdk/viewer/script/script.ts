import type { Message } from "../../../protocol/message.ts";
import { messageOf } from "../../core/printable.ts";
import { Layer } from "../console/layer.ts";
import type { Eye } from "../prediction/pilot.ts";
import { Inbox } from "./inbox.ts";
import { lineIn, type Order, type Reply, SCRIPT_LIMITS, type ScriptWorker } from "./limits.ts";
import { readEmitted, readSent } from "./requests.ts";

/** What differs between a browser and a terminal. */
export interface Scripting {
  spawn(onReply: (reply: Reply) => void): ScriptWorker;
  /** Where to ask for a URL. */
  route?(url: URL): URL | string;
  /** For a path that the user has typed. */
  readFile?(path: string): Promise<Blob>;
}

/** What a script can do outside its own layer. A function that throws stops it. */
export interface Outside {
  /** The server's scene. */
  scene(): readonly Message[];
  send(message: Message): void;
  control(name: string, value: number): void;
  print(text: string): void;
  takeOver(): void;
  /** With no failure if it has ended by itself. */
  ended(failure?: string): void;
}

/** The watchdog counts its own beats, so that a machine that sleeps is not taken for a script that hangs. */
const BEAT_MS = 250;
const MAX_BEATS = 12;
const FOR_THE_FRONT = ["camera", "world", "control", "walk"];
const LAST_LINES = 20;
const LONGEST_FRAME_MS = 250;
/** How many seconds' worth of outward messages can be saved up. */
const BURST_SECONDS = 2;

/** A script as its viewer sees it: it gives the worker turns, and does what the replies ask for. */
export class Script {
  readonly layer = new Layer();
  private readonly inbox = new Inbox();
  private readonly outside: Outside;
  private worker: ScriptWorker | undefined;
  private watchdog: ReturnType<typeof setInterval> | undefined;
  private phase: "starting" | "loading" | "idle" | "busy" | "ended" = "starting";
  private beats = 0;
  private framedAt: number | undefined;
  private allowance = { left: BURST_SECONDS * SCRIPT_LIMITS.outwardPerSecond, at: performance.now() };

  constructor(outside: Outside) {
    this.outside = outside;
  }

  start(scripting: Scripting, load: Order): void {
    if (this.phase === "ended") return;
    this.worker = scripting.spawn((reply) => {
      try {
        this.receive(reply, load);
      } catch (error) {
        this.end(messageOf(error));
      }
    });
    this.watchdog = setInterval(() => this.beat(), BEAT_MS);
  }

  hear(message: Message, isOfScene: boolean): void {
    this.inbox.putMessage(message, isOfScene);
    if (this.inbox.isOverfull && this.phase === "busy") this.end("messages come faster than it handles them");
  }

  control(name: string, value: number): void {
    this.inbox.put("control", name, value);
  }

  /** A script that is still busy misses the frame, and the next is longer. */
  frame(now: number, eye: Eye | undefined): void {
    if (this.phase !== "idle") return;
    const seconds = Math.max(0, Math.min(LONGEST_FRAME_MS, now - (this.framedAt ?? now))) / 1000;
    this.inbox.put(
      "frame",
      seconds,
      eye && { position: eye.position, pitch: eye.rotation[0], heading: eye.rotation[1] },
    );
    this.framedAt = now;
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
    this.outside.ended(failure);
  }

  /** A page that is hidden has no frames, and its messages should not pile up. */
  private beat(): void {
    if (this.phase === "idle") this.giveTurn();
    else if (this.phase !== "starting" && ++this.beats > MAX_BEATS)
      this.end(`it has not answered for ${(MAX_BEATS * BEAT_MS) / 1000} seconds`);
  }

  private giveTurn(): void {
    if (!this.inbox.isEmpty) this.post("busy", { happenings: this.inbox.take() });
  }

  private post(phase: "loading" | "busy", order: Order): void {
    [this.phase, this.beats] = [phase, 0];
    this.worker?.post(order);
  }

  private receive(reply: Reply, load: Order): void {
    if (this.phase === "ended") return;
    if ("failure" in reply) this.fail(reply.failure, reply.requests);
    else if (this.phase === "starting") this.post("loading", load);
    else this.finishTurn(reply.requests);
  }

  private fail(failure: string, json = "[]"): void {
    const requests: unknown = json.length <= SCRIPT_LIMITS.charactersPerTurn ? JSON.parse(json) : [];
    const printed = Array.isArray(requests) ? requests.filter((request) => request?.[0] === "print") : [];
    for (const [, text] of printed.slice(-LAST_LINES)) this.outside.print(String(text));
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
    for (const [kind, ...values] of requests) if (this.phase === "idle") this.grant(kind, values);
    if (phase !== "loading") return;
    this.inbox.open(this.outside.scene());
    const isIgnored =
      !requests.some(([kind]) => kind === "takeOver") &&
      FOR_THE_FRONT.some((family) => this.layer.scene.ids(family).length > 0);
    if (isIgnored) this.outside.print("its camera, sky, fog, controls and body count only after takeOver()");
  }

  private grant(kind: string, [first, second, third]: unknown[]): void {
    if (["send", "control", "print"].includes(kind)) this.spend(JSON.stringify([first, second, third]).length);
    if (kind === "emit") this.draw(readEmitted(first, second));
    else if (kind === "send") this.outside.send(readSent(first, second, third));
    else if (kind === "control") this.outside.control(String(first), Number(second));
    else if (kind === "print") this.outside.print(String(first));
    else if (kind === "listen") this.inbox.listen(String(first).slice(0, 100));
    else if (kind === "takeOver") this.outside.takeOver();
    else this.end(kind === "exit" ? undefined : String(first) + lineIn(second));
  }

  private draw(message: Message): void {
    this.layer.apply(message);
    if (this.layer.scene.stored.size > SCRIPT_LIMITS.sceneBytes)
      throw new Error(`its scene is larger than ${SCRIPT_LIMITS.sceneBytes / 2 ** 20} MiB`);
  }

  private spend(characters: number): void {
    const [now, rate] = [performance.now(), SCRIPT_LIMITS.outwardPerSecond];
    const saved = Math.min(BURST_SECONDS * rate, this.allowance.left + (rate * (now - this.allowance.at)) / 1000);
    this.allowance = { left: saved - 1 - Math.floor(characters / 1024), at: now };
    if (this.allowance.left < 0) throw new Error(`it sends and prints more than ${rate} messages a second`);
  }
}
