import { invalidArgument } from "../../../protocol/errors.ts";
import { excerpt } from "../../../protocol/wire-error.ts";

/** A MUD's character set. */
export interface Charset {
  /** A character that it lacks becomes `?`. */
  encode(text: string): Uint8Array;
  /** Makes a function that decodes a stream piece by piece. */
  decoder(): (bytes: Uint8Array) => string;
  hasName(name: string): boolean;
}

const ASCII_SAMPLE = "%%az AZ 09+&\r\n";

/** Throws a `TypeError` for a name that is unknown, or of a set that telnet cannot carry. */
export async function loadCharset(name: string): Promise<Charset> {
  // Node's own decoder lacks CP437, which many old MUDs draw with, and it has no encoder.
  const { default: iconv } = await import("iconv-lite");
  const shown = excerpt(String(name));
  const spell = (text: string): string => iconv.encode(text, name).toString("latin1");
  // `binary` keeps each character's low byte, which would turn U+010A into a line feed.
  if (!iconv.encodingExists(name) || spell(ASCII_SAMPLE) !== ASCII_SAMPLE || spell("\u010a") === "\n") {
    throw invalidArgument(
      `${shown} is no character set for a MUD; some are utf-8, latin1, cp437, koi8-r, gbk and big5`,
    );
  }
  return {
    encode: (text) => iconv.encode(text, name),
    decoder() {
      const decoder = iconv.getDecoder(name);
      return (bytes) => decoder.write(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
    },
    hasName: (other) => iconv.encodingExists(other) && iconv.getCodec(other) === iconv.getCodec(name),
  };
}
