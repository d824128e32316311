// `zstar replay` plays back a capture file from `zstar record` (sdk/tools/capture/). With a URL it acts as the recorded
// clients, and without one it acts as the recorded server.
import { type Command, InvalidArgumentError, Option } from "commander";
import { createWriter } from "../protocol/codec.ts";
import { CLOSING_CODES } from "../protocol/session.ts";
import { WireError } from "../protocol/wire-error.ts";
import { checkUsage, reportFailure } from "./failure.ts";
import { addListenFlags, LISTENING_ONLY, type ListenFlags, listenOptions, runListener } from "./listening.ts";
import { addJoinFlags, type ClientFlags, connectOptions, refuseFlags, waitOption, wholeNumber } from "./options.ts";
import { createPacedWriter } from "./output.ts";
import { abortOnInterrupt } from "./signals.ts";

interface Flags extends ListenFlags, ClientFlags {
  speed: number;
  connection?: number;
  password?: string;
  json?: boolean;
  wait: number;
}

export function addReplay(program: Command): void {
  const command = program
    .command("replay")
    .summary("play a capture at a server, or serve it to clients")
    .description(
      "With a URL, play the recorded clients at that server and print its replies. " +
        "Without one, listen, and send each client what the recorded server sent.",
    )
    .argument("<file>", "a capture from zstar record")
    .argument("[url]", "the server to play it at")
    .option("--speed <factor>", "2 is twice as fast, 0.5 half as fast, and max waits for nothing", parseSpeed, 1)
    .option(
      "--connection <number>",
      "only this connection (default: all at a server, the first to a client)",
      wholeNumber(1),
    )
    .addOption(waitOption("at a server: listen this long before each connection ends"))
    .addOption(
      new Option("--password <text>", "at a server: what to send for each password that the capture leaves out").env(
        "ZSTAR_PASSWORD",
      ),
    )
    .option("--json", "print the JSON form");
  addListenFlags(addJoinFlags(command)).action((file: string, url: string | undefined, flags: Flags) =>
    url === undefined ? replayToClients(file, flags, command) : replayToServer(file, url, flags, command),
  );
}

async function replayToClients(file: string, flags: Flags, command: Command): Promise<void> {
  refuseFlags(
    command,
    ["name", "token", "password", "option", "json", "wait", "binary", "ca", "insecure", "timeout"],
    "needs a URL",
  );
  const options = { ...(await listenOptions(flags)), speed: flags.speed, connection: flags.connection };
  const { serveReplay } = await import("../sdk/tools/capture/serve-replay.ts");
  await runListener(flags, () => serveReplay(file, options));
}

async function replayToServer(file: string, url: string, flags: Flags, command: Command): Promise<void> {
  refuseFlags(command, LISTENING_ONLY, "is for listening; leave out the URL to serve the capture");
  const options = await checkUsage(() => connectOptions(url, flags));
  const { replay } = await import("../sdk/tools/capture/replay.ts");
  const writer = createWriter(flags.json ? "json" : "text", { forTerminal: true });
  const print = createPacedWriter(process.stdout);
  await replay(file, url, {
    ...options,
    speed: flags.speed,
    connection: flags.connection,
    password: flags.password,
    waitMs: flags.wait,
    signal: abortOnInterrupt(),
    onError: (error, connection) => reportFailure(error, connection === undefined ? file : `connection ${connection}`),
    onMessage(message, connection) {
      const [code, explanation] = message.values.map(String) as [string, string];
      // An error that closes the connection is reported through onError, so it is not reported here too.
      if (message.name === "error" && !CLOSING_CODES.includes(code)) {
        reportFailure(new WireError(code, explanation), `connection ${connection}`);
      }
      writer.write({ ...message, address: connection, port: 0 });
      return print(writer.take());
    },
  });
}

function parseSpeed(text: string): number {
  const value = text === "max" ? Number.POSITIVE_INFINITY : Number(/^(\d+\.?\d*|\.\d+)x?$/.exec(text)?.[1]);
  if (value > 0) return value;
  throw new InvalidArgumentError("It must be a number above 0, or max.");
}
