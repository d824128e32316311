// Runs inside the sandbox, beside the script. It is no guard: the viewer checks all that comes out.

/** A request to the viewer: its kind, and its values. */
export type Request = [kind: string, ...values: unknown[]];

/** Something for the script: its topic, and the values for the listeners. */
export type Happening = [topic: string, ...values: unknown[]];

// biome-ignore lint/suspicious/noExplicitAny: each topic has values of its own
type Listener = (...values: any[]) => unknown;

const listeners = new Map<string, readonly Listener[]>();
let requests: Request[] = [];

export function request(...asked: Request): void {
  requests.push(asked);
}

/** JSON would turn these into null. Here the error also has the script's line. */
export function finite(values: readonly unknown[]): readonly unknown[] {
  for (const value of values) {
    if (Array.isArray(value)) finite(value);
    else if (typeof value === "number" && !Number.isFinite(value))
      throw new TypeError(`a message cannot hold ${value}`);
  }
  return values;
}

export function describe(value: unknown): string {
  if (typeof value !== "object" || value instanceof Error) return String(value);
  return JSON.stringify(value, (_key, part) => (part instanceof Map || part instanceof Set ? [...part] : part));
}

export function listen(topic: string, listener: Listener): () => void {
  if (typeof listener !== "function") throw new TypeError("a listener must be a function");
  if (!listeners.has(topic)) request("listen", topic);
  listeners.set(topic, [...(listeners.get(topic) ?? []), listener]);
  return () => void listeners.set(topic, listeners.get(topic)?.filter((other) => other !== listener) ?? []);
}

export function deliver(json: string): void {
  for (const [topic, ...values] of JSON.parse(json) as Happening[]) {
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
