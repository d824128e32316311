// The console's `!` commands, and the parsing of their arguments. To add a command, add an entry to `COMMANDS`.

import { fromUtf8Lossy, toUtf8 } from "../../../protocol/bytes.ts";
import { createReader } from "../../../protocol/codec.ts";
import { excerpt, WireError } from "../../../protocol/wire-error.ts";
import type { Control } from "../../core/api/scene.ts";
import { messageFromWords, splitWords, unescapeBytes, type Word } from "../../tools/words.ts";
import { describeControl, describeScene } from "./describe.ts";
import { describeState } from "./describe-state.ts";
import type { GameConsole } from "./game-console.ts";
import { walkDemo } from "./walk-demo.ts";

interface ConsoleCommand {
  /** The command's arguments, as `!help` shows them. */
  readonly usage: string;
  readonly summary: string;
  /** `rest` is the line after the command's name. The message of a thrown error is shown to the user. */
  run(console: GameConsole, rest: string): void | Promise<void>;
}

/** A command throws this to make the console print the command's usage. */
export class UsageError extends Error {}

export const NO_SERVER = "!primary URL joins a server. !walkdemo and !script URL need none.";

const CONTROLS_PER_PAGE = 10;

/**
 * Matches the keys that can be bound. Tab, Escape, Ctrl-C, Ctrl-D and Ctrl-Z are reserved for the console. A terminal
 * cannot tell Ctrl-H, Ctrl-I, Ctrl-J and Ctrl-M from Backspace, Tab and Return.
 */
const KEY_NAME =
  /^(\S|space|return|backspace|ctrl\+[abe-gkln-y]|(ctrl\+)?(up|down|left|right|home|end|pageup|pagedown|insert|delete|f[1-9]|f1[0-2]))$/u;

/** The commands of the original z* client, and a few more. */
export const COMMANDS: Readonly<Record<string, ConsoleCommand>> = {
  chat: {
    usage: "TEXT",
    summary: "say something, even if it starts with !",
    run: (console, rest) => console.client.chat(textOf(wholeArgument(rest))),
  },
  self: {
    usage: "TEXT",
    summary: "show a chat line to yourself only",
    run: (console, rest) => console.print("chat", textOf(wholeArgument(rest))),
  },
  zcmd: {
    usage: '"NAME SIGNATURE VALUES..."',
    summary: "send a message, a word for each value",
    run: (console, rest) => {
      const words = splitWords(rest);
      if (words.length === 0) throw new UsageError();
      // The original z* client takes the whole message as one quoted word, so both forms are accepted.
      const inner = words.length === 1 ? splitWords(textOf(words[0] as Word)) : words;
      return console.emit(messageFromWords(inner.map(textOf)));
    },
  },
  zs_emit: {
    usage: '"TEXT"',
    summary: "send messages in the text encoding, with \\n for each line end",
    run: async (console, rest) => {
      const { text } = wholeArgument(rest);
      const reader = createReader("text");
      for (const decoded of [...reader.push(unescapeBytes(text)), ...reader.end()]) {
        if (decoded instanceof WireError) console.report(decoded);
        else await console.emit(decoded);
      }
    },
  },
  primary: {
    usage: "URL",
    summary: "leave for another server",
    run: (console, rest) => console.open(argumentsOf(rest, 1)[0] as string),
  },
  back: { usage: "", summary: "return to the server before this one", run: (console) => console.back() },
  ctl_list: {
    usage: "",
    summary: "list the next page of controls",
    run: (console) => showControls(console, console.controlPage + 1),
  },
  ctl_page: {
    usage: "N",
    summary: "list page N of the controls",
    run: (console, rest) => showControls(console, integerOf(argumentsOf(rest, 1)[0])),
  },
  control: {
    usage: "NAME VALUE",
    summary: "set a control",
    run: (console, rest) => {
      const [name = "", value] = argumentsOf(rest, 2);
      console.control(controlOf(console, name), controlValue(console, name, value));
    },
  },
  keybind: {
    usage: "NAME set VALUE [KEY]",
    summary: "make a key, by default the next one pressed, set a control",
    run: (console, rest) => {
      const [name = "", kind, value, key] = argumentsOf(rest, 3, 4);
      if (kind !== "set") throw new UsageError();
      if (key !== undefined && !KEY_NAME.test(key)) {
        throw new Error(`${excerpt(key)} cannot be bound: give a character, or a name such as space, up, f2 or ctrl+b`);
      }
      console.bind({ control: name, value: controlValue(console, name, value) }, key);
    },
  },
  key: {
    usage: "KEY",
    summary: "act as if a key were pressed",
    run: (console, rest) => {
      const [key = ""] = argumentsOf(rest, 1);
      if (!console.press(key)) throw new Error(`${excerpt(key)} is not bound to a control of this server`);
    },
  },
  channel: {
    usage: "NAME TEXT",
    summary: "say something in a channel that you are in",
    run: (console, rest) => {
      const [, name = "", text = ""] = /^(\S*)\s*(.*)/s.exec(rest) ?? [];
      console.client.chat(textOf(wholeArgument(text)), name);
    },
  },
  scene: {
    usage: "",
    summary: "list the messages that make up the scene",
    run: (console) => {
      for (const line of describeScene(console.scene)) console.print("message", line);
    },
  },
  state: {
    usage: "[PATH]",
    summary: "show the room's state, or a part such as players.7.hp",
    run: (console, rest) => {
      const { state, fault, isInSnapshot } = console.client.replica.receiver;
      if (state === undefined && fault !== undefined) throw new Error(`there is no state, because ${fault}`);
      if (state === undefined && isInSnapshot)
        throw new Error("there is no state, because a snapshot lacks its stateEnd");
      if (state === undefined) throw new Error("this server sends no state");
      if (fault !== undefined) console.print("error", `this state is out of date, because ${fault}`);
      for (const line of describeState(state, rest)) console.print("message", line);
    },
  },
  watch: {
    usage: "[PATTERN]",
    summary: "show each change to paths such as players.*.hp, or stop",
    run: (console, rest) => console.watch(rest),
  },
  trace: {
    usage: "",
    summary: "show or hide scene messages as they arrive",
    run: (console) => {
      console.tracing = !console.tracing;
      console.print("notice", `scene messages are ${console.tracing ? "shown" : "hidden"}`);
    },
  },
  script: {
    usage: "URL",
    summary: "run JavaScript in a sandbox",
    run: (console, rest) => console.scripts.start(wholeArgument(rest).text, "user"),
  },
  walkdemo: {
    usage: "",
    summary: "walk a small course, with no server",
    run: (console) => {
      if (!console.hasGraphics) throw new Error("this console draws nothing; zstar play and zstar view do");
      console.takeOver(walkDemo(), "the walk");
    },
  },
  stop: {
    usage: "",
    summary: "end what has the screen, or else every script",
    run: (console) => {
      const { scripts, layers } = console;
      if (console.isTakenOver && !scripts.layers.includes(layers[0])) console.handBack();
      else if (console.isTakenOver) scripts.stopOwnerOf(layers[0]);
      else if (scripts.layers.length > 0) scripts.stopAll();
      else throw new Error("no script is running");
    },
  },
  help: {
    usage: "",
    summary: "list the commands",
    run: (console) => {
      console.print("notice", "A plain line is chat.");
      for (const [name, { usage, summary }] of Object.entries(COMMANDS)) {
        console.print("notice", `${`!${name} ${usage}`.padEnd(34)}${summary}`);
      }
    },
  },
  quit: { usage: "", summary: "leave", run: (console) => console.close() },
};

