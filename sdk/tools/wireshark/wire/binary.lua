-- Decodes one frame in the binary encoding (spec/binary.md).
local catalogue = require("catalogue")
local Cursor = require("wire.cursor")
local fault = require("wire.fault")
local message = require("wire.message")
local strings = require("wire.strings")
local syntax = require("wire.syntax")

local binary = {}

binary.PREAMBLE = "\xFAz*1\n"

local CODED = {}
for name, entry in pairs(catalogue) do
  if entry.code then
    CODED[entry.code] = { name = name, signature = entry.signature, types = syntax.split_signature(entry.signature) }
  end
end

local function read_finite(cursor, format, size)
  local first = cursor.at
  local value = Struct.unpack(format, cursor:bytes(size))
  if value ~= value or math.abs(value) == math.huge then cursor:fail("a number is NaN or infinite", first) end
  return value
end

local SCALARS = { b = Cursor.delimited }

function SCALARS.i(cursor)
  local zigzag = cursor:varint(32)
  local half = math.floor(zigzag / 2)
  return zigzag % 2 == 0 and half or -half - 1
end

function SCALARS.l(cursor)
  local bytes = cursor:varint_bytes(64)
  local zigzag = UInt64.new(0)
  for index = #bytes, 1, -1 do
    zigzag = zigzag:lshift(7) + bytes:byte(index) % 128
  end
  local half = Int64.new(zigzag:rshift(1))
  return bytes:byte(1) % 2 == 0 and half or half:bnot()
end

function SCALARS.f(cursor)
  return read_finite(cursor, ">f", 4)
end

function SCALARS.d(cursor)
  return read_finite(cursor, ">d", 8)
end

function SCALARS.s(cursor)
  local first = cursor.at
  local value = cursor:delimited()
  if not strings.is_utf8(value) then cursor:fail("a string is not UTF-8", first) end
  return value
end

-- Reads the name and signature of the literal form into a message, and returns the types of its items.
local function read_literal(decoded, cursor)
  local name = cursor:span(Cursor.delimited)
  if not syntax.is_name(name.value) then cursor:fail("the name is bad", name.first) end
  decoded.name = name
  local signature = cursor:span(Cursor.delimited)
  local types = syntax.split_signature(signature.value)
  if not types then cursor:fail("the signature is bad", signature.first) end
  decoded.signature = signature
  return types
end

local function read_frame(decoded, cursor)
  local function read_count()
    return cursor:span(Cursor.varint, 32)
  end
  local function read_value(scalar)
    return cursor:span(SCALARS[scalar])
  end

  decoded.length = cursor:span(Cursor.varint, 32)
  local tag = cursor:span(Cursor.varint, 32)
  local code = math.floor(tag.value / 2)
  decoded.code = { value = code, first = tag.first, last = tag.last }
  local coded = CODED[code]
  if coded then
    decoded.name = { value = coded.name }
    decoded.signature = { value = coded.signature }
  elseif code ~= 0 then
    cursor:fail(("the code %d is unknown"):format(code), tag.first)
  end

  local is_routed = tag.value % 2 == 1
  decoded.address = is_routed and cursor:span(Cursor.unsigned, 4) or { value = 0 }
  decoded.port = is_routed and cursor:span(Cursor.unsigned, 2) or { value = 0 }
  message.read_items(decoded, coded and coded.types or read_literal(decoded, cursor), read_count, read_value)
  if not cursor:is_done() then fault.raise("bad-frame", "bytes come after the last value", cursor.at, cursor.last) end
end

-- Decodes the frame from `first` to `last`. The second result is how many bytes were examined.
function binary.decode(data, first, last)
  local cursor = Cursor.new(data, first, last)
  local decoded = message.decode(read_frame, cursor)
  return decoded, cursor.at - first
end

-- Returns the last position of the frame that starts at `first`, which can lie past the end of the data.
-- Returns nil if the frame's length has not arrived, and false if it is not a 32-bit varint.
function binary.find_end(data, first)
  local length = 0
  local weight = 1
  for at = first, first + 4 do
    local byte = data:byte(at)
    if not byte then return nil end
    length = length + byte % 128 * weight
    if byte < 128 then return length < 2 ^ 32 and at + length end
    weight = weight * 128
  end
  return false
end

return binary
