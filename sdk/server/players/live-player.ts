import { invalidArgument } from "../../../protocol/errors.ts";
import type { Greeting } from "../../../protocol/greeting.ts";
import { direct, type Message } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { Place, Player, Room } from "../../core/api/room.ts";
import { CALLS_OPTION, type CallValues } from "../../core/call-messages.ts";
import { notAsync } from "../../core/guard.ts";
import type { Key, Keyed } from "../../scene/key.ts";
import { answerCall } from "../calls/answer-call.ts";
import type { ServerContext } from "../context.ts";
import { LiveAudience, type ThingHost } from "../messaging/audience.ts";
import type { LiveChannel } from "../messaging/live-channel.ts";
import { removalOf } from "../messaging/scene-removal.ts";
import type { ClassNames } from "../persistence/class-table.ts";
import type { MessageBarrier } from "../replication/message-barrier.ts";
import { PendingWork } from "../rooms/pending-work.ts";
import type { TickLoop } from "../rooms/tick-loop.ts";
import type { JobQueue } from "../transactions/job-queue.ts";
import { ControlSet } from "./control-set.ts";
import { MessageCharge } from "./message-charge.ts";
import { type GivenData, PlayerData } from "./player-data.ts";
import { PlayerJob } from "./player-job.ts";
import type { PlayerLink } from "./player-link.ts";

/**
 * The most characters in a player's chat line. Any line that fits into a message of `PORTABLE_MESSAGE_BYTES`, the size
 * that every client accepts, is within this limit. A longer line could fill the other players' queues all by itself.
 */
const MAX_CHAT_LENGTH = 65_536;

/** Whether the server itself is passing on a player's chat line. No code of the game runs then, so nothing changes. */
let isRelayingChat = false;

/** The parts of a `LiveRoom` that are used by `LivePlayer` and by the admission code. */
export interface PlayerRoom extends LiveAudience, ThingHost, Omit<Room, keyof LiveAudience> {
  readonly isClosed: boolean;
  readonly jobs: Pick<JobQueue, "submit">;
  readonly tickLoop: Pick<TickLoop, "markChanged" | "isFlushCostly" | "flush" | "flushIfChanged" | "flushSoon">;
  /** The room's `ChangeSender`. */
  readonly changes: {
    readonly hasUnsentChanges: boolean;
    readonly barrier: Pick<MessageBarrier, "addLink" | "addKick">;
    suspect(): void;
    mustWaitForFlush(outgoing: Outgoing): boolean;
  };
  readonly presence: { expectLeave(): () => void };
  readonly classes: ClassNames;
  readonly stored: { markDirty(): void } | undefined;
  readonly sessions: { forget(player: LivePlayer): void; end(player: LivePlayer, reason: string): void };
  join(player: LivePlayer): void;
  leave(player: LivePlayer, reason: string, onLeft?: () => void): void;
  resend(player: LivePlayer): void;
  announce(name: "onDrop" | "onResume", player: LivePlayer): void;
  countAway(change: 1 | -1): void;
  run(what: string, hook: unknown, task: () => unknown, onEnd?: (pending?: Promise<unknown>) => void): void;
}

/** Who a player is, as decided by admission or read from a store. */
export interface Identity extends GivenData {
  readonly id: number;
  readonly name: string;
  readonly account?: string | undefined;
  /** The player's seat, if its room is a match. */
  readonly seat?: number | undefined;
}

/**
 * The server's implementation of the public `Player`: one player in one room. Admission creates it, and it lasts until
 * the player leaves, which can be several connections later.
 *
 * Inbound, `PlayerConnection` calls `handle`, which runs the game's handler as a job of the room.
 * Outbound, a message takes three steps, and each has its own verb:
 *
 * 1. `send...` gives the message to the running transaction, which drops it if the transaction fails.
 * 2. `enqueue` runs when the transaction has committed, and gives the message to the player's `PlayerLink`. The link
 *    holds it if the room has changes that must be sent first.
 * 3. The link's `write` runs when the bandwidth budget allows, and gives the message to the journal and the connection.
 */
