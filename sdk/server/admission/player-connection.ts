import type { Greeting } from "../../../protocol/greeting.ts";
import type { Message } from "../../../protocol/message.ts";
import type { Ending, Settling } from "../../../protocol/session.ts";
import type { WireError } from "../../../protocol/wire-error.ts";
import { Connection, type ConnectionEvents } from "../../connection/connection.ts";
import { RateLimiter } from "../../connection/fairness/rate-limiter.ts";
import type { Source } from "../../connection/fairness/sources.ts";
import { type Cancel, MAX_DELAY } from "../../core/clock.ts";
import { guard } from "../../core/guard.ts";
import type { LogEntry } from "../../core/log.ts";
import type { Store } from "../../store/store.ts";
import type { AcceptedConnection, Admission, ConnectionInfo } from "../../transport/connection-registry.ts";
import type { GameHost } from "../game-host.ts";
import { NoSuchMatch } from "../matchmaking/match.ts";
import { LivePlayer } from "../players/live-player.ts";
import { PlayerLink } from "../players/player-link.ts";
import type { LiveRoom } from "../rooms/live-room.ts";
import { DEFAULT_ROOM, isRoomName, ROOM_NAME_RULE } from "../rooms/room-registry.ts";
import { GatheredLink, refusalOfLink } from "./gathered-link.ts";
import { logIn } from "./login.ts";
import type { PlayerStream } from "./player-stream.ts";
import { roomOfToken } from "./sessions.ts";

const ARRIVED: Partial<ConnectionInfo> = {};
/** These reach no handler, and so never wait for what the player has caused. */
const NEVER_HELD = ["bye", "error", "resumeAck", "timeAsk"];

/** One connection to a server: through the login, into a room, and out again. */
export class PlayerConnection implements ConnectionEvents, AcceptedConnection {
  private readonly connection: PlayerStream;
  private readonly host: GameHost;
  private readonly address: string | undefined;
  private info: Partial<ConnectionInfo>;
  /** Kept only until the player is in, since it is the largest thing that an idle connection would hold. */
  private greeting: Greeting | undefined;
  private wantsResume: boolean | undefined;
  private rate: RateLimiter | undefined;
  private cancelPause: Cancel | undefined;
  private player: LivePlayer | undefined;
  /** In place of a player, if this is a proxy. */
  private link: GatheredLink | undefined;

  constructor(host: GameHost, info: Partial<ConnectionInfo>, connect: (events: ConnectionEvents) => PlayerStream) {
    this.host = host;
    this.address = info.address;
    this.info = info;
    this.connection = connect(this);
  }

  get source(): Source {
    return this.connection.source;
  }

  get ownBytes(): number {
    return this.connection.ownBytes + (this.playerLink?.ownBytes ?? 0);
  }

  get sharedBytes(): number {
    return this.connection.sharedBytes + (this.playerLink?.sharedBytes ?? 0);
  }

  /** A connected player can do without the messages that are kept for a resume. */
  get canTrim(): boolean {
    return 4 * (this.playerLink?.journal?.bytes ?? 0) > this.ownBytes + this.sharedBytes;
  }

  trim(): void {
    this.playerLink?.dropJournal();
  }

  giveWay(): void {
    this.connection.giveWay();
  }

  evict(reason: string): boolean {
    if (this.link === undefined) this.connection.evict("refused", reason);
    return this.link === undefined;
  }

  greeted(greeting: Greeting): void {
    const { options } = greeting;
    this.host.registry.noteGreeting(this);
    if (options.has("gather")) {
      this.gather(options.get("token"));
      return;
    }
    // On a gathered link, a player's stay ends with its connection to the proxy.
    this.greeting = this.connection instanceof Connection ? greeting : undefined;
    this.wantsResume = this.greeting?.options.has("resume");
    const room = options.get("room") || this.info.room || DEFAULT_ROOM;
    guard(
      () => this.admit(greeting, room),
      (error) => {
        if (!(error instanceof NoSuchMatch))
          this.host.context.log({ level: "error", message: `could not admit a player to room ${room}`, error, room });
        this.refuse(error instanceof NoSuchMatch ? error.message : "the server failed to admit you");
      },
    );
  }

