import type { Greeting } from "../../protocol/greeting.ts";
import type { Message } from "../../protocol/message.ts";
import type { Ending, Settling } from "../../protocol/session.ts";
import { describeValue } from "../../protocol/validate.ts";
import type { WireError } from "../../protocol/wire-error.ts";
import { Connection, type ConnectionEvents } from "../link/connection.ts";
import type { ServerContext } from "./context.ts";
import { DEFAULT_ROOM, gameKeyOf, isRoomName, ROOM_NAME_RULE } from "./directory.ts";
import type { LoginResult } from "./game.ts";
import type { GameHost } from "./game-host.ts";
import { GatheredLink, refusalOfLink } from "./gathered-link.ts";
import { guard, isThenable } from "./guard.ts";
import { LivePlayer } from "./live-player.ts";
import type { LiveRoom } from "./live-room.ts";
import { type PlayerLine, PlayerLink } from "./player-link.ts";
import { cleanName } from "./player-name.ts";
import type { Arrival, Caller } from "./reception.ts";

interface Admission {
  readonly name: string;
  readonly room: string;
  readonly data?: unknown;
}

type Next = (admitted: Admission) => unknown;

/** One connection to a server: through the login, into a room, and out again. */
export class Visitor implements ConnectionEvents, Caller {
  private readonly connection: PlayerLine;
  private readonly host: GameHost;
  private readonly address: string | undefined;
  private readonly urlRoom: string | undefined;
  private greeting: Greeting | undefined;
  private player: LivePlayer | undefined;
  /** In place of a player, if this is a proxy. */
  private link: GatheredLink | undefined;

  constructor(
    host: GameHost,
    { address, room }: Pick<Arrival, "address" | "room">,
    connect: (events: ConnectionEvents) => PlayerLine,
  ) {
    this.host = host;
    this.address = address;
    this.urlRoom = room;
    this.connection = connect(this);
  }

  greeted(greeting: Greeting): void {
    const { options } = greeting;
    if (options.has("gather")) {
      this.gather(options.get("token"));
      return;
    }
    // On a gathered link, a player's stay ends with its connection to the proxy.
    this.greeting = this.connection instanceof Connection ? greeting : undefined;
    const outcome =
      this.greeting && this.host.sessions.resume(greeting, this.connection, (player) => this.takeBack(player));
    // So that the game hears of the old player leaving before the new one joins.
    if (outcome === "evicted") queueMicrotask(() => this.logIn(greeting));
    else if (outcome === "outdated") this.refuse("a later attempt has resumed this session");
    else if (outcome !== "resumed") this.logIn(greeting);
  }

  private logIn({ name, options }: Greeting): void {
    const { context, directory } = this.host;
    const room = options.get("room") || this.urlRoom || DEFAULT_ROOM;
    const ask = ({ game }: ServerContext, asked: Admission, next: Next): unknown => {
      const request = {
        name: asked.name,
        room: asked.room,
        token: options.get("token"),
        options,
        address: this.address,
      };
      const verdict = game.hooks.login === undefined ? true : game.hooks.login(request);
      if (!isThenable(verdict)) return this.decide(verdict, request, next);
      return verdict.then((result) => this.decide(result, request, next));
    };
    const askFurther: Next = (admitted) => {
      const further = directory.contextOf(admitted.room);
      if (further === context) return this.enter(admitted);
      const key = gameKeyOf(admitted.room);
      // That game's login chooses among its own rooms.
      return ask(further, admitted, (last) =>
        this.enter(gameKeyOf(last.room) === key ? last : { ...last, room: `${key}/${last.room}` }),
      );
    };
    guard(
      () => ask(context, { name: cleanName(name), room }, askFurther),
      (error) => {
        context.log({ level: "error", message: `could not admit a player to room ${room}`, error });
        this.refuse("the server failed to admit you");
      },
    );
  }

  deliver(message: Message): void {
    this.player?.handle(message);
  }

  isResumable(): boolean {
    return this.player?.link.journal !== undefined;
  }

  drained(): void {
    this.player?.link.wake();
  }

  /** A pong, an error or a close follows the changes that earlier messages have made, and all that waits for a budget. */
  settle(before: Settling): void {
    const { player } = this;
    if (player === undefined || (before === "end" && player.link.journal !== undefined)) return;
    player.room.heartbeat.catchUp();
    if (before === "answer" ? !player.link.canPutOffAnswer : player.link.hasRoom) player.link.holdUntilSent();
  }

