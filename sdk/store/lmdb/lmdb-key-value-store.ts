import { access, chmod, constants, mkdir, realpath, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { withCode } from "../../../protocol/errors.ts";
import { explainFileFailure, messageOf } from "../../core/printable.ts";
import { unavailable, wrapStoreError } from "../errors.ts";
import type { KeyValueStore } from "../local-store.ts";
import type { Records } from "../store.ts";
import { metadataFor, type StoreMetadata, type VersionedGame } from "../versions.ts";
import { damaged, inUse, REMEDY, readInChildProcess, verifyRecords } from "./lmdb-check.ts";
import { type Database, FILE_MODE, openDatabase, seal, unseal } from "./lmdb-file.ts";

/** The key of the store's {@link StoreMetadata}. */
const METADATA_KEY = "label";
/** This file exists while a new store is being created, so that an interrupted creation is not mistaken for damage. */
const CREATING = "creating";

/**
 * The folders that this process has open. LMDB locks by process, so it cannot tell two servers in one process apart.
 */
const OPEN_FOLDERS = new Set<string>();

/**
 * A {@link KeyValueStore} in a folder with an LMDB file, which `serve` opens for its `data` option. Opening checks that
 * no other server uses the folder, that the file is intact, and that the data belongs to this game.
 */
export class LmdbKeyValueStore implements KeyValueStore {
  private readonly database: Database;
  private readonly folder: string;

  private constructor(folder: string) {
    this.folder = folder;
    this.database = openDatabase(folder);
  }

  /**
   * Opens or creates the store. Rejects, and leaves the data unchanged, with `store-in-use`, `store-damaged`,
   * `store-incompatible` or, for any other cause, `store-unavailable`.
   */
  static async open(requestedFolder: string, game: VersionedGame): Promise<LmdbKeyValueStore> {
    let folder: string | undefined;
    let store: LmdbKeyValueStore | undefined;
    try {
      await mkdir(requestedFolder, { recursive: true, mode: 0o700 });
      const path = await realpath(requestedFolder);
      if (OPEN_FOLDERS.has(path)) throw inUse();
      OPEN_FOLDERS.add(path);
      folder = path;
      await prepareFiles(folder);
      store = new LmdbKeyValueStore(folder);
      await store.claim(game);
      await rm(join(folder, CREATING), { force: true });
      return store;
    } catch (error) {
      await store?.close();
      OPEN_FOLDERS.delete(folder as string);
      const cause = (error as { code?: string }).code === "EEXIST" ? "it is not a folder" : explainFileFailure(error);
      throw wrapStoreError(`cannot use the data in ${requestedFolder}: ${cause}`, error);
    }
  }

  get(key: string): string | undefined {
    const bytes = Buffer.from(key);
    const value = this.database.get(bytes);
    return value && unseal(bytes, value);
  }

  getByPrefix(prefix: string): Records {
    const start = Buffer.from(prefix);
    const range = this.database.getRange({ start, end: endOfPrefix(prefix) });
    return new Map(range.map(({ key, value }) => [key.toString("utf8", start.length), unseal(key, value)] as const));
  }

  firstKey(prefix: string, from: string): string | undefined {
    const [key] = this.database.getKeys({ start: Buffer.from(from), end: endOfPrefix(prefix), limit: 1 });
    return key?.toString();
  }

  async write(changes: ReadonlyMap<string, string | undefined>): Promise<void> {
    const { database } = this;
    try {
      await database.batch(() => {
        for (const [name, text] of changes) {
          const key = Buffer.from(name);
          if (text === undefined) void database.remove(key);
          else void database.put(key, seal(key, text));
        }
      });
    } catch (error) {
      const cause = await (error as { commitError?: Promise<never> }).commitError?.catch((reason) => reason);
      // LMDB reports a partial write as an I/O error, although the usual cause is a full disk.
      throw unavailable(`writing to ${this.folder} has failed (${messageOf(cause ?? error)}); is the disk full?`);
    }
  }

  async close(): Promise<void> {
    await this.database.close();
    OPEN_FOLDERS.delete(this.folder);
  }

  /**
   * Makes sure that no other server uses the store, verifies the records, and updates the metadata.
   *
   * LMDB's table of readers serves as the lock. The first read adds this process to the table, and the entry stops
   * counting when the process ends, even if it ends in a crash.
   */
  private async claim(game: VersionedGame): Promise<void> {
    // A server in another container can have the same process id. So before the first read, any reader means "in use".
    if (this.readerIds().length > 0) throw inUse();
    const isEmpty = this.database.getKeysCount({ limit: 1 }) === 0;
    if (this.readerIds().some((id) => id !== process.pid)) throw inUse();
    verifyRecords(this.database);
    const found = this.get(METADATA_KEY);
    if (found === undefined && !isEmpty) throw damaged("its metadata record is missing");
    const metadata = JSON.stringify(
      metadataFor(game, found === undefined ? undefined : (JSON.parse(found) as StoreMetadata)),
    );
    if (metadata !== found) await this.write(new Map([[METADATA_KEY, metadata]]));
  }

  private readerIds(): number[] {
    this.database.readerCheck();
    return Array.from(this.database.readerList().matchAll(/^\s*(\d+) /gm), ([, id]) => Number(id));
  }
}

/** The byte FF never occurs in UTF-8, so the result sorts after every key with this prefix. */
function endOfPrefix(prefix: string): Buffer {
  return Buffer.concat([Buffer.from(prefix), Buffer.of(0xff)]);
}

/**
 * Makes the store's files private, and rejects if they cannot be used. A folder with no such files is marked as new.
 */
async function prepareFiles(folder: string): Promise<void> {
  const names = ["data.mdb", "lock.mdb", CREATING];
  const [data, lock, creating] = await Promise.all(
    names.map((name) => stat(join(folder, name)).catch(() => undefined)),
  );
  for (const [name, stats] of Object.entries({ "data.mdb": data, "lock.mdb": lock })) {
    if (stats === undefined) continue;
    await access(join(folder, name), constants.R_OK | constants.W_OK);
    // Format 1 made its files readable by everyone. A file that belongs to another user keeps the mode that user chose.
    if (stats.uid === process.getuid?.() || process.getuid?.() === 0) await chmod(join(folder, name), FILE_MODE);
  }
  if (lock === undefined) await access(folder, constants.W_OK);
  if (data?.size) await readInChildProcess(folder);
  else if ((data ?? lock) !== undefined && creating === undefined)
    throw withCode("store-damaged", new Error(`its data.mdb is empty or missing; ${REMEDY}`));
  else await writeFile(join(folder, CREATING), "", { mode: FILE_MODE });
}
