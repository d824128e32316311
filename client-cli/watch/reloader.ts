// Replaces a running game whenever its files change. Each version of the game has a process of its own, because
// Node.js cannot unload a module. The state and the players pass from one process to the next through the store, as
// they do in any restart.
import { deferred } from "../../sdk/core/deferred.ts";
import type { Log } from "../../sdk/core/log.ts";
import { messageOf } from "../../sdk/core/printable.ts";
import { waitForChange } from "./file-stamps.ts";
import { GameVersion } from "./game-version.ts";
import type { ErrorFields, Results, SharedOptions } from "./messages.ts";

export type FirstStart = Results["load"] & Results["start"];

export class Reloader {
  private readonly path: string;
  private readonly log: Log;
  private readonly first = deferred<FirstStart>();
  private readonly closing = new AbortController();
  /** Every process that has not ended. */
  private readonly versions = new Set<GameVersion>();
  private readonly watching: Promise<void>;
  private options: SharedOptions;
  /** The version that is serving. */
  private current: GameVersion | undefined;
  private hasStarted = false;

  constructor(path: string, options: SharedOptions, log: Log) {
    this.path = path;
    this.options = options;
    this.log = log;
    this.watching = this.watch();
  }

  /** Resolves when a version is serving for the first time. Rejects for a failure that no edit of the game can mend. */
  get started(): Promise<FirstStart> {
    return this.first.promise;
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.first.reject(new Error("stopped before the game had started"));
    await this.watching;
    await this.stopCurrent();
    await Promise.all([...this.versions].map((version) => version.exit()));
  }

  kill(): void {
    for (const version of this.versions) version.kill();
  }

  private async watch(): Promise<void> {
    while (!this.closing.signal.aborted) {
      const next = this.spawn();
      let isOutdated = false;
      const outdated = waitForChange(next.stamps, this.closing.signal).then(() => {
        isOutdated = true;
        // A version that is still loading or starting is not waited for, since it may be in an endless loop.
        if (next !== this.current) next.kill();
      });
      try {
        await this.switchTo(next);
      } catch (error) {
        if (!isOutdated && !this.closing.signal.aborted) this.reportFailure(error as ErrorFields);
        void next.exit();
      }
      await outdated;
    }
  }

  private spawn(): GameVersion {
    const version = new GameVersion(this.path);
    this.versions.add(version);
    void version.exited.then((how) => {
      this.versions.delete(version);
      if (version !== this.current) return;
      this.current = undefined;
      this.log({ level: "error", message: `${how}; waiting for a change to its files` });
    });
    return version;
  }

  /** The old version serves until the new one has loaded, and serves again if the new one cannot start. */
  private async switchTo(next: GameVersion): Promise<void> {
    const loaded = await next.request({ kind: "load" });
    const old = await this.stopCurrent();
    let listening: Results["start"];
    try {
      listening = await this.start(next);
    } catch (error) {
      // The failed process must be gone, because it could still hold the store or the port.
      await next.exit();
      if (old !== undefined) await this.restore(old);
      throw error;
    }
    void old?.exit();
    if (this.hasStarted) this.log({ level: "info", message: "reloaded the game" });
    this.hasStarted = true;
    this.first.resolve({ ...loaded, ...listening });
  }

  private async start(version: GameVersion): Promise<Results["start"]> {
    const listening = await version.request({ kind: "start", options: this.options });
    this.options = { ...this.options, port: listening.port };
    this.current = version;
    return listening;
  }

  /** Returns the version that was serving, if it can serve again. */
  private async stopCurrent(): Promise<GameVersion | undefined> {
    const version = this.current;
    this.current = undefined;
    try {
      await version?.stop();
      return version;
    } catch (error) {
      this.log({ level: "warn", message: `the game did not stop in order: ${messageOf(error)}` });
      await version?.exit();
      return undefined;
    }
  }

  private async restore(old: GameVersion): Promise<void> {
    try {
      await this.start(old);
    } catch (error) {
      this.log({ level: "error", message: `the old game cannot start again: ${messageOf(error)}` });
      await old.exit();
    }
  }

  private reportFailure(error: ErrorFields): void {
    const isAboutMachine = /^(listen|bind|getaddrinfo)$/.test(error.syscall ?? "");
    const isAboutFlags = /^(store-(in-use|damaged|unavailable)|ERR_OSSL)/.test(error.code ?? "");
    if (!this.hasStarted && (isAboutMachine || isAboutFlags)) {
      this.first.reject(error as Error);
      return;
    }
    const outcome = this.current === undefined ? "Waiting for a change to the game's files." : "The old game goes on.";
    this.log({ level: "error", message: `${error.message}\n${outcome}` });
  }
}
