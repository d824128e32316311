// The z* text stream. Give Peggy this file, then signature.peggy and common.peggy.
//
// Input:  a string in which each character stands for one byte.
// Start:  File, or Connection for one direction of a connection.
// Output: a list of messages and faults, { error, line }. Size limits are not part of the grammar.

{
  // The signature decides which lines follow, so the value rules consult this state.
  let items, itemIndex, scalar, firstFault;

  function fault(error) {
    firstFault ??= { error, line: location().end.line };
    return false;
  }

  const within = (value, low, high) => value >= low && value <= high;
}

File
  = ByteOrderMark? Gap* @(@Block Gap*)*

Connection
  = ByteOrderMark? Gap* @(NoHeader / ConnectionBlocks)

// CONN-16: nothing after such a first line is read.
NoHeader
  = !HeaderFields [^\n]* "\n" .* { return [{ error: "bad-header", line: location().start.line }]; }

ConnectionBlocks
  = blocks:(&Finished @Block Gap*)* rest:Unfinished? { return rest ? [...blocks, rest] : blocks; }

Finished
  = (!("\r"? "\n") [^\n]* "\n")+ "\r"? "\n"

// TEXT-22
Unfinished
  = .+ { return { error: "bad-count", line: location().end.line }; }

Block
  = &{ firstFault = undefined; return true; } @(Message / FaultyMessage)

FaultyMessage
  = (!EmptyLine [^\n]+ LineEnd)+ EmptyLine { return firstFault ?? { error: "bad-header", line: location().start.line }; }

Message
  = header:Header values:Value|{ return items.length; }| (EmptyLine / &{ return fault("bad-count"); })
    { return { ...header, values }; }

// Header

Header
  = fields:HeaderFields &{ return fields.items || fault("bad-signature"); } LineEnd {
      ({ items } = fields);
      itemIndex = 0;
      return { address: fields.address, port: fields.port, name: fields.name, signature: items.map((item) => item.text).join("") };
    }

HeaderFields
  = Blank* address:Integer &{ return within(address, 0n, 2n ** 32n - 1n); }
    Blank+ port:Integer &{ return within(port, 0n, 65535n); }
    Blank+ name:Name &FieldEnd
    Blank* items:(@Signature &FieldEnd / (!FieldEnd .)+ { return null; })
    Blank* &LineEnd
    { return { address: Number(address), port: Number(port), name, items }; }

FieldEnd
  = Blank / LineEnd

// Values

Value
  = item:("" { scalar = items[itemIndex].scalar; return items[itemIndex++]; })
    @( &{ return item.shape === "single"; } @ScalarLine
     / &{ return item.shape === "fixed"; } @ScalarLine|{ return item.length; }|
     / &{ return item.shape === "counted"; } count:CountLine @ScalarLine|{ return repeats(count); }|
     )

ScalarLine
  = !EmptyLine @Scalar LineEnd
  / NoValue

CountLine
  = Blank* count:Integer Blank* &{ return within(count, 0n, 2n ** 32n - 1n); } LineEnd { return Number(count); }
  / NoValue

NoValue
  = &EmptyLine &{ return fault("bad-count"); }
  / &{ return fault("bad-value"); }

Scalar
  = &{ return scalar === "i"; } Blank* n:Integer Blank* &{ return within(n, -(2n ** 31n), 2n ** 31n - 1n); } { return Number(n); }
  / &{ return scalar === "l"; } Blank* @n:Integer Blank* &{ return within(n, -(2n ** 63n), 2n ** 63n - 1n); }
  / &{ return scalar === "f"; } Blank* x:Decimal Blank* &{ return Number.isFinite(Math.fround(x)); } { return Math.fround(x); }
  / &{ return scalar === "d"; } Blank* @x:Decimal Blank* &{ return Number.isFinite(x); }
  / &{ return scalar === "s"; } @(QuotedString / PlainString)
  / &{ return scalar === "b"; } @Bytes

Integer
  = [+-]? [0-9]+ { return BigInt(text()); }

Decimal
  = [+-]? ([0-9]+ "."? [0-9]* / "." [0-9]+) ([eE] [+-]? [0-9]+)? { return Number(text()); }

PlainString
  = !'"' characters:(!LineEnd @([\x00-\x7F] / WideCharacter))+ { return characters.join(""); }

QuotedString
  = '"' characters:([\x20\x21\x23-\x5B\x5D-\x7F] / WideCharacter / Escape)* '"' { return characters.join(""); }

Escape
  = "\\" @["\\/]
  / "\\" letter:[bfnrt] { return "\b\f\n\r\t"["bfnrt".indexOf(letter)]; }
  / high:CodeUnit &{ return within(high, 0xd800, 0xdbff); } low:CodeUnit &{ return within(low, 0xdc00, 0xdfff); }
    { return String.fromCharCode(high, low); }
  / unit:CodeUnit &{ return !within(unit, 0xd800, 0xdfff); } { return String.fromCharCode(unit); }

CodeUnit
  = "\\u" digits:$[0-9A-Fa-f]|4| { return parseInt(digits, 16); }

Bytes
  = '""' { return new Uint8Array(); }
  / (Base64Digit|4|)* (Base64Digit|3| "=" / Base64Digit|2| "==")?
    { return bytesOf(atob(text())); }

Base64Digit
  = [A-Za-z0-9+/]

// Lines

Gap
  = Blank+ LineEnd
  / "\r"? "\n"
  / "\r" End

EmptyLine
  = LineEnd

// TEXT-20: the end of a file ends the last line, and stands for the empty line after it.
LineEnd
  = "\r"? ("\n" / End)

Blank
  = [ \t]

ByteOrderMark
  = "\xEF\xBB\xBF"
