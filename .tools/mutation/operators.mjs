// Lists every mutation of a C or Java source file. The operators work on tokens and know no types, so some mutants do
// not compile.

/** @typedef {{ text: string, start: number, end: number }} Token */
/** @typedef {{ operator: string, start: number, end: number, replacement: string }} Mutation */

const IGNORED = /\/\/.*|\/\*[\s\S]*?\*\/|^(?:#|import |package )(?:.*\\\n)*.*/;
const LITERAL = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+'/;
const WORD_OR_SIGN = /\w+|>>>=?|<<=?|>>=?|->|\+\+|--|&&|\|\||[-+*/%&|^<>=!]=|\S/;
const TOKEN = new RegExp(`(${IGNORED.source})|${LITERAL.source}|${WORD_OR_SIGN.source}`, "gm");

/** What each binary operator becomes. */
const SWAPS = {
  boundary: { "<": "<=", "<=": "<", ">": ">=", ">=": ">" },
  relation: { "<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==" },
  logic: { "&&": "||", "||": "&&" },
  arithmetic: { "+": "-", "-": "+", "*": "/", "/": "*", "%": "*", "+=": "-=", "-=": "+=" },
  bits: { "<<": ">>", ">>": "<<", ">>>": "<<", "&": "|", "|": "&", "^": "&", "|=": "&=", ">>=": "<<=", ">>>=": "<<=" },
};

const JUMP = /^(return|break|continue|throw)\b/;
const BLOCK = /^(if|else|for|while|do|switch|case|default|try|catch|finally)\b/;
const DECLARATION = /^[\w.]+(<.*>|\[\])?\s+\**\w/;

/**
 * Returns the mutations of a source file, in the order of their places.
 *
 * @param {string} source
 * @returns {Mutation[]}
 */
export function mutationsOf(source) {
  const tokens = Array.from(source.matchAll(TOKEN))
    .filter(([, ignored]) => ignored === undefined)
    .map(({ 0: text, index }) => ({ text, start: index, end: index + text.length }));
  return [
    ...tokens.flatMap((token) => replacements(source, token)),
    ...negatedConditions(source, tokens),
    ...deletedStatements(source, tokens),
  ].sort((one, other) => one.start - other.start);
}

/**
 * @param {string} source
 * @param {Mutation} mutation
 */
export function applyMutation(source, { start, end, replacement }) {
  return source.slice(0, start) + replacement + source.slice(end);
}

/**
 * @param {string} source
 * @param {Token} token
 * @returns {Mutation[]}
 */
function replacements(source, { text, start, end }) {
  const to = (/** @type {string} */ operator, /** @type {string} */ replacement) => {
    return { operator, start, end, replacement };
  };
  if (/^[\d']/.test(text)) return [to("constant", `(${text} + 1)`), to("constant", `(${text} - 1)`)];
  if (text === "true" || text === "false") return [to("constant", String(text === "false"))];
  if (text === "++" || text === "--") return [to("arithmetic", text === "++" ? "--" : "++")];
  if (text === "!") return [to("negation", "")];
  // Both servers put blanks around binary operators, and none around the signs of pointers and generic types.
  const isBinary = /\s/.test(source.charAt(start - 1)) && /\s/.test(source.charAt(end));
  if (!isBinary) return [];
  return Object.entries(SWAPS).flatMap(([operator, swaps]) =>
    Object.entries(swaps)
      .filter(([original]) => original === text)
      .map(([, replacement]) => to(operator, replacement)),
  );
}

/**
 * @param {string} source
 * @param {Token[]} tokens
 * @returns {Mutation[]}
 */
function negatedConditions(source, tokens) {
  return tokens.flatMap(({ text }, index) => {
    if (text !== "if" && text !== "while") return [];
    const { start } = /** @type {Token} */ (tokens[index + 1]);
    const { end } = /** @type {Token} */ (tokens[closingIndex(tokens, index + 1)]);
    return [{ operator: "negation", start, end, replacement: `(!${source.slice(start, end)})` }];
  });
}

/**
 * Deletes each assignment, call and jump. Declarations stay, because the code after them would not compile.
 *
 * @param {string} source
 * @param {Token[]} tokens
 * @returns {Mutation[]}
 */
function deletedStatements(source, tokens) {
  const starts = tokens.flatMap(({ text }, index) => {
    if (["if", "while", "for"].includes(text)) return [closingIndex(tokens, index + 1) + 1];
    if (text === "case" && tokens[index + 2]?.text === ":") return [index + 3];
    return [";", "{", "}", "else"].includes(text) ? [index + 1] : [];
  });
  return starts.flatMap((first) => {
    const start = tokens[first]?.start;
    const end = tokens[semicolonIndex(tokens, first)]?.end;
    if (start === undefined || end === undefined) return [];
    const statement = source.slice(start, end);
    const isSimple = /^[\w*(]/.test(statement) && !BLOCK.test(statement) && !DECLARATION.test(statement);
    return JUMP.test(statement) || isSimple ? [{ operator: "deletion", start, end, replacement: ";" }] : [];
  });
}

/**
 * Finds the semicolon that ends a statement. Returns -1 if the brackets around the statement close first.
 *
 * @param {Token[]} tokens
 * @param {number} first
 */
function semicolonIndex(tokens, first) {
  for (let index = first; index < tokens.length; index++) {
    const { text } = /** @type {Token} */ (tokens[index]);
    // The condition of a `for` loop is no statement, and neither is what follows it.
    if (text === ";") return isInsideParentheses(tokens, index) ? -1 : index;
    if (text === ")" || text === "}") return -1;
    if (text === "(" || text === "{") index = closingIndex(tokens, index);
  }
  return -1;
}

/**
 * @param {Token[]} tokens
 * @param {number} index
 */
function isInsideParentheses(tokens, index) {
  const count = (/** @type {string} */ sign) => tokens.slice(0, index).filter(({ text }) => text === sign).length;
  return count("(") > count(")");
}

/**
 * @param {Token[]} tokens
 * @param {number} opening The index of an opening parenthesis or brace.
 */
function closingIndex(tokens, opening) {
  let depth = 0;
  for (let index = opening; index < tokens.length; index++) {
    const { text } = /** @type {Token} */ (tokens[index]);
    if (text === "(" || text === "{") depth++;
    if (text === ")" || text === "}") depth--;
    if (depth === 0) return index;
  }
  throw new Error("the source has a bracket that is never closed");
}
