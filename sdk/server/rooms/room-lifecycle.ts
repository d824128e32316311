import { guard, isThenable } from "../../core/guard.ts";
import type { FieldShape } from "../../state/shape.ts";
import { NoSuchMatch, Seating } from "../matchmaking/match.ts";
import { deleteRecord } from "../matchmaking/queue-game.ts";
import type { SavedPlayer } from "../persistence/stored-players.ts";
import type { StoredRoom } from "../persistence/stored-room.ts";
import { isAsync } from "../transactions/transactions.ts";
import type { LiveRoom } from "./live-room.ts";

/** What a room that is loaded starts from. */
export interface RoomOrigin {
  readonly state: unknown;
  readonly shapes: ReadonlyMap<object, FieldShape>;
  readonly tasks: object | undefined;
  readonly players: readonly SavedPlayer[];
  readonly emptySince: number | undefined;
}

/** How a store takes part in the making of a room. */
export interface RoomStorage {
  /** Undefined for a new room. */
  readonly origin: RoomOrigin | undefined;
  /** Called in the same turn as the end of `onCreate`, so that one commit has both the room and what that has done. */
  follow(room: LiveRoom): StoredRoom;
}

/** How a room opens, and how it closes or leaves memory. */
export class RoomLifecycle {
  /** Set while `onCreate` has not finished. If it rejects, the room has gone. */
  creating: Promise<void> | undefined;
  /** Also once it has been unloaded. */
  isOver = false;
  /** Only a match has it. */
  seating: Seating | undefined;
  /** The time since 1970 from which it has had no player. Undefined while it has one. */
  emptySince: number | undefined;
  private readonly room: LiveRoom;
  private readonly storing: RoomStorage | undefined;
  private isCreatingAsync = false;
  private hasBegun = false;

  constructor(room: LiveRoom, storing: RoomStorage | undefined) {
    this.room = room;
    this.storing = storing;
    const { players = [], emptySince = room.context.clock.date() } = storing?.origin ?? {};
    this.emptySince = players.length > 0 ? undefined : emptySince;
  }

  /** When it is to be closed for having been empty too long. Infinity if never. */
  get expiresAt(): number {
    return (this.emptySince ?? Number.POSITIVE_INFINITY) + this.room.context.game.expireAfterMs;
  }

  /** An async `onCreate` is running, whose failure would drop the room. */
  get isTentative(): boolean {
    return !this.hasBegun && this.isCreatingAsync;
  }

  /** Throws if a plain `onCreate` does. */
  open(): void {
    const { room } = this;
    const { game, transactions } = room.context;
    try {
      for (const saved of this.storing?.origin?.players ?? []) this.revive(saved);
      for (const definition of game.controlDefinitions) room.sendMessage(definition);
      const created = transactions.apart(() => this.create());
      if (isThenable(created)) this.creating = this.finishCreating(created);
    } catch (error) {
      this.stop();
      throw error;
    }
    this.creating?.catch((error) => error instanceof NoSuchMatch || room.report("onCreate", error));
  }

  close(reason: string): void {
    const { room } = this;
    if (this.isOver) return;
    this.begin();
    room.stored?.markClosing(String(reason));
    room.tickLoop.flush();
    this.isOver = true;
    room.timers.stop();
    room.channels.leaveChannelRouter();
    for (const player of room.players) player.kick(reason);
    room.events.left(room, this.runOnClose());
  }

  /** Hands the room to the store as it is, with any players. */
  unload(): void {
    if (this.isOver) return;
    this.room.stored?.release();
    this.abandon();
  }

  /** Lets go of the room with no further change to the store. */
  abandon(): void {
    const { isOver, room } = this;
    room.stored?.abandon();
    this.stop();
    if (isOver) return;
    room.events.left(room, Promise.resolve());
    guard(
      () => room.stored && room.context.game.hooks.onUnload?.(room),
      (error) => room.report("onUnload", error),
    );
  }

  private revive(saved: SavedPlayer): void {
    const { room } = this;
    const player = room.events.sessions.revive(room, saved);
    room.players.add(player);
    room.members.add(player);
    for (const channel of saved.channels) room.channels.restore(channel).addMember(player, channel.name);
  }

  private create(): unknown {
    const { room } = this;
    const { onCreate } = room.context.game.hooks;
    const start = (): unknown => {
      this.isCreatingAsync = isAsync(onCreate);
      const result = onCreate?.(room);
      this.isCreatingAsync = isThenable(result);
      if (!this.isCreatingAsync) room.context.transactions.onCommit(() => this.begin());
      return result;
    };
    // An async one can change the state as it likes, since its failure drops the whole room.
    const create = (): unknown => (onCreate === undefined || isAsync(onCreate) ? start() : room.jobs.call(start));
    const seated = room.events.matchOf(room.name)
      ? room.jobs.call(() => Object.assign(this, { seating: new Seating(room) }))
      : undefined;
    return seated === undefined ? create() : seated.then(create);
  }

  private async finishCreating(created: PromiseLike<unknown>): Promise<void> {
    try {
      await created;
      this.begin();
    } catch (error) {
      if (!this.isOver) this.abandon();
      throw error;
    } finally {
      this.creating = undefined;
    }
  }

  /** The room exists from here on: a store follows it, and its tasks run. */
  private begin(): void {
    if (this.hasBegun || this.isOver) return;
    this.hasBegun = true;
    this.room.stored = this.storing?.follow(this.room);
    this.room.tasks.start();
  }

  /** One commit has what `onClose` does and the room's deletion, so a crash neither loses nor repeats it. */
  private runOnClose(): Promise<unknown> {
    const { room } = this;
    const { onClose } = room.context.game.hooks;
    const endMatch = (): unknown => this.seating && deleteRecord(room, room.name);
    const last = (): unknown => {
      endMatch();
      return isAsync(onClose) ? undefined : onClose?.(room);
    };
    return Promise.all([
      room.runSoon("onClose", undefined, last, () => room.stored?.erase()),
      // A plain one that has thrown has undone the end of its match too.
      room.runSoon("onClose", onClose, isAsync(onClose) ? () => onClose?.(room) : endMatch),
    ]);
  }

  private stop(): void {
    const { timers, jobs: runner, channels, players } = this.room;
    this.isOver = true;
    timers.stop();
    runner.stop();
    channels.leaveChannelRouter();
    for (const player of players) player.detach();
    players.clear();
  }
}
