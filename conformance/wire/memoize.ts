const MAX_CHARACTERS = 4 << 20;

/**
 * Caches the results of a pure function. A server sends the same scene on each of a run's hundred connections, and the
 * generated parsers are too slow to parse it every time.
 */
export function memoize<T>(compute: (input: string) => T): (input: string) => T {
  const known = new Map<string, T>();
  let characters = 0;
  return (input) => {
    if (known.has(input)) return known.get(input) as T;
    characters += input.length;
    if (characters > MAX_CHARACTERS) {
      known.clear();
      characters = input.length;
    }
    const result = compute(input);
    known.set(input, result);
    return result;
  };
}
