import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

test("signatures and games give types, wrong values do not compile, and none of it needs Node's types", () => {
  const flags = [
    "--ignoreConfig",
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "--declaration",
  ];
  const compiler = spawnSync(
    process.execPath,
    [
      path("../node_modules/typescript/bin/tsc"),
      ...flags,
      path("types.fixture.ts"),
      path("react/types.fixture.ts"),
      path("game-types.fixture.ts"),
      path("call-types.fixture.ts"),
    ],
    { encoding: "utf8" },
  );
  expect([compiler.status, compiler.stdout]).toEqual([0, ""]);
});
