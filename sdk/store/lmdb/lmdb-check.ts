// Checks an LMDB store before a server uses it. A store is reported as damaged only if there is evidence of damage,
// because the advice that comes with that error is to replace the data.
import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { withCode } from "../../../protocol/errors.ts";
import { unavailable } from "../errors.ts";
import { type Database, OPEN_OPTIONS, unseal } from "./lmdb-file.ts";

const IN_USE = "another server is using it";
export const REMEDY = "restore it from a backup, or move it away to start anew";

/** The signals that end a process that has followed a bad pointer in the file. Any other signal came from outside. */
const CRASHES = ["SIGSEGV", "SIGBUS", "SIGABRT", "SIGFPE", "SIGILL", "SIGTRAP"];
const CORRUPTION =
  /MDB_(CORRUPTED|INVALID|PAGE_NOTFOUND|PANIC|CURSOR_FULL|PAGE_FULL|BAD_|INCOMPATIBLE|VERSION|PROBLEM)/;

/**
 * The program of the child process. It reads every record. It also starts a write and aborts it, because only a write
 * reads the list of free pages. If anything fails, it prints the reason.
 *
 * The program is a string, because a bundled server has no separate file to run. It looks for other readers first,
 * because lmdb-js waits ten seconds for a reader in another container that has the same process id.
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

export const damaged = (evidence: string): Error =>
  withCode("store-damaged", new Error(`it is damaged (${evidence}); ${REMEDY}`));

export const inUse = (): Error => withCode("store-in-use", new Error(IN_USE));

/**
 * Reads the whole store in a child process, and rejects if that fails. LMDB maps its file into memory and trusts it, so
 * a damaged file can crash the process that reads it.
 */
export async function readInChildProcess(folder: string): Promise<void> {
  const library = findLibrary();
  if (library === undefined) return;
  const args = ["--input-type=commonjs", "-e", PROGRAM, library, JSON.stringify({ ...OPEN_OPTIONS, path: folder })];
  try {
    await promisify(execFile)(process.execPath, args, { env: { ...process.env, NODE_OPTIONS: "" } });
  } catch (error) {
    const { stdout, signal, code } = error as { stdout?: string; signal?: string | null; code?: string | number };
    if (signal && CRASHES.includes(signal)) throw damaged(`reading it ends in ${signal}`);
    if (signal) throw unavailable(`its check was interrupted by ${signal}, and nothing was changed`);
    if (stdout && CORRUPTION.test(stdout)) throw damaged(stdout);
    if (stdout === IN_USE) throw inUse();
    throw unavailable(stdout || `its check could not run (${code})`, { cause: error });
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
      // Count only keys in ascending order. Otherwise a page that is reached twice could hide a page that is missing.
      if (previous === undefined || previous.compare(key) < 0) count++;
      previous = Buffer.from(key);
    }
  } catch (error) {
    throw damaged((error as Error).message);
  }
  if (count !== entryCount) throw damaged(`it has ${count} of its ${entryCount} records`);
}

/**
 * Finds the lmdb package for the child process. Returns undefined if it is only inside a bundle, and the checksums are
 * then the only check.
 */
function findLibrary(): string | undefined {
  try {
    // A CommonJS bundle has no `import.meta.url`.
    return createRequire(import.meta.url ?? __filename).resolve("lmdb");
  } catch {
    return undefined;
  }
}
