// The public types for using named objects outside a room's own transactions.

/** What the task of a transaction outside a room is given. Both functions work only while the task runs. */
export interface NamedTransaction {
  /** Returns a named object, as {@link Room.named} does. `make` creates it if it does not exist. */
  named<T extends object>(name: string, make: () => T): T;
  /** Returns a named object, or undefined if it does not exist. */
  named<T extends object>(name: string): T | undefined;
  /** Deletes a named object. */
  deleteNamed(name: string): void;
}

/** Says which named objects to list. */
export interface ListNamedOptions {
  /** Lists only the names that start with this text. All names by default. */
  readonly prefix?: string | undefined;
  /** Lists only the names that come after this one. Pass the `next` of a page to get the page that follows it. */
  readonly after?: string | undefined;
  /** The most objects in the page, from 1 to 1,000. 100 by default. */
  readonly limit?: number | undefined;
}

/** One page of a listing of named objects. */
export interface NamedPage<T extends object = object> {
  /** The objects, in the order of their names' code points. Each value is a copy, and changing it has no effect. */
  readonly items: { readonly name: string; readonly value: T }[];
  /** The `after` for the next page. Undefined if this page is the last. */
  readonly next: string | undefined;
}
