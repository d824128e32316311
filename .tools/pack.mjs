// Writes the tarballs of zstar, @zstar/protocol and @zstar/client into a folder, and prints their paths.
// The two small packages are made from the same build as zstar, so all three always have the same code and version.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import ts from "typescript";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/**
 * Bundles one entry point of the build. The code is not minified, so that a user's stack traces stay readable.
 *
 * @param {string} entry @param {"neutral" | "node" | "browser"} platform @param {string} outdir
 */
async function bundle(entry, platform, outdir) {
  await build({
    absWorkingDir: root,
    entryPoints: { index: join(dist, entry) },
    outdir,
    platform,
    bundle: true,
    format: "esm",
    // A client loads `ws` and the code for UDP only when a URL needs them.
    splitting: true,
    external: ["ws"],
    logLevel: "error",
  });
}

/**
 * Copies a declaration file of the build, and every other one that it refers to.
 *
 * @param {string} entry @param {string} folder
 */
function copyTypes(entry, folder) {
  const program = ts.createProgram([join(dist, entry)], { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
  for (const { fileName } of program.getSourceFiles()) {
    const path = relative(dist, fileName);
    if (path.startsWith("..")) throw new Error(`the types of ${entry} need ${fileName}, which its package would lack`);
    cpSync(fileName, join(folder, "types", path));
  }
}

/** Each function fills a package's folder, and returns the fields of its package.json. */
const SMALL_PACKAGES = {
  /** @param {string} folder */
  async protocol(folder) {
    await bundle("protocol/index.js", "neutral", folder);
    copyTypes("protocol/index.d.ts", folder);
    return {
      description: "The codecs and connection rules of zstar, the open wire protocol for multiplayer games",
      exports: { ".": { types: "./types/protocol/index.d.ts", default: "./index.js" } },
    };
  },

  /** @param {string} folder */
  async client(folder) {
    await bundle("sdk/client-node.js", "node", join(folder, "node"));
    await bundle("sdk/client-browser.js", "browser", join(folder, "browser"));
    copyTypes("sdk/client-node.d.ts", folder);
    cpSync(join(root, "node_modules/dgram-as-promised/LICENSE"), join(folder, "node/LICENSE.dgram-as-promised"));
    return {
      description: "The client of zstar, the open wire protocol for multiplayer games, for Node.js and browsers",
      exports: {
        ".": { types: "./types/sdk/client-node.d.ts", node: "./node/index.js", default: "./browser/index.js" },
      },
      dependencies: { ws: manifest.dependencies.ws },
    };
  },
};

/** @param {string} folder @param {string} destination */
function pack(folder, destination) {
  const flags = ["--silent", "--pack-destination", destination];
  const fileName = execFileSync(process.execPath, [npm, "pack", ...flags], { cwd: folder, encoding: "utf8" }).trim();
  console.log(join(destination, fileName));
}

const [given, ...extra] = process.argv.slice(2);
const { npm_execpath: npm = "", INIT_CWD: callersFolder = "" } = process.env;
if (given === undefined || extra.length > 0 || npm === "") {
  console.error("usage: npm run pack -- DIR");
  process.exit(2);
}
// npm runs a script in the project's root, but a relative path is meant from where the command was typed.
const destination = resolve(callersFolder, given);
mkdirSync(destination, { recursive: true });

pack(root, destination);
for (const [name, fill] of Object.entries(SMALL_PACKAGES)) {
  const folder = mkdtempSync(join(tmpdir(), "zstar-pack-"));
  try {
    const { version, keywords, license, type, engines } = manifest;
    const fields = { name: `@zstar/${name}`, version, keywords, license, type, engines, ...(await fill(folder)) };
    writeFileSync(join(folder, "package.json"), `${JSON.stringify(fields, null, 2)}\n`);
    cpSync(join(root, `.tools/packages/${name}.md`), join(folder, "README.md"));
    cpSync(join(root, "LICENSE"), join(folder, "LICENSE"));
    pack(folder, destination);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
