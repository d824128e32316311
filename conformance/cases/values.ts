// Cases that send values of every type in pings, and require the same values in the pongs.
import { binary, type Case, text } from "../case.ts";
import { fromJson, vectors } from "../standard/vectors.ts";
import { itemsOf } from "../wire/grammar.ts";
import { type Message, ping, type Scalar } from "../wire/message.ts";
import { faulty } from "./faulty.ts";
import { type ConnectionContext, echo, type Row, table } from "./table.ts";

/** Makes a ping from each message vector whose signature matches. */
function vectorRows(signatures: RegExp): Row[] {
  return vectors("messages")
    .filter(({ message }) => signatures.test(message.signature))
    .map(({ name, message }) => echo(name, ping(message.signature, ...fromJson(message).values)));
}

/** Lists the values on both sides of each point at which a varint gets one byte longer. */
function boundaries(bits: number): bigint[] {
  const steps = Array.from(
    { length: Math.ceil(bits / 7) },
    (_, index) => 1n << BigInt(Math.min(7 * index + 6, bits - 1)),
  );
  return steps.flatMap((step) => [step - 1n, -step, ...(step < 1n << BigInt(bits - 1) ? [step, -step - 1n] : [])]);
}

const atEachPlace = (character: string): string[] => [`${character}ab`, `a${character}b`, `ab${character}`];

const CODE_POINTS = [0, 0x20, 0x80, 0x800, 0xd800, 0xe000, 0x10000, 0x110000];

function randomScalar(scalar: string, random: () => number): Scalar {
  const below = (bound: number): number => Math.floor(random() * bound);
  const bytes = Buffer.from(Array.from({ length: 8 }, () => below(256)));
  if (scalar === "i") return bytes.readInt32BE() >> below(32);
  if (scalar === "l") return bytes.readBigInt64BE() >> BigInt(below(64));
  if (scalar === "b") return bytes.subarray(below(9));
  if (scalar === "s") {
    const ranges = Array.from({ length: below(9) }, () => [0, 1, 1, 1, 2, 3, 5, 6][below(8)] as number);
    const pick = (range: number, [low = 0, high = 0] = CODE_POINTS.slice(range)): number => low + below(high - low);
    return String.fromCodePoint(...ranges.map((range) => pick(range)));
  }
  const value = scalar === "f" ? bytes.readFloatBE() : bytes.readDoubleBE();
  return Number.isFinite(value) ? value : 0;
}

export function randomPing(random: () => number): Message {
  const pick = <T>(choices: ArrayLike<T>): T => choices[Math.floor(random() * choices.length)] as T;
  const signature = Array.from({ length: 8 }, () => pick(["", "", "[*", "[3"]) + pick("ilfdsb")).join("");
  const values = itemsOf(signature).map(({ scalar, shape, length = pick([0, 1, 5]) }) =>
    shape === "single" ? randomScalar(scalar, random) : Array.from({ length }, () => randomScalar(scalar, random)),
  );
  return ping(signature, ...values);
}

/** Numbers that come out wrong if a writer uses too few digits, or mishandles powers of two. */
const HARD_FLOATS = [0.1, 1 / 3, 16_777_216, 8_388_609, 2 ** -96, 2 ** 87, 2 ** 90, 1e23, 2e23, 123_456_790, -0];

/** A number of each size around those at which the spelling changes, with one digit and with several. */
const MAGNITUDES = Array.from({ length: 34 }, (_, at) => [`1e${at - 10}`, `-1.25e${at - 10}`].map(Number)).flat();

