// Runs the `zstar` command inside the test's process, which takes milliseconds where a child process takes 0.4 s.
import { Readable } from "node:stream";
import { CommanderError } from "commander";
import { vi } from "vitest";
import { createProgram } from "./commands.ts";
import { EXIT_USAGE, reportFailure, UsageError } from "./failure.ts";

const SIGNALS = ["SIGINT", "SIGTERM"];

/** Works like `zstar` of cli.fixture.ts. Only one command can run at a time. */
export async function runZstar(args, input = "") {
  const output = { stdout: [], stderr: [] };
  const listeners = SIGNALS.map((signal) => process.listeners(signal));
  const spies = [
    vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([Buffer.from(input)])),
    ...Object.entries(output).map(([name, chunks]) =>
      vi.spyOn(process[name], "write").mockImplementation((data) => chunks.push(Buffer.from(data)) > 0),
    ),
  ];
  try {
    await createProgram().parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) reportFailure(error);
    if (error instanceof UsageError || error instanceof CommanderError) process.exitCode = EXIT_USAGE;
  }
  const status = process.exitCode ?? 0;
  process.exitCode = undefined;
  for (const spy of spies) spy.mockRestore();
  for (const [index, signal] of SIGNALS.entries()) {
    const added = process.listeners(signal).filter((listener) => !listeners[index].includes(listener));
    for (const listener of added) process.off(signal, listener);
  }
  const bytes = Buffer.concat(output.stdout);
  return { status, bytes, stdout: String(bytes), stderr: String(Buffer.concat(output.stderr)) };
}
