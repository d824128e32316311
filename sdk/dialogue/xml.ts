// Reads and writes the XML form of a conversation. Errors name the line, because people write these files by hand.

import { DOMImplementation, DOMParser, type Element, type Node, XMLSerializer } from "@xmldom/xmldom";
import { invalidArgument, withCode } from "../../protocol/errors.ts";
import { truncate } from "../../protocol/truncate.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import { messageOf } from "../core/printable.ts";
import { type Choice, type ConversationPlan, checkPlan, type Dialogue } from "./plan.ts";

const MAX_CHARACTERS = 2 ** 20;
const CHOICE_ATTRIBUTES = ["goto", "action", "value"] as const;

const syntaxError = (message: string): SyntaxError => withCode("bad-syntax", new SyntaxError(message));
const fault = (node: Node, cause: string): SyntaxError => syntaxError(`line ${node.lineNumber}: ${cause}`);

function parse(xml: string): Element {
  if (typeof xml !== "string") throw invalidArgument('fromXml takes a string, as from readFile(path, "utf8")');
  if (xml.length > MAX_CHARACTERS) throw syntaxError(`a conversation has at most ${MAX_CHARACTERS} characters`);
  const invalidAt = xml.search(/[\0\ufffd]/);
  if (invalidAt >= 0)
    throw syntaxError(`line ${xml.slice(0, invalidAt).split("\n").length}: this is not UTF-8; save the file as UTF-8`);
  let first: SyntaxError | undefined;
  const parser = new DOMParser({
    // Warnings are errors too, because the parser would otherwise guess what the author meant.
    onError(_level, message, { locator }) {
      first ??= syntaxError(`line ${Math.max(1, locator?.lineNumber ?? 1)}: ${truncate(message, 200)}`);
      throw first;
    },
  });
  try {
    // The XML declaration must come first, so leading white space is moved to after it. Removing the white space would
    // change the line numbers.
    const normalized = xml.replace(/^\ufeff?(\s*)(<\?xml [^>]*>)?/, "$2$1");
    return parser.parseFromString(normalized, "text/xml").documentElement as Element;
  } catch (error) {
    throw first ?? error;
  }
}

/**
 * Returns an element's child elements, and throws if it has an attribute or a child that is not listed. A misspelt name
 * would otherwise silently drop a part of the story.
 */
function checkedChildren(element: Element, attributes: readonly string[], children: readonly string[]): Element[] {
  const { tagName } = element;
  for (const { name } of element.attributes) {
    if (!attributes.includes(name) && !/^xml(ns|:)|^xsi:/.test(name))
      throw fault(
        element,
        `<${tagName}> has no attribute ${excerpt(name)}${attributes.length > 0 ? `; it can have ${attributes.join(", ")}` : ""}`,
      );
  }
  const allowed = children.length > 0 ? children.map((name) => `<${name}>`).join(" and ") : "text";
  return [...element.childNodes].filter((child): child is Element => {
    const isElement = child.nodeType === child.ELEMENT_NODE;
    const isText =
      [child.TEXT_NODE, child.CDATA_SECTION_NODE].includes(child.nodeType as 3) && child.nodeValue?.trim() !== "";
    if (isElement ? !children.includes(child.nodeName) : isText && children.length > 0)
      throw fault(
        child,
        `<${tagName}> holds only ${allowed}, and not ${isElement ? `<${child.nodeName}>` : excerpt(String(child.nodeValue).trim())}`,
      );
    return isElement;
  });
}

function readChoice(element: Element): Choice {
  checkedChildren(element, CHOICE_ATTRIBUTES, []);
  const given = CHOICE_ATTRIBUTES.filter((name) => element.hasAttribute(name));
  return {
    text: element.textContent ?? "",
    ...Object.fromEntries(given.map((name) => [name, element.getAttribute(name)?.trim()])),
  };
}

export function readXml(xml: string): ConversationPlan {
  const root = parse(xml);
  if (root.tagName !== "conversation")
    throw fault(root, `the outermost element is <conversation>, and not <${root.tagName}>`);
  const found = new Map<string, { dialogue: Dialogue; element: Element; choices: Element[] }>();
  for (const element of checkedChildren(root, ["start"], ["dialogue"])) {
    const children = checkedChildren(element, ["label"], ["text", "choice"]);
    const texts = children.filter(({ tagName }) => tagName === "text");
    const choices = children.filter(({ tagName }) => tagName === "choice");
    const label = element.getAttribute("label")?.trim();
    if (label === undefined) throw fault(element, "<dialogue> needs a label");
    if (found.has(label))
      throw fault(
        element,
        `the label ${excerpt(label)} is already that of line ${found.get(label)?.element.lineNumber}`,
      );
    if (texts[0] === undefined || texts.length > 1)
      throw fault(element, `the dialogue ${excerpt(label)} needs one <text>`);
    checkedChildren(texts[0], [], []);
    found.set(label, {
      dialogue: { text: texts[0].textContent ?? "", choices: choices.map(readChoice) },
      element,
      choices,
    });
  }
  const [first] = found.keys();
  if (first === undefined) throw fault(root, "<conversation> needs a <dialogue>");
  const dialogues = Object.fromEntries(Array.from(found, ([label, { dialogue }]) => [label, dialogue]));
  const plan = { start: root.getAttribute("start")?.trim() ?? first, dialogues };
  try {
    checkPlan(
      plan,
      (label, at) =>
        ` (line ${(at === undefined ? found.get(label)?.element : found.get(label)?.choices[at])?.lineNumber})`,
    );
  } catch (error) {
    throw syntaxError(messageOf(error));
  }
  return plan;
}

export function writeXml(start: string, dialogues: ReadonlyMap<string, Required<Dialogue>>): string {
  const document = new DOMImplementation().createDocument(null, "");
  const make = (
    name: string,
    attributes: Record<string, string | undefined>,
    content: string | Element[],
    indent = "",
  ): Element => {
    const element = document.createElement(name);
    for (const [key, value] of Object.entries(attributes)) if (value !== undefined) element.setAttribute(key, value);
    const parts =
      typeof content === "string"
        ? [content]
        : [...content.flatMap((child) => [`\n${indent}  `, child]), `\n${indent}`];
    for (const part of parts) element.appendChild(typeof part === "string" ? document.createTextNode(part) : part);
    return element;
  };
  const elements = Array.from(dialogues, ([label, { text, choices }]) => {
    const answers = choices.map(({ text: own, ...attributes }) => make("choice", attributes, own));
    return make("dialogue", { label }, [make("text", {}, text), ...answers], "  ");
  });
  return `<?xml version="1.0" encoding="UTF-8"?>\n${new XMLSerializer().serializeToString(make("conversation", { start }, elements))}\n`;
}
