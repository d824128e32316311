import { invalidArgument } from "../../../protocol/errors.ts";
import { excerpt } from "../../../protocol/wire-error.ts";

/** Decodes a stream piece by piece. */
export interface Decoder {
  write(bytes: Uint8Array): string;
  /** Returns the replacement for a character whose last bytes have not come, and forgets that character. */
  end(): string;
}

/** A MUD's character set. */
export interface Charset {
  /** Encodes text. A character that the set lacks becomes `?`. */
  encode(text: string): Uint8Array;
  /** Returns whether the set has every character of a text. */
  canEncode(text: string): boolean;
  decoder(): Decoder;
  /** Returns whether a name is one of this set's names, as `latin1` and `iso-8859-1` are for the same set. */
  hasName(name: string): boolean;
}

/** No character of a usable set has more bytes than this. */
const MAX_CHARACTER_BYTES = 4;
/** Telnet and the message prefix need ASCII, so a usable set must leave this text as it is. */
const ASCII_SAMPLE = "%%az AZ 09+&\r\n";

/** Loads a character set. Rejects with a `TypeError` if the name is unknown, or if telnet cannot carry that set. */
export async function loadCharset(name: string): Promise<Charset> {
  // Node's `TextDecoder` lacks CP437, which many old MUDs draw with, and Node has no encoder for these sets.
  const { default: iconv } = await import("iconv-lite");
  const shown = excerpt(String(name));
  const spell = (text: string): string => iconv.encode(text, name).toString("latin1");
  // The last check rules out the set `binary`. It keeps only a character's low byte, so U+010A would become a line
  // feed.
  if (!iconv.encodingExists(name) || spell(ASCII_SAMPLE) !== ASCII_SAMPLE || spell("\u010a") === "\n") {
    throw invalidArgument(
      `${shown} is not a character set that a MUD can use; examples are utf-8, latin1, cp437, koi8-r, gbk and big5`,
    );
  }
  return {
    encode: (text) => iconv.encode(text, name),
    canEncode: (text) => iconv.decode(iconv.encode(text, name), name, { stripBOM: false }) === text,
    decoder: () => pieceDecoder(() => iconv.getDecoder(name)),
    hasName: (other) => iconv.encodingExists(other) && iconv.getCodec(other) === iconv.getCodec(name),
  };
}

/**
 * Makes a decoder that keeps the start of an unfinished character itself. The decoders of iconv-lite can do that too,
 * but they cut off half of a surrogate pair when a piece holds only the last byte of its character.
 */
function pieceDecoder(create: () => { write(bytes: Buffer): string; end(): string | undefined }): Decoder {
  let unfinished = Buffer.alloc(0);
  return {
    write(piece) {
      const bytes = Buffer.concat([unfinished, piece]);
      for (let kept = 0; kept < MAX_CHARACTER_BYTES && kept <= bytes.length; kept++) {
        const decoder = create();
        const text = decoder.write(bytes.subarray(0, bytes.length - kept));
        if (decoder.end()) continue;
        unfinished = bytes.subarray(bytes.length - kept);
        return text;
      }
      // The last bytes each start a character. Only the very last can still become one.
      unfinished = bytes.subarray(-1);
      return create().write(bytes);
    },
    end() {
      const text = unfinished.length > 0 ? "\ufffd" : "";
      unfinished = Buffer.alloc(0);
      return text;
    },
  };
}
