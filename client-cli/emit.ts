// `zstar emit` sends any number of messages, or bytes as they are, and prints the replies.
import { type Command, Option } from "commander";
import type { Message } from "../protocol/message.ts";
import { WireError } from "../protocol/wire-error.ts";
import { type Chunks, peek } from "../sdk/tools/chunks.ts";
import { readChunks, TOOL_FORMATS, type ToolFormat } from "../sdk/tools/convert.ts";
import { readHex } from "../sdk/tools/hex.ts";
import { unescapeBytes } from "../sdk/tools/words.ts";
import { emitRaw, type RawFlags } from "./emit-raw.ts";
import { addExchangeFlags, runExchange } from "./exchange.ts";
import { reportFailure, UsageError } from "./failure.ts";
import { refuseFlags } from "./options.ts";

/** No message in the text encoding starts with a brace. */
const JSON_START = /^\s*\{/;
/** After this many bytes of blanks, the input counts as text. */
const MAX_PEEK_BYTES = 4096;

interface Flags extends RawFlags {
  from?: ToolFormat;
  unchecked?: boolean;
  raw?: boolean;
}

export function addEmit(program: Command): void {
  const command = program
    .command("emit")
    .summary("send messages or raw bytes, and print the replies")
    .description(
      "Send messages and print the replies. Example: zstar emit zstar://localhost/ '0 0 chatMSG si\\nhi\\n0\\n\\n'",
    )
    .argument("<url>", "the server")
    .argument("[text]", "with the escapes \\n, \\r, \\t, \\\\ and \\xHH; without it, standard input as it is")
    .addOption(
      new Option("--from <format>", "the input's format, if it is neither text nor JSON").choices(TOOL_FORMATS),
    )
    .option("--unchecked", "send the bytes as they are, even bad ones, in whatever encoding the URL names")
    .option(
      "--raw",
      "send only the bytes, with no greeting, and print the bytes that come back until the server closes, " +
        "is silent for --wait (1 s), or --timeout has passed",
    )
    .option("--half-close", "with --raw: close the sending side after the input")
    .option("--datagram", "with --raw and UDP: send the input as one datagram, with no handshake");
  addExchangeFlags(command).action(run);
}

function run(url: string, text: string | undefined, flags: Flags, command: Command): Promise<void> {
  const { from, raw, unchecked } = flags;
  if (!raw) refuseFlags(command, ["half-close", "datagram"], "goes with --raw");
  if (!raw && !unchecked) {
    const isLiteral = from === "json" || from === "hex" || (from === undefined && JSON_START.test(text ?? ""));
    return runExchange(url, flags, () => readValidMessages(inputOf(text, isLiteral), flags));
  }
  if (from === "json") throw new UsageError(`--from json does not go with ${raw ? "--raw" : "--unchecked"}`);
  const bytes = from === "hex" ? readHex(inputOf(text, true)) : inputOf(text, false);
  return raw ? emitRaw(url, bytes, flags, command) : runExchange(url, flags, () => bytes);
}

/** JSON and hex have backslashes of their own, so an argument in those is taken literally. */
function inputOf(text: string | undefined, isLiteral: boolean): Chunks {
  if (text === undefined) return process.stdin;
  return [isLiteral ? Buffer.from(text) : unescapeBytes(text)];
}

/** Decodes the input into messages. A malformed message is reported and skipped. */
async function* readValidMessages(input: Chunks, { from, maxMessage }: Flags): AsyncGenerator<Message> {
  const { start, chunks } = await peek(input, (bytes) => /\S/.test(String(bytes)) || bytes.length > MAX_PEEK_BYTES);
  const format = from ?? (JSON_START.test(String(start)) ? "json" : "text");
  for await (const found of readChunks(chunks, format, { maxMessageBytes: maxMessage })) {
    for (const decoded of found) {
      if (decoded instanceof WireError) await reportFailure(decoded, "not sent");
      else yield decoded;
    }
  }
}
