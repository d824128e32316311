// Parses a terminal's keyboard input: the usual escape sequences, and the kitty keyboard protocol, which also reports
// key releases.

export interface KeyEvent {
  /** The key's name as in `!keybind`, or `blur` if the window has lost the focus. */
  readonly key: string;
  /** The text that the key types, which may be empty. */
  readonly text: string;
  readonly kind: "press" | "repeat" | "release";
}

const BY_FINAL: Readonly<Record<string, string>> = {
  A: "up",
  B: "down",
  C: "right",
  D: "left",
  H: "home",
  F: "end",
  P: "f1",
  Q: "f2",
  R: "f3",
  S: "f4",
  O: "blur",
};
const BY_NUMBER: Readonly<Record<number, string>> = {
  ...{ 1: "home", 2: "insert", 3: "delete", 4: "end", 5: "pageup", 6: "pagedown" },
  ...Object.fromEntries([11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24].map((code, at) => [code, `f${at + 1}`])),
};
const BY_CODE: Readonly<Record<number, string>> = {
  8: "backspace",
  9: "tab",
  10: "return",
  13: "return",
  27: "escape",
  32: "space",
  127: "backspace",
};
const KINDS = ["press", "press", "repeat", "release"] as const;
const CTRL = 4;
const REPORTS_RELEASES = 2;
const ESCAPE = "\x1b";
const TOKEN = new RegExp(`${ESCAPE}\\[([0-?]*)[ -/]*([@-~]|$)|${ESCAPE}O([A-Z])|.`, "gsu");

/** Turns chunks of terminal input into key events. An escape sequence may be split between chunks. */
export class KeyReader {
  /** Whether the terminal has confirmed that it reports key releases. */
  reportsReleases = false;
  /** The start of an escape sequence that was cut off at the end of the last chunk. */
  private rest = "";

  read(chunk: string): KeyEvent[] {
    const tokens = [...(this.rest + chunk).matchAll(TOKEN)];
    this.rest = tokens.at(-1)?.[2] === "" ? (tokens.pop()?.[0].slice(0, 100) ?? "") : "";
    return tokens.flatMap(([whole, parameters = "", final, shifted]) => {
      if (parameters.startsWith("?")) {
        if (final === "u") this.reportsReleases = (Number(parameters.slice(1)) & REPORTS_RELEASES) !== 0;
        return [];
      }
      return (final ?? shifted) === undefined ? plainKey(whole) : sequenceKey(parameters, (final ?? shifted) as string);
    });
  }
}

function plainKey(character: string): KeyEvent {
  const code = character.codePointAt(0) as number;
  const key = BY_CODE[code] ?? (code < 32 ? `ctrl+${String.fromCharCode(code + 96)}` : character.toLowerCase());
  return { key, text: /\p{Cc}/u.test(character) ? "" : character, kind: "press" };
}

function sequenceKey(parameters: string, final: string): KeyEvent[] {
  const [[code = 0] = [], [modifiers = 1, kind = 1] = [], typed = []] = parameters
    .split(";")
    .map((field) => field.split(":").map(Number));
  const textOf = (codes: number[]): string =>
    String.fromCodePoint(...codes.filter((one) => one >= 32 && one <= 0x10ffff).slice(0, 16)).replace(/\p{C}/gu, "");
  let name = BY_FINAL[final];
  if (final === "u") name = BY_CODE[code] ?? textOf([code]);
  else if (final === "~") name = BY_NUMBER[code];
  const text = textOf(typed);
  if (!name && text === "") return [];
  return [{ key: `${((modifiers || 1) - 1) & CTRL ? "ctrl+" : ""}${name}`, text, kind: KINDS[kind] ?? "press" }];
}
