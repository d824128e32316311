// Runs tshark with the dissector on a capture, and reads its fields.
import { execFile } from "node:child_process";
import { chmodSync, cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { decode } from "../../../protocol/index.ts";
import { findProgram, scratchFolder } from "../../sdk.fixture.ts";

export const TSHARK = findProgram("tshark");

const DISSECTOR = new URL("../../../dist/zstar.lua", import.meta.url);
const NOBODY = 65_534;
const FIELDS = ["ip.src", "ip.dst", "_ws.col.Info", "_ws.expert.message", "zstar.json", "zstar.fault", "zstar.sender"];

/** Returns a new home folder that any user can read. */
export function scratchHome() {
  const home = scratchFolder();
  chmodSync(home, 0o755);
  return home;
}

/** Runs tshark in a home folder, and resolves to its output. Wireshark 4.4 runs no Lua for root, so root runs it as nobody. */
export async function runTshark(home, args) {
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const options = { ...user, cwd: home, env: { HOME: home, LC_ALL: "C.UTF-8" }, maxBuffer: 2 ** 28, timeout: 50_000 };
  const { stdout, stderr } = await promisify(execFile)(TSHARK, ["-n", ...args], options);
  expect(stderr).toBe("");
  return stdout;
}

function readFrames(json) {
  const frames = JSON.parse(json).map(({ _source: { layers } }) => layers);
  // Newer releases spell this field in lower case.
  for (const frame of frames) frame["_ws.col.Info"] ??= frame["_ws.col.info"];
  return frames;
}

/**
 * Dissects a capture in one pass and in two, and checks that both agree and have no Lua error. The result is a function
 * that gives the frames of a connection, or of one of its sides.
 */
export async function dissect(capture, { fields = [], args = [], keyLog = [] } = {}) {
  const home = scratchHome();
  cpSync(DISSECTOR, join(home, "zstar.lua"));
  writeFileSync(join(home, "capture.pcap"), capture.toBytes());
  writeFileSync(join(home, "keys.log"), Buffer.concat(keyLog));
  const common = [
    ...["-X", "lua_script:zstar.lua", "-r", "capture.pcap", "-o", "tls.keylog_file:keys.log", "-T", "json"],
    ...[...FIELDS, ...fields].flatMap((field) => ["-e", field]),
    ...args,
  ];
  const outputs = await Promise.all([runTshark(home, common), runTshark(home, ["-2", ...common])]);
  const [frames, twoPasses] = outputs.map(readFrames);
  for (const pass of [frames, twoPasses]) {
    expect(column(pass, "_ws.expert.message").filter((text) => /lua|bug/i.test(text))).toEqual([]);
  }
  // Wireshark's own dissectors say more in a second pass, so only the dissector's fields are compared.
  const own = (frame) => Object.entries(frame).filter(([name]) => name.startsWith("zstar."));
  expect(twoPasses.map(own)).toEqual(frames.map(own));

  const byHost = new Map();
  for (const frame of frames) {
    const host = [...frame["ip.src"], ...frame["ip.dst"]].find((address) => address.startsWith("10.1."));
    if (!byHost.has(host)) byHost.set(host, []);
    byHost.get(host).push(frame);
  }
  return ({ host }, side) =>
    (byHost.get(host) ?? []).filter((frame) => !side || (frame["ip.src"][0] === host) === (side === "client"));
}

/** All the values of a field in these frames. */
export const column = (frames, field) => frames.flatMap((frame) => frame[field] ?? []);

export const messagesOf = (frames) => decode("json", Buffer.from(column(frames, "zstar.json").join("\n")));

/** The Info column of the frames that the dissector has taken, without their ports. */
export const infoOf = (frames) =>
  column(frames, "_ws.col.Info").flatMap((info) => /^\d+ → \d+ (?!\[[A-Z<]|Len=)(.*)/.exec(info)?.[1] ?? []);
