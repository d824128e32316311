// `zstar send` builds one message from its arguments, sends it and prints the replies.
import type { Command } from "commander";
import { messageFromWords } from "../sdk/tools/words.ts";
import { addExchangeFlags, type ExchangeFlags, runExchange } from "./exchange.ts";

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
    (url: string, name: string, signature: string | undefined, values: string[], flags: ExchangeFlags) =>
      runExchange(url, flags, () => [messageFromWords([name, signature ?? "", ...values])]),
  );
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
