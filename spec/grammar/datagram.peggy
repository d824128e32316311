// One z* datagram, in text or binary. Give Peggy this file, then common.peggy.
//
// Input:  a string in which each character stands for one byte.
// Start:  Datagram.
// Output: a packet, or null for a datagram that a receiver ignores (UDP-2). Chunks hold their bytes unread.

{
  const hexOf = (string) => Array.from(bytesOf(string), (byte) => byte.toString(16).padStart(2, "0")).join("");
  const leb128 = (string) => bytesOf(string).reduceRight((n, byte) => n * 128 + (byte & 0x7f), 0);
}

Datagram
  = &{ return input.length <= 1200; } @(TextPacket / BinaryPacket) End
  / .* { return null; }

TextPacket
  = "z*1 " kind:("open" / "test" / "move") " " id:Hex16 " " cookie:Hex16 "\n" { return { kind, id, cookie }; }
  / "z*1 stop " id:Hex16 "\n" { return { kind: "stop", id }; }
  / "z*1 data " id:Hex16 " " number:Decimal " " ack:Decimal " " mask:$HexDigit|8| " " received:Decimal " " limit:Decimal "\n"
    chunks:TextChunk*
    { return { kind: "data", id, number, ack, mask: parseInt(mask, 16), received, limit, chunks }; }

TextChunk
  = kind:("stream" / "final" / "unreliable") " " offset:Decimal " " length:Decimal "\n" bytes:$.|{ return repeats(length); }|
    { return { kind, offset, bytes: bytesOf(bytes) }; }

Hex16
  = $HexDigit|16|

HexDigit
  = [0-9a-f]

Decimal
  = digits:$[0-9]|1..15| &{ return Number(digits) < 2 ** 48; } { return Number(digits); }

BinaryPacket
  = kind:("\x90" { return "open"; } / "\x91" { return "test"; } / "\x94" { return "move"; }) id:Bytes8 cookie:Bytes8
    { return { kind, id, cookie }; }
  / "\x93" id:Bytes8 { return { kind: "stop", id }; }
  / "\x92" id:Bytes8 number:Varint ack:Varint mask:$.|4| received:Varint limit:Varint chunks:BinaryChunk*
    { return { kind: "data", id, number, ack, mask: parseInt(hexOf(mask), 16), received, limit, chunks }; }

BinaryChunk
  = kind:("\x00" { return "stream"; } / "\x01" { return "final"; } / "\x02" { return "unreliable"; })
    offset:Varint length:Varint bytes:$.|{ return repeats(length); }|
    { return { kind, offset, bytes: bytesOf(bytes) }; }

Bytes8
  = .|8| { return hexOf(text()); }

Varint
  = bytes:$([\x80-\xFF]|0..6| [\x00-\x7F]) &{ return leb128(bytes) < 2 ** 48; } { return leb128(bytes); }
