// @module-tag slow
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Option } from "commander";
import { expect, test } from "vitest";
import { findProgram, scratchFolder } from "../../sdk/sdk.fixture.ts";
import { launch } from "../cli.fixture.ts";
import { createProgram } from "../commands.ts";
import { SCRIPTS } from "./completion.ts";
import { outlineOf } from "./outline.ts";

/** What is typed, and the only word that a shell may offer for it. */
const CASES = [
  ["desc", "describe"],
  ["send zstar://a:1/ ping --tra", "--trace"],
  ["convert --from h", "hex"],
  ["conform --variant text/s", "text/stream"],
  ["test --variant binary/w", "binary/websocket"],
  ["completion z", "zsh"],
  ["serve tet", "tetris"],
  ["serve own", "own.pem"],
  ["send --ca own", "own.pem"],
  ["record --port 1 zstar://a:1/ own", "own.pem"],
  ["send own", ""],
  ["send --name own", ""],
  ["added --mo", "--mood"],
  ["added --mood h", "happy"],
];

/** For each shell, a script that loads the completions and writes a line to the file `offers` for each typed line. */
const DRIVERS = {
  bash: `source ./script
    while IFS= read -r COMP_LINE; do COMP_POINT=\${#COMP_LINE}; _zstar; echo "\${COMPREPLY[*]}"; done < typed > offers`,
  fish: `source ./script
    for line in (cat typed); echo (complete -C $line | string split -f1 \\t); end > offers`,
  // zsh completes only in its line editor. Ctrl-T writes down the last word, if Tab has finished it.
  zsh: `zmodload zsh/zpty
    zpty shell zsh -f
    zpty -w shell 'autoload compinit; compinit -u -D; source ./script; bindkey -e; zle -N note; bindkey "^T" note'
    zpty -w shell 'note() { local -a all=(\${=BUFFER}); [[ $BUFFER == *[\\ =] ]] || all=(); print -r -- \${all[-1]%=} >> offers; BUFFER= }'
    zpty -w shell 'print READY$((1))'
    zpty -r shell seen '*READY1*'
    while IFS= read -r line; do zpty -w -n shell "$line"$'\\t\\C-t'; done < typed
    zpty -w shell 'print DONE$((1))'
    zpty -r shell seen '*DONE1*'`,
};

for (const [shell, driver] of Object.entries(DRIVERS)) {
  const path = findProgram(shell);
  test.skipIf(path === undefined)(`${shell} completes every command, also one that is added`, async () => {
    const program = createProgram();
    const mood = new Option("--mood <mood>", "it's [a]: `b` $(c) \\").choices(["happy", "sad"]);
    program.command("added").summary("it's: $new").addOption(mood);
    const cwd = scratchFolder();
    writeFileSync(join(cwd, "script"), SCRIPTS[shell](outlineOf(program)));
    writeFileSync(join(cwd, "typed"), CASES.map(([line]) => `zstar ${line}\n`).join(""));
    writeFileSync(join(cwd, "own.pem"), "");
    const env = { HOME: cwd, XDG_CONFIG_HOME: cwd, XDG_DATA_HOME: cwd, TERM: "xterm" };
    const child = launch(path, [...(shell === "fish" ? ["--no-config"] : []), "-c", driver], { cwd, env });
    child.stdin.end();
    expect(await child.done).toMatchObject({ status: 0, stderr: "" });
    const offers = readFileSync(join(cwd, "offers"), "utf8").split("\n");
    expect(CASES.map(([line], index) => [line, offers[index]])).toEqual(CASES);
  });
}