export class LivePlayer extends LiveAudience implements Player {
  readonly id: number;
  readonly name: string;
  readonly account: string | undefined;
  readonly ownData: PlayerData;
  readonly room: PlayerRoom;
  readonly link: PlayerLink;
  readonly seat: number | undefined;
  /** The player's resume token. It is undefined if the session cannot be resumed. */
  token: string | undefined;
  /** Whether the game has been told that the player is away: `onDrop` has run, and `onResume` has not run since. */
  isToldAway = false;
  /**
   * True if the player's `onJoin` has failed and been undone. The game has then never seen the player, and gets no
   * `onLeave`.
   */
  isUnknownToGame = false;
  /** True from when the player enters the room until its `onJoin` has run, even if it leaves meanwhile. */
  isJoining = false;
  private ownViewpoint: Place | undefined;
  /** The set is made on first use, to keep an idle player small. */
  private ownChannels: Set<LiveChannel> | undefined;
  /** The player's hooks and handlers that have not finished. It is undefined while there are none. */
  private work: PendingWork | undefined;
  /** True once the player has left its room, or the room has left this process. */
  private isOut = false;
  private isKicked = false;
  private hasSentUnknown = false;
  /** True while the player handles a message that its journal counts for resuming. */
  private isCounting = false;
  /** The controls that the client has been sent. The set is made when the first of them is sent. */
  controls: ControlSet | undefined;
  /** The ids of the async calls that have no answer yet. The list is made for the first of them. */
  openCalls: number[] | undefined;

  constructor(context: ServerContext, room: PlayerRoom, link: PlayerLink, identity: Identity) {
    super(context);
    const { id, name, seat } = identity;
    this.room = room;
    this.link = link;
    this.id = id;
    this.name = name;
    this.account = identity.account;
    const initial = notAsync("playerData", context.game.hooks.playerData?.());
    this.ownData = new PlayerData(context.transactions, initial, identity, room);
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
    if (!(bytesPerSecond >= 1))
      throw invalidArgument(`a budget must be at least 1 byte a second, not ${bytesPerSecond}`);
    const before = this.link.budget;
    this.context.transactions.undo.push(() => {
      this.link.budget = before;
    });
    this.link.budget = bytesPerSecond;
  }

  /** What the log calls this player. */
  get label(): string {
    return `${this.name} (player ${this.id}) in room ${this.room.name}`;
  }

  /** The fields that identify this player in a structured log entry. */
  get subject(): { room: string; player: number } {
    return { room: this.room.name, player: this.id };
  }

  control(name: string): number {
    // While a player is away, its keys count as released.
    return this.controls?.valueNamed(name, this.away) ?? 0;
  }

  say(text: string, channel = 0): void {
    const audience = channel === 0 ? this.room : [...this.channels].find(({ id }) => id === channel);
    if (audience === undefined) {
      this.send("error", "not-allowed", `you are not in channel ${channel}`);
    } else if (text.length > MAX_CHAT_LENGTH) {
      this.send("error", "not-allowed", `a chat line has at most ${MAX_CHAT_LENGTH} characters`);
    } else {
      audience.chatAs(`${this.name}: `, text);
    }
  }

  kick(reason = ""): void {
    const wasKicked = this.isKicked;
    this.isKicked = true;
    this.context.transactions.undo.push(() => {
      this.isKicked = wasKicked;
    });
    const isInTransaction = this.context.transactions.serial !== 0;
    this.context.transactions.onCommitEnd(this, () => {
      if (this.context.transactions.asyncCall?.caller === this) this.disconnectAfterAnswer(String(reason));
      else this.disconnectAfterChanges(String(reason), isInTransaction);
    });
  }

  /** An async call of the player's own has kicked it or closed its room, so the player first gets that call's answer. */
  private disconnectAfterAnswer(reason: string): void {
    const endWait = this.room.presence.expectLeave();
    // The job becomes the player's work only when its function has reached its first `await`.
    queueMicrotask(() =>
      this.afterWork(() => {
        this.disconnectAfterChanges(reason, false);
        endWait();
      }),
    );
  }

  /** Kicks the player at once, with no flush of the room. */
  disconnect(reason: string): void {
    this.isKicked = true;
    // Even a connected client can miss its `bye`, if its connection has broken unnoticed.
    this.room.sessions.end(this, reason);
    // A connected player leaves when its connection reports the close.
    if (this.away) this.leave(reason);
    else this.link.bye(reason);
  }

