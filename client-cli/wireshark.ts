// `zstar wireshark` tells where the Wireshark dissector is, or installs it.
import { copyFile, mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { explainFileFailure } from "../sdk/core/printable.ts";

/** The build writes this file, by .tools/wireshark.mjs. */
const DISSECTOR = fileURLToPath(new URL("../zstar.lua", import.meta.url));

export function addWireshark(program: Command): void {
  program
    .command("wireshark")
    .summary("find or install the Wireshark dissector")
    .description("Print the path of the Wireshark dissector, which is one Lua file.")
    .option("--install [folder]", "copy it into your folder for Wireshark's Lua plugins, or into this folder")
    .action(run);
}

async function run({ install }: { install?: string | true }): Promise<void> {
  if (install === undefined) return console.log(DISSECTOR);
  const folder = install === true ? personalPluginFolder() : resolve(install);
  const path = join(folder, "zstar.lua");
  try {
    await mkdir(folder, { recursive: true });
    await copyFile(DISSECTOR, path);
  } catch (error) {
    throw new Error(`cannot write ${path}: ${explainFileFailure(error)}`);
  }
  console.log(`installed ${path}`);
}

/** Returns the folder that `tshark -G folders` calls "Personal Lua Plugins". */
function personalPluginFolder(): string {
  if (process.platform !== "win32") return join(homedir(), ".local/lib/wireshark/plugins");
  return join(process.env.APPDATA ?? join(homedir(), "AppData/Roaming"), "Wireshark/plugins");
}
