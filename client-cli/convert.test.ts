import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { expect, test } from "vitest";
import { scratchFolder } from "../sdk/sdk.fixture.ts";
import { launchZstar, MAIN, zstar } from "./cli.fixture.ts";

const OBJECT = "0 0 object ii[3f\n0\n0\n0\n0\n-30\n\n";
const convert = (from, to, input, ...more) => zstar(["convert", "--from", from, "--to", to, ...more], input);

test("the original's object message becomes its frame, its JSON and its text again", async () => {
  const binary = await convert("text", "binary", OBJECT);
  expect(binary.bytes.toString("hex")).toBe("fa7a2a310a 0f 10 00 00 00000000 00000000 c1f00000".replaceAll(" ", ""));
  const json = await convert("binary", "json", binary.bytes);
  expect(json.stdout).toBe('{"address":0,"port":0,"name":"object","signature":"ii[3f","values":[0,0,[0,0,-30]]}\n');
  expect(await convert("json", "text", json.stdout, "-")).toMatchObject({ status: 0, stdout: OBJECT, stderr: "" });
});

test("a file with a byte-order mark, CRLF and no final line end converts like a clean one", async () => {
  const file = join(scratchFolder(), "saved.txt");
  writeFileSync(file, `\ufeff${(OBJECT + OBJECT).trimEnd().replaceAll("\n", "\r\n")}`);
  expect(await convert("text", "text", "", file)).toMatchObject({ status: 0, stdout: OBJECT + OBJECT });
});

test("bad messages are reported with their place, and their neighbours are converted", async () => {
  const input = `notes\n\n${OBJECT}0 0 t f\n1,5\n\n0 0 t s\n${"x".repeat(70_000)}\n\n${OBJECT}`;
  const { status, stdout, stderr } = await convert("text", "text", input, "--max-message", "65536");
  expect([status, stdout]).toEqual([1, OBJECT + OBJECT]);
  expect(stderr).toMatch(
    /^zstar: bad-header: line 1: .*\nzstar: bad-value: line 11: .*comma.*\nzstar: too-large: line 14: .*\n$/,
  );

  const binary = await convert("binary", "text", Buffer.from("fa7a2a310a02fe0102300e0530", "hex"));
  expect([binary.status, binary.stdout]).toEqual([1, "0 0 objectRemove i\n7\n\n"]);
  expect(binary.stderr).toMatch(
    /^zstar: bad-frame: offset 5: .*\nzstar: bad-frame: offset 11: the input ended inside a frame\n$/,
  );
});

test("a closed pipe ends it quietly", async () => {
  const child = launchZstar(["convert", "--from", "text", "--to", "json"]);
  child.stdout.destroy();
  child.stdin.write(OBJECT.repeat(1000));
  expect(await child.done).toMatchObject({ status: 0, stderr: "" });
});

test("400 MB pass in under 200 MB of memory", { tags: ["slow"], timeout: 300_000 }, async () => {
  const unit = `${"0 0 object ii[3f\n71\n2\n12.345678\n-0.5\n-30\n\n".repeat(19)}0 0 chatMSG si\n${"é".repeat(20)}\n0\n\n`;
  const chunk = Buffer.from(unit.repeat(1000));
  const chunks = Math.ceil(4e8 / chunk.length);
  const report = "data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";
  const child = spawn(process.execPath, ["--import", report, MAIN, "convert", "--from", "text", "--to", "binary"]);
  let written = 0;
  child.stdout.on("data", (bytes) => {
    written += bytes.length;
  });
  const [, kilobytes] = await Promise.all([
    pipeline(new Array(chunks).fill(chunk), child.stdin),
    child.stderr.toArray(),
    once(child, "close"),
  ]);
  expect([child.exitCode, written]).toEqual([0, 5 + chunks * 1000 * (19 * 17 + 44)]);
  expect(Number(String(kilobytes)) * 1024).toBeLessThan(200e6);
});
