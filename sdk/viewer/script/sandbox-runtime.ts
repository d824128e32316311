// The runtime behind `zstar/script`, which runs inside the sandbox. It passes events to the script's listeners, and
// collects the script's requests. It is not a security boundary: the viewer validates every request (script.ts).

import { invalidArgument } from "../../../protocol/errors.ts";

/** A request to the viewer: its kind, and its values. */
export type ScriptRequest = [kind: string, ...values: unknown[]];

/** An event for the script: its topic, and the arguments for the listeners. */
export type ScriptEvent = [topic: string, ...values: unknown[]];

// biome-ignore lint/suspicious/noExplicitAny: each topic has values of its own
type ScriptListener = (...values: any[]) => unknown;

const listeners = new Map<string, readonly ScriptListener[]>();
let requests: ScriptRequest[] = [];

export function request(...asked: ScriptRequest): void {
  requests.push(asked);
}

/** Refuses NaN and infinities, which JSON would turn into null. Throwing here gives the error the script's line. */
export function checkFinite(values: readonly unknown[]): readonly unknown[] {
  for (const value of values) {
    if (Array.isArray(value)) checkFinite(value);
    else if (typeof value === "number" && !Number.isFinite(value))
      throw invalidArgument(`a message cannot hold ${value}`);
  }
  return values;
}

export function describe(value: unknown): string {
  if (typeof value !== "object" || value instanceof Error) return String(value);
  return JSON.stringify(value, (_key, part) => (part instanceof Map || part instanceof Set ? [...part] : part));
}

export function checkListener(listener: unknown): void {
  if (typeof listener !== "function") throw invalidArgument("a listener must be a function");
}

export function listen(topic: string, listener: ScriptListener): () => void {
  checkListener(listener);
  if (!listeners.has(topic)) request("listen", topic);
  listeners.set(topic, [...(listeners.get(topic) ?? []), listener]);
  return () => {
    listeners.set(topic, listeners.get(topic)?.filter((other) => other !== listener) ?? []);
  };
}

export function dispatch(json: string): void {
  for (const [topic, ...values] of JSON.parse(json) as ScriptEvent[]) {
    for (const listener of listeners.get(topic) ?? []) {
      const result = listener(...values);
      if (result instanceof Promise) result.catch((error) => request("fail", String(error), String(error?.stack)));
    }
  }
}

export function collect(): string {
  const json = JSON.stringify(requests);
  requests = [];
  return json;
}
