// The format of the LMDB file. Each value is a CRC-32 of the key and the text, followed by the text, because LMDB
// itself does not detect corruption.
import { crc32 } from "node:zlib";
import { open, type RootDatabase } from "lmdb";
import { withCode } from "../../../protocol/errors.ts";

export type Database = RootDatabase<Buffer, Buffer>;

/** The files hold the players' resume tokens, so only their owner may read them. */
export const FILE_MODE = 0o600;

/** `overlappingSync` is off, so that a commit is on the disk by the time its promise resolves. */
export const OPEN_OPTIONS = {
  noSubdir: false,
  encoding: "binary",
  keyEncoding: "binary",
  overlappingSync: false,
  eventTurnBatching: false,
  permissionsMode: FILE_MODE,
} as const;

export function openDatabase(path: string): Database {
  return open({ ...OPEN_OPTIONS, path });
}

/** Encodes a text as a value, with its checksum in front. */
export function seal(key: Uint8Array, text: string): Buffer {
  const value = Buffer.from(`\0\0\0\0${text}`);
  value.writeUInt32LE(crc32(value.subarray(4), crc32(key)));
  return value;
}

/** Returns the text of a value. Throws `store-damaged` if its checksum is wrong. */
export function unseal(key: Uint8Array, value: Buffer): string {
  if (value.length < 4 || value.readUInt32LE() !== crc32(value.subarray(4), crc32(key)))
    throw withCode("store-damaged", new Error("a record's checksum is wrong"));
  return value.toString("utf8", 4);
}
