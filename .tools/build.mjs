// Compiles the package into dist/.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const root = new URL("..", import.meta.url);
const compiler = createRequire(import.meta.url).resolve("typescript/bin/tsc");

rmSync(new URL("dist", root), { recursive: true, force: true });
try {
  execFileSync(process.execPath, [compiler, "-p", ".tools/tsconfig.build.json"], {
    cwd: fileURLToPath(root),
    stdio: "inherit",
  });
} catch {
  process.exit(1);
}
chmodSync(new URL("dist/client-cli/main.js", root), 0o755);
