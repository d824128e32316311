-- Reads the binary fields of a frame or a packet, from first to last, and raises a fault where one does not fit.
local fault = require("wire.fault")

local Cursor = {}
Cursor.__index = Cursor

function Cursor.new(data, first, last)
  return setmetatable({ data = data, at = first, last = last }, Cursor)
end

function Cursor:is_done()
  return self.at > self.last
end

-- Raises a fault that blames the bytes from `first` up to the cursor.
function Cursor:fail(explanation, first)
  fault.raise("bad-frame", explanation, first, self.at - 1)
end

-- Calls `read` with the cursor, and returns its result as a span: a `value`, with the `first` and `last` of its bytes.
function Cursor:span(read, ...)
  local first = self.at
  local value = read(self, ...)
  return { value = value, first = first, last = self.at - 1 }
end

function Cursor:bytes(length)
  local first = self.at
  if length > self.last - first + 1 then fault.raise("bad-frame", "the bytes end too early", first, self.last) end
  self.at = first + length
  return self.data:sub(first, self.at - 1)
end

-- Reads a big-endian integer.
function Cursor:unsigned(length)
  local bytes = self:bytes(length)
  local value = 0
  for index = 1, length do
    value = value * 256 + bytes:byte(index)
  end
  return value
end

-- Returns the bytes of a varint whose value has at most that many bits.
function Cursor:varint_bytes(bits)
  local first = self.at
  for shift = 0, bits - 1, 7 do
    if self:is_done() then self:fail("the bytes end too early", first) end
    local byte = self.data:byte(self.at)
    self.at = self.at + 1
    if byte < 128 and byte < 2 ^ (bits - shift) then return self.data:sub(first, self.at - 1) end
  end
  self:fail(("a varint has more than %d bits"):format(bits), first)
end

-- Reads a varint of up to 48 bits, which any Lua number can hold.
function Cursor:varint(bits)
  local bytes = self:varint_bytes(bits)
  local value = 0
  for index = #bytes, 1, -1 do
    value = value * 128 + bytes:byte(index) % 128
  end
  return value
end

-- Reads a length, and then that many bytes.
function Cursor:delimited()
  return self:bytes(self:varint(32))
end

return Cursor
