// `zstar host` makes a multiplayer server out of a program that uses standard input and output (sdk/proxy/host/).
import type { Command } from "commander";
import { addRelayFlags, type RelayFlags, relayOptions, runListener } from "./listening.ts";

interface Flags extends RelayFlags {
  name?: string;
  restart?: boolean;
  binary?: boolean;
  calls?: boolean;
}

export function addHost(program: Command): void {
  const command = program
    .command("host")
    .summary("make a program's standard input and output a multiplayer server")
    .description("Run one program that sees all players on its standard input. Example: zstar host -- sh game.sh")
    .usage("[options] -- <program> [args...]")
    .argument("<program>", "the program, which is run without a shell")
    .argument("[args...]", "its arguments")
    .passThroughOptions()
    .option("--name <name>", "the server's name (default: the program's)")
    .option("--restart", "start the program again when it ends")
    .option("--binary", "the program reads and writes binary")
    .option("--calls", "the program answers calls");
  addRelayFlags(command).action(run);
}

async function run(file: string, args: string[], flags: Flags): Promise<void> {
  const { name, restart, binary, calls } = flags;
  const options = await relayOptions(flags);
  const { host } = await import("../sdk/proxy/host/host.ts");
  // The hosted program runs in its own process session, so it gets no SIGHUP when the terminal closes. Turning SIGHUP
  // into SIGTERM makes the host stop it.
  process.on("SIGHUP", () => process.kill(process.pid, "SIGTERM"));
  await runListener(flags, () =>
    host([file, ...args], { ...options, name, restart, calls, encoding: binary ? "binary" : "text" }),
  );
}