export const valueCases: Case<ConnectionContext>[] = [
  {
    id: "values/integers",
    title: "Integers come back at every boundary",
    requirements: ["MSG-4", "TEXT-12"],
    run: (context) =>
      table(context, "MSG-4", [
        ...vectorRows(/^(\[\d+)?[il][il[\d]*$/),
        echo("each step in the size of an i", ping("[*i", boundaries(32).map(Number))),
        echo("each step in the size of an l", ping("[*l", boundaries(64))),
      ]),
  },
  {
    id: "values/floats",
    title: "Floats come back exactly, from the smallest to the largest",
    requirements: ["MSG-4", "TEXT-14"],
    run: (context) =>
      table(context, "MSG-4", [
        ...vectorRows(/^[fd]+$/),
        echo("float32s of each size", ping("[*f", MAGNITUDES.map(Math.fround))),
        echo("float64s of each size", ping("[*d", MAGNITUDES)),
        echo("the most digits that a float needs", ping("fd", Math.fround(1000.00006), 0.1 + 0.2)),
      ]),
  },
  {
    id: "values/digits",
    title: "Floats are written with all the digits that they need",
    requirements: ["TEXT-13"],
    on: text,
    run: (context) =>
      table(context, "TEXT-13", [
        echo("float32s", ping("[*f", HARD_FLOATS.map(Math.fround))),
        echo("float64s", ping("[*d", HARD_FLOATS)),
      ]),
  },
  {
    id: "values/strings",
    title: "Strings come back unchanged, quoted exactly when they must be",
    requirements: ["MSG-4", "TEXT-15"],
    run: (context) =>
      table(context, "MSG-4", [
        ...vectorRows(/^s+$/),
        echo("every character up to U+00FF", ping("s", String.fromCharCode(...Array(256).keys()))),
        echo("one character that decides the quotes", ping("[*s", [..."\0\x1f !#"].flatMap(atEachPlace))),
        echo("an accent in both of its forms", ping("ss", "\u00e9", "e\u0301")),
        echo("the ends of Unicode's ranges", ping("s", "\u07ff\u0800\ud7ff\ue000\uffff\u{10000}\u{10ffff}")),
        echo("empty strings around a line break", ping("sss", "", "a\n\nb", "")),
      ]),
  },
  {
    id: "values/bytes",
    title: "Bytes come back unchanged",
    requirements: ["MSG-4", "TEXT-16"],
    run: (context) =>
      table(context, "MSG-4", [
        ...vectorRows(/^(\[\d)?b+$/),
        echo("every byte", ping("b", Uint8Array.from(Array(256).keys()))),
      ]),
  },
  {
    id: "values/arrays",
    title: "Arrays of every type and shape come back",
    requirements: ["CONN-20"],
    run: (context) =>
      table(context, "CONN-20", [
        ...vectorRows(/\[/),
        echo("the longest signature", ping("i".repeat(255), ...Array(255).keys())),
        echo("a thousand values", ping("[1000i", [...Array(1000).keys()])),
        echo("empty arrays of every type", ping("[*i[*l[*f[*d[*s[*b", [], [], [], [], [], [])),
      ]),
  },
  {
    id: "values/layout",
    title: "Each type is laid out as the tables say",
    requirements: ["BIN-5"],
    on: binary,
    run: (context) =>
      table(context, "BIN-5", [
        echo("one of each", ping("ilfdsb[2i[*i", -1, 2n ** 40n, 1.5, -0.1, "é", Buffer.of(1), [1, 2], [3])),
      ]),
  },
  {
    id: "values/lines",
    title: "Its lines end in LF, with nothing between messages and no spare blank",
    requirements: ["TEXT-11"],
    on: text,
    run: (context) => table(context, "TEXT-11", [echo("no values", ping()), echo("one value", ping("i", 1))]),
  },
  {
    id: "values/frames",
    title: "Its frames use the fewest bytes: short varints, codes, and no needless route",
    requirements: ["BIN-3", "BIN-6", "BIN-7"],
    on: binary,
    run: (context) =>
      table(context, "BIN-6", [["a fault, whose error has a code", [faulty("binary")[0]], ["bad-frame"]]]),
  },
  {
    id: "values/random",
    title: "Random messages from the seed come back",
    requirements: ["CONN-20", "MSG-1"],
    run: (context) =>
      table(
        context,
        "CONN-20",
        Array.from({ length: 12 }, (_, index) =>
          echo(`random message ${index + 1}`, randomPing(context.attempt.random)),
        ),
      ),
  },
];
