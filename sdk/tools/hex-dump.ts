// Takes the offsets and the text column off the lines of xxd, hexdump, od and Wireshark.

/** A line of xxd has an offset with a colon, and text after two spaces. */
const XXD = /^[0-9a-f]{7,}: +(.*?)(?: {2,}(.*))?$/i;
/** The text column of `hexdump -C` is between bars, and that of `od -tx1z` is between `>` and `<`. */
const MARKED_TEXT = / +(?:\|.*\||>.*<)$/;
const OFFSET = /^([0-9a-f]{4,8})(?: +(.*))?$/i;
/** At most 16 single bytes, perhaps with a gap after the eighth, and then Wireshark's unmarked text column. */
const BYTES = /^(\w\w(?: \w\w){7} {1,2}\w\w(?: \w\w){0,7}|\w\w(?: \w\w){0,7})(?: {2}.*)?$/;
const MANY_BYTES = /^\w\w(?: +\w\w)*$/;
/** The start of a captured packet: Ethernet, Linux's two cooked headers, or BSD's loopback, each with IP inside. */
const LINK_HEADER = /^(?:.{24}(?:080045|86dd6)|000[0-4].{24}(?:0800|86dd)|(?:0800|86dd)0000|0200000045|1e0000006)/i;
/** The preamble, as a dump of 16-bit or 32-bit words shows it on a little-endian machine. */
const SWAPPED_PREAMBLE = /^(?:7afa +312a|312a7afa)\b/i;
/** tshark puts such a heading above each dump of a packet that has more than one. */
const PACKET_HEADING = /^(?:Frame|Packet) \(\d+ bytes\):$/;

const SWAPPED =
  "this dump shows words and not bytes, as plain hexdump, od and xxd -e do, so its bytes are swapped; " +
  "make it again with hexdump -Cv, od -v -tx1 or xxd";
const WHOLE_PACKET =
  "this dump has a whole packet, with its link, IP and TCP or UDP headers; dump only the payload, as with " +
  "tshark -T fields -e tcp.payload, or decode the capture with the dissector of zstar wireshark";
const BOTH_DIRECTIONS = "this dump has both directions of a connection; convert one at a time";

/** The hex of a line, or the reason why the dump cannot be used. */
export type DumpLine = { readonly hex: string } | { readonly problem: string };

/** Reads the lines of one input in order. A line that is not part of a dump comes back as it is. */
export class DumpReader {
  /** The shape of the previous line, if that had an offset. */
  private last: { readonly offsetDigits: number; readonly indent: number } | undefined;
  private isFirst = true;

  read(line: string): DumpLine {
    const text = line.trim();
    const { last, isFirst } = this;
    this.last = undefined;
    this.isFirst &&= text === "";
    if (PACKET_HEADING.test(text)) return { problem: WHOLE_PACKET };
    if (isFirst && SWAPPED_PREAMBLE.test(text)) return { problem: SWAPPED };
    const xxd = XXD.exec(text);
    if (xxd !== null) return readXxd(xxd[1] as string, xxd[2] ?? "");

    const unmarked = text.includes("#") && !/^[^#]* [|>]/.test(text) ? text : text.replace(MARKED_TEXT, "");
    const [, offset = "", rest] = OFFSET.exec(unmarked) ?? [];
    const continues = offset.length === last?.offsetDigits;
    // Plain hex can look like an offset, but not with an odd number of digits, a text column, or only zeros.
    const hasTextColumn = unmarked !== text && offset !== "";
    const starts = rest !== undefined && (offset.length === 7 || hasTextColumn || isZeroOffset(offset, text));
    if (!continues && !starts) return { hex: unmarked };
    // od and hexdump end with a line that has only the length.
    if (rest === undefined) return { hex: "" };

    const indent = line.length - line.trimStart().length;
    if (continues && indent !== last?.indent) return { problem: BOTH_DIRECTIONS };
    this.last = { offsetDigits: offset.length, indent };
    const hex = (hasTextColumn ? undefined : BYTES.exec(rest)?.[1]) ?? MANY_BYTES.exec(rest)?.[0];
    if (hex === undefined) return /^[0-9a-f]{3,}\b/i.test(rest) ? { problem: SWAPPED } : { hex: rest };
    return offset === "0000" && LINK_HEADER.test(hex.replaceAll(" ", "")) ? { problem: WHOLE_PACKET } : { hex };
  }
}

/** Wireshark's short offset has two spaces after it, and od's has single bytes. Other zeros are data. */
function isZeroOffset(offset: string, text: string): boolean {
  return /^0+$/.test(offset) && /^(?:0{4} {2,}\w\w\b|0{6} +(?:\w\w|\w{4})\b|0{8} +\w\w\b)/.test(text);
}

/** `xxd -e` reverses each group of bytes, which only the text column can show. */
function readXxd(hex: string, column: string): DumpLine {
  const groups = hex.split(" ").map((group) => Buffer.from(group, "hex"));
  const textOf = (parts: Buffer[]): string =>
    Buffer.concat(parts)
      .toString("latin1")
      .replace(/[^ -~]/g, ".")
      .trim();
  const straight = textOf(groups);
  const reversed = textOf(groups.map((group) => group.reverse()));
  return straight !== reversed && column.includes(reversed) && !column.includes(straight)
    ? { problem: SWAPPED }
    : { hex };
}
