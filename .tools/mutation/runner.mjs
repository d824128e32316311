// Runs the conformance runner on a mutant, and stops at the first failure.

/** @type {typeof import("../../conformance/index.ts")} */
const { conform } = await import(new URL("../../dist/conformance/index.js", import.meta.url).href);

/** @typedef {import("./servers.mjs").Workspace} Workspace */
/** @typedef {"text/stream" | "binary/stream"} Variant */
/** @typedef {{ verdict: "fail" | "warning", id: string, variant: Variant }} Catch */

/** @type {Variant[]} */
const VARIANTS = ["text/stream", "binary/stream"];

/** The first run waits less than the runner's default, to save time. Every catch is confirmed with the default. */
const FIRST_TIMEOUT_MS = 2000;

/** This stands for a case's id if the runner gave up, for example because the server did not start. */
const GAVE_UP = "basics";

/**
 * Returns the first case that fails, or else the first that warns, or undefined if the server passes. A busy machine can
 * fail a correct server, so a catch counts only if it happens twice.
 *
 * @param {Workspace} workspace
 * @returns {Promise<Catch | undefined>}
 */
export async function findCatch(workspace) {
  const first = await run(workspace, VARIANTS, { timeoutMs: FIRST_TIMEOUT_MS });
  if (first === undefined) return undefined;
  // The case may fail only after the cases before it. If it passes alone, the whole run is repeated.
  return (await run(workspace, [first.variant], { only: [first.id] })) ?? (await run(workspace, VARIANTS, {}));
}

/**
 * Runs each variant on a process of its own. They run side by side, because a run mostly waits.
 *
 * @param {Workspace} workspace
 * @param {Variant[]} variants
 * @param {{ timeoutMs?: number, only?: string[] }} options
 */
async function run(workspace, variants, options) {
  const stop = new AbortController();
  /** @type {Catch[]} */
  const catches = [];
  const note = (/** @type {Catch} */ found) => {
    if (stop.signal.aborted) return;
    catches.push(found);
    if (found.verdict === "fail") stop.abort();
  };
  const runVariant = async (/** @type {Variant} */ variant) => {
    const { problems } = await conform(
      { server: () => workspace.start() },
      {
        ...options,
        variants: [variant],
        signal: stop.signal,
        onProgress(progress) {
          if (progress.kind !== "result") return;
          const { verdict, id } = progress.result;
          if (verdict === "fail" || verdict === "warning") note({ verdict, id, variant });
        },
      },
    );
    if (problems.length > 0) note({ verdict: "fail", id: GAVE_UP, variant });
  };
  await Promise.all(variants.map(runVariant));
  return catches.find(({ verdict }) => verdict === "fail") ?? catches[0];
}
