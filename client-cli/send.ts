// `zstar send` and `zstar emit` connect to a server, send messages and print the replies (sdk/tools/exchange.ts).
// `send` builds one message from its arguments, and `emit` takes messages in the text encoding.
import type { Command } from "commander";
import { createWriter } from "../protocol/codec.ts";
import type { Message } from "../protocol/message.ts";
import { WireError } from "../protocol/wire-error.ts";
import { readChunks } from "../sdk/tools/convert.ts";
import { type ExchangeOptions, exchange } from "../sdk/tools/exchange.ts";
import { messageFromWords, unescapeBytes } from "../sdk/tools/words.ts";
import { dial } from "../sdk/transport/dial.ts";
import { checkUsage, reportFailure } from "./failure.ts";
import { addClientFlags, type ClientFlags, connectOptions, waitOption } from "./options.ts";
import { createPacedWriter } from "./output.ts";
import { abortOnInterrupt } from "./signals.ts";

interface Flags extends ClientFlags {
  json?: boolean;
  wait: number;
}

export function addSend(program: Command): void {
  const command = program
    .command("send")
    .summary("send one message and print the replies")
    .description("Send one message and print the replies. Example: zstar send zstar://localhost/ chatMSG si hi 0")
    .argument("<url>", "the server")
    .argument("<name>", "the message's name")
    .argument("[signature]", "the types of its values, such as si or 'ii[3f'")
    .argument(
      "[values...]",
      "one for each scalar, with the count first for a [* array; put -- before a string like -x",
    );
  keepNegativeNumbers(command);
  addExchangeFlags(command).action(
    (url: string, name: string, signature: string | undefined, values: string[], flags: Flags) =>
      run(url, flags, () => [messageFromWords([name, signature ?? "", ...values])]),
  );
}

export function addEmit(program: Command): void {
  const command = program
    .command("emit")
    .summary("send messages in the text encoding and print the replies")
    .description(
      "Send text and print the replies. Example: zstar emit zstar://localhost/ '0 0 chatMSG si\\nhi\\n0\\n\\n'",
    )
    .argument("<url>", "the server")
    .argument("[text]", "with the escapes \\n, \\r, \\t, \\\\ and \\xHH; without it, standard input as it is")
    .option("--unchecked", "send the bytes as they are, even bad ones, in whatever encoding the URL names");
  addExchangeFlags(command).action((url: string, text: string | undefined, flags: Flags & { unchecked?: boolean }) => {
    const chunks = text === undefined ? process.stdin : [unescapeBytes(text)];
    return run(url, flags, () => (flags.unchecked ? chunks : readValidMessages(chunks, flags.maxMessage)));
  });
}

function addExchangeFlags(command: Command): Command {
  const wait = waitOption("listen this much longer");
  return addClientFlags(command.option("--json", "print the JSON form").addOption(wait));
}

/**
 * Lets negative numbers through as a message's values. Commander accepts `-30`, but takes `-5.` and `-1.0E-5` for
 * flags. So each such word gets a NUL prefix while Commander parses. A real argument can never contain a NUL.
 */
function keepNegativeNumbers(command: Command): void {
  const parseOptions = command.parseOptions.bind(command);
  const removePrefix = (words: string[]): string[] => words.map((word) => word.replace(/^\0/, ""));
  command.parseOptions = (words) => {
    // A word that follows a flag such as `--name` is that flag's value, and must not get the prefix.
    const isOperand = (index: number): boolean =>
      !command.options.some((flag) => flag.required && flag.long === words[index - 1]);
    const parsed = parseOptions(
      words.map((word, index) => (/^-[\d.]/.test(word) && isOperand(index) ? `\0${word}` : word)),
    );
    return { operands: removePrefix(parsed.operands), unknown: removePrefix(parsed.unknown) };
  };
}

/** Decodes text input into messages. A malformed message is reported and skipped. */
async function* readValidMessages(
  chunks: AsyncIterable<Uint8Array> | Uint8Array[],
  maxMessageBytes: number | undefined,
): AsyncGenerator<Message> {
  for await (const found of readChunks(chunks, "text", { maxMessageBytes })) {
    for (const decoded of found) {
      if (decoded instanceof WireError) await reportFailure(decoded, "not sent");
      else yield decoded;
    }
  }
}

async function run(url: string, flags: Flags, makeInput: () => ExchangeOptions["input"]): Promise<void> {
  const options = await checkUsage(() => connectOptions(url, flags));
  const writer = createWriter(flags.json ? "json" : "text", { forTerminal: true });
  const print = createPacedWriter(process.stdout);
  let lastReported: string | undefined;
  try {
    await exchange(dial, url, {
      ...options,
      signal: abortOnInterrupt(),
      input: makeInput(),
      waitMs: flags.wait,
      timeoutMs: flags.timeout,
      onReply(reply) {
        const error = reply instanceof WireError ? reply : errorIn(reply);
        if (error !== undefined) {
          reportFailure(error, error === reply ? "the server's reply is faulty" : "the server says");
          lastReported = error.message;
        }
        if (reply instanceof WireError) return undefined;
        writer.write(reply);
        return print(writer.take());
      },
    });
  } catch (error) {
    // If the connection has ended with an error that onReply has already reported, do not report it again.
    if (!(error instanceof WireError && error.message === lastReported)) throw error;
  }
}

/** If the message is an `error` message, returns the error that it describes. */
function errorIn({ name, values }: Message): WireError | undefined {
  return name === "error" ? new WireError(String(values[0]), String(values[1])) : undefined;
}
