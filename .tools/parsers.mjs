// Generates parsers from the standard's grammars in spec/grammar/. The conformance runner uses them to judge what an
// implementation sends. They are generated at build time, so that Peggy is not a dependency of the package.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import peggy from "peggy";

const GRAMMARS = {
  text: ["text", "signature", "common"],
  binary: ["binary", "signature", "common"],
  datagram: ["datagram", "common"],
};

const folder = new URL("../conformance/generated/", import.meta.url);
mkdirSync(folder, { recursive: true });
for (const [name, files] of Object.entries(GRAMMARS)) {
  const sources = files.map((source) => ({
    source,
    text: readFileSync(new URL(`../spec/grammar/${source}.peggy`, import.meta.url), "utf8"),
  }));
  const code = peggy.generate(sources, { output: "source", format: "es", allowedStartRules: ["*"] });
  writeFileSync(new URL(`${name}.ts`, folder), `// @ts-nocheck\n${code}`);
}