  /** `hasLooked` once the room that its token names has been looked for. */
  private admit(greeting: Greeting, room: string, hasLooked = false): unknown {
    const { info, connection, host } = this;
    if (connection.session.state === "closed") return undefined;
    if (info.admission !== undefined) return this.enter(info.admission);
    const unfinished = host.sessions.unfinishedOf(greeting);
    if (unfinished !== undefined) return unfinished.then(() => this.admit(greeting, room, hasLooked));
    const outcome = this.greeting && host.sessions.resume(greeting, connection, (player) => this.takeBack(player));
    if (outcome === "resumed") return undefined;
    if (outcome === "outdated") return this.refuse("a later attempt has resumed this session");
    const place =
      outcome === "unknown" && !hasLooked && host.context.groupCommit
        ? roomOfToken(greeting.options.get("resume"))
        : undefined;
    if (isRoomName(place)) return this.reach(place, undefined).then(() => this.admit(greeting, room, true));
    const start = (): unknown =>
      logIn(
        host.roomRegistry,
        greeting,
        { room, address: info.address },
        {
          isGone: () => connection.session.state === "closed",
          refuse: (reason) => this.refuse(reason),
          enter: (admission) => this.enter(admission),
        },
      );
    // So that the game hears of the old player leaving before the new one joins.
    return outcome === "evicted" ? Promise.resolve().then(start) : start();
  }

  deliver(message: Message): void {
    const { player } = this;
    if (player === undefined) return;
    const waitMs = player.link.floodWaitMs(message);
    if (waitMs === 0 || NEVER_HELD.includes(message.name)) {
      this.charge(message);
      player.handle(message);
      return;
    }
    this.connection.hold();
    this.cancelPause = this.host.context.clock.after(Math.min(MAX_DELAY, waitMs), () =>
      this.connection.releaseAfter(() => this.deliver(message)),
    );
  }

  isResumable(): boolean {
    return this.player?.link.journal !== undefined;
  }

  drained(): void {
    this.player?.link.wake();
    this.link?.drained();
  }

  /** A pong, an error or a close follows the changes that earlier messages have made, and all that waits for a budget. */
  settle(before: Settling): void {
    const { player } = this;
    if (player === undefined || (before === "end" && player.link.journal !== undefined)) return;
    const { link } = player;
    const { tickLoop } = player.room;
    const awaitOutput = (): void => {
      if (before === "answer" ? !link.canDeferReply : link.hasRoom) link.holdUntilSent();
    };
    if (!tickLoop.isFlushCostly) {
      tickLoop.flushIfChanged();
      awaitOutput();
      return;
    }
    this.connection.hold();
    tickLoop.flushSoon(this.source, () => {
      if (this.playerLink !== undefined) awaitOutput();
      this.connection.release();
    });
  }

  answer(message: Message): boolean {
    return this.player?.link.deferReply(message) ?? false;
  }

  fault(error: WireError): void {
    this.player?.link.note(error.messageName);
    this.host.context.log({ level: "debug", message: `${this.label} sent a fault: ${error.code}: ${error.message}` });
  }

  closed({ by, reason, error }: Ending): void {
    const log = (entry: LogEntry): void => this.host.context.log({ ...entry, ...this.player?.subject });
    this.cancelPause?.();
    const why = error === undefined ? reason : `${error.code}: ${reason}`;
    if (this.link !== undefined) {
      log({ level: "info", message: `the gathered link from ${this.place} has closed: ${why}` });
      this.link.close(why);
    } else if (this.player === undefined) {
      log({ level: error?.code === "refused" ? "info" : "debug", message: `${this.label} did not join: ${why}` });
    } else if (this.player.link.stream !== this.connection) {
      log({ level: "debug", message: `${this.label} has gone on to another connection` });
    } else if (by === "lost" && this.player.link.journal !== undefined && !this.player.room.isClosed) {
      log({ level: "info", message: `${this.label} is away: ${why.slice(0, 200)}` });
      this.host.sessions.park(this.player, reason);
    } else {
      log({ level: "info", message: `${this.label} left${why === "" ? "" : `: ${why.slice(0, 200)}`}` });
      this.player.leave(reason);
    }
  }

  released(): void {
    this.host.registry.release(this);
  }

  refuse(reason: string): void {
    this.connection.session.fail("refused", reason);
  }

  bye(reason: string): void {
    this.connection.session.bye(reason);
  }

  dismiss(reason: string): void {
    if (this.wantsResume ?? this.link === undefined) this.connection.session.abandon(reason);
    else this.bye(reason);
  }

