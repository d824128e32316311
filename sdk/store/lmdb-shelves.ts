import { execFile } from "node:child_process";
import { mkdir, readdir, realpath, stat } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { explainFileFailure, messageOf } from "../printable.ts";
import type { CompiledGame } from "../server/compile-game.ts";
import { type Database, openDatabase, seal, unseal } from "./lmdb-file.ts";
import type { Shelves } from "./local-store.ts";
import type { Records } from "./store.ts";
import { type Label, labelFor } from "./versions.ts";

const LABEL = "label";
const IN_USE = "another server is using it";

/** LMDB's own locks are a process's, and so do not tell two servers in one process apart. */
const OPEN_FOLDERS = new Set<string>();

/** A folder with an LMDB file. */
export class LmdbShelves implements Shelves {
  private readonly database: Database;
  private readonly folder: string;

  private constructor(folder: string) {
    this.folder = folder;
    this.database = openDatabase(folder, false);
  }

  /** Rejects, with the data as it was, if that is newer, damaged, another game's or in use. */
  static async open(given: string, game: CompiledGame): Promise<LmdbShelves> {
    let [folder, shelves]: [string?, LmdbShelves?] = [];
    try {
      await mkdir(given, { recursive: true, mode: 0o700 });
      const path = await realpath(given);
      if (OPEN_FOLDERS.has(path)) throw new Error(IN_USE);
      OPEN_FOLDERS.add(path);
      folder = path;
      await checkApart(folder);
      shelves = new LmdbShelves(folder);
      await shelves.claim(game);
      return shelves;
    } catch (error) {
      await shelves?.close();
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

  under(prefix: string): Records {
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
  private async claim(game: CompiledGame): Promise<void> {
    const found = this.get(LABEL);
    this.database.readerCheck();
    const readers = Array.from(this.database.readerList().matchAll(/^\s*(\d+) /gm), ([, pid]) => Number(pid));
    if (readers.some((pid) => pid !== process.pid)) throw new Error(IN_USE);
    const label = JSON.stringify(labelFor(game, found === undefined ? undefined : (JSON.parse(found) as Label)));
    if (label !== found) await this.write(new Map([[LABEL, label]]));
  }
}

/** LMDB maps its file into memory and trusts it, so a damaged one can crash whoever reads it. Another process goes first. */
async function checkApart(folder: string): Promise<void> {
  const files = await readdir(folder);
  if (!files.includes("data.mdb") && !files.includes("lock.mdb")) return;
  const remedy = "restore it from a backup, or move it away to start anew";
  if (!files.includes("data.mdb") || (await stat(join(folder, "data.mdb"))).size === 0)
    throw new Error(`its data.mdb is empty or missing; ${remedy}`);
  const script = join(
    dirname(createRequire(import.meta.url).resolve("zstar/package.json")),
    "dist/sdk/store/lmdb-check.js",
  );
  await promisify(execFile)(process.execPath, [script, folder], { env: { ...process.env, NODE_OPTIONS: "" } }).catch(
    ({ stdout, signal, message }) => {
      if (/^(Permission|Resource temporarily)/.test(stdout))
        throw new Error(stdout.startsWith("P") ? "permission is denied" : IN_USE);
      throw new Error(`it is damaged (${signal ? `reading it ends in ${signal}` : stdout || message}); ${remedy}`);
    },
  );
}
