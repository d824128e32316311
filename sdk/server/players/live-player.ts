import { invalidArgument } from "../../../protocol/errors.ts";
import type { Greeting } from "../../../protocol/greeting.ts";
import { direct, type Message } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { Place, Player, Room } from "../../core/api/room.ts";
import { notAsync } from "../../core/guard.ts";
import type { Key, Keyed } from "../../scene/key.ts";
import type { ServerContext } from "../context.ts";
import { LiveAudience, type ThingHost } from "../messaging/audience.ts";
import type { LiveChannel } from "../messaging/live-channel.ts";
import { removalOf } from "../messaging/scene-removal.ts";
import type { Heartbeat } from "../rooms/heartbeat.ts";
import type { Timers } from "../rooms/timers.ts";
import type { Job, JobQueue } from "../transactions/job-queue.ts";
import { isAsync } from "../transactions/transactions.ts";
import { ControlSet } from "./control-set.ts";
import { MessageCharge } from "./message-charge.ts";
import { type GivenData, PlayerData } from "./player-data.ts";
import type { PlayerLink } from "./player-link.ts";

/** Fits any message that a reader must take. A longer line could fill the other players' queues all by itself. */
const MAX_SAID = 65_536;

/** What a player, and the code that connects it, uses of its room. `LiveRoom` implements it and describes each member. */
export interface PlayerRoom extends LiveAudience, ThingHost, Omit<Room, keyof LiveAudience> {
  readonly isClosed: boolean;
  readonly jobs: Pick<JobQueue, "submit">;
  readonly timers: Pick<Timers, "after">;
  readonly tickLoop: Pick<Heartbeat, "markChanged" | "isFlushCostly" | "flushIfChanged" | "flushSoon">;
  readonly stored: { markDirty(): void } | undefined;
  readonly sessions: { forget(player: LivePlayer): void };
  join(player: LivePlayer): void;
  leave(player: LivePlayer, reason: string): void;
  resend(player: LivePlayer): void;
  announce(name: "onDrop" | "onResume", player: LivePlayer): void;
  countAway(change: 1 | -1): void;
  run(what: string, hook: unknown, task: () => unknown, onEnd?: (pending?: Promise<unknown>) => void): void;
}

export interface Identity extends GivenData {
  readonly id: number;
  readonly name: string;
  readonly seat?: number | undefined;
}

export class LivePlayer extends LiveAudience implements Player {
  readonly id: number;
  readonly name: string;
  readonly ownData: PlayerData;
  readonly room: PlayerRoom;
  readonly link: PlayerLink;
  readonly seat: number | undefined;
  /** With which it can be resumed. */
  token: string | undefined;
  /** What the game has last been told. */
  isToldAway = false;
  /** Its `onJoin` has been undone, so the game has never had it. */
  isUnknownToGame = false;
  /** It is in the room, or has been, and its `onJoin` has not had its turn. */
  isJoining = false;
  private ownViewpoint: Place | undefined;
  /** Made on first use. */
  private ownChannels: Set<LiveChannel> | undefined;
  private isOut = false;
  private isKicked = false;
  private hasSentUnknown = false;
  /** While it handles a message that its journal counts. */
  private isCounting = false;
  /** Made on first use. */
  controls: ControlSet | undefined;

  constructor(context: ServerContext, room: PlayerRoom, link: PlayerLink, identity: Identity) {
    super(context);
    const { id, name, seat } = identity;
    this.room = room;
    this.link = link;
    this.id = id;
    this.name = name;
    const initial = notAsync("playerData", context.game.hooks.playerData?.());
    this.ownData = new PlayerData(context.transactions, initial, identity, () => room.stored?.markDirty());
    this.seat = seat;
  }

  get data(): unknown {
    return this.ownData.get();
  }

  set data(value: unknown) {
    this.ownData.set(value);
  }

  get viewpoint(): Place | undefined {
    return this.ownViewpoint;
  }

  set viewpoint(place: Place | undefined) {
    const before = this.ownViewpoint;
    this.context.transactions.undo.push(() => {
      this.ownViewpoint = before;
    });
    this.ownViewpoint = place;
  }

  get channels(): Set<LiveChannel> {
    this.ownChannels ??= new Set();
    return this.ownChannels;
  }

