// Finds out whether a class has #private members. No reflection shows them, so the class's source text is searched.

/** The helpers that esbuild, TypeScript, Babel and SWC call in place of #private members, for an older target. */
const COMPILED_ACCESS = /\b_+(?:private(?:Add|Get|Set|Method)|class_?[pP]rivate_?(?:[fF]ield|[mM]ethod)\w*)\(\s*this\b/;
const PRIVATE_NAME = /#[\p{ID_Continue}$]+/gu;
const STATIC_DECLARATION = /\bstatic\s*(?:(?:async|get|set|accessor)\s*)?\*?\s*(#[\p{ID_Continue}$]+)/gu;

const COMMENT = /\/\/.*|\/\*[\s\S]*?\*\//y;
const STRING = /"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\[\s\S])*'/y;
/** A part of a template's text, from a backtick or a closing brace to the next backtick or placeholder. */
const TEMPLATE_TEXT = /[`}](?:[^`\\$]|\\[\s\S]|\$(?!\{))*(?:`|\$\{)/y;
const REGEXP = /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//y;
const WORD_OR_SIGN = /[\p{ID_Continue}$]+|\+\+|--|\s+|[\s\S]/uy;
/** The tokens after which a slash starts a regular expression. After any other token, a slash divides. */
const BEFORE_REGEXP = /^(?:[-+*/%=<>!&|^~?:;,([{}]|return|typeof|case|in|of|else|do|void|yield|await|throw)$/;

/** Static members do not count, because they belong to the class and not to an instance. */
export function hasPrivateMembers(source: string): boolean {
  if (!source.includes("#") && !COMPILED_ACCESS.test(source)) return false;
  const code = withoutText(source);
  const statics = new Set(Array.from(code.matchAll(STATIC_DECLARATION), ([, name]) => name));
  return COMPILED_ACCESS.test(code) || (code.match(PRIVATE_NAME) ?? []).some((name) => !statics.has(name));
}

/** Blanks out comments, strings and regular expressions, where a `#` is only text, as in the colour "#fff". */
function withoutText(source: string): string {
  /** For each open brace, whether it opens a placeholder in a template. */
  const braces: boolean[] = [];
  let code = "";
  let previous = "";
  let at = 0;
  const take = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = at;
    const token = pattern.exec(source)?.[0];
    at += token?.length ?? 0;
    return token;
  };
  while (at < source.length) {
    if (take(COMMENT) !== undefined) {
      code += " ";
      continue;
    }
    const endsPlaceholder = source[at] === "}" && braces.pop() === true;
    const template = endsPlaceholder || source[at] === "`" ? take(TEMPLATE_TEXT) : undefined;
    const text = template ?? take(STRING) ?? (BEFORE_REGEXP.test(previous) ? take(REGEXP) : undefined);
    const opensPlaceholder = template?.endsWith("{") === true;
    let token = text === undefined ? (take(WORD_OR_SIGN) as string) : '""';
    if (opensPlaceholder) token = "{";
    if (token === "{") braces.push(opensPlaceholder);
    if (token.trim() !== "") previous = token;
    code += token;
  }
  return code;
}
