// The two servers that are mutated: which files count as wire code, and how to build and start a mutant.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/**
 * @typedef {object} Server
 * @property {string} name The server's folder in servers/.
 * @property {string[]} files The wire code, relative to that folder.
 * @property {(file?: string, line?: string) => string} build The shell command that builds all, or one changed line.
 * @property {string} run The shell command that starts the server, with a limit on its memory.
 */

const filesIn = (/** @type {string} */ name, /** @type {string} */ folder) =>
  readdirSync(`${ROOT}servers/${name}/${folder}`).map((file) => `${folder}/${file}`);

/** These flags make a JVM start faster, and keep it to one core. */
const JVM_FLAGS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"];
const JAVAC = `javac ${JVM_FLAGS.map((flag) => `-J${flag}`).join(" ")} -proc:none`;

/** @type {Server[]} */
export const SERVERS = [
  {
    name: "c-clock",
    files: [...filesIn("c-clock", "wire"), "src/connection.c", "src/server.c"],
    // There are no sanitizers, because they would catch mutants that the runner does not.
    build: () => "make -s CFLAGS='-O1 -Werror=return-type'",
    run: "ulimit -v 500000; exec build/clock --port 0",
  },
  {
    name: "java-tetris",
    files: filesIn("java-tetris", "src/zstar").filter((file) => !file.endsWith("/Scene.java")),
    build(file, line = "") {
      if (file === undefined) return `${JAVAC} -d original src/*/*.java`;
      // The compiler copies the value of a constant into each class that uses it.
      const sources = /^\s*(public )?static final/.test(line) ? "src/*/*.java" : file;
      return `rm -rf mutant && ${JAVAC} -cp original -d mutant ${sources}`;
    },
    run: `exec java ${JVM_FLAGS.join(" ")} -Xmx256m -cp mutant:original tetris.Main --port 0`,
  },
];

const START_MS = 15_000;
const STOP_MS = 2000;
const CPU_SECONDS = 60;

/** A copy of a server in .cache/, which holds the original or one mutant at a time. */
export class Workspace {
  /** @param {Server} server */
  constructor(server) {
    this.server = server;
    this.folder = `${ROOT}.cache/mutation/${server.name}`;
  }

  async buildOriginal() {
    rmSync(this.folder, { recursive: true, force: true });
    cpSync(`${ROOT}servers/${this.server.name}`, this.folder, { recursive: true });
    await this.shell(this.server.build());
  }

  /**
   * Builds a mutant, and returns whether it compiles.
   *
   * @param {import("./mutants.mjs").Mutant} mutant
   */
  async buildMutant({ file, before, source }) {
    const path = `${this.folder}/${file}`;
    const original = readFileSync(path);
    writeFileSync(path, source());
    try {
      await this.shell(this.server.build(file, before));
      return true;
    } catch {
      return false;
    } finally {
      writeFileSync(path, original);
    }
  }

  /** Starts what was built last. A mutant that names any address but 127.0.0.1 is not contacted. */
  async start() {
    const child = spawn("sh", ["-c", `ulimit -c 0; ulimit -t ${CPU_SECONDS}; ${this.server.run}`], {
      cwd: this.folder,
      stdio: ["ignore", "pipe", "ignore"],
    });
    const kill = () => child.kill("SIGKILL");
    process.on("exit", kill);
    const exited = once(child, "exit").then(() => process.off("exit", kill));
    const killAfter = async (/** @type {number} */ milliseconds, /** @type {Promise<unknown>} */ awaited) => {
      const timer = setTimeout(kill, milliseconds);
      return awaited.finally(() => clearTimeout(timer));
    };
    const firstLine = once(createInterface(child.stdout), "line");
    const line = String(await killAfter(START_MS, Promise.race([firstLine, exited])));
    const [, url, port] = /^listening on (zstar:\/\/127\.0\.0\.1:([1-9]\d*)\/)$/.exec(line) ?? [];
    if (url === undefined) {
      kill();
      throw new Error("the server did not start");
    }
    const close = () => {
      child.kill("SIGTERM");
      return killAfter(STOP_MS, exited);
    };
    return { url, port: Number(port), close };
  }

  /** @param {string} command */
  shell(command) {
    return promisify(execFile)("sh", ["-c", command], { cwd: this.folder });
  }
}
