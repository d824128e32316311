// Cases for reading the text encoding. Their inputs come from the test vectors, and from edges.ts.
import { type Case, text } from "../case.ts";
import { fromJson, inputOf, vectors } from "../standard/vectors.ts";
import { pongOf } from "../wire/message.ts";
import { SIGNATURE_EDGES, TEXT_EDGES } from "./edges.ts";
import { type ConnectionContext, type Row, table } from "./table.ts";

/** These requirements are about the start or the end of an input, and separate cases check them. */
const AT_AN_END = ["TEXT-20", "TEXT-21", "TEXT-22"];

/**
 * Makes rows from the text vectors whose first requirement is this one. Their messages are renamed to `ping`, so that
 * the pong shows what the subject has read.
 */
export function textRows(requirement: string): Row[] {
  return vectors("text").flatMap((vector): Row[] => {
    const input = inputOf(vector).toString("latin1");
    const { name, requirements, results } = vector;
    const isAtAnEnd = requirements.some((id) => AT_AN_END.includes(id)) || input.startsWith("\xEF\xBB\xBF");
    if (requirements[0] !== requirement || isAtAnEnd) return [];
    const pings = input
      .replace(/(?<=^[ \t]*\S+[ \t]+\S+[ \t]+)(?:t|next|chatMSG)(?=\s)/gm, "ping")
      .replace(/[ \t]+$/, "");
    return [
      [
        name,
        [Buffer.from(pings, "latin1")],
        results.map((result) => ("error" in result ? result.error : pongOf(fromJson(result)))),
      ],
    ];
  });
}

const FORMS = [
  ["text/line-ends", "TEXT-1", "Lines can end in LF or CRLF"],
  ["text/empty-line", "TEXT-2", "Only an empty line ends a message"],
  ["text/between-messages", "TEXT-3", "Blank lines between messages are skipped"],
  ["text/header", "TEXT-5", "Spaces and tabs are allowed around the header's fields"],
  ["text/counts", "TEXT-6", "A count must be in its range"],
  ["text/integers", "TEXT-7", "Integers are read as people type them, and nothing else is"],
  ["text/floats", "TEXT-8", "Floats are read as other languages write them, and nothing else is"],
  ["text/not-finite", "MSG-3", "NaN, the infinities and overflows are refused"],
  ["text/strings", "TEXT-9", "Strings are plain UTF-8 or JSON literals"],
  ["text/bytes", "TEXT-10", "Bytes are padded base64"],
  ["text/recovery", "TEXT-17", "A faulty message is skipped up to its empty line"],
  ["text/fault-codes", "TEXT-18", "Each fault gets the code of the first thing that is wrong"],
] as const;

export const textCases: Case<ConnectionContext>[] = [
  ...FORMS.map(([id, requirement, title]): Case<ConnectionContext> => {
    return {
      id,
      title,
      requirements: [requirement],
      on: text,
      run: (context) => table(context, requirement, [...textRows(requirement), ...(TEXT_EDGES[requirement] ?? [])]),
    };
  }),
  {
    id: "text/signatures",
    title: "A malformed signature is refused",
    requirements: ["TEXT-18"],
    on: text,
    run: (context) =>
      table(context, "TEXT-18", [
        ...vectors("signatures")
          .filter(({ items }) => items === null)
          .map(({ name, signature }): Row => [name, [`0 0 ping ${signature}\n\n`], ["bad-signature"]]),
        ...SIGNATURE_EDGES,
      ]),
  },
];
