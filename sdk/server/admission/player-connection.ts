import type { Greeting } from "../../../protocol/greeting.ts";
import type { Message } from "../../../protocol/message.ts";
import type { Ending, Settling } from "../../../protocol/session.ts";
import type { WireError } from "../../../protocol/wire-error.ts";
import { Connection, type ConnectionEvents } from "../../connection/connection.ts";
import { RateLimiter } from "../../connection/fairness/rate-limiter.ts";
import { KEEP_ALIVE_PING } from "../../connection/keep-alive.ts";
import type { Cancel } from "../../core/clock.ts";
import type { LogEntry } from "../../core/log.ts";
import type { ConnectionInfo } from "../../transport/connection-info.ts";
import type { ConnectionRegistry } from "../../transport/connection-registry.ts";
import type { ListWatch } from "../lobby/list-watchers.ts";
import type { LivePlayer } from "../players/live-player.ts";
import type { PlayerLink } from "../players/player-link.ts";
import { AcceptedSession } from "./accepted-session.ts";
import { runAdmission } from "./admission.ts";
import type { AdmissionHost, Applicant } from "./applicant.ts";
import { checkGatherToken, GatheredLink } from "./gathered-link.ts";
import type { PlayerStream } from "./player-stream.ts";

/** The parts of a `GameHost` that its connections use. */
interface ConnectionHost extends AdmissionHost {
  readonly registry: ConnectionRegistry;
  readonly gatherToken: string | undefined;
}

/** Replaces a connection's `info` after admission, so that an idle connection does not keep that object alive. */
const NO_INFO: Partial<ConnectionInfo> = {};
/** These messages reach no handler of the game, so flood control never delays them. */
const NEVER_DELAYED = ["bye", "error", "resumeAck", "timeAsk"];
/** While `onLeave` runs, a client that has said `bye` is pinged this often, because it waits only briefly in silence. */
const LEAVING_PING_MS = 500;

/**
 * One client's connection to a game server. It starts admission (admission.ts) when the client greets. Afterwards it
 * passes the client's messages to its `LivePlayer`, within the rate limits, and decides what the end of the connection
 * means for that player. A player can outlive its connection, and go on with another one by resuming.
 *
 * If the client is a proxy that asks for a gathered link, the connection has a `GatheredLink` and no player. Each
 * player on that link then gets a `PlayerConnection` of its own.
 */
export class PlayerConnection extends AcceptedSession implements Applicant {
  readonly stream: PlayerStream;
  info: Partial<ConnectionInfo>;
  private readonly host: ConnectionHost;
  /** Whether a stopping server with a store says `bye` to this client. See `dismiss`. */
  private needsBye = false;
  private rateLimiter: RateLimiter | undefined;
  private player: LivePlayer | undefined;
  private gatheredLink: GatheredLink | undefined;
  private listWatch: ListWatch | undefined;

  /** `openStream` makes the stream, which reports its events to this object. */
  constructor(
    host: ConnectionHost,
    info: Partial<ConnectionInfo>,
    openStream: (events: ConnectionEvents) => PlayerStream,
  ) {
    super();
    this.host = host;
    this.info = info;
    this.stream = openStream(this);
  }

  protected get registry(): ConnectionRegistry {
    return this.host.registry;
  }

  protected get address(): string | undefined {
    return this.info.address;
  }

  protected get playerLabel(): string | undefined {
    return this.player?.label;
  }

  /**
   * The player's link, while the player uses this connection. It is undefined once the player is away, or has resumed
   * on another connection.
   */
  private get playerLink(): PlayerLink | undefined {
    return this.player?.link.stream === this.stream ? this.player.link : undefined;
  }

  // Admission

  protected admit(greeting: Greeting): void {
    this.needsBye = !(this.stream instanceof Connection && greeting.options.has("resume"));
    void runAdmission(this.host, this, greeting);
  }

  attach(player: LivePlayer, arrival: string): void {
    this.player = player;
    // The player's room can belong to a nested game (see `Game.games`), which has messages of its own.
    this.stream.session.vocabulary = player.context.vocabulary;
    this.log("info", `${player.label} ${arrival} ${this.origin}`);
    this.info = NO_INFO;
  }

  attachWatch(watch: ListWatch): void {
    this.listWatch = watch;
  }

  protected admitGatheredLink({ options }: Greeting): void {
    const { host, stream } = this;
    if (!(stream instanceof Connection)) {
      this.refuse("a gathered link cannot run inside another");
      return;
    }
    const refusal = checkGatherToken(host.gatherToken, options.get("token"));
    if (refusal !== undefined) {
      this.refuse(refusal);
      return;
    }
    this.log("info", `a gathered link came from ${this.origin}`);
    this.needsBye = true;
    this.gatheredLink = new GatheredLink(host, stream, (info, open) => new PlayerConnection(host, info, open));
    this.gatheredLink.open();
  }

  // The stream's events

  deliver(message: Message): void {
    const { player } = this;
    if (player === undefined) return;
    const floodWaitMs = player.link.floodWaitMs(message);
    if (floodWaitMs === 0 || NEVER_DELAYED.includes(message.name)) {
      this.applyRateLimit(message);
      player.handle(message);
    } else {
      this.deliverLater(message, floodWaitMs);
    }
  }

  /** This is a method of its own, because its closure would make each call of `deliver` allocate memory. */
  private deliverLater(message: Message, waitMs: number): void {
    this.pause("flood-control", waitMs, () => {
      if (!this.host.context.work.isStopping) this.deliver(message);
    });
  }

