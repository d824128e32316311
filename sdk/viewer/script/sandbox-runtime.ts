// Runs inside the sandbox, beside the script. It is no guard: the viewer checks all that comes out.

/** A request to the viewer: its kind, and its values. */
export type ScriptRequest = [kind: string, ...values: unknown[]];

/** Something for the script: its topic, and the values for the listeners. */
export type ScriptEvent = [topic: string, ...values: unknown[]];

// biome-ignore lint/suspicious/noExplicitAny: each topic has values of its own
type ScriptListener = (...values: any[]) => unknown;

const listeners = new Map<string, readonly ScriptListener[]>();
let requests: ScriptRequest[] = [];

export function request(...asked: ScriptRequest): void {
  requests.push(asked);
}

/** JSON would turn these into null. Here the error also has the script's line. */
export function checkFinite(values: readonly unknown[]): readonly unknown[] {
  for (const value of values) {
    if (Array.isArray(value)) checkFinite(value);
    else if (typeof value === "number" && !Number.isFinite(value))
      throw new TypeError(`a message cannot hold ${value}`);
  }
  return values;
}

export function describe(value: unknown): string {
  if (typeof value !== "object" || value instanceof Error) return String(value);
  return JSON.stringify(value, (_key, part) => (part instanceof Map || part instanceof Set ? [...part] : part));
}

export function listen(topic: string, listener: ScriptListener): () => void {
  if (typeof listener !== "function") throw new TypeError("a listener must be a function");
  if (!listeners.has(topic)) request("listen", topic);
  listeners.set(topic, [...(listeners.get(topic) ?? []), listener]);
  return () => void listeners.set(topic, listeners.get(topic)?.filter((other) => other !== listener) ?? []);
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
