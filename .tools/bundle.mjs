// The last step of build.mjs. It bundles the code that uses three.js, QuickJS, React or zod, so that users need not
// install those packages, and collects the licences of everything that is bundled.
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { build } from "esbuild";

const common = /** @type {const} */ ({
  bundle: true,
  minify: true,
  metafile: true,
  legalComments: "none",
  logLevel: "error",
});
const split = /** @type {const} */ ({ ...common, format: "esm", splitting: true });

const forNode = /** @type {const} */ ({
  platform: "node",
  // Warnings from three.js's loaders would be printed over the picture in the terminal.
  drop: /** @type {["console"]} */ (["console"]),
  // pngjs loads Node's modules with `require`, which an ES module does not have.
  banner: {
    js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
  },
});
const sandboxEntry = await build({
  ...common,
  entryPoints: ["sdk/viewer/script/sandbox-entry.ts"],
  format: "esm",
  write: false,
});
const sandbox = /** @type {const} */ ({
  ...common,
  format: "esm",
  define: { SANDBOX_MODULE: JSON.stringify(sandboxEntry.outputFiles[0]?.text) },
});

// Remove the compiler's output for the modules that the bundles replace.
rmSync("dist/sdk/viewer/render", { recursive: true });
for (const name of ["sandbox-entry", "sandbox"])
  for (const extension of ["js", "d.ts"]) rmSync(`dist/sdk/viewer/script/${name}.${extension}`);
const results = await Promise.all([
  build({
    ...split,
    entryPoints: ["sdk/viewer/browser/main.ts", "sdk/viewer/browser/viewer.css"],
    outdir: "dist/viewer",
  }),
  build({ ...common, entryPoints: ["sdk/viewer/browser/assimp-worker.ts"], outdir: "dist/viewer" }),
  build({ ...sandbox, entryPoints: ["sdk/viewer/browser/script-worker.ts"], outdir: "dist/viewer" }),
  build({
    ...sandbox,
    ...forNode,
    entryPoints: ["sdk/viewer/script/thread-worker.ts"],
    outdir: "dist/sdk/viewer/script",
  }),
  build({
    ...split,
    ...forNode,
    entryPoints: ["sdk/viewer/render/software/software-renderer.ts", "sdk/viewer/render/read-file.ts"],
    outdir: "dist/sdk/viewer/render",
  }),
  // The terrain gets a bundle of its own, without the banner for Node.js, so that it also runs in a browser.
  build({ ...common, format: "esm", entryPoints: ["sdk/walk/terrain.ts"], outdir: "dist/sdk/walk" }),
  build({ ...common, format: "esm", entryPoints: ["servers/cards/schemas.ts"], outdir: "dist/servers/cards" }),
  build({
    ...common,
    format: "esm",
    entryPoints: ["servers/cards/page/main.tsx", "servers/cards/page/style/index.css"].map((path) => ({
      in: path,
      out: "cards",
    })),
    outdir: "dist/servers/cards/page",
    // Without the paths of tsconfig.json, zstar/client resolves to its build for browsers, as in a user's project.
    tsconfigRaw: { compilerOptions: { jsx: "react-jsx" } },
  }),
]);
copyFileSync("servers/cards/page/index.html", "dist/servers/cards/page/index.html");
copyFileSync("sdk/viewer/browser/index.html", "dist/viewer/index.html");
copyFileSync(
  createRequire(import.meta.url).resolve("@jitl/quickjs-wasmfile-release-sync/wasm"),
  "dist/viewer/quickjs.wasm",
);

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((path) => /^node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
const notices = [...packages].map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.replace("node_modules/", "")}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`;
});
const apache =
  "Chevrotain, in three.js's VRML loader, and jpeg-js's decoder are under the Apache License 2.0: https://www.apache.org/licenses/LICENSE-2.0\n";
writeFileSync("dist/viewer/licences.txt", [...notices, apache].join("\n"));
