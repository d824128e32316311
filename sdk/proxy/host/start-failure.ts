import { statSync } from "node:fs";
import { resolve } from "node:path";

/**
 * Explains why a program could not be started. The operating system gives the same error code for several different
 * mistakes, so this looks at the files.
 */
export function explainStartFailure(file: string, cwd: string | undefined, error: NodeJS.ErrnoException): string {
  if (error.code !== "ENOENT" && error.code !== "EACCES") return error.message;
  if (cwd !== undefined && kindOf(cwd) !== "folder") return `there is no folder ${cwd}`;
  const kind = kindOf(resolve(cwd ?? "", file));
  if (kind === "folder") return "it is a folder";
  if (kind === "file" && !file.includes("/")) return `it is not on the PATH; write ./${file}, or name its interpreter`;
  if (error.code === "EACCES") return "it is not executable; use chmod +x, or name its interpreter, as in `sh game.sh`";
  if (kind === "file") return "the interpreter in its first line is missing, or that line ends in CRLF";
  return `there is no such program${file.includes(" ") ? "; give it and its arguments as separate words" : ""}`;
}

function kindOf(path: string): "file" | "folder" | undefined {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return undefined;
  }
}
