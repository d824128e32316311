// One script in QuickJS. This runs in a worker, so that even a built-in function that never returns holds up nothing else.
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
import { lineSuffixOf, SCRIPT_LIMITS, type WorkerCommand, type WorkerReply } from "./limits.ts";

/** The text of guest.ts, from the build. */
declare const SANDBOX_MODULE: string;

const PAGE_BYTES = 65_536;
/** The least that this build of QuickJS starts with. */
const INITIAL_PAGES = 256;
/** QuickJS asks after each 10,000 jumps and calls. A turn with less work was only kept waiting by a busy machine. */
const MIN_POLLS = 20;
/** So many in a row are no accident, however few jumps they had: their time has gone into built-in functions. */
const MAX_LATE_TURNS = 8;
const JOBS_PER_POLL = 1000;

export async function openSandbox(wasmBinary: ArrayBuffer): Promise<Sandbox> {
  // QuickJS's own limit does not count many small allocations.
  const wasmMemory = new WebAssembly.Memory({
    initial: INITIAL_PAGES,
    maximum: SCRIPT_LIMITS.memoryBytes / PAGE_BYTES,
  });
  const quiet = { print() {}, printErr() {} } as object;
  const options = { wasmBinary, wasmMemory, emscriptenModule: quiet };
  const engine = await newQuickJSWASMModuleFromVariant(newVariant(variant as unknown as QuickJSSyncVariant, options));
  return new Sandbox(engine.newContext(), wasmMemory);
}

export class Sandbox {
  private readonly context: QuickJSContext;
  private readonly memory: WebAssembly.Memory;
  private readonly entryModule: QuickJSHandle;
  private turn = { allowedMs: Number.POSITIVE_INFINITY, startedAt: 0, polls: 0, isOverdue: false };
  private lateTurns = 0;
  /** The script's module, while it awaits something at its top level. */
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

  /** After a failure, the sandbox is not to be used again. */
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

  /** What it has printed before it failed, if the engine can still tell. */
  private collectAfterFailure(): string | undefined {
    try {
      return this.call("collect", "");
    } catch {
      return undefined;
    }
  }

  private poll(): boolean {
    const { turn } = this;
    turn.isOverdue ||= ++turn.polls > MIN_POLLS && performance.now() - turn.startedAt > turn.allowedMs;
    return turn.isOverdue;
  }

  /** In batches, since a promise's handler can catch an interruption and go on. */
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
    // With no memory left, QuickJS cannot even make its error.
    const isFull = this.memory.buffer.byteLength >= 0.9 * SCRIPT_LIMITS.memoryBytes;
    if (/out of memory/.test(text) || (isFull && !/^\w+Error: /.test(text)))
      return `it needs more than ${SCRIPT_LIMITS.memoryBytes / 2 ** 20} MiB of memory`;
    if (this.turn.isOverdue) return `it has run for more than ${this.turn.allowedMs} ms at once`;
    return /stack overflow|call stack|too much recursion/i.test(text) ? "its calls are nested too deeply" : text;
  }
}
