import { spawnSync } from "node:child_process";

/** Runs npm in a folder, and returns a text if it fails. Only a shell can start npm on Windows, so `args` must be plain words. */
export function runNpm(
  args: readonly string[],
  folder: string,
  output: "inherit" | "ignore" = "inherit",
): string | undefined {
  const command = `npm ${args.join(" ")}`;
  const { status, error } = spawnSync(command, { cwd: folder, shell: true, stdio: ["ignore", output, "inherit"] });
  if (status === 0) return undefined;
  return `npm ${args[0]} failed${error === undefined ? "" : `: ${error.message}`}`;
}
