import { type CommandOutline, type Flag, type Outline, quote, type Value } from "./outline.ts";

export function zshScript({ flags, commands }: Outline): string {
  return `#compdef zstar
# Completion of zstar for zsh. Save it as _zstar in a folder of $fpath, or after compinit: source <(zstar completion zsh)

_zstar() {
  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a zstar_commands=(
${commands.map(({ name, summary }) => `    ${quote(`${name}:${summary}`)}`).join("\n")}
  )
  _arguments -C ${flags.flatMap(flagSpecs).join(" ")} '1:command:->command' '*::argument:->argument' && return
  if [[ $state == command ]]; then
    _describe command zstar_commands
    return
  fi
  case $words[1] in
${commands.map(commandCase).join("\n")}
  esac
}

if [[ $funcstack[1] == _zstar ]]; then _zstar "$@"; else compdef _zstar zstar; fi
`;
}

function commandCase({ name, flags, operands, isVariadic }: CommandOutline): string {
  const operandSpecs = operands.map((value, index) =>
    quote(`${isVariadic && index === operands.length - 1 ? "*" : index + 1}${valueSpec(value)}`),
  );
  const words = ["_arguments -S", ...flags.flatMap(flagSpecs), ...operandSpecs];
  return `    ${name})\n      ${words.join(" \\\n        ")} ;;`;
}

/** Commander does not tell which flags can be repeated, so each flag with a value stays on offer. */
function flagSpecs({ names, description, value }: Flag): string[] {
  const explanation = `[${description.replace(/[\\[\]:]/g, "\\$&")}]`;
  return names.map((name) =>
    quote(value ? `*${name}${name.startsWith("--") ? "=" : "+"}${explanation}${valueSpec(value)}` : name + explanation),
  );
}

function valueSpec({ name, words, isFile }: Value): string {
  const list = `(${words.join(" ")})`;
  const label = `:${name.replaceAll(":", "\\:")}:`;
  // An empty list offers nothing. With no action at all, zsh would list a flag that matches, and not insert it.
  if (!isFile) return label + list;
  return label + (words.length === 0 ? "_files" : `{_alternative "words\\:${name}\\:${list}" "files\\:file\\:_files"}`);
}
