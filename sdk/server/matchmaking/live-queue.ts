import type { Player } from "../../core/api/room.ts";
import { isRefusal } from "../../core/refusal.ts";
import type { LivePlayer } from "../players/live-player.ts";
import { Conflict } from "../transactions/transactions.ts";
import { HeldSeats } from "./held-seats.ts";
import type { QueueRules } from "./queue.ts";
import { placePlayer, whyTooLarge } from "./queue-request.ts";
import { type QueueRoom, Rounds } from "./rounds.ts";
import { sendToMatch } from "./start-match.ts";
import { StatusBoard } from "./status-board.ts";
import { type Waiter, WaitingList } from "./waiting-list.ts";

/** What admission tells a queue about a client. */
export interface QueueGreeting {
  readonly options: ReadonlyMap<string, string>;
  /** If this is set, the client may only go back to a match that it is in. */
  readonly refusal: string | undefined;
}

/**
 * A queue whose room is in memory. It lets players in and out of the `WaitingList`, and `Rounds` makes their matches.
 * The constructor and every method must be called in a transaction of the room.
 */
export class LiveQueue {
  readonly rounds: Rounds;
  private readonly room: QueueRoom;
  private readonly rules: QueueRules;
  private readonly list: WaitingList;
  private readonly board: StatusBoard;

  constructor(room: QueueRoom, rules: QueueRules) {
    this.room = room;
    this.rules = rules;
    this.list = new WaitingList(room);
    this.board = new StatusBoard(room.context, rules, this.list);
    this.rounds = new Rounds(room, rules, this.list, this.board);
    this.adoptRules();
  }

  /** Answers a greeting, which is that of a new player or of a new client that has taken a player over. */
  enter(player: Player, { options, refusal }: QueueGreeting): void {
    const { room, rules, list, board } = this;
    const { account } = player;
    const earlier = list.get(player.id);
    list.players.set(player.id, player);
    const seat =
      rules.rejoin && account !== undefined ? new HeldSeats(room.context, room.name).find(account) : undefined;
    if (seat !== undefined) {
      list.remove(player.id);
      board.welcomeBack(player);
      sendToMatch(player, seat.match, seat.ticket);
    } else if (refusal !== undefined) {
      this.refuse(player, refusal);
    } else if (this.addOrRefuse(player, options)) {
      const waiter = list.get(player.id) as Waiter;
      board.welcome(waiter, earlier !== undefined && earlier.entry.group === waiter.entry.group);
    }
    this.rounds.request();
  }

  leave({ id }: Player): void {
    this.list.remove(id);
    this.room.context.transactions.onCommit(() => this.list.players.delete(id));
    this.rounds.request();
  }

  /** A room that comes from a store can have been filled under other rules. Those who no longer fit are refused. */
  private adoptRules(): void {
    const { rules } = this;
    const { state } = this.room;
    const functions = (["group", "skill", "party"] as const).filter((name) => rules[name] !== undefined).join();
    for (const { player, entry } of this.list.all()) {
      const isTooLarge = entry.party !== undefined && whyTooLarge(rules, entry.party) !== undefined;
      if (isTooLarge || functions !== state.functions) this.refuse(player, "the rules of the queue have changed");
    }
    state.functions = functions;
    state.needed = rules.seats;
  }

  /** Returns whether the player now waits. */
  private addOrRefuse(player: Player, options: ReadonlyMap<string, string>): boolean {
    const { room, rules, list } = this;
    try {
      const replaced = room.atomically(() => list.add(player, placePlayer(rules, room, player, options)));
      if (replaced !== undefined) this.refuse(replaced, "another player has taken your place in the party");
      return true;
    } catch (error) {
      if (error instanceof Conflict) throw error;
      if (!isRefusal(error))
        room.context.log({
          level: "error",
          message: `the queue ${room.name} failed to take a player`,
          error,
          room: room.name,
        });
      this.refuse(player, isRefusal(error) ? error.message : "the queue has failed to take you");
      return false;
    }
  }

  /** Ends a player's wait with `error refused`, which a client can tell from the `bye` of a server that stops. */
  private refuse(player: Player, reason: string): void {
    this.list.remove(player.id);
    this.room.context.transactions.onCommit(() => {
      const { stream } = (player as LivePlayer).link;
      if (stream === undefined) player.kick(reason);
      else stream.session.fail("refused", reason);
    });
  }
}
