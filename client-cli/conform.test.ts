// @module-tag slow
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tappedServer } from "../conformance/broken/broken.fixture.ts";
import { crashesOn, misreads } from "../conformance/broken/taps.fixture.ts";
import { scratchFolder, start } from "../sdk/sdk.fixture.ts";
import { launch, launchZstar, MAIN, zstar } from "./cli.fixture.ts";

const SELF = [process.execPath, MAIN];
const takesCommas = misreads("1,5", "1.5");

async function brokenUrl(flaw) {
  const server = await tappedServer(flaw, "text/stream").server();
  onTestFinished(server.close);
  return server.url;
}

test("a correct server passes, with a line for each case and all three reports", async () => {
  const cwd = scratchFolder();
  const reports = ["--json", "r.json", "--junit", "r.xml", "--html", "r.html"];
  const { status, stdout, stderr } = await zstar(
    ["conform", (await start()).url, "--only", "text,CONN-19", ...reports],
    "",
    { cwd },
  );
  expect([status, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(/^text\/stream\n( {2}pass .*\n){16}\n16 passed, 0 failed, .*\n$/);
  const read = (file) => readFileSync(join(cwd, file), "utf8");
  expect(JSON.parse(read("r.json"))).toMatchObject({ format: 1, ok: true, seed: 1, counts: { pass: 16 } });
  expect(read("r.xml").match(/<testcase/g)).toHaveLength(16);
  expect(read("r.html")).toMatch(/^<!doctype html>/);
});

test.each([
  ["a broken server", () => brokenUrl(takesCommas), 1, "1 failed"],
  ["a crashed server", () => brokenUrl(crashesOn(/1,5/)), 1, "stopped serving in text/floats"],
  ["an unreachable server", () => `zstar+unix://${scratchFolder()}/none.sock`, 1, "is the server running?"],
])("%s exits non-zero", async (_name, url, expected, cause) => {
  const { status, stdout } = await zstar(["conform", "--only", "text/floats", await url()]);
  expect([status, stdout]).toEqual([expected, expect.stringContaining(cause)]);
});

test.each([
  [["--only", "nothing", "zstar://127.0.0.1/"], 'the filter "nothing" matches no case'],
  [["--list", "--only", "nothing"], "matches no case"],
  [[], "give one URL, or a mode and a command"],
  [["python3", "server.py"], "--spawn"],
  [["--spawn"], "--spawn needs a command"],
  [["--spawn", "zstar://127.0.0.1/"], "takes a command, not a URL"],
  [["--spawn", "--hosted", "--", "sh"], "choose one of --spawn and --hosted"],
  [["--json", "-", "--html", "-", "zstar://127.0.0.1/"], "a file of its own"],
  [["--all-variants", "--variant", "text/stream", "zstar://127.0.0.1/"], "cannot be used with"],
])("%j is misuse", async (args, cause) => {
  const { status, stderr } = await zstar(["conform", ...args]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
});

test("a failing run begins with its causes, and only --verbose or a rerun shows the bytes", async () => {
  const args = ["conform", await brokenUrl(takesCommas), "--only", "text/floats,text/bytes,state/clock"];
  const usual = await zstar([...args, "--profile", "core,state"]);
  expect(usual.stdout).toMatch(/^text\/stream\n\n2 cases failed because of 2 broken rules\.\n\nFAIL TEXT-8 in 1 case/);
  expect(usual.stdout).toMatch(/FAIL PROFILE-1 .*--profile state .*\n {2}pass +text\/bytes .*failed: core, state/s);
  expect(usual.stdout).not.toContain("exchange");
  expect((await zstar([...args, "--verbose"])).stdout).toMatch(/pass +text\/bytes.*FAIL TEXT-8.*exchange/s);
});

test("a report that cannot be written is refused before the run", async () => {
  const { status, stdout, stderr } = await zstar(["conform", (await start()).url, "--html", scratchFolder()]);
  expect([status, stdout, stderr]).toEqual([1, "", expect.stringContaining("folder")]);
});

test("the rerun command works when it is pasted into a shell", async () => {
  const cwd = scratchFolder();
  symlinkSync(MAIN, join(cwd, "zstar"));
  const program = ["sh", "-c", `read -r _; echo "it's \\$0"; echo`];
  const first = await zstar(["conform", "--json", "-", "--seed", "7", "--hosted", "--", ...program]);
  const [{ rerun, actual }] = JSON.parse(first.stdout).results[0].findings;
  const again = await launch("sh", ["-c", rerun], { env: { PATH: `${cwd}:${process.env.PATH}` } }).done;
  expect([again.status, again.stdout]).toEqual([1, expect.stringContaining(actual)]);
  expect(again.stdout).toContain(rerun);
});

test("a known-failures file is read as Windows saves it, and an unexpected pass fails", async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "known.txt"), "\ufefftext/floats\r\n\r\n# no more \r\n");
  const run = async (url) =>
    (await zstar(["conform", url, "--only", "text/floats", "--known-failures", "known.txt"], "", { cwd })).status;
  expect([await run(await brokenUrl(takesCommas)), await run((await start()).url)]).toEqual([0, 1]);
});

test.each([
  ["--spawn", "basics", [...SELF, "serve", "clock", "--port", "0"]],
  ["--client", "safety/terminal,travel/primary", [...SELF, "connect", "{url}", "--token", "x"]],
  ["--hosting", "basics", [...SELF, "host", "--port", "0", "--", "{program}"]],
  ["--gathering", "link/end", [...SELF, "proxy", "--gather", "--port", "0"]],
  ["--relay", "relay/faults", [...SELF, "proxy", "{url}", "--port", "0"]],
])("%s starts a command", async (mode, only, command) => {
  const { status, stdout } = await zstar(["conform", "--timeout", "20", "--only", only, mode, "--", ...command]);
  expect([status, stdout]).toEqual([0, expect.stringContaining(" 0 failed, 0 warnings, 0 not applicable")]);
});

test("Ctrl-C ends a run with its report, and leaves nothing of the server", async () => {
  const server = `echo $$ >&2; exec "$0" "$1" serve clock --port 0`;
  const child = launchZstar([
    "conform",
    "--json",
    "-",
    "--slow",
    "--variant",
    "text/datagram",
    "--spawn",
    "--",
    "sh",
    "-c",
    server,
    ...SELF,
  ]);
  child.stderr.once("data", () => child.kill("SIGINT"));
  const { status, stdout } = await child.done;
  const { problems, standardError } = JSON.parse(stdout);
  expect([status, problems]).toEqual([1, ["the run was interrupted"]]);
  expect(() => process.kill(Number.parseInt(standardError, 10), 0)).toThrow("ESRCH");
});
