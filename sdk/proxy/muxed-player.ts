import { type Greeting, readGreeting, writeGreeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";
import type { Settling } from "../../protocol/session.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { FloodControl } from "../connection/fairness/flood-control.ts";
import { RateLimiter } from "../connection/fairness/rate-limiter.ts";
import type { Outgoing } from "../connection/outgoing.ts";
import { nthPair, type Pair } from "../connection/pair.ts";
import { weigh } from "../core/messages.ts";
import { cleanName } from "../core/player-name.ts";
import type { LivePlayer } from "../server/players/live-player.ts";
import type { ConnectionInfo } from "../transport/connection-registry.ts";
import type { Multiplexer } from "./multiplexer.ts";
import { LINGER_MS, ProxiedPlayer } from "./proxied-player.ts";

/** More of a player's parting words could not be passed on in every encoding. */
const MAX_REASON = 1000;
/** A new connection has a new allowance, so a greeting must cost little. */
const MAX_GREETING_BYTES = 16_384;
const SHORT_MESSAGE = 256;

/** One player of a gathered link. */
export class MuxedPlayer extends ProxiedPlayer {
  readonly pair: Pair;
  /** Set once it has been sent `olleh`. */
  player: LivePlayer | undefined;
  /** True if the server at the link's far end answers this player's `hello` and applies the rules (ROUTE-17). */
  hasSession = false;
  private readonly multiplexer: Multiplexer;
  private readonly number: number;
  private readonly rate: RateLimiter;
  private readonly floodControl: FloodControl;
  private hello: Outgoing | undefined;
  /** Whether the program has had this player's `hello`, and no `bye` yet. */
  private isKnown = false;
  /** The board's count of flushes when this player's last message was posted. */
  private postedAt = -1;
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

  /** Until then the program cannot know this pair, and a guess at it reaches nobody. */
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
        this.accept(name, { name: multiplexer.name, options }, () => this.sitDown());
      }
    });
    this.multiplexer.wanted();
  }

  /** Takes the server's answer to this player's `hello`. */
  admitted(olleh: Message): void {
    if (!this.hasSession || this.player !== undefined) return;
    const greeting = readGreeting(olleh);
    this.accept(cleanName(greeting.options.get("player") ?? `guest${this.number}`), greeting, () => {
      this.player = this.multiplexer.stage.add(this.stream);
    });
  }

  /** The late joiner's scene comes first, and then the program hears of it (ROUTE-11). */
  sitDown(): void {
    this.player = this.multiplexer.stage.add(this.stream);
    this.introduce();
  }

  /** The program has gone. Returns whether the next one should meet this player. */
  standUp(): boolean {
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
    // A control is checked only in its turn, by when its definition, or the program, can have changed.
    this.inTurn(message, () => {
      const allowed = message.name === "control" && !this.hasSession ? this.checkControl(message) : message;
      const outgoing = allowed && this.route(allowed, this.multiplexer.messageBytes);
      if (outgoing === undefined) return;
      this.post(outgoing);
      const waitMs = this.rate.spend(this.multiplexer.sizeOf(outgoing), this.context.clock.now());
      if (waitMs > 0) this.pause("rate-limit", waitMs);
    });
  }

  settle(before: Settling): void {
    if (!this.isKnown) return;
    if (this.hasSession) {
      this.awaitsPong = true;
      this.stream.hold("pending-replies");
      this.inTurn(undefined, () => this.post(this.multiplexer.route(direct("ping", "", []), this.pair, false)));
    } else if (before === "end") {
      this.takeLeave("the client closed the connection");
      this.pause("linger", LINGER_MS);
    } else if (!this.multiplexer.hasPassedOn(this.postedAt)) {
      this.stream.hold("pending-replies");
      this.multiplexer.whenPassedOn(this, () => this.stream.release("pending-replies"));
    }
  }

  /** Returns false for a `pong` that this seat did not ask for. */
  takePong(): boolean {
    if (!this.awaitsPong) return false;
    this.awaitsPong = false;
    this.stream.release("pending-replies");
    return true;
  }

  protected onLeft(reason: string): void {
    this.takeLeave(reason);
    this.multiplexer.remove(this);
  }

  private introduce(): void {
    this.isKnown = true;
    this.post(this.hello as Outgoing);
  }

  private takeLeave(reason: string): void {
    if (!this.standUp()) return;
    this.post(
      this.multiplexer.route(direct("bye", "s", [reason.slice(0, MAX_REASON).toWellFormed()]), this.pair, false),
    );
  }

  /** ROUTE-6 */
  private optionsFor({ options: given }: Greeting): Map<string, string> {
    const { address, room } = this.info;
    const options = new Map(given);
    const ownRoom = given.get("room") || room || this.multiplexer.defaultRoom;
    if (ownRoom) options.set("room", ownRoom);
    options.delete("address");
    if (address !== undefined) options.set("address", address);
    return options;
  }

  private checkControl({ values }: Message): Message | undefined {
    const [id, value] = values as [number, number];
    const used = this.player?.controls?.use(id, value);
    return used && direct("control", "ii", [id, used.value]);
  }

  /** Undefined if the message is too large for the link, which closes this player and not the link. */
  private route(message: Message, limit: number): Outgoing | undefined {
    const { multiplexer } = this;
    const outgoing = multiplexer.route(message, this.pair, this.stream.cameUnreliably(message));
    if (multiplexer.sizeOf(outgoing) <= limit) return outgoing;
    const cause = `passed on, ${message.name} would be larger than the limit of ${limit} bytes`;
    this.stream.session.fail("too-large", cause);
    return undefined;
  }

  private post(outgoing: Outgoing): void {
    this.postedAt = this.multiplexer.post(outgoing);
  }

  /** Without a message, the step writes a short one of its own. */
  private inTurn(message: Message | undefined, step: () => void): void {
    const { stream, multiplexer } = this;
    if (multiplexer.turns.isFree) {
      step();
      return;
    }
    stream.hold("backpressure");
    multiplexer.turns.wait(this, message === undefined ? SHORT_MESSAGE : weigh(message), () => {
      step();
      stream.release("backpressure");
    });
  }
}

/** A name that a program can put anywhere in a string, quoted or not, as it is. */
function plainName(given: string): string {
  return cleanName(given.replaceAll("\\", "").replaceAll('"', "'"));
}
