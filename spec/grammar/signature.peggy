// A z* signature, such as `ii[3f`. The text and binary grammars use these rules.

Signature
  = items:Item* &{ return items.reduce((sum, item) => sum + item.text.length, 0) <= 255; } { return items; }

Item
  = "[*" scalar:ScalarType { return { text: text(), scalar, shape: "counted" }; }
  / "[" length:ArrayLength scalar:ScalarType { return { text: text(), scalar, shape: "fixed", length }; }
  / scalar:ScalarType { return { text: text(), scalar, shape: "single" }; }

ArrayLength
  = digits:$([1-9] [0-9]*) &{ return Number(digits) <= 65535; } { return Number(digits); }

ScalarType
  = [ilfdsb]
