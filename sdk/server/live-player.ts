import { direct, type Message } from "../../protocol/message.ts";
import type { Connection } from "../link/connection.ts";
import type { Outgoing } from "../link/packer.ts";
import type { Key, Keyed } from "../scene/key.ts";
import type { Control } from "../scene/scene.ts";
import { clampToControl, readControl } from "../scene/scene-model.ts";
import { LiveAudience } from "./audience.ts";
import type { ServerContext } from "./context.ts";
import { guard } from "./guard.ts";
import type { LiveChannel } from "./live-channel.ts";
import type { LiveRoom } from "./live-room.ts";
import type { Player } from "./room.ts";

/** Fits any message that a reader must take. A longer line could fill the other players' queues all by itself. */
const MAX_SAID = 65_536;

export interface Identity {
  readonly id: number;
  readonly name: string;
  readonly data: unknown;
}

export class LivePlayer extends LiveAudience implements Player {
  readonly id: number;
  readonly name: string;
  data: unknown;
  readonly room: LiveRoom;
  readonly channels = new Set<LiveChannel>();
  private readonly connection: Connection;
  /** Exactly the controls that this client has been told of, from whichever audience, with their values. */
  private controls: Map<number, Control & { value: number }> | undefined;

  constructor(context: ServerContext, room: LiveRoom, connection: Connection, { id, name, data }: Identity) {
    super(context);
    this.room = room;
    this.connection = connection;
    this.id = id;
    this.name = name;
    this.data = data;
  }

  get connected(): boolean {
    return this.connection.session.state !== "closed";
  }

  /** For the log. */
  get label(): string {
    return `${this.name} (player ${this.id}) in room ${this.room.name}`;
  }

  control(name: string): number {
    for (const control of this.controls?.values() ?? []) if (control.name === name) return control.value;
    return 0;
  }

  say(text: string, channel = 0): void {
    const audience = channel === 0 ? this.room : [...this.channels].find(({ id }) => id === channel);
    if (audience === undefined) this.send("error", "not-allowed", `you are not in channel ${channel}`);
    else if (text.length > MAX_SAID)
      this.send("error", "not-allowed", `a chat line has at most ${MAX_SAID} characters`);
    else audience.chatAs(`${this.name}: `, text);
  }

  kick(reason = ""): void {
    this.connection.session.bye(String(reason));
  }

  deliver(outgoing: Outgoing): void {
    if (outgoing.keyed?.key.family === "control") this.trackControl(outgoing.keyed);
    this.connection.post(outgoing);
  }

  /** Delivers a message of a wider audience. */
  share(outgoing: Outgoing): void {
    if (outgoing.keyed !== undefined) this.forget(outgoing.keyed.key);
    this.deliver(outgoing);
  }

  /** Sends a thing anew after the player's channels have changed (SCENE-6). */
  refresh(thing: Key): void {
    const removal = this.context.game.removals.get(thing.family);
    if (removal !== undefined) {
      const values = removal.signature === "" ? [] : [thing.id];
      this.deliver(this.context.packer.pack(direct(removal.name, removal.signature, values)));
    }
    for (const audience of [...this.wider(), this]) {
      const narrower = audience === this ? [] : audience === this.room ? [...this.channels, this] : [this];
      for (const outgoing of audience.replay(thing)) {
        if (!narrower.some((other) => other.hides((outgoing.keyed as Keyed).key))) this.deliver(outgoing);
      }
    }
  }

  /** Passes a message from this player to the game. */
  handle(message: Message): void {
    const { name, values } = message;
    const { handlers, vocabulary } = this.context.game;
    const handler = handlers.get(name);
    if (handler !== undefined) this.run(name, () => handler(this.room, this, ...values));
    else if (name === "control") this.handleControl(values[0] as number, values[1] as number);
    else if (name === "chatMSG") this.say(values[0] as string, values[1] as number);
    else if (name === "error")
      this.context.log({ level: "debug", message: `${this.label} reports ${values.join(": ")}` });
    else if (!vocabulary.has(name)) this.handleUnknown(message);
  }

  /** Runs the game's code for this player. Its later messages wait for a promise, which keeps `ping` a barrier. */
  run(what: string, task: () => unknown): void {
    const { limits, log } = this.context;
    const pending = guard(task, (error) => {
      log({ level: "error", message: `${what} failed for ${this.label}`, error });
      this.send("error", "internal", `the server failed to handle ${what}`);
    });
    if (pending === undefined) return;

    this.connection.hold();
    let waiting = true;
    const stopWaiting = (): void => {
      cancelTimer();
      if (!waiting) return;
      waiting = false;
      this.connection.release();
    };
    const cancelTimer = this.room.timers.after(limits.handlerMs, () => {
      log({ level: "warn", message: `${what} has not finished in ${limits.handlerMs} ms for ${this.label}` });
      stopWaiting();
    });
    void pending.then(stopWaiting);
  }

  protected wider(): LiveAudience[] {
    return [this.room, ...this.channels];
  }

  private handleUnknown(message: Message): void {
    const { game, log } = this.context;
    if (game.hooks.onUnknown !== undefined)
      this.run(message.name, () => game.hooks.onUnknown?.(this.room, this, message));
    else log({ level: "debug", message: `${this.label} sent ${message.name}, which the game does not know` });
  }

  /** CONN-30 */
  private handleControl(id: number, given: number): void {
    const control = this.controls?.get(id);
    if (control === undefined) return;
    const value = clampToControl(given, control);
    if (control.continuous) control.value = value;
    this.run(control.name, () => this.context.game.hooks.onControl?.(this.room, this, control.name, value));
  }

  private trackControl({ key, message }: Keyed): void {
    this.controls ??= new Map();
    if (key.aspect === null) {
      this.controls.delete(key.id as number);
    } else if (message.name === "controlDef") {
      const control = readControl(message);
      const before = this.controls.get(control.id);
      const held = before?.name === control.name ? before.value : 0;
      this.controls.set(control.id, { ...control, value: control.continuous ? clampToControl(held, control) : 0 });
    }
  }
}
