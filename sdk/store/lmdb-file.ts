// How texts lie in an LMDB file. Each value starts with a CRC-32 of its key and its text, since LMDB checks nothing.
import { crc32 } from "node:zlib";
import { open, type RootDatabase } from "lmdb";

export type Database = RootDatabase<Buffer, Buffer>;

/** Without overlapping syncs, a commit is on the disk when it resolves. */
export function openDatabase(path: string, readOnly: boolean): Database {
  return open({
    path,
    readOnly,
    noSubdir: false,
    encoding: "binary",
    keyEncoding: "binary",
    overlappingSync: false,
    eventTurnBatching: false,
  });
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
