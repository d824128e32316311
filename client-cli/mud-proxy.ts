// `zstar mud-proxy` lets z* clients play a telnet MUD (sdk/proxy/mud/).
import { type Command, Option } from "commander";
import { addRelayFlags, type RelayFlags, relayOptions, runListener } from "./listening.ts";

interface Flags extends RelayFlags {
  name?: string;
  charset: string;
  secret?: string;
  trustPlayers?: boolean;
}

export function addMudProxy(program: Command): void {
  const command = program
    .command("mud-proxy")
    .summary("offer a MUD to z* clients")
    .description("Give each player a telnet connection to a MUD. Example: zstar mud-proxy telnet://localhost:2860")
    .argument("<url>", "the MUD, as telnet://host:port")
    .option("--name <name>", "the server's name (default: the MUD's host)")
    .option("--charset <name>", "the MUD's character set, such as latin1, cp437 or gbk", "utf-8")
    .addOption(
      new Option("--secret <prefix>", "take the MUD's lines that start with this as z* messages").env(
        "ZSTAR_MUD_SECRET",
      ),
    )
    .option("--trust-players", "take lines that start with %% as z* messages, though players can forge them");
  addRelayFlags(command).action(run);
}

async function run(url: string, flags: Flags): Promise<void> {
  const { name, charset, secret, trustPlayers } = flags;
  const options = await relayOptions(flags);
  const { mudProxy } = await import("../sdk/proxy/mud/mud-proxy.ts");
  await runListener(flags, () => mudProxy(url, { ...options, name, charset, secret, trustPlayers }));
}
