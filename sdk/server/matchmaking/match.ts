// A match is a room that a matchmaking queue has sent players to. The queue (start-match.ts) and the match can be on
// different nodes, so the queue leaves the seats and their tickets in a named object, the match record. The match's
// room claims that record when it is opened.
import type { FailureCode } from "../../../protocol/errors.ts";
import type { Match, Player, Room } from "../../core/api/room.ts";
import { isSameSecret } from "../../core/secret.ts";
import { copyState } from "../../state/compare.ts";
import type { Admission } from "../../transport/admission.ts";
import type { ServerContext } from "../context.ts";
import { decodePlayerData } from "../persistence/player-data.ts";
import type { Identity } from "../players/live-player.ts";
import type { HookRunner } from "../rooms/hook-runner.ts";
import { type AccountSeat, HeldSeats } from "./held-seats.ts";

/** Who may take one seat of a match. */
interface SeatTicket {
  /** The secret that admits the seat's player. It is empty for a bot. */
  readonly ticket: string;
  /** The account of the seat's player, if its login has named one. */
  readonly account?: string | undefined;
  /** The player's encoded data. */
  readonly data: string;
}

/** The named object that a queue leaves for a match's room. */
export interface MatchRecord extends Match {
  /** One entry for each seat, in the order of `seats`. */
  readonly tickets: SeatTicket[];
  /** Whether the match's room has been opened. A record that is never claimed expires. */
  isClaimed: boolean;
  /** Whether the queue sends the seats' accounts back to this match. See held-seats.ts. */
  readonly holdsSeats?: boolean;
}

/** The parts of the name by which a player asks for a match. */
export interface MatchName {
  /** The name of the queue's room. */
  readonly queue: string;
  /** The name of the match's room, which has no ticket in it. */
  readonly room: string;
  readonly ticket: string | undefined;
}

/** The error for a room that is named like a match, but has no match record. */
export class NoSuchMatch extends Error {
  readonly code: FailureCode = "room-gone";

  constructor() {
    super("there is no such match, or it is over");
  }
}

/** Splits a name of the form `queue.MATCH` or `queue.MATCH.TICKET`. Returns undefined for any other name. */
export function parseMatchName(name: string): MatchName | undefined {
  const [, room, queue, ticket] = /^((.*)\.[\w-]{12})(?:\.([\w-]{16}))?$/s.exec(name) ?? [];
  return room === undefined ? undefined : { queue: queue as string, room, ticket };
}

const recordNameOf = (matchRoom: string): string => `zstar.match/${matchRoom}`;

/**
 * Gets or makes a match record. This cannot use `room.named`, which refuses the names that are reserved for the SDK.
 */
export function getMatchRecord(
  { named, game }: ServerContext,
  matchRoom: string,
  make?: () => MatchRecord,
): MatchRecord | undefined {
  return named.get(game, recordNameOf(matchRoom), make) as MatchRecord | undefined;
}

/** Deletes a match record, and releases the seats that are still held for its accounts. */
export function deleteMatchRecord(context: ServerContext, matchRoom: string): void {
  const record = getMatchRecord(context, matchRoom);
  if (record === undefined) return;
  heldSeatsIn(context, matchRoom).release(heldSeatsOf(matchRoom, record));
  context.named.delete(context.game, recordNameOf(matchRoom));
}

/** The seats of a match to which its queue sends their accounts back. */
export function heldSeatsOf(match: string, { tickets, holdsSeats }: MatchRecord): AccountSeat[] {
  if (!holdsSeats) return [];
  return tickets.flatMap(({ account, ticket }) => (account === undefined ? [] : [{ account, match, ticket }]));
}

function heldSeatsIn(context: ServerContext, matchRoom: string): HeldSeats {
  return new HeldSeats(context, (parseMatchName(matchRoom) as MatchName).queue);
}

/** What `Seating` uses of a match's room. */
interface MatchRoom extends Pick<Room, "name" | "players"> {
  readonly hookRunner: Pick<HookRunner, "runSoon">;
}

/** A match's own copy of its seats and tickets, by which its room decides who may come in. */
export class Seating {
  readonly match: Match;
  private readonly tickets: MatchRecord["tickets"];
  private readonly heldSeats: readonly AccountSeat[];
  private readonly context: ServerContext;

  /** Claims the match record, and so must be called in a transaction. Throws `NoSuchMatch` if there is no record. */
  constructor(context: ServerContext, matchRoom: string) {
    const record = getMatchRecord(context, matchRoom);
    if (record === undefined) throw new NoSuchMatch();
    record.isClaimed = true;
    const { queue, group, seats, tickets } = copyState(record);
    this.match = group === undefined ? { queue, seats } : { queue, group, seats };
    this.heldSeats = heldSeatsOf(matchRoom, record);
    this.tickets = tickets;
    this.context = context;
  }

  /**
   * The identity of the player whose seat a client may take. A client with a ticket is known by that ticket, and any
   * other by the account that its login has named. Undefined if no seat fits, or if the data has a class that the game
   * has lost since the ticket was made.
   */
  holderOf({ ticket, account }: Pick<Admission, "ticket" | "account">): Omit<Identity, "id"> | undefined {
    const seat = this.tickets.findIndex((entry) =>
      ticket === undefined ? account !== undefined && entry.account === account : isSameSecret(ticket, entry.ticket),
    );
    const entry = this.tickets[seat];
    if (entry === undefined) return undefined;
    const { game, log } = this.context;
    try {
      const name = this.match.seats[seat]?.name as string;
      return { seat, name, account: entry.account, data: decodePlayerData(entry.data, game.classes) };
    } catch (error) {
      log({ level: "error", message: "the data in a match's ticket cannot be read", error });
      return undefined;
    }
  }

  /** Holds or releases the seat of a player who has joined the match or left it. */
  noteSeat(room: MatchRoom, { seat: index }: Player): void {
    const seat = this.heldSeats.find(({ ticket }) => ticket === this.tickets[index as number]?.ticket);
    if (seat === undefined) return;
    void room.hookRunner.runSoon("holding a seat", undefined, () => {
      const held = heldSeatsIn(this.context, room.name);
      // The player who has left can have been replaced by another with the same ticket.
      if ([...room.players].some((player) => player.seat === index)) held.hold(seat);
      else held.release([seat]);
    });
  }
}
