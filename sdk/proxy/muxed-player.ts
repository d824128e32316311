import { type Greeting, readGreeting, writeGreeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";
import type { Settling } from "../../protocol/session.ts";
import { truncate } from "../../protocol/truncate.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { FloodControl } from "../connection/fairness/flood-control.ts";
import { RateLimiter } from "../connection/fairness/rate-limiter.ts";
import type { Outgoing } from "../connection/outgoing.ts";
import { nthPair, type Pair } from "../connection/pair.ts";
import { CALLS_OPTION } from "../core/call-messages.ts";
import { weigh } from "../core/messages.ts";
import { cleanName } from "../core/player-name.ts";
import type { LivePlayer } from "../server/players/live-player.ts";
import type { ConnectionInfo } from "../transport/connection-info.ts";
import { HostedCalls } from "./host/hosted-calls.ts";
import type { Multiplexer } from "./multiplexer.ts";
import { LINGER_MS, ProxiedPlayer } from "./proxied-player.ts";

/**
 * The reason in a player's `bye` is cut to this length, so that the message fits the link's limit in every encoding.
 */
const MAX_REASON = 1000;
/**
 * The largest `hello` that is passed on. Each new connection starts with a fresh rate limit, so a client could
 * otherwise flood the link by reconnecting with large greetings.
 */
const MAX_GREETING_BYTES = 16_384;
/** The size, for fair queueing, of a message that the host writes for a player, such as its `hello` or a `ping`. */
const SHORT_MESSAGE_BYTES = 256;

/**
 * One player of a `Multiplexer`. It passes the player's messages to the shared link, in turn with the other players and
 * within the rate limits, and makes sure that the far end gets exactly one `hello` and one `bye` (ROUTE-6, ROUTE-7).
 */
export class MuxedPlayer extends ProxiedPlayer {
  readonly pair: Pair;
  /**
   * The player in the `HostedRoom`, through which the game's messages are sent. It is set once `olleh` has been sent.
   */
  livePlayer: LivePlayer | undefined;
  /**
   * True if the server at the link's far end runs this player's session, and so answers its `hello` itself (ROUTE-17).
   */
  hasSession = false;
  /** Set if the far end is a program that answers calls. */
  calls: HostedCalls | undefined;
  private readonly multiplexer: Multiplexer;
  private readonly number: number;
  private readonly rate: RateLimiter;
  private readonly floodControl: FloodControl;
  /** The `hello` for the far end. It is kept, because a restarted program needs it again. */
  private hello: Outgoing | undefined;
  /** Whether the program has had this player's `hello`, and no `bye` yet. */
  private isKnown = false;
  /** What `Multiplexer.enqueue` returned for this player's last message. `isWritten` takes it. */
  private writeMark = -1;
  private awaitsPong = false;

  constructor(multiplexer: Multiplexer, number: number, carrier: Carrier, info: ConnectionInfo) {
    super(multiplexer.registry, carrier, info);
    this.multiplexer = multiplexer;
    this.number = number;
    this.pair = nthPair(number);
    this.rate = new RateLimiter(multiplexer.context.limits);
    this.floodControl = new FloodControl(
      multiplexer.context.limits.bytesPerSecond,
      this.source.debt.isOwed ? multiplexer.context.clock.now() : undefined,
    );
  }

  /**
   * Whether the player's `hello` has been made. Before that, the program cannot know the pair, so a message for it is
   * dropped.
   */
  get isIntroduced(): boolean {
    return this.hello !== undefined;
  }

  protected admit(greeting: Greeting): void {
    this.inTurn(undefined, () => {
      const { multiplexer } = this;
      this.hasSession = multiplexer.hasSessions;
      const name = this.hasSession ? greeting.name : plainName(greeting.name) || `guest${this.number}`;
      this.hello = this.route(writeGreeting("hello", { name, options: this.optionsFor(greeting) }), MAX_GREETING_BYTES);
      if (this.hello === undefined) return;
      if (this.hasSession) {
        this.introduce();
      } else {
        const options = new Map(Object.entries({ player: name, id: `${this.number}` }));
        if (multiplexer.hasCalls) {
          options.set(...CALLS_OPTION);
          this.stream.session.vocabulary = multiplexer.vocabulary;
          this.calls = new HostedCalls((answer) => this.livePlayer?.sendMessage(answer));
        }
        this.accept(name, { name: multiplexer.name, options }, () => this.joinAndIntroduce());
      }
    });
    this.multiplexer.requestLink();
  }

  /** Passes on the server's answer to this player's `hello` (ROUTE-18). A plain program's `olleh` is ignored. */
  handleOlleh(olleh: Message): void {
    if (!this.hasSession || this.livePlayer !== undefined) return;
    const greeting = readGreeting(olleh);
    this.accept(cleanName(greeting.options.get("player") ?? `guest${this.number}`), greeting, () => {
      this.livePlayer = this.multiplexer.hostedRoom.add(this.stream);
    });
  }

  /** Sends the player the stored scene, and only then tells the program about the player (ROUTE-11). */
  joinAndIntroduce(): void {
    this.livePlayer = this.multiplexer.hostedRoom.add(this.stream);
    this.introduce();
  }

  /**
   * Notes that the program no longer knows this player, because the player has left or the program has ended. Returns
   * whether the program knew the player until now.
   */
  markUnknown(): boolean {
    const { isKnown } = this;
    this.isKnown = false;
    return isKnown;
  }

  deliver(message: Message): void {
    // The `bye` is passed on when the connection has ended, so that there is exactly one.
    if (message.name === "bye") return;
    const { floodControl, source, multiplexer } = this;
    const now = this.context.clock.now();
    const floodWaitMs = floodControl.waitMs(source, now, message);
    if (floodWaitMs > 0) {
      this.pause("flood-control", floodWaitMs, () => this.deliver(message));
      return;
    }
    if (multiplexer.congestion.isCongested)
      floodControl.chargeCongestion(
        multiplexer.sizeOf(multiplexer.route(message, this.pair, false)),
        multiplexer.congestion,
        source,
        now,
      );
    // A `control` is checked only when its turn comes, because its definition or the program can change during the
    // wait.
    this.inTurn(message, () => {
      const allowed = message.name === "control" && !this.hasSession ? this.checkControl(message) : message;
      const outgoing = allowed && this.route(allowed, this.multiplexer.messageBytes);
      if (outgoing === undefined) return;
      if (message.name !== "call" || this.calls?.open(message) !== false) this.enqueue(outgoing);
      const waitMs = this.rate.spend(this.multiplexer.sizeOf(outgoing), this.context.clock.now());
      if (waitMs > 0) this.pause("rate-limit", waitMs);
    });
  }

  /** Delays a `pong`, an `error` or the close until the far end has had the player's earlier messages. */
  settle(before: Settling): void {
    if (!this.isKnown) return;
    if (this.hasSession) {
      // The server's own `pong` proves that its replies have arrived (ROUTE-18).
      this.awaitsPong = true;
      this.stream.hold("pending-replies");
      this.inTurn(undefined, () => this.enqueue(this.multiplexer.route(direct("ping", "", []), this.pair, false)));
    } else if (before === "end") {
      // The host cannot tell when a plain program has finished replying, so the connection stays open for a fixed time
      // (ROUTE-14).
      this.sendByeOnce("the client closed the connection");
      this.pause("linger", LINGER_MS);
    } else if (!this.multiplexer.isWritten(this.writeMark)) {
      this.stream.hold("pending-replies");
      this.multiplexer.whenWritten(this, () => this.stream.release("pending-replies"));
    }
  }

  /** Ends the wait that `settle` has started. Returns false if `settle` was not waiting for a `pong`. */
  handlePong(): boolean {
    if (!this.awaitsPong) return false;
    this.awaitsPong = false;
    this.stream.release("pending-replies");
    return true;
  }

  protected onLeft(reason: string): void {
    this.sendByeOnce(reason);
    this.multiplexer.remove(this);
  }

  private introduce(): void {
    this.isKnown = true;
    this.enqueue(this.hello as Outgoing);
  }

  private sendByeOnce(reason: string): void {
    if (!this.markUnknown()) return;
    this.enqueue(
      this.multiplexer.route(direct("bye", "s", [truncate(reason, MAX_REASON).toWellFormed()]), this.pair, false),
    );
  }

  /**
   * Returns the options for the far end. The host sets `address` itself, so that a player cannot forge it (ROUTE-6).
   */
  private optionsFor({ options: given }: Greeting): Map<string, string> {
    const { address, room } = this.info;
    const options = new Map(given);
    const ownRoom = given.get("room") || room || this.multiplexer.defaultRoom;
    if (ownRoom) options.set("room", ownRoom);
    options.delete("address");
    if (address !== undefined) options.set("address", address);
    return options;
  }

  /** Clamps a `control` to its definition. Returns undefined if the player has no such control (CONN-30). */
  private checkControl({ values }: Message): Message | undefined {
    const [id, value] = values as [number, number];
    const used = this.livePlayer?.controls?.use(id, value);
    return used && direct("control", "ii", [id, used.value]);
  }

  /**
   * Prepares a message for the link. If it is too large, this player is closed, so that the far end does not close the
   * link.
   */
  private route(message: Message, limit: number): Outgoing | undefined {
    const { multiplexer } = this;
    const outgoing = multiplexer.route(message, this.pair, this.stream.cameUnreliably(message));
    if (multiplexer.sizeOf(outgoing) <= limit) return outgoing;
    const cause = `passed on, ${message.name} would be larger than the limit of ${limit} bytes`;
    this.stream.session.fail("too-large", cause);
    return undefined;
  }

  private enqueue(outgoing: Outgoing): void {
    this.writeMark = this.multiplexer.enqueue(outgoing);
  }

  /**
   * Runs a step that writes to the link: at once if the link has room, and otherwise in this player's turn. `message`
   * gives the step's size, and is undefined if the step writes a short message of the host's own.
   */
  private inTurn(message: Message | undefined, step: () => void): void {
    const { stream, multiplexer } = this;
    if (multiplexer.turns.isFree) {
      step();
      return;
    }
    stream.hold("backpressure");
    multiplexer.turns.wait(this, message === undefined ? SHORT_MESSAGE_BYTES : weigh(message), () => {
      step();
      stream.release("backpressure");
    });
  }
}

/**
 * Removes backslashes and turns double quotes into single ones, so that a program can put the name into a double-quoted
 * string without escaping it (ROUTE-6).
 */
function plainName(given: string): string {
  return cleanName(given.replaceAll("\\", "").replaceAll('"', "'"));
}
