import type { ChildProcess } from "node:child_process";

/**
 * Sends a signal to the process group of a child that was spawned as `detached`: the child and the processes it has
 * started.
 */
export function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  try {
    process.kill(-(child.pid as number), signal);
  } catch {
    // The group is empty already, or this system has no groups.
    child.kill(signal);
  }
}
