// `zstar init` makes a new project. template/ has its files, and create-project.ts writes them.
import type { Command } from "commander";
import { printable } from "../../sdk/core/printable.ts";
import { UsageError } from "../failure.ts";

export function addInit(program: Command): void {
  program
    .command("init")
    .summary("make a new project")
    .description("Make a project with a game, a React page, a test and a Dockerfile. No existing file is changed.")
    .argument("<folder>", "the project's folder, which is created if it is missing")
    .option("--no-install", "do not run npm install")
    .action(run);
}

async function run(folder: string, { install }: { install: boolean }): Promise<void> {
  if (folder === "") throw new UsageError("the folder's name is empty; use . for this folder");
  const { createProject } = await import("./create-project.ts");
  const { runNpm } = await import("./npm.ts");
  createProject(folder);
  process.stdout.write(`Created a project in ${printable(folder)}\n`);
  if (install) {
    const failure = runNpm(["install", "--no-fund", "--no-audit"], folder);
    if (failure !== undefined) throw new Error(`${failure}; the project is complete, so run npm install in it again`);
  }
  const steps = [folder !== "." && `cd ${quote(folder)}`, !install && "npm install", "npm run dev"].filter(Boolean);
  process.stdout.write(`\nTo play:\n\n${steps.map((step) => `  ${printable(String(step))}\n`).join("")}`);
}

/** Quotes a path, so that the user can paste it into a shell. */
function quote(path: string): string {
  if (/^[\w./][\w./-]*$/.test(path)) return path;
  if (process.platform === "win32") return `"${path}"`;
  return `'${path.replace(/^-/, "./-").replaceAll("'", "'\\''")}'`;
}
