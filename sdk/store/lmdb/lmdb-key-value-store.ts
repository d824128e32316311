import { access, chmod, constants, mkdir, realpath, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { explainFileFailure, messageOf } from "../../core/printable.ts";
import type { KeyValueStore } from "../local-store.ts";
import type { Records } from "../store.ts";
import { metadataFor, type StoreMetadata, type VersionedGame } from "../versions.ts";
import { damaged, IN_USE, REMEDY, readInChildProcess, verifyRecords } from "./lmdb-check.ts";
import { type Database, FILE_MODE, openDatabase, seal, unseal } from "./lmdb-file.ts";

const LABEL = "label";
/** This file exists while a new store is being made, so that one whose making was cut short is not taken for damaged. */
const CREATING = "creating";

/** LMDB's own locks are a process's, and so do not tell two servers in one process apart. */
const OPEN_FOLDERS = new Set<string>();

/** A folder with an LMDB file. */
export class LmdbKeyValueStore implements KeyValueStore {
  private readonly database: Database;
  private readonly folder: string;

  private constructor(folder: string) {
    this.folder = folder;
    this.database = openDatabase(folder);
  }

  /** Rejects, with the data as it was, if that is newer, damaged, another game's or in use. */
  static async open(given: string, game: VersionedGame): Promise<LmdbKeyValueStore> {
    let [folder, keyValues]: [string?, LmdbKeyValueStore?] = [];
    try {
      await mkdir(given, { recursive: true, mode: 0o700 });
      const path = await realpath(given);
      if (OPEN_FOLDERS.has(path)) throw new Error(IN_USE);
      OPEN_FOLDERS.add(path);
      folder = path;
      await prepareFiles(folder);
      keyValues = new LmdbKeyValueStore(folder);
      await keyValues.claim(game);
      await rm(join(folder, CREATING), { force: true });
      return keyValues;
    } catch (error) {
      await keyValues?.close();
      OPEN_FOLDERS.delete(folder as string);
      const cause = (error as { code?: string }).code === "EEXIST" ? "it is no folder" : explainFileFailure(error);
      throw new Error(`cannot use the data in ${given}: ${cause}`, { cause: error });
    }
  }

  get(key: string): string | undefined {
    const bytes = Buffer.from(key);
    const value = this.database.get(bytes);
    return value && unseal(bytes, value);
  }

  getByPrefix(prefix: string): Records {
    const start = Buffer.from(prefix);
    // UTF-8 has no such byte.
    const range = this.database.getRange({ start, end: Buffer.concat([start, Buffer.of(0xff)]) });
    return new Map(range.map(({ key, value }) => [key.toString("utf8", start.length), unseal(key, value)] as const));
  }

  async write(changes: ReadonlyMap<string, string | undefined>): Promise<void> {
    const { database } = this;
    try {
      await database.batch(() => {
        for (const [name, text] of changes) {
          const key = Buffer.from(name);
          void (text === undefined ? database.remove(key) : database.put(key, seal(key, text)));
        }
      });
    } catch (error) {
      const cause = await (error as { commitError?: Promise<never> }).commitError?.catch((reason) => reason);
      // LMDB reports a write that was cut short as a fault of the device.
      throw new Error(`writing to ${this.folder} has failed (${messageOf(cause ?? error)}); is the disk full?`);
    }
  }

  async close(): Promise<void> {
    await this.database.close();
    OPEN_FOLDERS.delete(this.folder);
  }

  /** Reading takes a place in LMDB's table of readers, which a process keeps until it ends, however it ends. */
  private async claim(game: VersionedGame): Promise<void> {
    // A server in another container can have this process's id, so at first even that one counts.
    if (this.readerIds().length > 0) throw new Error(IN_USE);
    const isEmpty = this.database.getKeysCount({ limit: 1 }) === 0;
    if (this.readerIds().some((id) => id !== process.pid)) throw new Error(IN_USE);
    verifyRecords(this.database);
    const found = this.get(LABEL);
    if (found === undefined && !isEmpty) throw damaged("it has no label");
    const label = JSON.stringify(
      metadataFor(game, found === undefined ? undefined : (JSON.parse(found) as StoreMetadata)),
    );
    if (label !== found) await this.write(new Map([[LABEL, label]]));
  }

  private readerIds(): number[] {
    this.database.readerCheck();
    return Array.from(this.database.readerList().matchAll(/^\s*(\d+) /gm), ([, id]) => Number(id));
  }
}

/** Makes a folder's files private, and rejects if they cannot be used. A folder with none is marked as a new store. */
async function prepareFiles(folder: string): Promise<void> {
  const names = ["data.mdb", "lock.mdb", CREATING];
  const [data, lock, creating] = await Promise.all(
    names.map((name) => stat(join(folder, name)).catch(() => undefined)),
  );
  for (const [name, stats] of Object.entries({ "data.mdb": data, "lock.mdb": lock })) {
    if (stats === undefined) continue;
    await access(join(folder, name), constants.R_OK | constants.W_OK);
    // Format 1 was written for all to read. The mode of a file that belongs to another user is that user's choice.
    if (stats.uid === process.getuid?.() || process.getuid?.() === 0) await chmod(join(folder, name), FILE_MODE);
  }
  if (lock === undefined) await access(folder, constants.W_OK);
  if (data?.size) await readInChildProcess(folder);
  else if ((data ?? lock) !== undefined && creating === undefined)
    throw new Error(`its data.mdb is empty or missing; ${REMEDY}`);
  else await writeFile(join(folder, CREATING), "", { mode: FILE_MODE });
}
