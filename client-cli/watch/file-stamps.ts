// Notices changes to files by polling their metadata. Unlike `fs.watch`, that also works for a file that an editor
// replaces by renaming, for one that does not exist yet, and in a folder that is mounted into a container.
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 100;

/** A file or a folder, with a text that is different after any change to it. */
export interface StampedFile {
  readonly path: string;
  readonly stamp: string;
}

export function stampFile(path: string): StampedFile {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return { path, stamp: `${ino} ${size} ${mtimeMs} ${ctimeMs}` };
  } catch {
    return { path, stamp: "missing" };
  }
}

/**
 * Resolves when a file differs from its stamp, or when the signal aborts. It also waits until the files have stayed the
 * same for one poll, because saving can take several steps. `stamps` can grow meanwhile.
 */
export async function waitForChange(stamps: ReadonlyMap<string, string>, signal: AbortSignal): Promise<void> {
  let lastDifferences = "";
  while (!signal.aborted) {
    const differences = [...stamps.keys()]
      .map(stampFile)
      .filter(({ path, stamp }) => stamp !== stamps.get(path))
      .map(({ stamp }) => stamp)
      .join();
    if (differences !== "" && differences === lastDifferences) return;
    lastDifferences = differences;
    await sleep(POLL_MS);
  }
}
