import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { scratchFolder } from "../sdk/sdk.fixture.ts";
import { requirements } from "../spec/spec.fixture.ts";

const LAYERS = ["spec", "protocol", "sdk", "conformance", "servers", "client-cli"];
const SDK_ROWS = [
  ["core"],
  ["state"],
  ["scene"],
  ["connection"],
  ["transport"],
  ["client"],
  ["react"],
  ["store"],
  ["server"],
  ["walk", "dialogue", "peers"],
  ["proxy"],
  ["tools"],
  ["testing"],
  ["viewer"],
];
const root = fileURLToPath(new URL("..", import.meta.url));
const read = (path) => readFileSync(join(root, path), "utf8");
const files = [
  "README.md",
  "CHANGELOG.md",
  ...[...LAYERS, "docs"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true }).map((file) => `${folder}/${file}`),
  ),
];
const code = files.filter((file) => file.endsWith(".ts") && !file.startsWith("docs/"));
const isSource = (file) => !/\.(test|fixture)\.ts$/.test(file);
const importsOf = (file) =>
  Array.from(
    read(file).matchAll(/(?:^import |^(?:(?:import|export) [^"\n]*|\} )from |\bimport\()"([^"]+)"/gm),
    ([, path]) => path,
  );
const layerOf = (path) => LAYERS.indexOf(path.split("/")[0]);

test("imports point only up the list of layers", () => {
  const downward = code.flatMap((file) =>
    importsOf(file)
      .filter((path) => path.startsWith(".") && layerOf(normalize(join(dirname(file), path))) > layerOf(file))
      .map((path) => `${file} imports ${path}`),
  );
  expect(downward).toEqual([]);
  expect(importsOf("sdk/core/url.ts")).toContain("../../protocol/codec.ts");
});

test("inside sdk/, a folder imports only from the rows above its own, types included", () => {
  const rowOf = (path) => SDK_ROWS.findIndex((row) => row.includes(path.split("/")[1]));
  // The entry points stand directly in sdk/, and can import from any folder.
  const inFolders = code.filter((file) => /^sdk\/.+\//.test(file) && isSource(file));
  const wrongWay = inFolders.flatMap((file) =>
    importsOf(file)
      .filter((path) => path.startsWith("."))
      .map((path) => join(dirname(file), path))
      .filter((target) => target.startsWith("sdk/") && target.split("/")[1] !== file.split("/")[1])
      .filter((target) => rowOf(target) === -1 || rowOf(target) >= rowOf(file))
      .map((target) => `${file} imports ${target}`),
  );
  expect(inFolders.filter((file) => rowOf(file) === -1)).toEqual([]);
  expect(wrongWay).toEqual([]);
});

test("no file in sdk/server/ imports itself through other files, types included", () => {
  const serverFiles = code.filter((file) => file.startsWith("sdk/server/") && isSource(file));
  const targetsOf = (file) =>
    importsOf(file)
      .map((path) => join(dirname(file), path))
      .filter((target) => serverFiles.includes(target));
  const cycles = [];
  const visited = new Set();
  const visit = (file, chain) => {
    if (chain.includes(file)) cycles.push([...chain.slice(chain.indexOf(file)), file].join(" -> "));
    if (visited.has(file)) return;
    visited.add(file);
    for (const target of targetsOf(file)) visit(target, [...chain, file]);
  };
  for (const file of serverFiles) visit(file, []);
  expect(cycles).toEqual([]);
  expect(targetsOf("sdk/server/rooms/live-room.ts")).toContain("sdk/server/rooms/tick-loop.ts");
});

test("protocol/ imports nothing from outside itself", () => {
  for (const file of code.filter((file) => file.startsWith("protocol/") && isSource(file))) {
    expect(
      importsOf(file).filter((path) => !/^\.\.?\//.test(path) || layerOf(join(dirname(file), path)) !== 1),
      file,
    ).toEqual([]);
  }
});

test("the linter refuses a clock, a timer or a host's global in protocol/", () => {
  const project = scratchFolder();
  const uses = ["setTimeout(() => {}, 1)", "new Date()", "Date.now()", "performance.now()", "globalThis.process"];
  mkdirSync(join(project, "protocol"));
  writeFileSync(join(project, "biome.json"), JSON.stringify({ ...JSON.parse(read("biome.json")), vcs: undefined }));
  writeFileSync(join(project, "protocol/clock.ts"), uses.join(";\n"));
  const biome = join(root, "node_modules/@biomejs/biome/bin/biome");
  const { stdout } = spawnSync(process.execPath, [biome, "lint", "--reporter=github"], {
    cwd: project,
    encoding: "utf8",
  });
  expect(stdout.match(/noRestrictedGlobals/g)).toHaveLength(uses.length);
});

test("the conformance runner takes no code from the SDK's codec", () => {
  const HELPERS =
    /\/sdk\/(core\/(url|clock|options|printable|random)|transport\/(dial-with-timeout|self-signed)|proxy\/host\/(start-failure|process-group))\.ts$/;
  // Scenarios test a game's rules and not the standard, so they use the SDK's client.
  for (const file of code.filter((file) => /^conformance\/(?!scenarios\/)/.test(file) && isSource(file))) {
    const outside = importsOf(file).filter(
      (path) => /\/(protocol\/(?!errors)|sdk\/)/.test(path) && !HELPERS.test(path),
    );
    const values = outside.filter((path) => !new RegExp(`^import type [^;]*"${path}";`, "m").test(read(file)));
    expect(values, file).toEqual([]);
  }
});

test("example servers use only public entry points", () => {
  for (const file of files.filter((file) => /^servers\/.*\.tsx?$/.test(file) && isSource(file))) {
    expect(
      importsOf(file).filter(
        (path) =>
          !/^(node:|zstar(\/(client|protocol|react|walk|dialogue))?$|(zod|react|react-dom\/client)$|\.\.?\/)/.test(
            path,
          ) || !normalize(join(dirname(file), path)).startsWith("servers/"),
      ),
      file,
    ).toEqual([]);
  }
});

test("every requirement that is cited exists", () => {
  const ids = new Set(requirements.map(({ id }) => id));
  const cited = files
    .filter((file) => /\.(ts|md|peggy|py|c|h|java|tcl|sml|sh)$/.test(file))
    .flatMap((file) => read(file).match(/\b(MSG|TEXT|BIN|JSON|CONN|CAR|SCENE|UDP|ROUTE|STATE|RESUME|WALK)-\d+/g) ?? []);
  expect(cited.filter((id) => !ids.has(id))).toEqual([]);
});

test("every link between documents leads to a file and a heading", () => {
  const anchorsOf = (file) =>
    Array.from(read(file).matchAll(/^#+ (.*)/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  for (const file of files.filter((file) => file.endsWith(".md"))) {
    for (const [link, path, anchor] of read(file).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)) {
      const target = path === "" ? file : join(dirname(file), path);
      expect(existsSync(join(root, target)), `${file}: ${link}`).toBe(true);
      if (anchor !== "") expect(anchorsOf(target), `${file}: ${link}`).toContain(anchor);
    }
  }
});

test("the generated files are up to date", { tags: ["slow"] }, () => {
  expect(
    spawnSync(process.execPath, [join(root, ".tools/generate.mjs"), "--check"], { encoding: "utf8" }),
  ).toMatchObject({ status: 0, stderr: "" });
});

test("every export and each of its members has a doc comment", () => {
  const reports = readdirSync(join(root, ".ci/api")).map((file) => read(`.ci/api/${file}`));
  expect(reports.join("").match(/\(undocumented\)\n.*/g)).toBeNull();
  expect(reports.join("")).toContain("export function defineGame");
});

test("every repository path that the docs name in backticks or in a diagram exists", () => {
  const folders = [...LAYERS, "docs", "bench", "\\.tools", "\\.ci"].join("|");
  const repositoryPath = new RegExp(`(?<![\\w./-])(?:${folders})/[\\w./-]*`, "g");
  const pathsIn = (page) => {
    const diagrams = page.match(/^```text\n.*?^```$/gms) ?? [];
    const spans = page.replace(/^```.*?^```$/gms, "").match(/`[^`]+`/g) ?? [];
    return [...diagrams, ...spans].flatMap((text) => text.match(repositoryPath) ?? []);
  };
  const pages = files.filter((file) => /^(README|docs\/.*)\.md$/.test(file));
  const missing = pages.flatMap((page) =>
    pathsIn(read(page))
      .filter((path) => !existsSync(join(root, path)))
      .map((path) => `${page}: ${path}`),
  );
  expect(missing).toEqual([]);
  expect(pathsIn("`node .ci/x.mjs`, `zstar/spec/y`\n```text\n(sdk/z.ts)\n```")).toEqual(["sdk/z.ts", ".ci/x.mjs"]);
});

test("the page of error codes lists every code", () => {
  const page = read("docs/reference/errors.md");
  for (const file of ["protocol/errors.ts", "protocol/wire-error.ts", "sdk/client/ending.ts"]) {
    const codes = Array.from(read(file).matchAll(/^ {2}\| "([\w-]+)"/gm), ([, code]) => code);
    expect(codes, file).not.toEqual([]);
    expect(
      codes.filter((code) => !page.includes(`\n| \`${code}\` |`)),
      file,
    ).toEqual([]);
  }
});
