import type { ChildProcess } from "node:child_process";

/** Signals a child that was spawned as `detached`, and all that it has started. */
export function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  try {
    process.kill(-(child.pid as number), signal);
  } catch {
    // The group is empty already, or this system has no groups.
    child.kill(signal);
  }
}
