import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launch, MAIN, zstarServe } from "../client-cli/cli.fixture.ts";
import { findProgram } from "../sdk/sdk.fixture.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const project = mkdtempSync(join(tmpdir(), "zstar-docs-"));
const nc = findProgram("nc.openbsd");

const paths = ["README.md", ...readdirSync(join(root, "docs")).map((file) => `docs/${file}`)];
const pages = paths
  .filter((path) => path.endsWith(".md"))
  .map((path) => ({
    path,
    blocks: Array.from(
      readFileSync(join(root, path), "utf8").matchAll(/^```(\w*)\n(.*?)^```$/gms),
      ([, language, body]) => ({ language, body }),
    ),
  }));
const programs = pages.flatMap(({ blocks }) => blocks.filter(({ language }) => language === "ts"));
const nameOf = ({ body }) => /^\/\/ ([\w-]+)\.ts\n/.exec(body)[1];

beforeAll(async () => {
  mkdirSync(join(project, "node_modules/.bin"), { recursive: true });
  symlinkSync(root, join(project, "node_modules/zstar"));
  symlinkSync(MAIN, join(project, "node_modules/.bin/zstar"));
  if (nc !== undefined) symlinkSync(nc, join(project, "node_modules/.bin/nc"));
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  for (const program of programs) writeFileSync(join(project, `${nameOf(program)}.ts`), program.body, { flag: "wx" });
  const flags = [
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    ...programs.map((program) => `${nameOf(program)}.ts`),
  ];
  await promisify(execFile)(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), ...flags], {
    cwd: project,
  }).catch(({ stdout }) => expect.fail(stdout));
});

afterAll(() => rmSync(project, { recursive: true }));

/** `...` stands for any text, and alone on a line for any lines. */
function expectOutput(actual, documented) {
  const escaped = documented
    .trimEnd()
    .replace(/[\\^$*+?()[\]{}|]|\.\.\.|\./g, (found) => (found === "..." ? "[^]*" : `\\${found}`));
  expect(actual).toMatch(new RegExp(`^${escaped}\\n*$`));
}

/** Runs a compiled example, with a port in place of the default one. */
function launchExample(block, port) {
  const file = join(project, `${nameOf(block)}.js`);
  writeFileSync(file, readFileSync(file, "utf8").replaceAll("7777", port));
  return launch(process.execPath, [file]);
}

test.each(pages.filter(({ blocks }) => blocks.length > 0))(
  "the examples of $path do what they say",
  async ({ blocks }) => {
    let { port } = await zstarServe(["clock"]);
    for (const block of blocks) {
      // `sh` blocks install, start and test the package, which .ci/run does.
      expect(["ts", "console", "sh"]).toContain(block.language);
      if (block.language === "ts" && block.body.includes("listening on")) {
        const [line] = await once(createInterface({ input: launchExample(block, 0).stdout }), "line");
        port = new URL(line.replace("listening on ", "")).port;
      } else if (block.language === "ts") {
        const { status, stdout, stderr } = await launchExample(block, port).done;
        expect([status, stderr]).toEqual([0, ""]);
        expectOutput(stdout, Array.from(block.body.matchAll(/\/\/ prints: (.*)/g), ([, line]) => line).join("\n"));
      } else if (block.language === "console") {
        for (const [, command, output] of block.body
          .replaceAll("7777", port)
          .matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
          if (nc === undefined && command.includes("| nc ")) continue;
          const env = { PATH: `${join(project, "node_modules/.bin")}:${process.env.PATH}` };
          const { stdout, stderr } = await launch("sh", ["-c", command], { env }).done;
          expectOutput(stdout + stderr, output);
        }
      }
    }
  },
);
