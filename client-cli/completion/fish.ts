import type { CommandOutline, Flag, Outline, Value } from "./outline.ts";

export function fishScript({ flags, commands }: Outline): string {
  const valueFlags = commands.map(({ name, flags: own }) => {
    const names = own.flatMap((flag) => (flag.value === undefined ? [] : flag.names));
    return `            case ${name}\n                set value_flags ${names.join(" ")}`;
  });
  const atStart = "complete -c zstar -n '__zstar_at \"\" 1'";
  return `# Completion of zstar for fish. Save it as ~/.config/fish/completions/zstar.fish

# Succeeds if the line has this command, and the next operand's number is in the given range, if there is one.
function __zstar_at --argument-names wanted first last
    set -l command ''
    set -l place 1
    set -l value_flags
    set -l skip
    for word in (commandline -opc)[2..]
        if test -n "$skip"
            set skip
        else if string match -qr -- '^-[-a-zA-Z]' $word
            contains -- $word $value_flags; and set skip 1
        else if test -n "$command"
            set place (math $place + 1)
        else
            set command $word
            switch $word
${valueFlags.join("\n")}
            end
        end
    end
    test "$command" = "$wanted"; or return 1
    test -z "$first"; and return 0
    test -z "$skip"; and test $place -ge $first; or return 1
    test -z "$last"; or test $place -le $last
end

complete -c zstar -f
${flags.map((flag) => `${atStart} ${flagRule(flag)}`).join("\n")}
${commands.map(({ name, summary }) => `${atStart} -a ${name} -d ${quote(summary)}`).join("\n")}
${commands.flatMap(commandRules).join("\n")}
`;
}

function commandRules({ name, flags, operands, isVariadic }: CommandOutline): string[] {
  const rule = (condition: string, rest: string): string => `complete -c zstar -n '__zstar_at ${condition}' ${rest}`;
  const operandRules = operands.flatMap((value, index) => {
    const isOpenEnded = isVariadic && index === operands.length - 1;
    if (!value.isFile && value.words.length === 0) return [];
    return [rule(`${name} ${index + 1}${isOpenEnded ? "" : ` ${index + 1}`}`, valueRule(value))];
  });
  return [...flags.map((flag) => rule(name, flagRule(flag))), ...operandRules];
}

function flagRule({ names, description, value }: Flag): string {
  const spellings = names.map((name) => (name.startsWith("--") ? `-l ${name.slice(2)}` : `-s ${name.slice(1)}`));
  return `${spellings.join(" ")}${value === undefined ? "" : ` -r ${valueRule(value)}`} -d ${quote(description)}`;
}

function valueRule({ words, isFile }: Value): string {
  return `${isFile ? "-F" : "-f"}${words.length > 0 ? ` -a ${quote(words.join(" "))}` : ""}`;
}

function quote(text: string): string {
  return `'${text.replace(/['\\]/g, "\\$&")}'`;
}
