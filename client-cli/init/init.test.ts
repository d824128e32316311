// .ci/check-package installs, tests, builds and runs a new project.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../sdk/sdk.fixture.ts";
import { zstar } from "../cli.fixture.ts";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

test("the template uses the versions that zstar is tested with", () => {
  const { dependencies, devDependencies } = readJson(new URL("template/package.json", import.meta.url));
  const tested = readJson(new URL("../../package.json", import.meta.url)).devDependencies;
  const shared = Object.entries({ ...dependencies, ...devDependencies }).filter(([name]) => name in tested);
  expect(shared).not.toEqual([]);
  expect(tested).toMatchObject(Object.fromEntries(shared));
});

test("a folder that has any of the project's files is left as it was", async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, "dist"));
  writeFileSync(join(folder, "README.md"), "mine");
  symlinkSync("missing", join(folder, "Dockerfile"));
  const { status, stderr } = await zstar(["init", folder]);
  expect(stderr).toContain("it already has Dockerfile, README.md, dist;");
  expect(status).toBe(1);
  expect(readdirSync(folder)).toEqual(["Dockerfile", "README.md", "dist"]);
  expect(readFileSync(join(folder, "README.md"), "utf8")).toBe("mine");
});

test("a new project stands beside other files, and has its own zstar", { tags: ["slow"] }, async () => {
  const cwd = scratchFolder();
  const folder = join(cwd, "Ada's Game");
  mkdirSync(folder);
  writeFileSync(join(folder, "notes.txt"), "mine");
  expect((await zstar(["init", join(folder, "notes.txt")])).stderr).toContain("notes.txt is not a folder");

  const { status, stdout } = await zstar(["init", "Ada's Game", "--no-install"], "", { cwd });
  expect(status).toBe(0);
  expect(stdout).toContain("  cd 'Ada'\\''s Game'\n  npm install\n  npm run dev\n");
  expect(readdirSync(folder)).toEqual(expect.arrayContaining(["notes.txt", ".gitignore", ".dockerignore"]));
  const { name, dependencies } = readJson(join(folder, "package.json"));
  expect(name).toBe("ada-s-game");
  const tarball = dependencies.zstar.replace("file:", "");
  const packed = execFileSync("tar", ["-tf", tarball], { cwd: folder, encoding: "utf8" });
  expect(packed).toContain("package/dist/client-cli/init/template.json");
  expect(packed).not.toMatch(/\.(test|fixture)\.ts/);
});
