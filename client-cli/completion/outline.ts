// Reduces the Commander program to what a shell needs to know of it.
import type { Argument, Command, Option } from "commander";
import { VARIANTS } from "../../conformance/variant.ts";
import { BUNDLED_NAMES } from "../bundled.ts";

/** What can stand in one place. If it has neither words nor files, the shell offers nothing. */
export interface Value {
  readonly name: string;
  readonly words: readonly string[];
  readonly isFile: boolean;
}

export interface Flag {
  /** The flag's spellings, such as `-h` and `--help`. */
  readonly names: readonly string[];
  readonly description: string;
  readonly value: Value | undefined;
}

export interface CommandOutline {
  readonly name: string;
  readonly summary: string;
  readonly flags: readonly Flag[];
  readonly operands: readonly Value[];
  /** Whether the last operand can be repeated. */
  readonly isVariadic: boolean;
}

export interface Outline {
  readonly flags: readonly Flag[];
  readonly commands: readonly CommandOutline[];
}

/** Matches the placeholders, such as `file` in `--ca <file>`, that stand for something on the disk. */
const FILE_PLACEHOLDER = /file|dir|folder|path|module|script|program|command|args|subject|scenario|game/;
/** The words for the flags that check their values themselves, and so have no choices in Commander. */
const FLAG_WORDS: Record<string, readonly string[]> = { "--variant": VARIANTS.map(({ name }) => name) };

export function outlineOf(program: Command): Outline {
  const commands = program.createHelp().visibleCommands(program);
  const names = commands.map((command) => command.name());
  return {
    flags: flagsOf(program),
    commands: commands.map((command) => ({
      name: command.name(),
      summary: command.summary() || command.description(),
      flags: flagsOf(command),
      operands:
        command.name() === "help"
          ? [{ name: "command", words: names, isFile: false }]
          : command.registeredArguments.map(operandOf),
      isVariadic: command.registeredArguments.at(-1)?.variadic ?? false,
    })),
  };
}

function flagsOf(command: Command): Flag[] {
  return command.createHelp().visibleOptions(command).map(flagOf);
}

function flagOf({ short, long, description, flags, required, argChoices }: Option): Flag {
  const placeholder = /<(.*?)\.*>/.exec(flags)?.[1] ?? "";
  return {
    names: [short, long].filter((name) => name !== undefined),
    description,
    value: required ? placeOf(placeholder, argChoices ?? FLAG_WORDS[long ?? ""]) : undefined,
  };
}

function operandOf(operand: Argument): Value {
  return placeOf(operand.name(), operand.name() === "game" ? BUNDLED_NAMES.split(", ") : operand.argChoices);
}

function placeOf(name: string, words: readonly string[] = []): Value {
  return { name, words, isFile: FILE_PLACEHOLDER.test(name) };
}

/** Quotes a word for bash or zsh. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
