// The standard's files, and parsers generated from its grammars, for tests.
import { readdirSync, readFileSync } from "node:fs";
import peggy from "peggy";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

export const catalogue = JSON.parse(read("catalogue.json"));
export const vectors = (name) => JSON.parse(read(`vectors/${name}.json`));
export const chapters = readdirSync(new URL(".", import.meta.url))
  .filter((file) => file.endsWith(".md"))
  .map((file) => ({ file, text: read(file) }));

export const requirements = chapters.flatMap(({ text }) =>
  [...text.matchAll(/^- \*\*([A-Z]+-\d+)\*\* (.*(?:\n {2}.*)*)/gm)].map(([, id, body]) => ({ id, body })),
);

/** The fenced blocks of the chapters. Blocks with nothing between them are one example, in several forms. */
export const examples = chapters.flatMap(({ file, text }) =>
  [...text.matchAll(/(?:^```[\w-]+\n[^`]*(?:`[^`]+)*?^```\n\n?)+/gm)].map((run) => ({
    name: `${file}:${text.slice(0, run.index).split("\n").length}`,
    forms: Object.fromEntries(
      [...run[0].matchAll(/^```([\w-]+)\n(.*?)^```$/gms)].map(([, form, body]) => [form, body]),
    ),
  })),
);

function generate(...names) {
  const files = [...names, "common"].map((file) => `grammar/${file}.peggy`);
  return peggy.generate(
    files.map((source) => ({ source, text: read(source) })),
    { allowedStartRules: ["*"] },
  );
}

const textParser = generate("text", "signature");
const binaryParser = generate("binary", "signature");
const datagramParser = generate("datagram");
const latin1 = (bytes) => Buffer.from(bytes).toString("latin1");

export const judgeText = (bytes, source = "file") =>
  textParser.parse(latin1(bytes), { startRule: source === "file" ? "File" : "Connection" });
export const judgeBinary = (bytes, startRule = "Stream") => binaryParser.parse(latin1(bytes), { startRule, catalogue });

export const judgeDatagram = (bytes) => datagramParser.parse(latin1(bytes), { startRule: "Datagram" });

/** The items of a signature by the grammar, or null. */
export function judgeSignature(signature) {
  try {
    return textParser.parse(signature, { startRule: "Signature" });
  } catch (error) {
    if (error instanceof textParser.SyntaxError) return null;
    throw error;
  }
}

export const PREAMBLE_HEX = "fa7a2a310a";
export const fromHex = (hex) => new Uint8Array(Buffer.from(hex.replace(/#.*|\s/g, ""), "hex"));
export const fromText = (text) => new TextEncoder().encode(text);
export const inputOf = (vector) => (vector.hex === undefined ? fromText(vector.input) : fromHex(vector.hex));

/** A case of packets.json as its datagrams, by encoding, and the packet that they hold. */
export function packetCase({ packet, result = packet, text, hex }) {
  const chunks = result?.chunks?.map((chunk) => ({ ...chunk, bytes: fromHex(chunk.bytes) }));
  const datagrams = Object.entries({ text: text === undefined ? text : fromText(text), binary: hex && fromHex(hex) });
  return { datagrams: datagrams.filter(([, bytes]) => bytes), result: chunks ? { ...result, chunks } : result };
}

/** Turns a vector's message from the JSON form into values. A fault stays as it is. */
export function expected(result) {
  if (result.error) return result;
  const convert = { l: BigInt, f: Math.fround, b: (text) => new Uint8Array(Buffer.from(text, "base64")) };
  const values = judgeSignature(result.signature).map(({ scalar, shape }, index) => {
    const one = convert[scalar] ?? ((value) => value);
    return shape === "single" ? one(result.values[index]) : result.values[index].map((value) => one(value));
  });
  return { address: 0, port: 0, ...result, values };
}
