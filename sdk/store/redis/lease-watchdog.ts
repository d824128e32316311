import { promiseHooks } from "node:v8";
import { Worker } from "node:worker_threads";
import { withCode } from "../../../protocol/errors.ts";
import type { Log } from "../../core/log.ts";
import { messageOf } from "../../core/printable.ts";
import type { Blame, JobId, JobMonitor } from "../store.ts";
import type { RedisTarget } from "./redis-url.ts";
import { SCRIPTS } from "./scripts.ts";

const NO_JOB: JobId = [0, 0];

/**
 * The program of the worker thread. It is a string that needs only Node.js, so that it also runs in a bundled server.
 * It counts its own ticks and reads no clock. Otherwise, after the whole process had been frozen, it would blame
 * whichever job happened to be running.
 *
 * After three ticks with no message from the main thread, it renews the lease on each tick. At `maxTicks` it stops, and
 * reports the running job if that job has not changed for two ticks.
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
 * Runs a worker thread that renews the node's lease while the game's code blocks the main thread, so that a slow
 * handler does not cause a failover.
 *
 * After `maxBlockedMs` the thread records the running job in Redis and lets the lease expire. The node that takes over
 * the room skips that job, which would otherwise block one node after another. A job is also blamed for the code that
 * it schedules. That code can block the node before the job's commit, and the job would then run again.
 */
export class LeaseWatchdog implements JobMonitor {
  /** The ids of the jobs that have blocked a node for too long, as last read from Redis. */
  stalledJobs: ReadonlySet<string> = new Set();
  /** The two job ids of the current blame, in memory that both threads share. A missing id starts with 0. */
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

  /**
   * Tells the thread that the main thread is running, and which lease to renew. `scriptArguments` are the first
   * arguments of every script.
   */
  reportAlive(
    { host, port, tls, username, password, database }: RedisTarget,
    scriptArguments: readonly string[],
  ): void {
    const login: string[][] = [];
    if (password !== undefined) login.push(username === undefined ? ["AUTH", password] : ["AUTH", username, password]);
    if (database !== 0) login.push(["SELECT", `${database}`]);
    this.worker.postMessage({ host, port, tls, login, script: ["EVAL", SCRIPTS.blocked, "0", ...scriptArguments] });
  }

  check(job: JobId): void {
    if (this.stalledJobs.size > 0 && this.stalledJobs.has(job.join(":")))
      throw withCode(
        "timeout",
        new Error("this job has blocked another node until it lost its lease, so it is not run again"),
      );
  }

  async close(): Promise<void> {
    this.stopFollowingPromises();
    await this.worker.terminate();
  }

  /**
   * Carries the blame across each `await`, and returns a function that stops doing so. An `AsyncLocalStorage` would not
   * work, because the worker thread cannot read it: the shared memory must be updated at every switch.
   */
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
