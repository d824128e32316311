import { useEffect, useReducer, useState, useSyncExternalStore } from "react";
import { invalidArgument } from "../../protocol/errors.ts";
import { CONNECTING, IDLE, type Open, type Phase, type Resource, ResourceSlot } from "./resource-slot.ts";

/**
 * Keeps a resource open while the component is mounted, and opens a new one when the dependencies change. Returns its
 * phase, and a function that starts again. `hook` names the public hook for error messages.
 */
export function useResource<T extends Resource>(
  hook: string,
  open: Open<T> | undefined,
  dependencies: readonly unknown[],
): [phase: Phase<T>, reopen: () => void] {
  if (open !== undefined && typeof open !== "function")
    throw invalidArgument(`${hook} takes a function that connects, or undefined to stay idle`);
  if (!Array.isArray(dependencies))
    throw invalidArgument(`${hook} needs an array of dependencies, which is [] if there are none`);
  const [slot] = useState(() => new ResourceSlot<T>());
  const [reopenings, reopen] = useReducer((count: number) => count + 1, 0);
  const key = [open === undefined, reopenings, ...dependencies];
  const firstPhase = open === undefined ? IDLE : CONNECTING;
  // biome-ignore lint/correctness/useExhaustiveDependencies: The caller lists what `open` depends on.
  useEffect(() => open && slot.hold(key, open), key);
  const phase = useSyncExternalStore<Phase<T>>(
    slot.subscribe,
    () => slot.phaseFor(key) ?? firstPhase,
    () => firstPhase,
  );
  return [phase, reopen];
}
