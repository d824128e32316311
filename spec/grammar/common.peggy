// Rules that the text and binary grammars share. In their input, each character stands for one byte.

{
  // Peggy counts repetitions in 32 signed bits. A count past the input's length fails whatever it is.
  const repeats = (count) => Math.min(count, input.length + 1);

  // A loop, since Uint8Array.from is many times slower on a string.
  function bytesOf(string) {
    const bytes = new Uint8Array(string.length);
    for (let at = 0; at < string.length; at++) bytes[at] = string.charCodeAt(at);
    return bytes;
  }
}

Name
  = $([A-Za-z] [A-Za-z0-9_.-]|0..63|)

// UTF-8 as in RFC 3629: no overlong form, no surrogate, nothing past U+10FFFF.
WideCharacter
  = ( [\xC2-\xDF] Tail
    / "\xE0" [\xA0-\xBF] Tail
    / "\xED" [\x80-\x9F] Tail
    / [\xE1-\xEC\xEE\xEF] Tail Tail
    / "\xF0" [\x90-\xBF] Tail Tail
    / "\xF4" [\x80-\x8F] Tail Tail
    / [\xF1-\xF3] Tail Tail Tail
    ) {
      const [lead, ...tail] = [...text()].map((byte) => byte.charCodeAt(0));
      return String.fromCodePoint(tail.reduce((code, byte) => code * 64 + (byte & 0x3f), lead & (0x3f >> tail.length)));
    }

Tail
  = [\x80-\xBF]

End
  = !.
