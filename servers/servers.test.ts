// Checks every server against what servers.json claims for it. The table in the docs is made from that file too.
// @module-tag slow
import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { conform, runScenarios, scenarioTextReport, textReport } from "../conformance/index.ts";
import { findProgram, REQUIRES_TOOLS } from "../sdk/sdk.fixture.ts";

const root = fileURLToPath(new URL(".", import.meta.url));
const servers = JSON.parse(readFileSync(join(root, "servers.json"), "utf8"));
const scratch = mkdtempSync(join(tmpdir(), "zstar-servers-"));
const env = { PYTHONDONTWRITEBYTECODE: "1", PYTHONUNBUFFERED: undefined };
const BY_VARIANT = ["binary", "datagram"];
const LONG = 300_000;
/** The cases whose outcome depends on the SDK's codec and transport alone, whatever game it serves. */
const SDK_ONLY = [
  "values",
  "text",
  "binary",
  "reads",
  "limits",
  "handshake",
  "moving",
  "datagrams",
  "backlog",
  "wear",
  "isolation",
];
const HOST = [process.execPath, join(root, "../dist/client-cli/main.js"), "host", "--port", "0", "--"];

// In German, 1.5 is written 1,5.
beforeAll(async () => {
  if (findProgram("localedef") === undefined) return;
  const made = promisify(execFile)("localedef", ["-i", "de_DE", "-f", "UTF-8", join(scratch, "de_DE.UTF-8")]);
  await made.then(
    () => Object.assign(env, { LOCPATH: scratch, LC_ALL: "de_DE.UTF-8" }),
    (error) =>
      REQUIRES_TOOLS ? Promise.reject(error) : console.warn("There is no German locale to run the servers in."),
  );
});

afterAll(() => rmSync(scratch, { recursive: true }));

test("servers.json lists every folder but the one that games share", () => {
  const folders = readdirSync(root, { withFileTypes: true }).filter(
    (entry) => entry.isDirectory() && entry.name !== "common",
  );
  expect(servers.map(({ folder }) => folder).sort()).toEqual(folders.map(({ name }) => name).sort());
});

for (const {
  folder,
  language,
  needs,
  build,
  run,
  hosted,
  adapter,
  check = [],
  variants = [],
  profiles,
  warnings = {},
} of servers) {
  const cwd = join(root, folder);
  const fill = (command) =>
    command.map((word) =>
      word === "{data}" ? mkdtempSync(join(scratch, "data-")) : word.replace("{build}", join(scratch, folder)),
    );
  const execute = (command) => {
    const [file, ...args] = fill(command);
    return promisify(execFile)(file, args, { cwd, env: { ...process.env, ...env } }).then(
      () => "passes",
      ({ message, stdout }) => message + stdout,
    );
  };
  const passes = async (expect, subject, options) => {
    const report = await conform(subject, { cwd, env, strict: true, timeoutMs: 30_000, ...options });
    expect(report.ok, textReport(report)).toBe(true);
    // A leak is reported only at the exit.
    expect(report.standardError).not.toMatch(/Sanitizer|runtime error|Traceback|Exception/);
    return report;
  };
  // A claim of binary or datagram would add variants to a run, so those two are compared with the variants that pass.
  const claims = profiles.filter((name) => !BY_VARIANT.includes(name));
  const hasItsProfiles = async (expect, subject, options) => {
    const report = await passes(expect, subject, { ...options, profiles: claims });
    // A run that skips cases cannot meet a profile, but it still fails for a claimed one that is missing.
    const best = options.skip.length > 0 ? "untested" : "met";
    for (const { name, status } of report.profiles.filter(({ name }) => !BY_VARIANT.includes(name))) {
      expect(status, name).toBe(claims.includes(name) ? best : "lacking");
    }
    expect(profiles.filter((name) => BY_VARIANT.includes(name))).toEqual(
      BY_VARIANT.filter((name) => variants.some((variant) => variant.includes(name))),
    );
    return report;
  };
  const missing = needs.filter((name) => findProgram(name) === undefined);
  if (missing.length > 0) console.warn(`servers/${folder} is skipped: ${missing.join(" and ")} must be on the PATH.`);

  describe.skipIf(missing.length > 0).concurrent(folder, { timeout: LONG }, () => {
    if (build) beforeAll(async () => expect(await execute(build)).toBe("passes"), LONG);

    // The SDK treats all variants alike, so they are divided among its games. The next test tries the basics on each.
    const turn = servers.findIndex((server) => server.folder === folder) % variants.length;
    const isShared = language === "TypeScript" && process.env.ALL_VARIANTS === undefined;
    test.for(variants.filter((_, at) => !isShared || at === turn))(
      "passes the runner on %s",
      async (variant, { expect }) => {
        // The SDK's own tests run the slow cases, and those in which the game has no part.
        const skip = isShared ? SDK_ONLY : [];
        const options = { variants: [variant], slow: !isShared, skip, knownFailures: Object.keys(warnings) };
        const { counts } = await hasItsProfiles(expect, { server: fill(run) }, options);
        expect(counts.fail).toEqual(0);
        expect(counts.pass).toBeGreaterThan(40);
      },
    );

    if (run) {
      test("offers no variant that it does not claim", async ({ expect }) => {
        const options = { variants: "all", only: ["basics"], knownFailures: Object.keys(warnings) };
        const report = await passes(expect, { server: fill(run) }, options);
        expect(report.variants.filter(({ absence }) => absence === undefined).map(({ name }) => name)).toEqual(
          variants,
        );
      });
    } else {
      test("passes the runner as a program", ({ expect }) => passes(expect, { program: hosted }));
      test("passes the runner behind a host", ({ expect }) =>
        hasItsProfiles(expect, { server: [...HOST, ...hosted] }, { skip: folder === "sh-guess" ? [] : SDK_ONLY }));
    }

    test("passes its scenario", async ({ expect }) => {
      const subject = run ? { server: fill(run) } : { program: hosted };
      const report = await runScenarios(subject, [join(cwd, `${folder}.scenario`)], { cwd, env, timeoutMs: 30_000 });
      expect(report.ok, scenarioTextReport(report)).toBe(true);
      expect(report.results[0].warnings).toEqual([]);
    });

    if (adapter) {
      test("has a codec that passes the vectors", async ({ expect }) => {
        const { results } = await passes(expect, { codec: adapter });
        expect(results.filter(({ id, verdict }) => verdict !== "pass" && !id.includes("json/"))).toEqual([]);
      });
    }

    for (const command of check) {
      test(`passes its own tests: ${command.slice(0, 3).join(" ")}`, async ({ expect }) =>
        expect(await execute(command)).toBe("passes"));
    }
  });
}
