// The z* binary stream. Give Peggy this file, then signature.peggy and common.peggy.
//
// Input:   a string in which each character stands for one byte.
// Start:   Stream, or Frames for a WebSocket message. Allow every rule as a start rule.
// Options: `catalogue`, the contents of catalogue.json.
// Output:  a list of messages and faults, { error, offset }. Size limits are not part of the grammar.

{
  // The signature decides which bytes follow, so the value rules consult this state.
  let items, itemIndex, scalar;

  const view = (string) => new DataView(bytesOf(string).buffer);
  const unzigzag = (n) => (n % 2n === 0n ? n / 2n : -(n + 1n) / 2n);
  const leb128 = (string) => bytesOf(string).reduceRight((n, byte) => n * 128n + BigInt(byte & 0x7f), 0n);

  // Reads a string that a length delimits by another rule of this grammar. Undefined if it does not match.
  function readAs(startRule, string) {
    try {
      return peg$parse(string, { ...options, startRule });
    } catch (error) {
      if (error instanceof peg$SyntaxError) return undefined;
      throw error;
    }
  }
}

Stream
  = End { return []; }
  / Preamble @Frames
  / rest:Unreadable { return [rest]; }

Preamble
  = "\xFA\x7A\x2A\x31\x0A"

Frames
  = frames:Frame* rest:Unreadable? { return rest ? [...frames, rest] : frames; }

Frame
  = body:Delimited { return readAs("FrameBody", body) ?? { error: "bad-frame", offset: offset() }; }

// BIN-2, BIN-11, BIN-13
Unreadable
  = .+ { return { error: "bad-frame", offset: offset() }; }

FrameBody
  = tag:Varint32
    route:(&{ return tag % 2 === 1; } @Route / &{ return tag % 2 === 0; } { return { address: 0, port: 0 }; })
    kind:(&{ return tag < 2; } @Literal / "" { return options.catalogue.messages.find((entry) => entry.code === Math.floor(tag / 2)); })
    &{ itemIndex = 0; return (items = kind && readAs("Signature", kind.signature)); }
    values:Value|{ return items.length; }|
    { return { ...route, name: kind.name, signature: kind.signature, values }; }

Route
  = address:$.|4| port:$.|2| { return { address: view(address).getUint32(0), port: view(port).getUint16(0) }; }

Literal
  = name:Delimited &{ return readAs("Name", name); } signature:Delimited { return { name, signature }; }

Value
  = item:("" { scalar = items[itemIndex].scalar; return items[itemIndex++]; })
    @( &{ return item.shape === "single"; } @Scalar
     / &{ return item.shape === "fixed"; } @Scalar|{ return item.length; }|
     / &{ return item.shape === "counted"; } count:Varint32 @Scalar|{ return repeats(count); }|
     )

Scalar
  = &{ return scalar === "i"; } n:Varint32 { return Number(unzigzag(BigInt(n))); }
  / &{ return scalar === "l"; } n:Varint64 { return unzigzag(n); }
  / &{ return scalar === "f"; } @x:Float32 &{ return Number.isFinite(x); }
  / &{ return scalar === "d"; } @x:Float64 &{ return Number.isFinite(x); }
  / &{ return scalar === "s"; } @string:(bytes:Delimited { return readAs("Utf8", bytes); }) &{ return string !== undefined; }
  / &{ return scalar === "b"; } bytes:Delimited { return bytesOf(bytes); }

Float32
  = .|4| { return view(text()).getFloat32(0); }

Float64
  = .|8| { return view(text()).getFloat64(0); }

Utf8
  = characters:([\x00-\x7F] / WideCharacter)* { return characters.join(""); }

Delimited
  = length:Varint32 @$.|{ return repeats(length); }|

Varint32
  = bytes:$([\x80-\xFF]|0..4| [\x00-\x7F]) &{ return leb128(bytes) < 2n ** 32n; } { return Number(leb128(bytes)); }

Varint64
  = bytes:$([\x80-\xFF]|0..9| [\x00-\x7F]) &{ return leb128(bytes) < 2n ** 64n; } { return leb128(bytes); }
