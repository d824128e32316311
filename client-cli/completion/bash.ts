import { type CommandOutline, type Flag, type Outline, quote, type Value } from "./outline.ts";

export function bashScript({ flags, commands }: Outline): string {
  const topLevel = { name: "command", words: commands.map(({ name }) => name), isFile: false };
  return `# Completion of zstar for bash. Load it with: source <(zstar completion bash)

# Sets the caller's words and files to what a command takes after a flag, or as its operand of some number.
# It fails for a flag that takes no value.
_zstar_value() {
  case "$1 $2" in
    ' 1') ${assign(topLevel)} ;;
${commands.flatMap(valueCases).join("\n")}
    *) return 1 ;;
  esac
}

_zstar_flags() {
  case $1 in
    '') words=${namesOf(flags)} ;;
${commands.map(({ name, flags: own }) => `    ${name}) words=${namesOf(own)} ;;`).join("\n")}
  esac
}

_zstar() {
  # COMP_WORDS is of no use here, because bash also splits it at the colons of a URL.
  local line=\${COMP_LINE:0:COMP_POINT} typed=() word
  read -a typed <<< "$line"
  [[ $line == *[^\\\\][[:space:]] ]] && typed+=('')
  local last=$((\${#typed[@]} - 1)) command='' place=1 flag='' ended='' words='' files='' index
  for ((index = 1; index < last; index++)); do
    word=\${typed[index]}
    if [[ $flag ]]; then flag=''
    elif [[ ! $ended && $word == -- ]]; then ended=1
    elif [[ ! $ended && $word == -[-a-zA-Z]* ]]; then _zstar_value "$command" "$word" && flag=$word
    elif [[ $command ]]; then place=$((place + 1))
    else command=$word
    fi
  done
  word=\${typed[last]} words='' files=''
  if [[ $flag ]]; then _zstar_value "$command" "$flag"
  elif [[ ! $ended && $word == --*=* ]]; then _zstar_value "$command" "\${word%%=*}"; word=\${word#*=}
  elif [[ ! $ended && $word == -* ]]; then _zstar_flags "$command"
  else _zstar_value "$command" "$place"
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
  if [[ $files ]]; then
    compopt -o filenames 2> /dev/null
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -f -- "\${word#[\\"\\']}")
  fi
  return 0
}

complete -F _zstar zstar
`;
}

function valueCases({ name, flags, operands, isVariadic }: CommandOutline): string[] {
  const flagCases = flags.flatMap(({ names, value }) =>
    value === undefined
      ? []
      : [`    ${names.map((flag) => quote(`${name} ${flag}`)).join(" | ")}) ${assign(value)} ;;`],
  );
  const operandCases = operands.map((value, index) => {
    const place = isVariadic && index === operands.length - 1 ? "[0-9]*" : index + 1;
    return `    ${quote(`${name} `)}${place}) ${assign(value)} ;;`;
  });
  return [...flagCases, ...operandCases];
}

function assign({ words, isFile }: Value): string {
  return [words.length > 0 && `words=${quote(words.join(" "))}`, isFile && "files=1"].filter(Boolean).join(" ") || ":";
}

function namesOf(flags: readonly Flag[]): string {
  return quote(flags.flatMap(({ names }) => names).join(" "));
}
