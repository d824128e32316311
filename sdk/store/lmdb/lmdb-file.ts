// How texts lie in an LMDB file. Each value starts with a CRC-32 of its key and its text, since LMDB checks nothing.
import { crc32 } from "node:zlib";
import { open, type RootDatabase } from "lmdb";

export type Database = RootDatabase<Buffer, Buffer>;

/** The files hold the players' resume tokens, so only their owner may read them. */
export const FILE_MODE = 0o600;

/** Without overlapping syncs, a commit is on the disk when it resolves. */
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

export function seal(key: Uint8Array, text: string): Buffer {
  const value = Buffer.from(`\0\0\0\0${text}`);
  value.writeUInt32LE(crc32(value.subarray(4), crc32(key)));
  return value;
}

export function unseal(key: Uint8Array, value: Buffer): string {
  if (value.length < 4 || value.readUInt32LE() !== crc32(value.subarray(4), crc32(key)))
    throw new Error("a record's checksum is wrong");
  return value.toString("utf8", 4);
}