  get hasLeft(): boolean {
    return this.isOut || this.isKicked || this.link.stream?.session.state === "closed";
  }

  get away(): boolean {
    return !this.isOut && this.link.stream === undefined;
  }

  get budget(): number {
    return this.link.budget;
  }

  set budget(bytesPerSecond: number) {
    if (!(bytesPerSecond >= 1)) throw invalidArgument(`a budget is at least 1 byte a second, not ${bytesPerSecond}`);
    const before = this.link.budget;
    this.context.transactions.undo.push(() => {
      this.link.budget = before;
    });
    this.link.budget = bytesPerSecond;
  }

  /** For the log. */
  get label(): string {
    return `${this.name} (player ${this.id}) in room ${this.room.name}`;
  }

  /** For a structured log. */
  get subject(): { room: string; player: number } {
    return { room: this.room.name, player: this.id };
  }

  control(name: string): number {
    return this.controls?.held(name, this.away) ?? 0;
  }

  say(text: string, channel = 0): void {
    const audience = channel === 0 ? this.room : [...this.channels].find(({ id }) => id === channel);
    if (audience === undefined) this.send("error", "not-allowed", `you are not in channel ${channel}`);
    else if (text.length > MAX_SAID)
      this.send("error", "not-allowed", `a chat line has at most ${MAX_SAID} characters`);
    else audience.chatAs(`${this.name}: `, text);
  }

  kick(reason = ""): void {
    const { isKicked } = this;
    this.isKicked = true;
    this.context.transactions.undo.push(() => Object.assign(this, { isKicked }));
    this.context.transactions.onCommit(() => (this.away ? this.leave(String(reason)) : this.link.bye(String(reason))));
  }

  leave(reason: string): void {
    if (this.isOut) return;
    this.isOut = true;
    this.room.sessions.forget(this);
    this.room.leave(this, reason);
  }

  /** Its room has left this process. It can resume wherever that goes, and the game hears nothing here. */
  detach(): void {
    const { stream, journal } = this.link;
    this.isOut = true;
    this.room.sessions.forget(this);
    this.link.close();
    if (journal === undefined) stream?.session.bye("the room has moved to another server");
    else stream?.session.abandon("its room has left this server");
  }

  olleh(more: [string, string][]): Greeting {
    const options = new Map([
      ...Object.entries({ room: this.room.name, player: this.name, id: `${this.id}` }),
      ...more,
    ]);
    return { name: this.context.game.hooks.name, options };
  }

  isIn(audience: LiveAudience): boolean {
    return audience === this || audience === this.room || this.channels.has(audience as LiveChannel);
  }

  sendOutgoing(outgoing: Outgoing): void {
    this.context.transactions.send(this, outgoing);
  }

  enqueue(outgoing: Outgoing): void {
    if (outgoing.keyed?.key.family === "control") {
      this.controls ??= new ControlSet();
      this.controls.track(outgoing.keyed);
    }
    this.link.enqueue(outgoing);
    this.context.transactions.currentCause?.charge(this.link, outgoing);
  }

  /** Delivers a message of a wider audience. */
  sendBroadcast(outgoing: Outgoing): void {
    if (outgoing.keyed !== undefined) this.forget(outgoing.keyed.key);
    this.sendOutgoing(outgoing);
  }

  /** Sends a thing anew after the player's channels have changed (SCENE-6). */
  resendThing(thing: Key): void {
    const removal = removalOf(this.context.game, thing);
    if (removal !== undefined) this.sendOutgoing(this.context.encoder.pack(removal));
    for (const audience of [...this.wider(), this]) {
      const narrower = audience === this ? [] : audience === this.room ? [...this.channels, this] : [this];
      for (const outgoing of audience.replay(thing)) {
        if (!narrower.some((other) => other.hides((outgoing.keyed as Keyed).key))) this.sendOutgoing(outgoing);
      }
    }
  }

  /** Passes a message from this player to the game. */
  handle(message: Message): void {
    const { transactions, limits, clock } = this.context;
    const { cause } = transactions;
    transactions.cause = Number.isFinite(limits.broadcastBytesPerSecond)
      ? new MessageCharge(this.link, clock)
      : undefined;
    try {
      this.dispatch(message);
    } finally {
      transactions.cause = cause;
    }
  }

