// `zstar completion` prints a shell's completion script. The script is made from the program's own declarations, so a
// new command or flag needs no change here. It never starts zstar, which would take too long for a key press.
import { Argument, type Command } from "commander";
import { bashScript } from "./bash.ts";
import { fishScript } from "./fish.ts";
import { outlineOf } from "./outline.ts";
import { zshScript } from "./zsh.ts";

export const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export function addCompletion(program: Command): void {
  program
    .command("completion")
    .alias("completions")
    .summary("print a completion script for bash, zsh or fish")
    .description("Print a completion script. Example, for ~/.bashrc: source <(zstar completion bash)")
    .addArgument(new Argument("<shell>", "the shell").choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => void process.stdout.write(SCRIPTS[shell](outlineOf(program))));
}
