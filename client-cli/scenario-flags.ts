// The flags with which `zstar test` and `zstar scenario` name their server, and say how the players connect.
import { type Command, Option } from "commander";
import type { ScenarioOptions, ScenarioSubject, VariantName } from "../conformance/index.ts";
import { parseKeyValuePairs } from "../sdk/core/options.ts";
import { UsageError } from "./failure.ts";
import { addJoinFlags, type ClientFlags, upstreamOptions } from "./options.ts";
import { abortOnInterrupt } from "./signals.ts";

export interface ScenarioFlags extends ClientFlags {
  url?: string;
  spawn?: boolean;
  hosted?: boolean;
  variant?: VariantName;
  /** The words after `--`. */
  command?: string[];
}

export function addScenarioFlags(command: Command): Command {
  command
    .showHelpAfterError("(put -- before a command; --help shows the usage)")
    .addOption(new Option("--url <url>", "a server that is running").conflicts(["spawn", "hosted"]))
    .addOption(
      new Option("--spawn", "start the command after -- as a server, which prints `listening on URL`").conflicts(
        "hosted",
      ),
    )
    .option("--hosted", "host the command after -- as `zstar host` does")
    .addOption(
      new Option("--variant <name>", "text or binary, a slash, and stream, datagram or websocket").conflicts("binary"),
    );
  // Commander would join the words after `--` to the files before it.
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = (words) => {
    const dashes = words.indexOf("--");
    if (dashes >= 0) command.setOptionValue("command", words.slice(dashes + 1));
    return parseOptions(dashes < 0 ? words : words.slice(0, dashes));
  };
  addJoinFlags(command, 5);
  // A scenario names its own players.
  command.options.find((option) => option.long === "--name")?.hideHelp();
  const token = command.options.find((option) => option.long === "--token") as Option;
  token.description = "the token of each player that has none; {player} in it is the player's name";
  return command;
}

/** Returns undefined if the flags name no server. */
export function subjectOf({ url, spawn, hosted, command = [] }: ScenarioFlags): ScenarioSubject | undefined {
  if (!spawn && !hosted) {
    if (command.length > 0) throw new UsageError("a command after -- needs --spawn or --hosted");
    return url;
  }
  if (command.length === 0) throw new UsageError(`${spawn ? "--spawn" : "--hosted"} needs a command, after --`);
  return spawn ? { server: command } : { program: command };
}

/** Converts the flags. From then on, a signal stops the run and the programs that it has started. */
export function scenarioOptions(flags: ScenarioFlags): ScenarioOptions {
  if (flags.name !== undefined) throw new UsageError("--name does not apply, because a scenario names its players");
  const binary = /^wss?:/i.test(flags.url ?? "") ? "binary/websocket" : undefined;
  if (flags.binary && binary === undefined)
    throw new UsageError("--binary is for a ws:// or wss:// URL; use --variant");
  // A started program has its own process session, so it gets no SIGHUP when the terminal closes.
  process.on("SIGHUP", () => process.kill(process.pid, "SIGTERM"));
  return {
    variant: flags.binary ? binary : flags.variant,
    timeoutMs: flags.timeout,
    token: flags.token,
    options: parseKeyValuePairs(flags.option),
    tls: upstreamOptions(flags).tls,
    signal: abortOnInterrupt(),
  };
}
