// @module-tag slow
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
const python = findProgram("python3");

const paths = ["README.md", ...readdirSync(join(root, "docs"), { recursive: true }).map((file) => `docs/${file}`)];
const pages = paths
  .filter((path) => path.endsWith(".md"))
  .map((path) => ({
    path,
    blocks: Array.from(
      readFileSync(join(root, path), "utf8").matchAll(/^```(\w*)\n(.*?)^```$/gms),
      ([, language, body]) => ({ language, body }),
    ),
  }));
const programs = pages.flatMap(({ blocks }) => blocks.filter(({ language }) => /^tsx?$/.test(language)));
const nameOf = ({ body }) => /^\/\/ ([\w-]+)\.tsx?\n/.exec(body)[1];
const fileOf = (program) => `${nameOf(program)}.${program.language}`;

beforeAll(async () => {
  mkdirSync(join(project, "node_modules/.bin"), { recursive: true });
  symlinkSync(root, join(project, "node_modules/zstar"));
  symlinkSync(join(root, "node_modules/zod"), join(project, "node_modules/zod"));
  symlinkSync(join(root, "node_modules/@types"), join(project, "node_modules/@types"));
  symlinkSync(MAIN, join(project, "node_modules/.bin/zstar"));
  if (nc !== undefined) symlinkSync(nc, join(project, "node_modules/.bin/nc"));
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  for (const program of programs) writeFileSync(join(project, fileOf(program)), program.body, { flag: "wx" });
  for (const { body } of pages.flatMap(({ blocks }) => blocks)) {
    const script = /^# (\w+\.(?:sh|py|scenario))\b/.exec(body)?.[1];
    if (script !== undefined) writeFileSync(join(project, script), body, { flag: "wx" });
  }
  const flags = [
    "--types",
    "node",
    "--typeRoots",
    join(root, "node_modules/@types"),
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "--jsx",
    "react-jsx",
    ...programs.map(fileOf),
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
  return launch(process.execPath, [file], { cwd: project });
}

/** A command that listens is left running. Returns the port that then stands for 7778. */
async function runCommand(command, output, secondPort) {
  const options = { cwd: project, env: { PATH: `${join(project, "node_modules/.bin")}:${process.env.PATH}` } };
  if (!output.startsWith("listening on")) {
    const { stdout, stderr } = await launch("sh", ["-c", command.replaceAll(/\b7778\b/g, secondPort)], options).done;
    expectOutput(stdout + stderr, output);
    return secondPort;
  }
  const child = launch("sh", ["-c", `exec ${command.replace("--port 7778", "--port 0")}`], options);
  const [line] = await once(createInterface({ input: child.stdout }), "line");
  expectOutput(line, output.replace("7778", "..."));
  return new URL(line.replace("listening on ", "")).port;
}

test.for(pages.filter(({ blocks }) => blocks.length > 0))(
  "the examples of $path do what they say",
  async ({ blocks }, { skip }) => {
    skip(python === undefined && blocks.some(({ language }) => language === "python"), "python3 is not installed");
    skip(nc === undefined && blocks.some(({ body }) => body.includes("| nc ")), "OpenBSD's nc is not installed");
    let { port } = blocks.some(({ body }) => body.includes("7777")) ? await zstarServe(["arcade"]) : { port: 0 };
    let secondPort = "0";
    for (const block of blocks) {
      // Of the others, the commands run the scripts, and .ci/run installs, starts and tests the package.
      // A tsx block is only compiled. .ci/check-package applies the tutorial's diff blocks to a new project.
      // The tests of HTTP run nginx with the nginx block.
      expect(["ts", "tsx", "diff", "console", "sh", "python", "text", "nginx"]).toContain(block.language);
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
          secondPort = await runCommand(command, output, secondPort);
        }
      }
    }
  },
);
