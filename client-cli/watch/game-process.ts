// The process that holds one version of a watched game. It loads, starts and stops the game when its supervisor says
// so. After a stop it can start again, which it does if the next version fails to start.
import { spawnSync } from "node:child_process";
import { on } from "node:events";
import { statSync } from "node:fs";
import { messageOf } from "../../sdk/core/printable.ts";
import type { Listener } from "../../sdk/index.ts";
import { describeErrorLocation, enableTypeScript, type LoadedGame, loadModule, NO_LOCATION } from "../game-module.ts";
import { trackImports } from "./imports.ts";
import { GAME_PROCESS_VARIABLE, type Report, type Request, type Results, type SharedOptions } from "./messages.ts";

/** How many files are searched for a syntax error. Each takes a process of its own. */
const MAX_CHECKED_FILES = 5;

/** Answers the supervisor's requests until the supervisor disconnects or dies. */
export async function runGameProcess(
  name: string,
  start: (loaded: LoadedGame, options: SharedOptions) => Promise<Listener>,
): Promise<void> {
  delete process.env[GAME_PROCESS_VARIABLE];
  // A terminal signals the whole process group, but only the supervisor decides when the game stops.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
  let loaded: LoadedGame;
  let server: Listener | undefined;

  const answer = async (request: Request): Promise<Results[keyof Results]> => {
    if (request.kind === "load") {
      loaded = await loadAndReportFiles(name);
      return { hasControls: loaded.game.controls !== undefined };
    }
    if (request.kind === "start") {
      server = await start(loaded, request.options);
      return { url: server.url, port: server.port };
    }
    await server?.close();
    server = undefined;
    return undefined;
  };

  const orphaned = new Promise((resolve) => process.once("disconnect", resolve));
  const answerAll = async (): Promise<void> => {
    for await (const [request] of on(process, "message")) {
      try {
        report({ zstar: "result", result: await answer(request) });
      } catch (error) {
        const { code, syscall, address } = Object(error);
        const location = request.kind === "load" ? "" : describeErrorLocation(error);
        report({ zstar: "error", error: { message: messageOf(error) + location, code, syscall, address } });
      }
    }
  };
  if (process.connected) await Promise.race([answerAll(), orphaned]);
  await server?.close();
}

function report(message: Report): void {
  // Sending fails only if the supervisor has gone, and this process then ends anyway.
  process.send?.(message, () => {});
}

async function loadAndReportFiles(name: string): Promise<LoadedGame> {
  // The hooks that are added last run first, so the tracker sees the files that TypeScript's loader has chosen.
  await enableTypeScript(name);
  const paths = new Set<string>();
  const flush = trackImports((files) => {
    for (const file of files) {
      if (!paths.has(file.path)) report({ zstar: "file", file });
      paths.add(file.path);
    }
  });
  try {
    return await loadModule(name).finally(flush);
  } catch (error) {
    const message = messageOf(error);
    const location = message.endsWith(NO_LOCATION) ? findSyntaxError([...paths]) : undefined;
    throw location === undefined ? error : new Error(`${message.slice(0, -NO_LOCATION.length)} (${location})`);
  }
}

/** Node's error for bad syntax in an ES module names no file, so this checks the files that were saved last. */
function findSyntaxError(paths: readonly string[]): string | undefined {
  const savedAt = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const newest = paths.filter((path) => /\.m?js$/.test(path)).sort((one, other) => savedAt(other) - savedAt(one));
  for (const path of newest.slice(0, MAX_CHECKED_FILES)) {
    const { stderr } = spawnSync(process.execPath, ["--check", path], { encoding: "utf8" });
    const location = stderr.split(/\r?\n/).find((line) => line.startsWith(`${path}:`));
    if (location !== undefined) return location;
  }
  return undefined;
}
