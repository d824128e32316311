// Runs one script in the QuickJS engine. This file runs in a worker, so that even a built-in function that never
// returns cannot block the viewer.
import variant from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
  type VmCallResult,
} from "quickjs-emscripten-core";
import { messageOf } from "../../core/printable.ts";
import { SCRIPT_LIMITS } from "./limits.ts";
import { lineSuffixOf, type WorkerCommand, type WorkerReply } from "./worker-protocol.ts";

/** The bundled text of sandbox-entry.ts, which the build supplies. */
declare const SANDBOX_MODULE: string;

const PAGE_BYTES = 65_536;
/** The smallest memory that this build of QuickJS can start with, in pages. */
const INITIAL_PAGES = 256;
/**
 * QuickJS calls `poll` after every 10,000 jumps and calls. A turn is interrupted only after more polls than this. A
 * slow turn with so few polls has done little work, and was probably delayed by a busy machine.
 */
const MIN_POLLS = 20;
/**
 * A script is stopped after this many turns in a row have exceeded their time limit, however few polls they had. Such a
 * script spends its time in built-in functions, which do not poll.
 */
const MAX_LATE_TURNS = 8;
const JOBS_PER_POLL = 1000;

export async function openSandbox(wasmBinary: ArrayBuffer): Promise<Sandbox> {
  // The WebAssembly memory is capped, because the memory limit of QuickJS misses many small allocations.
  const wasmMemory = new WebAssembly.Memory({
    initial: INITIAL_PAGES,
    maximum: SCRIPT_LIMITS.memoryBytes / PAGE_BYTES,
  });
  const quiet = { print() {}, printErr() {} } as object;
  const options = { wasmBinary, wasmMemory, emscriptenModule: quiet };
  const engine = await newQuickJSWASMModuleFromVariant(newVariant(variant as unknown as QuickJSSyncVariant, options));
  return new Sandbox(engine.newContext(), wasmMemory);
}

/** A QuickJS context with limits on time, memory and stack. It answers each command from `Script` with one reply. */
export class Sandbox {
  private readonly context: QuickJSContext;
  private readonly memory: WebAssembly.Memory;
  private readonly entryModule: QuickJSHandle;
  private turn = { allowedMs: Number.POSITIVE_INFINITY, startedAt: 0, polls: 0, isOverdue: false };
  private lateTurns = 0;
  /** The promise of the script's module, while the module awaits something at its top level. */
  private loading: QuickJSHandle | undefined;

  constructor(context: QuickJSContext, memory: WebAssembly.Memory) {
    const { runtime } = context;
    this.context = context;
    this.memory = memory;
    runtime.setMaxStackSize(SCRIPT_LIMITS.stackBytes);
    runtime.setInterruptHandler(() => this.poll());
    runtime.setModuleLoader((name) =>
      name === "zstar/script"
        ? SANDBOX_MODULE
        : { error: new Error(`a script can import only zstar/script, and not ${name}`) },
    );
    this.entryModule = this.unwrap(context.evalCode('export * from "zstar/script"', "entry", { type: "module" }));
  }

  /** Runs one turn, and returns the script's requests. After a failure, the sandbox must not be used again. */
  runTurn(command: WorkerCommand): WorkerReply {
    const allowedMs = "source" in command ? SCRIPT_LIMITS.loadMs : SCRIPT_LIMITS.turnMs;
    this.turn = { allowedMs, startedAt: performance.now(), polls: 0, isOverdue: false };
    try {
      if ("source" in command) {
        this.call("prepare", JSON.stringify(command.parameters));
        this.loading = this.unwrap(this.context.evalCode(command.source, command.name, { type: "module" }));
      } else this.call("dispatch", command.events);
      this.runJobs();
      this.lateTurns = performance.now() - this.turn.startedAt > allowedMs ? this.lateTurns + 1 : 0;
      this.turn.isOverdue = this.lateTurns >= MAX_LATE_TURNS;
      if (this.turn.isOverdue) throw new Error("overdue");
      return { requests: this.call("collect", "") };
    } catch (error) {
      return { failure: this.explain(error), requests: this.collectAfterFailure() };
    }
  }

  /** Collects the requests of a failed turn if the engine still works, so that the script's printed lines are shown. */
  private collectAfterFailure(): string | undefined {
    try {
      return this.call("collect", "");
    } catch {
      return undefined;
    }
  }

  private poll(): boolean {
    const { turn } = this;
    if (turn.isOverdue) return true;
    turn.polls++;
    turn.isOverdue = turn.polls > MIN_POLLS && performance.now() - turn.startedAt > turn.allowedMs;
    return turn.isOverdue;
  }

  /**
   * Runs promise jobs in batches and checks the time between them, because a promise handler can catch an interrupt.
   */
  private runJobs(): void {
    const { context } = this;
    while (context.runtime.hasPendingJob() && !this.poll()) {
      const { error } = context.runtime.executePendingJobs(JOBS_PER_POLL);
      if (error !== undefined) this.unwrap({ error });
    }
    if (this.turn.isOverdue) throw new Error("overdue");
    const state = this.loading && context.getPromiseState(this.loading);
    if (state?.type === "rejected") this.unwrap({ error: state.error });
    if (state?.type === "fulfilled") this.loading = undefined;
  }

  private call(name: string, text: string): string {
    const { context } = this;
    const handles = [context.getProp(this.entryModule, name), context.newString(text)] as const;
    const result = this.unwrap(context.callFunction(handles[0], context.undefined, handles[1]));
    const answer = context.typeof(result) === "string" ? context.getString(result) : "";
    for (const handle of [...handles, result]) handle.dispose();
    return answer;
  }

  private unwrap(result: VmCallResult<QuickJSHandle>): QuickJSHandle {
    if (result.error === undefined) return result.value;
    const thrown = this.turn.isOverdue ? undefined : this.context.dump(result.error);
    if (typeof thrown?.message !== "string") throw new Error(`it has thrown ${JSON.stringify(thrown)}`);
    throw new Error(`${thrown.name}: ${thrown.message}${lineSuffixOf(thrown.stack)}`);
  }

  private explain(error: unknown): string {
    const text = messageOf(error);
    // With no memory left, QuickJS cannot even create its "out of memory" error. So if the memory is nearly full, any
    // failure that is not an ordinary error also counts as a lack of memory.
    const isFull = this.memory.buffer.byteLength >= 0.9 * SCRIPT_LIMITS.memoryBytes;
    if (/out of memory/.test(text) || (isFull && !/^\w+Error: /.test(text)))
      return `it needs more than ${SCRIPT_LIMITS.memoryBytes / 2 ** 20} MiB of memory`;
    if (this.turn.isOverdue) return `it has run for more than ${this.turn.allowedMs} ms at once`;
    return /stack overflow|call stack|too much recursion/i.test(text) ? "its calls are nested too deeply" : text;
  }
}
