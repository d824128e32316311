// Lets a queue send an account back to the match that it is still in (`Queue.rejoin`). The queue and the match can be on
// different nodes, so each such seat is a named object. The queue writes it when it makes the match. The match renews
// it when the player enters, and deletes it when the player leaves.

import { createHash } from "node:crypto";
import type { ServerContext } from "../context.ts";
import { Conflict } from "../transactions/transactions.ts";

/** A seat that its player has not entered is held for this long. The others may well have given up by then. */
const ARRIVAL_MS = 30_000;

/** A seat in a match, and the account that has it. */
export interface AccountSeat {
  readonly account: string;
  /** The name of the match's room. */
  readonly match: string;
  readonly ticket: string;
}

interface HeldSeat extends Omit<AccountSeat, "account"> {
  /** The time since 1970 at which the seat is no longer held. Undefined while its player is in the match. */
  readonly until: number | undefined;
}

/** The seats that accounts hold in the matches of one queue. Every method must be called in a transaction. */
export class HeldSeats {
  private readonly context: ServerContext;
  private readonly queueRoom: string;

  constructor(context: ServerContext, queueRoom: string) {
    this.context = context;
    this.queueRoom = queueRoom;
  }

  find(account: string): Omit<AccountSeat, "account"> | undefined {
    const seat = this.read(account);
    return (seat?.until ?? Number.POSITIVE_INFINITY) > this.context.clock.date() ? seat : undefined;
  }

  /** Holds the seats of a new match, whose players have yet to enter it. */
  promise(seats: readonly AccountSeat[]): void {
    const until = this.context.clock.date() + ARRIVAL_MS;
    forEachAtOnce(seats, (seat) => this.write(seat, until));
  }

  /** Holds a seat until it is released. */
  hold(seat: AccountSeat): void {
    this.write(seat, undefined);
  }

  /** Releases seats, except where the account has since got a seat in another match. */
  release(seats: readonly AccountSeat[]): void {
    const { named, game } = this.context;
    forEachAtOnce(seats, ({ account, match }) => {
      if (this.read(account)?.match === match) named.delete(game, this.nameOf(account));
    });
  }

  private read(account: string): HeldSeat | undefined {
    const { named, game } = this.context;
    return named.get(game, this.nameOf(account), undefined) as HeldSeat | undefined;
  }

  private write({ account, match, ticket }: AccountSeat, until: number | undefined): void {
    const { named, game } = this.context;
    const seat: HeldSeat = { match, ticket, until };
    Object.assign(named.get(game, this.nameOf(account), () => ({})) as object, seat);
  }

  /** The name holds a hash, because an account can be longer than a name, and can have any characters. */
  private nameOf(account: string): string {
    return `zstar.seat/${this.queueRoom}/${createHash("sha256").update(account).digest("base64url")}`;
  }
}

/**
 * Visits every item, even if a named object has to be fetched first. The transaction then fetches all of them before it
 * runs again, and does not run once more for each.
 */
function forEachAtOnce<Item>(items: readonly Item[], visit: (item: Item) => void): void {
  let conflict: Conflict | undefined;
  for (const item of items) {
    try {
      visit(item);
    } catch (error) {
      if (!(error instanceof Conflict)) throw error;
      conflict = error;
    }
  }
  if (conflict !== undefined) throw conflict;
}
