// The message, which is the unit of everything in z*, and the standard's limits on its parts (spec/messages.md).

/** One value of type `i`, `f` or `d` (number), `l` (bigint), `s` (string) or `b` (bytes). */
export type Scalar = number | bigint | string | Uint8Array;

/** The value of one item of a signature. */
export type Value = Scalar | readonly Scalar[];

/** A z* message, the same in every encoding. */
export interface Message {
  /**
   * Together with `port`, identifies a player on a link that carries several players. It is 0 on a direct connection.
   */
  readonly address: number;
  /** The second half of the player's identity. See `address`. */
  readonly port: number;
  /** What the message is, such as `chatMSG` or `tank.hit`. */
  readonly name: string;
  /** The types of the values, such as `ii[3f`. */
  readonly signature: string;
  /** One value for each item of the signature. */
  readonly values: readonly Value[];
}

export const MAX_ADDRESS = 0xffff_ffff;
export const MAX_PORT = 0xffff;
export const MAX_COUNT = 0xffff_ffff;

/** Every reader must accept messages of up to this size (MSG-5). */
export const PORTABLE_MESSAGE_BYTES = 64 * 1024;
export const DEFAULT_MESSAGE_BYTES = 1024 * 1024;

export const NAME_RULE = "a name is a letter and then at most 63 letters, digits, `_`, `.` or `-`";

export function isName(name: unknown): name is string {
  return typeof name === "string" && /^[A-Za-z][A-Za-z0-9_.-]{0,63}$/.test(name);
}

export function isUnsigned(value: unknown, max: number): value is number {
  return typeof value === "number" && value >>> 0 === value && value <= max;
}

/** Makes a message for a direct connection, which has address and port 0. */
export function direct(name: string, signature: string, values: readonly Value[]): Message {
  return { address: 0, port: 0, name, signature, values };
}
