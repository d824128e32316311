import type { Room } from "../../core/api/room.ts";
import { deferred } from "../../core/deferred.ts";
import type { ServerContext } from "../context.ts";
import type { Identity, LivePlayer } from "../players/live-player.ts";
import { isAsync } from "../transactions/transactions.ts";
import type { HookRunner } from "./hook-runner.ts";
import { PendingWork } from "./pending-work.ts";

/**
 * Tells a room's game that a player has joined, gone away, come back or left, and keeps those hooks in order. `onLeave`
 * waits for the player's other hooks and handlers, and `afterLeaves` lets `onClose` wait for every `onLeave`. An async
 * function is waited for until it ends, or for the limit `handlerMs`.
 */
export class PresenceHooks {
  /** The players whose `onJoin` has run and whose `onLeave` has not. These are the players that a store keeps. */
  readonly members = new Set<LivePlayer>();
  private readonly context: ServerContext;
  /** The room as the game's hooks see it. */
  private readonly room: Room;
  private readonly hookRunner: HookRunner;
  /** The calls of `onLeave` that wait or run. It is made when the first player leaves. */
  private leaves: PendingWork | undefined;
  /** The players who have left and whose `onLeave` has not finished, each with a promise of that. */
  private departing: Map<LivePlayer, Promise<void>> | undefined;

  constructor(context: ServerContext, room: Room, hookRunner: HookRunner) {
    this.context = context;
    this.room = room;
    this.hookRunner = hookRunner;
  }

  /** Whether some player's `onLeave` has not finished. */
  get isLeaving(): boolean {
    return this.leaves?.isIdle === false;
  }

  join(player: LivePlayer): void {
    const { onJoin } = this.context.game.hooks;
    player.run(
      "onJoin",
      onJoin,
      () => onJoin?.(this.room, player),
      () => {
        player.isJoining = false;
        if (!player.isUnknownToGame) this.members.add(player);
      },
      () => {
        // A player whose `onJoin` has failed must go, or every tick would meet a player that the state does not know.
        player.isUnknownToGame = !isAsync(onJoin);
        player.kick("the game has failed to take this player");
      },
    );
  }

  /** Tells the game that a player has gone away or come back. */
  announce(name: "onDrop" | "onResume", player: LivePlayer): void {
    const hook = this.context.game.hooks[name];
    const endWork = player.beginWork();
    void this.hookRunner.runSoon(
      name,
      hook,
      () => hook?.(this.room, player),
      (pending) => {
        player.isToldAway = name === "onDrop";
        player.link.observer?.changed(true);
        this.afterHook(pending, name, player, endWork);
      },
    );
  }

  /** Runs `onLeave` soon, and calls `onLeft` when it has finished. */
  leave(player: LivePlayer, reason: string, onLeft?: () => void): void {
    const { hookRunner, context } = this;
    const { onLeave } = context.game.hooks;
    const endInRoom = this.expectLeave();
    const departure = deferred<void>();
    this.departing ??= new Map();
    this.departing.set(player, departure.promise);
    const endInServer = context.work.begin();
    const end = (): void => {
      this.departing?.delete(player);
      departure.resolve();
      onLeft?.();
      endInRoom();
      endInServer();
    };
    const run = hookRunner.jobs.keepBlame(() =>
      hookRunner.run(
        "onLeave",
        onLeave,
        () => (player.isUnknownToGame ? undefined : onLeave?.(this.room, player, reason)),
        (pending) => {
          this.members.delete(player);
          this.afterHook(pending, "onLeave", player, end);
        },
      ),
    );
    // A player can leave in the middle of a broadcast, which the game's code must not interrupt.
    queueMicrotask(() => player.afterWork(run));
  }

  /** Makes `afterLeaves` wait for a player who is about to leave. Returns the function that ends the wait. */
  expectLeave(): () => void {
    this.leaves ??= new PendingWork();
    return this.leaves.begin();
  }

  /**
   * Returns a promise of an `onLeave` that has to come before a newcomer's `onJoin`, if there is one. Until its `onLeave`
   * the game still counts a player, and may know it by its account, its seat or its name.
   */
  leaveBefore({ account, seat, name }: Identity): Promise<void> | undefined {
    const { departing, room } = this;
    const isFull = room.players.size + (departing?.size ?? 0) >= room.maxPlayers;
    for (const [player, departure] of departing ?? []) {
      const isSame = account === undefined ? player.name === name : player.account === account;
      if (isFull || isSame || (seat !== undefined && player.seat === seat)) return departure;
    }
    return undefined;
  }

  /** Calls a function when every `onLeave` so far has finished, which can be at once. */
  afterLeaves(callback: () => void): void {
    if (this.leaves === undefined) callback();
    else this.leaves.whenIdle(callback);
  }

  private afterHook(pending: Promise<unknown> | undefined, name: string, player: LivePlayer, end: () => void): void {
    if (pending === undefined) end();
    else this.context.work.waitFor(pending, name, player, end);
  }
}
