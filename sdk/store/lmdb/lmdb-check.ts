// Checks an LMDB store before a server uses it, and calls it damaged only on evidence of that.
import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { type Database, OPEN_OPTIONS, unseal } from "./lmdb-file.ts";

export const IN_USE = "another server is using it";
export const REMEDY = "restore it from a backup, or move it away to start anew";

/** The signals of a process that has followed a bad pointer in the file. Any other comes from outside. */
const CRASHES = ["SIGSEGV", "SIGBUS", "SIGABRT", "SIGFPE", "SIGILL", "SIGTRAP"];
const CORRUPTION =
  /MDB_(CORRUPTED|INVALID|PAGE_NOTFOUND|PANIC|CURSOR_FULL|PAGE_FULL|BAD_|INCOMPATIBLE|VERSION|PROBLEM)/;

/**
 * Reads every record, and tries a write that it takes back, since only a write reads the list of free pages. It prints why
 * if it cannot. It is text, since a server that has been bundled has no file of it.
 * It looks for other readers first, since lmdb-js waits ten seconds for one that has the same process id in another container.
 */
const PROGRAM = String.raw`
const [library, options] = process.argv.slice(1);
try {
  const { ABORT, open } = require(library);
  const database = open(JSON.parse(options));
  database.readerCheck();
  if (/^\s*\d+ /m.test(database.readerList())) throw new Error(${JSON.stringify(IN_USE)});
  for (const record of database.getRange());
  database.transactionSync(() => {
    database.putSync(Buffer.from("probe"), Buffer.alloc(0));
    return ABORT;
  });
} catch (error) {
  process.stdout.write(error.message);
  process.exitCode = 1;
}
`;

export const damaged = (evidence: string): Error => new Error(`it is damaged (${evidence}); ${REMEDY}`);

/** LMDB maps its file into memory and trusts it, so a damaged one can crash whoever reads it. Another process goes first. */
export async function readInChildProcess(folder: string): Promise<void> {
  const library = findLibrary();
  if (library === undefined) return;
  const words = ["--input-type=commonjs", "-e", PROGRAM, library, JSON.stringify({ ...OPEN_OPTIONS, path: folder })];
  try {
    await promisify(execFile)(process.execPath, words, { env: { ...process.env, NODE_OPTIONS: "" } });
  } catch (error) {
    const { stdout, signal, code } = error as { stdout?: string; signal?: string | null; code?: string | number };
    if (signal && CRASHES.includes(signal)) throw damaged(`reading it ends in ${signal}`);
    if (signal) throw new Error(`its check was interrupted by ${signal}, and nothing was changed`);
    if (stdout && CORRUPTION.test(stdout)) throw damaged(stdout);
    throw new Error(stdout || `its check could not run (${code})`, { cause: error });
  }
}

/** Throws if a record's checksum is wrong, or if records are missing. */
export function verifyRecords(database: Database): void {
  const { entryCount } = database.getStats() as { entryCount: number };
  let count = 0;
  let previous: Buffer | undefined;
  try {
    for (const { key, value } of database.getRange()) {
      unseal(key, value);
      // A page that is reached twice would otherwise stand in for one that is not reached.
      if (previous === undefined || previous.compare(key) < 0) count++;
      previous = Buffer.from(key);
    }
  } catch (error) {
    throw damaged((error as Error).message);
  }
  if (count !== entryCount) throw damaged(`it has ${count} of its ${entryCount} records`);
}

/** Undefined if a bundler has taken lmdb in and left no copy on the disk. The checksums are then the only check. */
function findLibrary(): string | undefined {
  try {
    // A bundle in CommonJS has no URL of its own.
    return createRequire(import.meta.url ?? __filename).resolve("lmdb");
  } catch {
    return undefined;
  }
}