  destroy(): void {
    this.connection.destroy();
  }

  /** Makes a player who sends too fast wait before its next message. */
  private charge(message: Message): void {
    const { limits, clock, encoder } = this.host.context;
    if (Math.min(limits.messagesPerSecond, limits.bytesPerSecond) === Number.POSITIVE_INFINITY) return;
    this.rate ??= new RateLimiter(limits);
    const waitMs = this.rate.spend(encoder.wrap(message).size("binary"), clock.now());
    if (waitMs === 0) return;
    this.connection.hold();
    this.cancelPause = clock.after(Math.min(MAX_DELAY, waitMs), () => this.connection.release());
  }

  private gather(token: string | undefined): void {
    const { host, connection } = this;
    if (!(connection instanceof Connection)) {
      this.refuse("a gathered link cannot run inside another");
      return;
    }
    const refusal = refusalOfLink(host.gatherToken, token);
    if (refusal !== undefined) {
      this.refuse(refusal);
      return;
    }
    host.context.log({ level: "info", message: `a gathered link came from ${this.place}` });
    this.link = new GatheredLink(host, connection, (info, connect) => new PlayerConnection(host, info, connect));
    this.link.open();
  }

  private adopt(player: LivePlayer): void {
    this.player = player;
    this.greeting = undefined;
    this.info = ARRIVED;
    this.connection.session.vocabulary = player.context.vocabulary;
  }

  private takeBack(player: LivePlayer): void {
    this.adopt(player);
    this.host.context.log({ level: "info", message: `${player.label} is back, from ${this.place}`, ...player.subject });
  }

  /** Undefined once the player has gone away, or on to another connection. */
  private get playerLink(): PlayerLink | undefined {
    return this.player?.link.stream === this.connection ? this.player.link : undefined;
  }

  private get place(): string {
    return this.address ?? "a local socket";
  }

  private get label(): string {
    return this.player?.label ?? `a client at ${this.place}`;
  }

  private enter(admission: Admission): Promise<void> | undefined {
    const { host } = this;
    if (!isRoomName(admission.room)) return void this.refuse(ROOM_NAME_RULE);
    if (host.context.groupCommit !== undefined) return this.enterStored(admission, host.context.groupCommit.store);
    const room = host.roomRegistry.open(admission.room, this.source);
    const seat = (): void => this.seat(room, admission, host.nextPlayerId());
    return room?.lifecycle.creating === undefined ? void seat() : room.lifecycle.creating.catch(() => {}).then(seat);
  }

  private async enterStored(admission: Admission, store: Store): Promise<void> {
    const id = (await this.reach(admission.room, admission)) && (await store.nextPlayerId());
    // Once more, since the room can have been unloaded meanwhile.
    this.seat(id === undefined ? undefined : await this.reach(admission.room, admission), admission, id ?? 0);
  }

  /** Loads a room, or passes the connection on to the node that has it. Without an admission, it makes none. */
  private async reach(name: string, admission: Admission | undefined): Promise<LiveRoom | undefined> {
    const { session } = this.connection;
    while (session.state !== "closed") {
      const reached = await this.host.roomRegistry.loader?.locate(
        name,
        admission === undefined,
        admission && this.source,
      );
      if (reached === undefined || !("node" in reached)) return reached;
      if (await this.info.passOn?.(reached, admission)) session.abandon("it has been passed on to another node");
    }
    return undefined;
  }

  private seat(room: LiveRoom | undefined, admission: Admission, id: number): void {
    if (this.connection.session.state === "closed") return;
    const seated = room === undefined ? "the server has no place for another room" : room.seatFor(admission);
    if (typeof seated === "string") {
      this.refuse(seated);
      return;
    }
    const { context } = room as LiveRoom;
    const link = new PlayerLink(
      context,
      this.connection,
      this.greeting && this.host.sessions.journalFor(this.greeting, context),
    );
    const player = new LivePlayer(context, room as LiveRoom, link, {
      ...seated,
      id,
      name: seated.name || `guest${id}`,
    });
    this.connection.accept(player.olleh(link.journal === undefined ? [] : this.host.sessions.register(player)), () => {
      this.adopt(player);
      context.log({ level: "info", message: `${player.label} joined from ${this.place}`, ...player.subject });
      player.room.join(player);
    });
  }
}
