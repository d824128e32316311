// Bundles what uses three.js, so that users need not install it: the browser viewer, and the terminal's painter.
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const common = /** @type {const} */ ({
  bundle: true,
  minify: true,
  metafile: true,
  legalComments: "none",
  logLevel: "error",
});
const split = /** @type {const} */ ({ ...common, format: "esm", splitting: true });

rmSync("dist/sdk/picture", { recursive: true });
const results = await Promise.all([
  build({ ...split, entryPoints: ["sdk/viewer/main.ts", "sdk/viewer/viewer.css"], outdir: "dist/viewer" }),
  build({ ...common, entryPoints: ["sdk/viewer/assimp-worker.ts"], outdir: "dist/viewer" }),
  build({
    ...split,
    entryPoints: ["sdk/picture/paint/painter.ts"],
    outdir: "dist/sdk/picture/paint",
    platform: "node",
    // The loaders' warnings would be written over the picture.
    drop: ["console"],
    // pngjs asks for Node's modules in the old way.
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
  }),
]);
copyFileSync("sdk/viewer/index.html", "dist/viewer/index.html");

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((path) => /^node_modules\/[^/]+/.exec(path) ?? []));
const notices = [...packages].map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.replace("node_modules/", "")}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`;
});
const apache =
  "Chevrotain, in three.js's VRML loader, and jpeg-js's decoder are under the Apache License 2.0: https://www.apache.org/licenses/LICENSE-2.0\n";
writeFileSync("dist/viewer/licences.txt", [...notices, apache].join("\n"));
