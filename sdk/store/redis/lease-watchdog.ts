import { promiseHooks } from "node:v8";
import { Worker } from "node:worker_threads";
import type { Log } from "../../core/log.ts";
import { messageOf } from "../../core/printable.ts";
import type { Blame, JobId, JobMonitor } from "../store.ts";
import type { RedisTarget } from "./redis-url.ts";
import { SCRIPTS } from "./scripts.ts";

const NO_JOB: JobId = [0, 0];

/**
 * The thread's program. It is text that needs only Node.js, so that it also runs in a server that has been bundled. It
 * counts its own ticks and reads no clock, or a process that was frozen would blame the job that happened to be running.
 */
const PROGRAM = String.raw`
const { parentPort, workerData } = require("node:worker_threads");
const { runningJob, periodMs, maxTicks } = workerData;
let orders, job;
let silentTicks = 0;
let jobTicks = 0;
const encode = (words) =>
  "*" + words.length + "\r\n" + words.map((word) => "$" + Buffer.byteLength(word) + "\r\n" + word + "\r\n").join("");
function send(...more) {
  const { host, port, tls, login, script } = orders;
  const socket = require(tls ? "node:tls" : "node:net").connect({ host, port, ...tls });
  socket.setTimeout(5 * periodMs, () => socket.destroy());
  socket.on("error", () => {}).resume();
  socket.write([...login, [...script, ...more], ["QUIT"]].map(encode).join(""));
}
parentPort.on("message", (message) => {
  orders = message;
  silentTicks = 0;
});
setInterval(() => {
  const [first, second, ...origin] = runningJob;
  const running = first + ":" + second + (origin[0] === 0 ? "" : " " + origin.join(":"));
  jobTicks = job === running && runningJob[0] !== 0 ? jobTicks + 1 : 0;
  job = running;
  silentTicks++;
  if (orders === undefined || silentTicks < 3 || silentTicks > maxTicks) return;
  if (silentTicks < maxTicks) send();
  else if (jobTicks >= 2) send(job);
}, periodMs);
`;

/**
 * A thread that renews a node's lease while the game's code blocks the main thread, so that a slow handler costs no
 * failover. After `maxBlockedMs` it lets the lease run out, and first records the job that is running. The node that
 * takes the room over then skips that job, which would otherwise block one node after another. A job also answers for
 * what it has left to run later, since that can block the node before the job's commit, and the job then comes again.
 */
export class LeaseWatchdog implements JobMonitor {
  /** The jobs that have blocked a node for too long, as Redis has last listed them. */
  stalledJobs: ReadonlySet<string> = new Set();
  /** Both threads see the two ids of the blame. The first number of one that is missing is 0. */
  private readonly runningJob = new Float64Array(new SharedArrayBuffer(4 * Float64Array.BYTES_PER_ELEMENT));
  private readonly worker: Worker;
  private readonly stopFollowingPromises: () => void;
  private currentBlame: Blame | undefined;

  constructor(periodMs: number, maxBlockedMs: number, log: Log) {
    const workerData = {
      runningJob: this.runningJob,
      periodMs,
      maxTicks: Math.max(4, Math.ceil(maxBlockedMs / periodMs)),
    };
    this.worker = new Worker(PROGRAM, {
      eval: true,
      execArgv: [],
      env: { ...process.env, NODE_OPTIONS: "" },
      workerData,
    });
    this.worker.on("error", (error) =>
      log({ level: "error", message: `the watchdog has failed: ${messageOf(error)}` }),
    );
    this.worker.unref();
    this.stopFollowingPromises = this.followPromises();
  }

  get blame(): Blame | undefined {
    return this.currentBlame;
  }

  set blame(blame: Blame | undefined) {
    if (blame === this.currentBlame) return;
    this.currentBlame = blame;
    this.runningJob.set(blame?.[0] ?? NO_JOB);
    this.runningJob.set(blame?.[1] ?? NO_JOB, 2);
  }

  /** Shows that the main thread runs, and says which lease to keep. Every script starts with `scriptArguments`. */
  feed({ host, port, tls, username, password, database }: RedisTarget, scriptArguments: readonly string[]): void {
    const login: string[][] = [];
    if (password !== undefined) login.push(username === undefined ? ["AUTH", password] : ["AUTH", username, password]);
    if (database !== 0) login.push(["SELECT", `${database}`]);
    this.worker.postMessage({ host, port, tls, login, script: ["EVAL", SCRIPTS.blocked, "0", ...scriptArguments] });
  }

  check(job: JobId): void {
    if (this.stalledJobs.size > 0 && this.stalledJobs.has(job.join(":")))
      throw new Error("this has blocked another node until it lost its lease, and so it is not run again");
  }

  async close(): Promise<void> {
    this.stopFollowingPromises();
    await this.worker.terminate();
  }

  /** Keeps the blame across each `await`. The thread cannot read an `AsyncLocalStorage`, so this has to be told at once. */
  private followPromises(): () => void {
    const blames = new WeakMap<Promise<unknown>, Blame>();
    return promiseHooks.createHook({
      init: (promise) => {
        if (this.currentBlame !== undefined) blames.set(promise, this.currentBlame);
      },
      before: (promise) => {
        this.blame = blames.get(promise);
      },
      after: () => {
        this.blame = undefined;
      },
    }) as () => void;
  }
}
