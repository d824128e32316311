// What users can rely on, as text that shows every change in a diff: each entry point's types, and the command line.
import { mkdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { CompilerState, Extractor, ExtractorConfig } from "@microsoft/api-extractor";

const root = fileURLToPath(new URL("..", import.meta.url));
const scratch = `${root}.cache/api-report`;

/** @param {string} name @param {string} types */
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

/** @returns {[name: string, text: string][]} */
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
      messageCallback: (message) => Object.assign(message, { handled: message.logLevel !== "error" }),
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
 * Each declaration stands once, where it is first exported. Those that exports only refer to go to a file of their own.
 * @param {{ name: string, file: string, declarations: string[] }[]} reports
 * @returns {[name: string, text: string][]}
 */
function withoutRepeats(reports) {
  const isExported = (/** @type {string} */ text) => /^export /m.test(text);
  const bare = (/** @type {string} */ text) => text.replace(/^export (?!\{)|\n?^export \{.*|^ *\/\/.*\n/gm, "");
  /** @type {Map<string, string>} */
  const homes = new Map();
  /** @type {[string, string][]} */
  const files = reports.map(({ name, file, declarations }) => {
    const own = declarations.filter(isExported).map((text) => {
      const home = homes.get(bare(text));
      if (home !== undefined)
        return `export { ${/^(?:\w+ )+?(\w+)(?:[<(:]| [{=ei])/.exec(bare(text))?.[1]} } from "${home}";`;
      homes.set(bare(text), name);
      return text;
    });
    return [file, `// ${name}\n\n${own.join("\n\n")}\n`];
  });
  const all = new Set(reports.flatMap(({ declarations }) => declarations.map(bare)));
  return [...files, ["unexported", `${[...all].filter((text) => !homes.has(text)).join("\n\n")}\n`]];
}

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
