import { type Command, InvalidArgumentError } from "commander";
import { createWriter } from "../protocol/codec.ts";
import { CLOSING_CODES } from "../protocol/session.ts";
import { WireError } from "../protocol/wire-error.ts";
import { asMisuse, complain } from "./failure.ts";
import { addListenFlags, LISTENING_ONLY, type ListenFlags, listenOptions, runListener } from "./listening.ts";
import { addJoinFlags, type ClientFlags, connectOptions, refuseFlags, waitOption, wholeNumber } from "./options.ts";
import { pacedWriter } from "./output.ts";
import { interruption } from "./signals.ts";

interface Flags extends ListenFlags, ClientFlags {
  speed: number;
  connection?: number;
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
    .option("--speed <factor>", "2 is twice as fast, 0.5 half as fast, and max waits for nothing", speed, 1)
    .option(
      "--connection <number>",
      "only this connection (default: all at a server, the first to a client)",
      wholeNumber(1),
    )
    .addOption(waitOption("at a server: listen this long before each connection ends"))
    .option("--json", "print the JSON form");
  addListenFlags(addJoinFlags(command)).action((file: string, url: string | undefined, flags: Flags) =>
    url === undefined ? serve(file, flags, command) : play(file, url, flags, command),
  );
}

async function serve(file: string, flags: Flags, command: Command): Promise<void> {
  refuseFlags(
    command,
    ["name", "token", "option", "json", "wait", "binary", "ca", "insecure", "timeout"],
    "needs a URL",
  );
  const options = { ...(await listenOptions(flags)), speed: flags.speed, connection: flags.connection };
  const { serveReplay } = await import("../sdk/tools/capture/serve-replay.ts");
  await runListener(flags, () => serveReplay(file, options));
}

async function play(file: string, url: string, flags: Flags, command: Command): Promise<void> {
  refuseFlags(command, LISTENING_ONLY, "is for listening; leave out the URL to serve the capture");
  const options = await asMisuse(() => connectOptions(url, flags));
  const { replay } = await import("../sdk/tools/capture/replay.ts");
  const writer = createWriter(flags.json ? "json" : "text", { forTerminal: true });
  const print = pacedWriter(process.stdout);
  await replay(file, url, {
    ...options,
    speed: flags.speed,
    connection: flags.connection,
    waitMs: flags.wait,
    signal: interruption(),
    onError: (error, connection) => complain(error, connection === undefined ? file : `connection ${connection}`),
    onMessage(message, connection) {
      const [code, explanation] = message.values.map(String) as [string, string];
      // One that closes is reported as that connection's failure.
      if (message.name === "error" && !CLOSING_CODES.includes(code)) {
        complain(new WireError(code, explanation), `connection ${connection}`);
      }
      writer.write({ ...message, address: connection, port: 0 });
      return print(writer.take());
    },
  });
}

function speed(text: string): number {
  const value = text === "max" ? Number.POSITIVE_INFINITY : Number(/^(\d+\.?\d*|\.\d+)x?$/.exec(text)?.[1]);
  if (value > 0) return value;
  throw new InvalidArgumentError("It must be a number above 0, or max.");
}
