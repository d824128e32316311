// @module-tag slow
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect, record } from "../sdk/index.ts";
import { scratchFolder, start } from "../sdk/sdk.fixture.ts";
import { MAIN, zstar } from "./cli.fixture.ts";

const CHAT = 'bob> ping\nbob< pong\nada> chatMSG si hello 0\nbob< chatMSG si "ada: *" 0\n';

function folderWith(files) {
  const cwd = scratchFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return cwd;
}

test("zstar test runs every file, shows a failure, writes JUnit and exits with 1", async () => {
  const cwd = folderWith({ "bad.txt": `${CHAT}bob< chatMSG si bye 0 within 1ms`, "good.scenario": CHAT });
  const { url } = await start();
  const { status, stdout } = await zstar(
    ["test", "bad.txt", "good.scenario", "--url", url, "--junit", "new/out.xml"],
    "",
    {
      cwd,
    },
  );
  expect(stdout).toMatch(
    /^FAIL bad.txt:5\n {2}line +bob< chatMSG si bye 0.*\npass good.scenario .*\n1 passed, 1 failed\n$/s,
  );
  expect(status).toBe(1);
  expect(readFileSync(join(cwd, "new/out.xml"), "utf8")).toContain('tests="2" failures="1"');
});

test("zstar test starts a server, whose flags stay its own, and exits with 0", async () => {
  const cwd = folderWith({ "chat.scenario": CHAT });
  const server = [process.execPath, MAIN, "serve", "clock", "--port", "0"];
  const args = ["test", "chat.scenario", "--variant", "binary/datagram", "--spawn", "--", ...server];
  expect(await zstar(args, "", { cwd })).toMatchObject({ status: 0, stdout: expect.stringContaining("1 passed") });
});

test("zstar test hosts a program, and offers its calls", async () => {
  const program = `while read -r address port name _; do
    read -r id; rest=$id; while [ -n "$rest" ]; do read -r rest; done
    [ "$name" = call ] && printf '%s\\n' "$address $port result is" "$id" 4 ""
  done`;
  const cwd = folderWith({ "dice.scenario": "ada calls dice.roll -> 1..6", "dice.sh": program });
  expect(await zstar(["test", ".", "--hosted", "--", "sh", "dice.sh"], "", { cwd })).toMatchObject({ status: 0 });
});

test("zstar test exits with 2 for a mistake in any file, before it connects", async () => {
  const cwd = folderWith({ "a.scenario": CHAT, "b.scenario": "\nada> chatMSG si hi" });
  const server = await start();
  const { status, stderr } = await zstar(["test", ".", "--url", server.url], "", { cwd });
  expect(stderr).toBe("zstar: b.scenario:2: a value is missing for item 2 (i) of chatMSG\n  | ada> chatMSG si hi\n");
  expect(status).toBe(2);
  expect(server.logs).toEqual([]);
});

test("zstar scenario prints a capture as a scenario", async () => {
  const file = join(scratchFolder(), "chat.zstar");
  const { url } = await start();
  const recorder = await record(url, file, { port: 0 });
  const ada = await connect(recorder.url, { name: "ada" });
  ada.chat("hello");
  await ada.close();
  await recorder.close();
  const { status, stdout } = await zstar(["scenario", file, "--url", url]);
  expect(stdout).toMatch(/ada joins\n(wait .*\n)?ada> chatMSG si hello 0\n.*ada leaves\n$/s);
  expect(status).toBe(0);
});
