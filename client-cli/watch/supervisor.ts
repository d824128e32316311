// The process that the user starts with `zstar serve --watch`. It runs none of the game's code. It owns the temporary
// store and the signals, and leaves the games' processes to a Reloader.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Log } from "../../sdk/core/log.ts";
import { describeViewer, requireFile } from "../game-module.ts";
import { type ListenFlags, runListener } from "../listening.ts";
import { abortOnInterrupt } from "../signals.ts";
import { Reloader } from "./reloader.ts";

/** Serves the game in the file `name` until SIGINT or SIGTERM, and reloads it when its files change. */
export async function superviseGame(
  name: string,
  flags: ListenFlags & { data?: string; redis?: string },
  log: Log,
): Promise<void> {
  requireFile(name);
  const hasStore = flags.data !== undefined || flags.redis !== undefined;
  const temporary = hasStore ? undefined : mkdtempSync(join(tmpdir(), "zstar-watch-"));
  const reloader = new Reloader(resolve(name), { port: flags.port, data: flags.data ?? temporary }, log);
  process.on("exit", () => {
    reloader.kill();
    if (temporary !== undefined) rmSync(temporary, { recursive: true, force: true, maxRetries: 3 });
  });
  // Dying from the signal of a closed terminal would skip the handler above.
  process.on("SIGHUP", () => process.exit(129));
  // `runListener` heeds an interrupt only once the game has started, which a broken game never does.
  const interrupted = abortOnInterrupt();
  const close = (): Promise<void> => reloader.close();
  interrupted.addEventListener("abort", close);
  const first = await reloader.started.catch(() => undefined);
  interrupted.removeEventListener("abort", close);
  if (interrupted.aborted) return;
  await runListener(
    flags,
    async () => ({ ...(await reloader.started), close }),
    (error) => error,
    first?.hasControls ? describeViewer : undefined,
  );
}
