import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const root = fileURLToPath(new URL("..", import.meta.url));

const FOLDERS = ["spec", "protocol", "sdk", "conformance", "servers", "client-cli", "docs", ".tools"];
/** The tests of a new project run in that project, which .ci/check-package makes. */
const TEMPLATE = "client-cli/init/template";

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
  const read = (/** @type {string} */ file) => readFileSync(root + file, "utf8");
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
    include: testFiles(mode),
    tags: [{ name: "slow", description: "A long run, which `npm test` leaves to `npm run test:all`." }],
    // The conformance tests mostly wait, so even two cores can run two files.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    maxConcurrency: 8,
    // Loading the SDK anew for each file would take two fifths of `npm test`. So a worker runs one file after another, and
    // a test has to undo any change that it makes to a global or to a module.
    isolate: mode !== "quick",
    restoreMocks: true,
    unstubEnvs: true,
    unstubGlobals: true,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    coverage: { reportsDirectory: ".cache/coverage", exclude: ["**/*.fixture.ts", "**/*.json"] },
  },
}));
