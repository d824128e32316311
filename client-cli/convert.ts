// `zstar convert` translates a stream of messages between the text, binary, JSON and hex formats.
import { createReadStream } from "node:fs";
import { type Command, Option } from "commander";
import { convert, TOOL_FORMATS, type ToolFormat } from "../sdk/tools/convert.ts";
import { cannotRead, reportFailure, UsageError } from "./failure.ts";
import { maxMessageOption } from "./options.ts";
import { createPacedWriter } from "./output.ts";

interface Flags {
  from: ToolFormat;
  to: ToolFormat;
  maxMessage?: number;
}

export function addConvert(program: Command): void {
  const format = (flag: string, description: string): Option =>
    new Option(`${flag} <format>`, description).choices(TOOL_FORMATS).makeOptionMandatory();
  program
    .command("convert")
    .summary("translate messages between text, binary, JSON and hex")
    .description("Translate messages to standard output. A bad message is reported and skipped, and the status is 1.")
    .argument("[file]", "the input; standard input by default, or for -")
    .addOption(format("--from", "the input's format"))
    .addOption(format("--to", "the output's format"))
    .addOption(maxMessageOption())
    .action(run);
}

async function run(path: string | undefined, { from, to, maxMessage }: Flags): Promise<void> {
  const { stdout } = process;
  if (to === "binary" && stdout.isTTY) {
    throw new UsageError("binary output would garble the terminal; redirect it to a file, or use --to hex");
  }
  const file = path === "-" ? undefined : path;
  const output = convert(readInput(file), {
    from,
    to,
    maxMessageBytes: maxMessage,
    forTerminal: stdout.isTTY,
    onFault: (error) => reportFailure(error, file),
  });
  const write = createPacedWriter(stdout);
  for await (const bytes of output) await write(bytes);
}

async function* readInput(file: string | undefined): AsyncGenerator<Uint8Array> {
  try {
    yield* file === undefined ? process.stdin : createReadStream(file);
  } catch (error) {
    throw cannotRead(file ?? "standard input", error);
  }
}
