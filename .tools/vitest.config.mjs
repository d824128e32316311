import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const root = fileURLToPath(new URL("..", import.meta.url));

export default defineConfig({
  root,
  resolve: {
    // Self-imports would otherwise resolve to the build output, a second copy of every class.
    alias: [
      { find: /^zstar$/, replacement: `${root}sdk/index.ts` },
      { find: /^zstar\/(testing|walk|dialogue)$/, replacement: `${root}sdk/$1/index.ts` },
      { find: /^zstar\/protocol$/, replacement: `${root}protocol/index.ts` },
    ],
  },
  test: {
    include: ["{spec,protocol,sdk,conformance,servers,client-cli,docs}/**/*.test.ts", ".tools/**/*.test.ts"],
    tags: [{ name: "slow", description: "A long run, which `npm test` leaves to `npm run test:all`." }],
    // The conformance tests mostly wait, so even two cores can run two files.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    maxConcurrency: 8,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    coverage: { reportsDirectory: ".cache/coverage", exclude: ["**/*.fixture.ts", "**/*.json"] },
  },
});