  /**
   * Sends the player the room's last changes, and then disconnects it. A player who is kicked by its `onJoin` has not
   * been let in, and is not shown the state.
   */
  private disconnectAfterChanges(reason: string, isInTransaction: boolean): void {
    const { room, link } = this;
    if (this.isOut) return;
    room.changes.suspect();
    if (this.away || this.isJoining || !room.changes.hasUnsentChanges) {
      this.disconnect(reason);
      return;
    }
    link.prepareToClose();
    link.isKicked = true;
    link.hold();
    room.changes.barrier.addKick(() => this.disconnect(reason));
    // The rest of a transaction's messages must be queued before the flush, so the room flushes when the job ends.
    if (!isInTransaction) room.tickLoop.flush();
  }

  /** Sends what can be sent, after the player's connection has drained or has been replaced. */
  wake(): void {
    this.link.wake();
    if (this.link.isWaitingForSnapshot) this.room.tickLoop.markChanged(true);
  }

  /**
   * Ends the player's stay for good. Its token becomes invalid, and the room runs `onLeave`. `onLeft` is called when
   * that hook has finished, or at once if the player has left already.
   */
  leave(reason: string, onLeft?: () => void): void {
    if (this.isOut) {
      onLeft?.();
      return;
    }
    this.isOut = true;
    this.room.sessions.forget(this);
    this.room.leave(this, reason, onLeft);
  }

  /** Notes a hook or a handler that the player's `onLeave` has to wait for. Returns the function that ends it. */
  beginWork(): () => void {
    if (this.work !== undefined) return this.work.begin();
    this.work = new PendingWork();
    const end = this.work.begin();
    this.work.whenIdle(() => {
      this.work = undefined;
    });
    return end;
  }

  /** Calls a function when the player's hooks and handlers have finished, which can be at once. */
  afterWork(callback: () => void): void {
    if (this.work === undefined) callback();
    else this.work.whenIdle(callback);
  }

  /**
   * Drops the player because its room has left this process. No hook runs, and the client can resume wherever the room
   * goes.
   */
  detach(): void {
    const { stream, journal } = this.link;
    this.isOut = true;
    this.room.sessions.forget(this);
    this.link.close();
    if (journal === undefined) stream?.session.bye("the room has moved to another server");
    else stream?.session.abandon("its room has left this server");
  }

  /** Makes the server's greeting for this player, with some further options. */
  olleh(more: [string, string][]): Greeting {
    const options = new Map([
      ...Object.entries({ room: this.room.name, player: this.name, id: `${this.id}` }),
      ...(this.context.game.calls === undefined ? [] : [CALLS_OPTION]),
      ...(this.room.invitation === undefined ? [] : [["invitation", this.room.invitation] as const]),
      ...more,
    ]);
    return { name: this.context.game.hooks.name, options };
  }

  isIn(audience: LiveAudience): boolean {
    return audience === this || audience === this.room || this.channels.has(audience as LiveChannel);
  }

  /** Sends a message to this player when the running transaction commits, or at once if none is running. */
  sendOutgoing(outgoing: Outgoing): void {
    const { transactions } = this.context;
    // Outside a transaction, the game can have changed the state with nobody noticing.
    if (transactions.serial === 0 && !isRelayingChat && !outgoing.isChange) this.room.changes.suspect();
    transactions.send(this, outgoing);
  }

  /** Passes a committed message to the link, and charges it to the player whose message has caused it, if any. */
  enqueue(outgoing: Outgoing): void {
    const { link, room } = this;
    if (room.changes.mustWaitForFlush(outgoing) && link.holdUntilFlush()) room.changes.barrier.addLink(link);
    this.enqueueNow(outgoing);
  }

  /** Like `enqueue`, for a message that need not wait for the room's changes. */
  enqueueNow(outgoing: Outgoing): void {
    if (outgoing.keyed?.key.family === "control") {
      this.controls ??= new ControlSet();
      this.controls.track(outgoing.keyed);
    }
    this.link.enqueue(outgoing);
    this.context.transactions.currentCause?.charge(this.link, outgoing);
  }

  /**
   * Sends a message that is for the player's room or one of its channels. If the message is keyed, the player forgets
   * what it has stored under that key.
   */
  sendBroadcast(outgoing: Outgoing): void {
    if (outgoing.keyed !== undefined) this.forget(outgoing.keyed.key);
    this.sendOutgoing(outgoing);
  }

