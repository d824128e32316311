// Cases for reading the binary encoding: unusual but valid frames, and faulty ones.
import { binary, type Case } from "../case.ts";
import { inputOf, vectors } from "../standard/vectors.ts";
import { type FrameForm, PREAMBLE, readVarint, writeFrame } from "../wire/binary.ts";
import { message, ping, pongOf } from "../wire/message.ts";
import { FRAME_EDGES } from "./edges.ts";
import { type ConnectionContext, type Row, table } from "./table.ts";

/** Makes a row from the faulty first frame of each BIN-10 vector whose last, most specific requirement is this one. */
export function faultyFrameRows(requirement: string): Row[] {
  return vectors("binary")
    .filter(({ requirements }) => requirements[0] === "BIN-10" && requirements.at(-1) === requirement)
    .map((vector) => {
      const frames = inputOf(vector).subarray(PREAMBLE.length);
      const { value = 0, end = 0 } = readVarint(frames) ?? {};
      return [vector.name, [frames.subarray(0, end + value)], ["bad-frame"]];
    });
}

const MIXED = ping("ils[*b", -3, 5n, "x", [Buffer.of(7)]);
const inForm = (name: string, form: FrameForm): Row => [name, [writeFrame(MIXED, form)], [pongOf(MIXED)]];

export const binaryCases: Case<ConnectionContext>[] = [
  {
    id: "binary/padded-varints",
    title: "A varint can be padded to its limit of bytes",
    requirements: ["BIN-4"],
    on: binary,
    run: (context) => table(context, "BIN-4", [inForm("every varint padded", { isPadded: true })]),
  },
  {
    id: "binary/other-forms",
    title: "Any message can be literal, or routed with the pair 0 0",
    requirements: ["BIN-8"],
    on: binary,
    run: (context) =>
      table(context, "BIN-8", [
        inForm("a routed ping", { isRouted: true }),
        // The error shows that the message was recognised by its name.
        [
          "a literal second hello",
          [writeFrame(message("hello", "s[*s", "", []), { isLiteral: true })],
          ["not-allowed"],
        ],
      ]),
  },
  {
    id: "binary/faulty-frames",
    title: "A faulty frame gets one bad-frame, and is skipped",
    requirements: ["BIN-10"],
    on: binary,
    run: (context) => table(context, "BIN-10", [...faultyFrameRows("BIN-10"), ...FRAME_EDGES]),
  },
  {
    id: "binary/not-finite",
    title: "NaN and the infinities are refused",
    requirements: ["MSG-3"],
    on: binary,
    run: (context) => table(context, "MSG-3", faultyFrameRows("MSG-3")),
  },
];