  /**
   * A `pong`, an `error` or a close must come after all the output that the client's earlier messages have caused. So
   * the room first sends its pending state changes, and the session waits for any output that the player's bandwidth
   * budget holds back.
   */
  settle(before: Settling): void {
    const { player } = this;
    // If the input of a resumable session ends with no `bye`, there is no need to wait. The client gets the remaining
    // output after it resumes.
    if (player === undefined || (before === "end" && player.link.journal !== undefined)) return;
    const { link } = player;
    const { tickLoop } = player.room;
    const waitForOutput = (): void => {
      const mustWait = before === "answer" ? !link.canDeferReply : link.hasRoom;
      if (mustWait) link.holdUntilSent();
    };
    if (!tickLoop.isFlushCostly) {
      tickLoop.flushIfChanged();
      waitForOutput();
      return;
    }
    this.stream.hold("pending-replies");
    tickLoop.flushSoon(this.source, () => {
      if (this.playerLink !== undefined) waitForOutput();
      this.stream.release("pending-replies");
    });
  }

  answer(message: Message): boolean {
    return this.player?.link.deferReply(message) ?? false;
  }

  override fault(error: WireError): void {
    // A faulty message is counted for resuming like any other.
    this.player?.link.countReceived(error.messageName);
    super.fault(error);
  }

  isResumable(): boolean {
    return this.player?.link.journal !== undefined;
  }

  drained(): void {
    this.player?.wake();
    this.gatheredLink?.drained();
    this.listWatch?.wake();
  }

  /** A client that says `bye` sees the close only after its `onLeave`, so its next login comes later (CONN-45). */
  delaysEnd({ by, error }: Ending): boolean {
    return by === "peer" && error === undefined && this.playerLink !== undefined && this.stream instanceof Connection;
  }

  protected onClosed(ending: Ending, cause: string): void {
    const { by, reason, error } = ending;
    const { player, gatheredLink } = this;
    if (gatheredLink !== undefined) {
      this.log("info", `the gathered link from ${this.origin} has closed: ${cause}`);
      gatheredLink.close(cause);
    } else if (this.listWatch !== undefined) {
      this.log("debug", this.describeEnd("has stopped watching the rooms", cause));
      this.listWatch.stop();
    } else if (player === undefined) {
      this.log(error?.code === "refused" ? "info" : "debug", this.describeEnd("did not join", cause));
    } else if (player.link.stream !== this.stream) {
      this.log("debug", `${this.label} has gone on to another connection`);
    } else if (by === "lost" && player.link.journal !== undefined) {
      this.log("info", this.describeEnd("is away", cause));
      if (player.room.isClosed) player.leave(reason);
      else this.host.sessions.park(player, reason);
    } else {
      this.log("info", this.describeEnd("left", cause));
      player.leave(reason, this.delaysEnd(ending) ? this.keepWaiting(this.stream as Connection) : undefined);
    }
  }

  /** Keeps a client waiting for the close, and returns the function that closes. */
  private keepWaiting(connection: Connection): () => void {
    const { clock, encoder } = this.host.context;
    const ping = (): void => {
      connection.enqueue(encoder.wrap(KEEP_ALIVE_PING));
      cancel = clock.after(LEAVING_PING_MS, ping);
    };
    let cancel: Cancel | undefined = this.isProgram ? clock.after(LEAVING_PING_MS, ping) : undefined;
    return () => {
      cancel?.();
      connection.endOutput();
    };
  }

  // What the registry and its memory budget call

  override get ownBytes(): number {
    return this.stream.ownBytes + (this.playerLink?.ownBytes ?? 0);
  }

  override get sharedBytes(): number {
    return this.stream.sharedBytes + (this.playerLink?.sharedBytes ?? 0);
  }

  /**
   * Whether `trim` is worthwhile: the journal takes over a quarter of this connection's memory. The journal can be
   * dropped because only a resume needs it.
   */
  get canTrim(): boolean {
    return 4 * (this.playerLink?.journal?.bytes ?? 0) > this.ownBytes + this.sharedBytes;
  }

  trim(): void {
    this.playerLink?.dropJournal();
  }

  /** A gathered link is never evicted, because all of its players would go with it. */
  override evict(reason: string): boolean {
    return this.gatheredLink === undefined && super.evict(reason);
  }

  stopInput(): boolean {
    // The players of a gathered link are held one by one.
    if (this.player !== undefined) this.stream.hold("stopping");
    return this.stream.session.state === "open";
  }

  /**
   * Closes the connection because the server stops while a store keeps its players. A `bye` or a refusal would be final
   * for a client that could resume in the next process. So `bye` is sent only to a client that cannot resume.
   */
  dismiss(reason: string): void {
    if (this.needsBye) this.bye(reason);
    else this.stream.session.abandon(reason);
  }

  /** Charges a message to the player's rate limits. A player who sends too fast has to wait before its next message. */
  private applyRateLimit(message: Message): void {
    const { limits, clock, encoder } = this.host.context;
    if (Math.min(limits.messagesPerSecond, limits.bytesPerSecond) === Number.POSITIVE_INFINITY) return;
    this.rateLimiter ??= new RateLimiter(limits);
    const waitMs = this.rateLimiter.spend(encoder.wrap(message).size("binary"), clock.now());
    if (waitMs !== 0) this.pause("rate-limit", waitMs);
  }

  private log(level: LogEntry["level"], message: string): void {
    this.host.context.log({ level, message, ...this.player?.subject });
  }
}