  /**
   * Rebuilds one thing in the client's scene after the player's channels have changed (SCENE-6). It removes the thing,
   * and then sends what each of the player's audiences has stored about it, unless a narrower audience has removed
   * that.
   */
  resendThing(thing: Key): void {
    const removal = removalOf(this.context.game, thing);
    if (removal !== undefined) this.sendOutgoing(this.context.encoder.pack(removal));
    for (const outgoing of this.wholeScene(thing)) this.sendOutgoing(outgoing);
  }

  /** Lists the stored messages that make up this player's scene: all of them, or those about one thing. */
  *wholeScene(thing?: Key): Iterable<Outgoing> {
    for (const audience of [...this.wider(), this]) {
      const narrower = this.narrowerThan(audience);
      for (const outgoing of audience.replay(thing)) {
        if (!narrower.some((other) => other.hides((outgoing.keyed as Keyed).key))) yield outgoing;
      }
    }
  }

  /**
   * Lists the player's audiences that are narrower than `audience`. From wide to narrow they are room, channel and
   * player.
   */
  private narrowerThan(audience: LiveAudience): LiveAudience[] {
    if (audience === this) return [];
    return audience === this.room ? [...this.channels, this] : [this];
  }

  /** Handles a message from this player's client. What the game sends to others meanwhile is charged to this player. */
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

  /** Runs the game's handler for a message, or else the server's built-in handling. */
  private dispatch(message: Message): void {
    const { name, values } = message;
    const { handlers, vocabulary } = this.context.game;
    const handler = handlers.get(name);
    this.isCounting = this.link.countReceived(name);
    if (handler !== undefined) {
      this.run(name, handler, () => handler(this.room, this, ...values));
    } else if (name === "call" && this.context.game.calls !== undefined) {
      answerCall(this, values as CallValues);
    } else if (name === "control") {
      this.handleControl(values[0] as number, values[1] as number);
    } else if (name === "chatMSG") {
      this.relayChat(values[0] as string, values[1] as number);
    } else if (name === "resumeAck") {
      this.link.confirm(values[0] as number);
    } else if (name === "stateResend") {
      this.room.resend(this);
    } else if (name === "timeAsk") {
      // The answer skips the bandwidth budget, since a delay would spoil the client's estimate of the time.
      this.link.writeDirect(this.context.encoder.wrap(direct("timeNow", "dd", [values[0] as number, this.room.now()])));
    } else if (name === "walkStep" && values[0] === 1 && this.scene.get("walk", 0, "body") !== undefined) {
      this.context.log({ level: "warn", message: `${this.label} walks, but the game has no walkStep handler` });
    } else if (name === "error") {
      this.context.log({ level: "debug", message: `${this.label} reports ${values.join(": ")}` });
    } else if (!vocabulary.has(name)) {
      this.handleUnknown(message);
    }
    this.isCounting = false;
  }

  /** Runs one of the game's hooks for this player. See `PlayerJob`. */
  run(what: string, hook: unknown, task: () => unknown, onRan?: () => void, onFailed?: () => void): void {
    const job = new PlayerJob(this, what, hook, task, this.isCounting ? this.link.journal : undefined);
    job.onRan = onRan;
    job.onFailed = onFailed;
    job.submit();
  }

  /** Like `run`, for a call. `report` replaces the usual report of a failure. */
  runCall(what: string, task: () => unknown, report: (error: unknown) => void): void {
    const job = new PlayerJob(this, what, task, task, this.isCounting ? this.link.journal : undefined);
    job.report = report;
    job.submit();
  }

  protected override get soleRecipient(): Player {
    return this;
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

  private relayChat(text: string, channel: number): void {
    isRelayingChat = true;
    try {
      this.say(text, channel);
    } finally {
      isRelayingChat = false;
    }
  }

  private handleUnknown(message: Message): void {
    const { game, log } = this.context;
    if (game.hooks.onUnknown !== undefined) {
      this.run(message.name, game.hooks.onUnknown, () => game.hooks.onUnknown?.(this.room, this, message));
    } else {
      // The first unknown message is logged as info, to show the author a misspelt name. Later ones must not fill the
      // log.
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
