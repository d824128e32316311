// Writes the public interface as text, so that any change to it shows in a diff: the types of each entry point, and the
// command line. generate.mjs saves these reports in .ci/api/. They are made from the build in dist/.
import { mkdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { CompilerState, Extractor, ExtractorConfig } from "@microsoft/api-extractor";

const root = fileURLToPath(new URL("..", import.meta.url));
const scratch = `${root}.cache/api-report`;

/**
 * Makes API Extractor's configuration for the entry point whose declaration file is `types`.
 *
 * @param {string} name
 * @param {string} types
 */
function configure(name, types) {
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: `${root}package.json`,
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: types,
      newlineKind: "lf",
      compiler: {
        overrideTsconfig: {
          compilerOptions: { strict: true, module: "nodenext", target: "esnext", skipLibCheck: true },
        },
      },
      apiReport: {
        enabled: true,
        reportFileName: name,
        reportFolder: scratch,
        reportTempFolder: scratch,
        includeForgottenExports: true,
      },
    },
  });
}

/**
 * Returns one report for each entry point in package.json, and one for the types that are used but not exported.
 *
 * @returns {[name: string, text: string][]}
 */
export function entryPointReports() {
  /** @type {Record<string, string | { types: string }>} */
  const exports = JSON.parse(readFileSync(`${root}package.json`, "utf8")).exports;
  const entries = Object.entries(exports)
    .map(([path, target]) => ({
      name: `zstar${path.slice(1)}`,
      types: root + (typeof target === "string" ? target.replace(/\.js$/, ".d.ts") : target.types),
    }))
    .filter(({ types }) => types.endsWith(".d.ts"));
  mkdirSync(scratch, { recursive: true });
  /** @type {CompilerState | undefined} */
  let compilerState;
  const reports = entries.map(({ name, types }) => {
    const file = name.replace("/", "-");
    const config = configure(file, types);
    compilerState ??= CompilerState.create(config, { additionalEntryPoints: entries.map((entry) => entry.types) });
    Extractor.invoke(config, {
      compilerState,
      localBuild: true,
      messageCallback(message) {
        // API Extractor prints only the messages that are not marked as handled.
        message.handled = message.logLevel !== "error";
      },
    });
    const report = readFileSync(`${scratch}/${file}.api.md`, "utf8");
    const declarations = report
      .slice(report.indexOf("```ts\n") + 6, report.lastIndexOf("```"))
      .replace(/^\/\/ (@public|\(No @packageDocumentation.*)\n/gm, "");
    return { name, file, declarations: declarations.trim().split("\n\n") };
  });
  return withoutRepeats(reports);
}

/**
 * Keeps each declaration only in the first report that exports it. Later reports re-export it by name. Declarations
 * that exports refer to, but that are not exported themselves, go into a separate report.
 *
 * @param {{ name: string, file: string, declarations: string[] }[]} reports
 * @returns {[name: string, text: string][]}
 */
function withoutRepeats(reports) {
  const isExported = (/** @type {string} */ text) => /^export /m.test(text);
  const normalise = (/** @type {string} */ text) => text.replace(/^export (?!\{)|\n?^export \{.*|^ *\/\/.*\n/gm, "");
  /** @type {Map<string, string>} */
  const firstExporters = new Map();
  /** @type {[string, string][]} */
  const files = reports.map(({ name, file, declarations }) => {
    const own = declarations.filter(isExported).map((text) => {
      const firstExporter = firstExporters.get(normalise(text));
      if (firstExporter !== undefined)
        return `export { ${/^(?:\w+ )+?(\w+)(?:[<(:]| [{=ei])/.exec(normalise(text))?.[1]} } from "${firstExporter}";`;
      firstExporters.set(normalise(text), name);
      return text;
    });
    return [file, `// ${name}\n\n${own.join("\n\n")}\n`];
  });
  const all = new Set(reports.flatMap(({ declarations }) => declarations.map(normalise)));
  return [...files, ["unexported", `${[...all].filter((text) => !firstExporters.has(text)).join("\n\n")}\n`]];
}

/** Returns a report of every subcommand with its arguments and flags. Help texts are left out. */
export async function commandLineReport() {
  /** @type {typeof import("../client-cli/commands.ts")} */
  const { createProgram } = await import(new URL("../dist/client-cli/commands.js", import.meta.url).href);
  const sections = createProgram().commands.map((command) => {
    const operands = command.registeredArguments.map((operand) => {
      const name = operand.name() + (operand.variadic ? "..." : "");
      return operand.required ? ` <${name}>` : ` [${name}]`;
    });
    const flags = command.options.map(({ flags, argChoices, defaultValue, mandatory, envVar }) => {
      const facts = [
        mandatory && "required",
        argChoices?.join(" | "),
        envVar && `or $${envVar}`,
        defaultValue !== undefined && `default ${JSON.stringify(defaultValue)}`,
      ];
      return `  ${[flags, ...facts].filter(Boolean).join("; ")}\n`;
    });
    return `zstar ${command.name()}${operands.join("")}\n${flags.sort().join("")}`;
  });
  return sections.join("\n");
}