  answer(message: Message): boolean {
    return this.player?.link.putOff(message) ?? false;
  }

  fault(error: WireError): void {
    this.player?.link.note(error.messageName);
    this.host.context.log({ level: "debug", message: `${this.label} sent a fault: ${error.code}: ${error.message}` });
  }

  closed({ by, reason, error }: Ending): void {
    const { log } = this.host.context;
    const why = error === undefined ? reason : `${error.code}: ${reason}`;
    if (this.link !== undefined) {
      log({ level: "info", message: `the gathered link from ${this.place} has closed: ${why}` });
      this.link.close(why);
    } else if (this.player === undefined) {
      log({ level: error?.code === "refused" ? "info" : "debug", message: `${this.label} did not join: ${why}` });
    } else if (this.player.link.line !== this.connection) {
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
    this.host.reception.release(this);
  }

  refuse(reason: string): void {
    this.connection.session.fail("refused", reason);
  }

  bye(reason: string): void {
    this.connection.session.bye(reason);
  }

  destroy(): void {
    this.connection.destroy();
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
    this.link = new GatheredLink(host, connection, (arrival, connect) => new Visitor(host, arrival, connect));
    this.link.open();
  }

  private adopt(player: LivePlayer): void {
    this.player = player;
    this.connection.session.vocabulary = player.context.vocabulary;
  }

  private takeBack(player: LivePlayer): void {
    this.adopt(player);
    this.host.context.log({ level: "info", message: `${player.label} is back, from ${this.place}` });
  }

  private get place(): string {
    return this.address ?? "a local socket";
  }

  private get label(): string {
    return this.player?.label ?? `a client at ${this.place}`;
  }

  private decide(verdict: LoginResult, { name, room }: Admission, next: Next): unknown {
    if (this.connection.session.state === "closed") return undefined;
    if (verdict === true) return next({ name, room });
    if (verdict) checkVerdict(verdict);
    if (!verdict) this.refuse("the login failed");
    else if ("refuse" in verdict) this.refuse(String(verdict.refuse ?? "the login failed"));
    else return next({ ...verdict, name: cleanName(verdict.name ?? name), room: verdict.room || room });
    return undefined;
  }

  private enter(admission: Admission): Promise<void> | undefined {
    const isName = isRoomName(admission.room);
    const room = isName ? this.host.directory.open(admission.room) : undefined;
    if (room === undefined) this.refuse(isName ? "the server has no place for another room" : ROOM_NAME_RULE);
    else if (room.creating === undefined) this.seat(room, admission);
    else return room.creating.catch(() => {}).then(() => this.seat(room, admission));
    return undefined;
  }

  private seat(room: LiveRoom, admission: Admission): void {
    const { context } = room;
    const { hooks, maxPlayers } = context.game;
    if (this.connection.session.state === "closed") return;
    if (room.isClosed || room.players.size >= maxPlayers) {
      this.refuse(`the room ${room.name} ${room.isClosed ? "has closed" : "is full"}`);
      return;
    }
    const data = mergeData(hooks.playerData?.(), admission.data);
    const id = this.host.nextPlayerId();
    const link = new PlayerLink(
      context,
      this.connection,
      this.greeting && this.host.sessions.journalFor(this.greeting, context),
    );
    const player = new LivePlayer(context, room, link, { id, name: admission.name || `guest${id}`, data });
    this.connection.accept(player.olleh(link.journal === undefined ? [] : this.host.sessions.register(player)), () => {
      this.adopt(player);
      context.log({ level: "info", message: `${player.label} joined from ${this.place}` });
      room.join(player);
    });
  }
}

/** A result such as `{ error: "no" }` or an `Error` means no, and must not admit anyone. */
function checkVerdict(verdict: object): void {
  const isPlain = typeof verdict === "object" && [Object.prototype, null].includes(Object.getPrototypeOf(verdict));
  const stray = Object.keys(verdict).find((key) => !["name", "room", "data", "refuse"].includes(key));
  if (isPlain && stray === undefined) return;
  const found = isPlain ? `an object with ${stray}` : describeValue(verdict);
  throw new TypeError(`login returns true, false, { refuse } or { name, room, data }, but returned ${found}`);
}

function mergeData(initial: unknown, given: unknown): unknown {
  return typeof initial === "object" && initial !== null ? Object.assign(initial, given) : (given ?? initial);
}
