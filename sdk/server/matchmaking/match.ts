import type { Match, Room } from "../../core/api/room.ts";
import { copyState } from "../../state/compare.ts";
import { decodePlayerData } from "../persistence/player-data.ts";
import type { Identity } from "../players/live-player.ts";
import { type MatchRecord, recordOf } from "./queue-game.ts";

/** A room is named as a match, and no queue has made that. */
export class NoSuchMatch extends Error {
  constructor() {
    super("there is no such match, or it is over");
  }
}

/** The seats of a room that a queue has made. */
export class Seating {
  readonly match: Match;
  private readonly tickets: MatchRecord["tickets"];

  /** In a transaction. */
  constructor(room: Room) {
    const record = recordOf(room, room.name);
    if (record === undefined) throw new NoSuchMatch();
    record.isClaimed = true;
    const { queue, seats, tickets } = copyState(record);
    [this.match, this.tickets] = [{ queue, seats }, tickets];
  }

  holderOf(given: string | undefined): Omit<Identity, "id"> | undefined {
    const seat = this.tickets.findIndex(({ ticket }) => ticket === given);
    const data = this.tickets[seat]?.data;
    return data === undefined
      ? undefined
      : { seat, name: this.match.seats[seat]?.name as string, data: decodePlayerData(data) };
  }
}
