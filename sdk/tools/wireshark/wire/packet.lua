-- Decodes the packet in one datagram, in text or binary (spec/datagrams.md).
local Cursor = require("wire.cursor")
local fault = require("wire.fault")
local strings = require("wire.strings")

local packet = {}

local MAX_PACKET_BYTES = 1200
local TEXT_PREFIX = "z*1 "

local PACKET_KINDS = { [0x90] = "open", [0x91] = "test", [0x92] = "data", [0x93] = "stop", [0x94] = "move" }
local CHUNK_KINDS = { [0] = "stream", [1] = "final", [2] = "unreliable" }

-- The fields that follow each kind of packet.
packet.FIELDS = {
  open = { "id", "cookie" },
  test = { "id", "cookie" },
  move = { "id", "cookie" },
  stop = { "id" },
  data = { "id", "number", "ack", "mask", "received", "limit" },
}
local CHUNK_FIELDS = { "offset", "length" }

-- The fields that are not listed here are counters.
local FIXED_SIZES = { id = 8, cookie = 8, mask = 4 }

-- Each encoding has functions to read a kind, a field of a fixed size, a counter, and what stands between them.
local BINARY = {}

function BINARY.kind(cursor, kinds)
  return kinds[cursor:unsigned(1)]
end

BINARY.fixed = Cursor.bytes

function BINARY.counter(cursor)
  return cursor:varint(48)
end

function BINARY.separator() end

local TEXT = {}

local function read_pattern(cursor, pattern)
  return cursor:bytes(#cursor.data:match(pattern, cursor.at))
end

function TEXT.kind(cursor, kinds)
  local word = read_pattern(cursor, "^[a-z]*")
  for _, kind in pairs(kinds) do
    if word == kind then return kind end
  end
  return nil
end

function TEXT.fixed(cursor, size)
  local first = cursor.at
  local digits = read_pattern(cursor, "^[0-9a-f]*")
  if #digits ~= 2 * size then cursor:fail(("a field is not %d lower-case hexadecimal digits"):format(2 * size), first) end
  return strings.from_hex(digits)
end

function TEXT.counter(cursor)
  local first = cursor.at
  local digits = read_pattern(cursor, "^%d*")
  if #digits == 0 or #digits > 15 or tonumber(digits) >= 2 ^ 48 then cursor:fail("a field is not a counter", first) end
  return tonumber(digits)
end

function TEXT.separator(cursor, expected)
  if cursor:bytes(1) == expected then return end
  cursor:fail(expected == " " and "a space is missing" or "a line feed is missing", cursor.at - 1)
end

local function read_kind(cursor, form, kinds)
  local kind = cursor:span(form.kind, kinds)
  if not kind.value then cursor:fail("the kind of a packet or a chunk is unknown", kind.first) end
  return kind
end

local function read_fields(target, cursor, form, names)
  for _, name in ipairs(names) do
    form.separator(cursor, " ")
    local size = FIXED_SIZES[name]
    target[name] = size and cursor:span(form.fixed, size) or cursor:span(form.counter)
  end
  form.separator(cursor, "\n")
end

local function read_packet(decoded, data)
  local cursor = Cursor.new(data, 1, #data)
  local form = BINARY
  if data:sub(1, #TEXT_PREFIX) == TEXT_PREFIX then
    cursor:bytes(#TEXT_PREFIX)
    form = TEXT
  end
  decoded.kind = read_kind(cursor, form, PACKET_KINDS)
  decoded.encoding = form == TEXT and "text" or "binary"
  read_fields(decoded, cursor, form, packet.FIELDS[decoded.kind.value])
  if #data > MAX_PACKET_BYTES then fault.raise("bad-frame", "it has more than 1,200 bytes", MAX_PACKET_BYTES + 1, #data) end
  while decoded.kind.value == "data" and not cursor:is_done() do
    local chunk = { kind = read_kind(cursor, form, CHUNK_KINDS) }
    read_fields(chunk, cursor, form, CHUNK_FIELDS)
    chunk.bytes = cursor:span(Cursor.bytes, chunk.length.value)
    decoded.chunks[#decoded.chunks + 1] = chunk
  end
  if not cursor:is_done() then fault.raise("bad-frame", "bytes come after the last field", cursor.at, #data) end
end

-- Returns a packet with its `encoding`, its `kind` and fields as spans, and its `chunks`. A chunk has the spans `kind`,
-- `offset`, `length` and `bytes`. A packet that a receiver ignores (UDP-2) has a `fault`, and the parts before it.
function packet.decode(data)
  local decoded = { chunks = {} }
  decoded.fault = fault.catch(read_packet, decoded, data)
  return decoded
end

return packet
