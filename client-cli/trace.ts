// The flags `--trace` and `--show-secrets`. The trace itself is made in sdk/tools/trace/.
import type { Command } from "commander";
import { Tracer } from "../sdk/tools/trace/tracer.ts";

/** A trace cannot slow its connections down, so lines are dropped while this much waits for standard error. */
const MAX_UNWRITTEN_BYTES = 64 * 2 ** 20;

export interface TraceFlags {
  trace?: boolean;
  showSecrets?: boolean;
}

export function addTraceFlags(command: Command): Command {
  return command
    .option("--trace", "show the bytes on the wire, on standard error")
    .option("--show-secrets", "do not mask tokens where bytes are shown");
}

/** Returns a tracer if the flags ask for one. */
export function tracerFor({ trace, showSecrets }: TraceFlags, write = writeToStandardError): Tracer | undefined {
  return trace ? new Tracer({ write, showSecrets }) : undefined;
}

let isDropping = false;

export function writeToStandardError(lines: string): void {
  const { stderr } = process;
  const isFull = stderr.writableLength > MAX_UNWRITTEN_BYTES;
  if (!isFull) stderr.write(lines);
  else if (!isDropping) stderr.write("zstar: lines are left out here, because standard error is read too slowly\n");
  isDropping = isFull;
}
