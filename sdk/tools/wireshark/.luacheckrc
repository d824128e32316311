-- Wireshark 4.0 has Lua 5.2, and later releases have Lua 5.4. Only what is in both may be used.
std = "lua52"
not_globals = { "bit32", "math.pow", "math.ldexp", "math.frexp", "math.cosh", "math.sinh", "math.tanh", "math.atan2" }
read_globals = {
  "base", "ByteArray", "Dissector", "DissectorTable", "expert", "Field", "Int64", "Proto", "ProtoExpert", "ProtoField",
  "Struct", "UInt64",
}
max_line_length = 130
files["catalogue.lua"] = { max_line_length = false }
