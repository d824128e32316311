import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const root = fileURLToPath(new URL("..", import.meta.url));

const FOLDERS = ["spec", "protocol", "sdk", "conformance", "servers", "client-cli", "docs", ".tools"];
/** The tests of a new project run in that project, which .ci/check-package makes. */
const TEMPLATE = "client-cli/init/template";

/** A file that replaces a module or a global, or that measures its process, gets a process of its own. */
const NEEDS_ISOLATION = /vi\.(mock|stubGlobal)\(|memoryUsage|getActiveResourcesInfo/;

const read = (/** @type {string} */ file) => readFileSync(root + file, "utf8");

/**
 * Lists the test files for a mode. Vitest loads a file even if its tags leave out all of its tests, which takes most of a
 * second. So the mode `quick` omits the files that are slow as a whole, and the mode `slow` those with no slow test.
 *
 * @param {string} mode
 */
function testFiles(mode) {
  const files = FOLDERS.flatMap((folder) =>
    readdirSync(root + folder, { recursive: true, encoding: "utf8" }).map((file) => `${folder}/${file}`),
  ).filter((file) => file.endsWith(".test.ts") && !file.startsWith(TEMPLATE));
  if (mode === "quick") return files.filter((file) => !read(file).includes("@module-tag slow"));
  if (mode === "slow") return files.filter((file) => /@module-tag slow|"slow"/.test(read(file)));
  return files;
}

export default defineConfig(({ mode }) => ({
  root,
  resolve: {
    // Self-imports would otherwise resolve to the build output, a second copy of every class.
    alias: [
      { find: /^zstar$/, replacement: `${root}sdk/index.ts` },
      { find: /^zstar\/(react|testing|walk|dialogue)$/, replacement: `${root}sdk/$1/index.ts` },
      { find: /^zstar\/protocol$/, replacement: `${root}protocol/index.ts` },
    ],
  },
  test: {
    // Loading the SDK anew for each file would take two fifths of `npm test`, so there most files share their modules.
    // The slow tests do not, because they keep browsers and measure their processes.
    projects: [false, true].map((isolate) => ({
      extends: true,
      test: {
        name: isolate ? "isolated" : "shared",
        include: testFiles(mode).filter((file) => (mode !== "quick" || NEEDS_ISOLATION.test(read(file))) === isolate),
        isolate,
      },
    })),
    tags: [{ name: "slow", description: "A long run, which `npm test` leaves to `npm run test:all`." }],
    // Many tests wait for sockets, timers and other processes, and the slow ones most. So there are more workers than cores.
    maxWorkers: Math.max(mode === "quick" ? 2 : 3, availableParallelism() - 1),
    maxConcurrency: 8,
    restoreMocks: true,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    coverage: { reportsDirectory: ".cache/coverage", exclude: ["**/*.fixture.ts", "**/*.json"] },
  },
}));