  private dispatch(message: Message): void {
    const { name, values } = message;
    const { handlers, vocabulary } = this.context.game;
    const handler = handlers.get(name);
    this.isCounting = this.link.countReceived(name);
    if (handler !== undefined) this.run(name, handler, () => handler(this.room, this, ...values));
    else if (name === "control") this.handleControl(values[0] as number, values[1] as number);
    else if (name === "chatMSG") this.say(values[0] as string, values[1] as number);
    else if (name === "resumeAck") this.link.confirm(values[0] as number);
    else if (name === "stateResend") this.room.resend(this);
    else if (name === "timeAsk")
      this.link.stream?.enqueue(
        this.context.encoder.wrap(direct("timeNow", "dd", [values[0] as number, this.room.now()])),
      );
    else if (name === "walkStep" && values[0] === 1 && this.scene.get("walk", 0, "body") !== undefined)
      this.context.log({ level: "warn", message: `${this.label} walks, but the game has no walkStep handler` });
    else if (name === "error")
      this.context.log({ level: "debug", message: `${this.label} reports ${values.join(": ")}` });
    else if (!vocabulary.has(name)) this.handleUnknown(message);
    this.isCounting = false;
  }

  /** Runs a hook for this player. Its later messages wait until that is done, which keeps `ping` a barrier. */
  run(what: string, hook: unknown, task: () => unknown, onRan?: () => void, onFailed?: () => void): void {
    const { link } = this;
    const journal = this.isCounting ? link.journal : undefined;
    let isQueued = false;
    const failed = (error: unknown): void => {
      this.context.log({ level: "error", message: `${what} failed for ${this.label}`, error, ...this.subject });
      this.send("error", "internal", `the server failed to handle ${what}`);
      onFailed?.();
    };
    const ran = (pending: Promise<unknown> | undefined): void => {
      onRan?.();
      if (pending !== undefined) this.waitFor(what, pending);
      if (!isQueued) return;
      if (journal !== undefined) journal.unfinished--;
      link.observer?.changed(true);
      // Not at once, or its next message would be handled in the middle of the runner's turn.
      queueMicrotask(() => link.release());
    };
    const { transactions, groupCommit } = this.context;
    const job: Job = {
      task: () => {
        // The game can have kept a reference to the data of the player whom this is about.
        this.ownData.get();
        return task();
      },
      isAsync: isAsync(hook),
      cause: transactions.cause,
      id: journal && groupCommit?.store.jobMonitor && [this.id, journal.handled],
      failed,
      ran,
    };
    if (this.room.jobs.submit(job)) return;
    isQueued = true;
    if (journal !== undefined) journal.unfinished++;
    link.hold();
  }

  private waitFor(what: string, pending: Promise<unknown>): void {
    const { limits, log } = this.context;
    this.link.hold();
    let waiting = true;
    const stopWaiting = (): void => {
      cancelTimer();
      if (!waiting) return;
      waiting = false;
      this.room.tickLoop.markChanged();
      this.link.release();
    };
    const cancelTimer = this.room.timers.after(limits.handlerMs, () => {
      log({ level: "warn", message: `${what} has not finished in ${limits.handlerMs} ms for ${this.label}` });
      stopWaiting();
    });
    void pending.then(stopWaiting);
  }

  protected override get isGone(): boolean {
    return this.isOut;
  }

  protected wider(): LiveAudience[] {
    return [this.room, ...this.channels];
  }

  protected get home(): PlayerRoom {
    return this.room;
  }

  private handleUnknown(message: Message): void {
    const { game, log } = this.context;
    if (game.hooks.onUnknown !== undefined)
      this.run(message.name, game.hooks.onUnknown, () => game.hooks.onUnknown?.(this.room, this, message));
    else {
      // The first one shows an author a misspelt name, and the others cannot fill the log.
      log({
        level: this.hasSentUnknown ? "debug" : "info",
        message: `${this.label} sent ${message.name}, which the game does not know`,
        ...this.subject,
      });
      this.hasSentUnknown = true;
    }
  }

  private handleControl(id: number, given: number): void {
    const used = this.controls?.use(id, given);
    if (used === undefined) return;
    const { hooks } = this.context.game;
    this.run(used.name, hooks.onControl, () => hooks.onControl?.(this.room, this, used.name, used.value));
  }
}