/** Takes the rest of the line as one argument. If it is a single word in quotes or braces, those are removed. */
function wholeArgument(rest: string): Word {
  if (rest === "") throw new UsageError();
  if (/^("([^"\\]|\\.)*"|\{[^}]*\})$/s.test(rest)) return splitWords(rest)[0] as Word;
  return { text: rest, literal: true };
}

function textOf({ text, literal }: Word): string {
  const bytes = literal ? toUtf8(text) : unescapeBytes(text);
  return fromUtf8Lossy(bytes, 0, bytes.length);
}

function argumentsOf(rest: string, min: number, max = min): string[] {
  const words = splitWords(rest).map(textOf);
  if (words.length < min || words.length > max) throw new UsageError();
  return words;
}

function integerOf(word = ""): number {
  if (!/^[+-]?\d+$/.test(word)) throw new Error(`${excerpt(word)} is not a whole number`);
  return Number(word);
}

function controlOf(console: GameConsole, name: string): Control {
  const control = console.scene.controls().find((defined) => defined.name === name);
  if (control === undefined) throw new Error(`there is no control ${excerpt(name)}; !ctl_list shows them`);
  return control;
}

function controlValue(console: GameConsole, name: string, word: string | undefined): number {
  const control = controlOf(console, name);
  const value = integerOf(word);
  if (value < control.min || value > control.max) throw new Error(`${name} runs from ${control.min} to ${control.max}`);
  return value;
}

/** Prints one page of controls. As in the original z* client, a page past the end wraps to the first. */
function showControls(console: GameConsole, wanted: number): void {
  const controls = console.scene.controls();
  const pages = Math.ceil(controls.length / CONTROLS_PER_PAGE);
  const page = wanted >= 1 && wanted <= pages ? wanted : 1;
  console.controlPage = page;
  console.print("notice", pages === 0 ? "there are no controls" : `controls, page ${page} of ${pages}:`);
  for (const control of controls.slice((page - 1) * CONTROLS_PER_PAGE, page * CONTROLS_PER_PAGE)) {
    const keys = [...console.bindings].filter(([, binding]) => binding.control === control.name);
    const labels = keys.map(([key, { value }]) => `${key} sets ${value}`);
    console.print("notice", `  ${describeControl(control, labels)}`);
  }
}
