import { invalidArgument, withCode } from "../../../protocol/errors.ts";
import { describeValue, isInt32 } from "../../../protocol/validate.ts";
import type { Listing } from "../../core/api/lobby.ts";
import { refuseHidden } from "../calls/hidden-data.ts";
import type { Transactions } from "../transactions/transactions.ts";
import { frozenJsonCopy } from "./frozen-json.ts";

/** The most characters in a listing's JSON. Every client that lists the rooms is sent all of their listings. */
const MAX_LISTING_LENGTH = 2048;

/** A room's settings. All of them are JSON, and this is also the form in which a store keeps them. */
export interface SettingValues {
  /** What the game's `roomOptions` schema made of the options of the client that created the room. */
  readonly options?: unknown;
  /** The code of a private room. */
  readonly invitation?: string | undefined;
  readonly listing?: Listing | undefined;
  readonly isLocked?: boolean | undefined;
  /** The room's own limit. Null stands for Infinity, which JSON lacks. */
  readonly maxPlayers?: number | null | undefined;
}

/** The settings of a room that the lobby has not made, and whose game has changed none. */
export const NO_SETTINGS: SettingValues = Object.freeze({});

/** Holds what decides whether a room is listed and who may come in. A transaction that fails undoes its changes. */
export class RoomSettings {
  /** The object that the room was created with. By comparing it, a client learns whether it has created the room. */
  readonly initial: SettingValues;
  /** The current settings. Each change replaces this object, so a comparison by identity finds it. */
  values: SettingValues;
  private readonly transactions: Transactions;
  private readonly onChange: () => void;

  /** `onChange` is called when a change has been committed. */
  constructor(transactions: Transactions, initial: SettingValues, onChange: () => void) {
    this.transactions = transactions;
    this.initial = initial;
    this.values = initial === NO_SETTINGS ? initial : frozenJsonCopy(initial, "the settings");
    this.onChange = onChange;
  }

  setListing(given: unknown): void {
    if (given !== undefined && (typeof given !== "object" || given === null || Array.isArray(given)))
      throw invalidArgument(`room.listing must be an object or undefined, but is ${describeValue(given)}`);
    const listing = frozenJsonCopy(given, "room.listing") as Listing | undefined;
    const json = JSON.stringify(listing);
    if (listing !== undefined && json.length > MAX_LISTING_LENGTH)
      throw withCode("too-large", new RangeError(`room.listing has over ${MAX_LISTING_LENGTH} characters as JSON`));
    // A game may well set the listing in each tick.
    if (json === JSON.stringify(this.values.listing)) return;
    refuseHidden(given, "room.listing", this.transactions);
    this.change({ listing });
  }

  setLocked(isLocked: unknown): void {
    if (typeof isLocked !== "boolean")
      throw invalidArgument(`room.locked must be true or false, but is ${describeValue(isLocked)}`);
    if (isLocked !== (this.values.isLocked ?? false)) this.change({ isLocked });
  }

  setMaxPlayers(count: number): void {
    const maxPlayers = count === Number.POSITIVE_INFINITY ? null : count;
    if (maxPlayers !== null && !(isInt32(maxPlayers) && maxPlayers >= 1))
      throw invalidArgument(`room.maxPlayers must be a whole number from 1, but is ${describeValue(count)}`);
    if (maxPlayers !== this.values.maxPlayers) this.change({ maxPlayers });
  }

  private change(changes: SettingValues): void {
    const before = this.values;
    this.transactions.undo.push(() => {
      this.values = before;
    });
    this.values = { ...before, ...changes };
    this.transactions.onCommit(this.onChange);
  }
}
