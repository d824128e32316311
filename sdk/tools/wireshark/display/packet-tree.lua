-- Shows the header and the chunks of a UDP packet in the packet details.
local fields = require("display.fields")
local numbers = require("wire.numbers")
local packet_format = require("wire.packet")

local packet_tree = {}

local function range_of(tvb, first, last)
  return tvb:range(first - 1, last - first + 1)
end

local function add_field(tree, tvb, field, name, span)
  local range = range_of(tvb, span.first, span.last)
  if name == "id" or name == "cookie" then
    -- Wireshark takes the length of the value from the range, which is twice as long in text.
    tree:add(field, range:range(0, #span.value), span.value):set_len(range:len())
  elseif name == "mask" then
    tree:add(field, range, (Struct.unpack(">I4", span.value)))
  else
    tree:add(field, range, name == "kind" and span.value or UInt64.new(span.value))
  end
end

local function add_chunk(tree, tvb, chunk)
  local offset = numbers.write_integer(chunk.offset.value)
  local label = ("Chunk: %s, offset %s, %d bytes"):format(chunk.kind.value, offset, chunk.length.value)
  local subtree = tree:add(range_of(tvb, chunk.kind.first, chunk.bytes.last), label)
  for _, name in ipairs({ "kind", "offset", "length" }) do
    add_field(subtree, tvb, fields.chunk[name], name, chunk[name])
  end
end

-- Returns the packet's part of the Info column, such as "data 7 ack 5".
local function heading_of(packet)
  if packet.fault or packet.kind.value ~= "data" then return packet.kind.value end
  local heading = ("data %s ack %s"):format(numbers.write_integer(packet.number.value), numbers.write_integer(packet.ack.value))
  for _, chunk in ipairs(packet.chunks) do
    if chunk.kind.value == "final" then return heading .. " final" end
  end
  local only = #packet.chunks == 1 and packet.chunks[1]
  local is_poll = only and only.kind.value == "stream" and only.offset.value == 0 and only.length.value == 0
  return is_poll and heading .. " poll" or heading
end

-- Adds as much of a packet as could be decoded, and returns its part of the Info column.
function packet_tree.add(tree, tvb, packet)
  if not packet.kind then return nil end
  local heading = heading_of(packet)
  local subtree = tree:add(tvb:range(0, tvb:len()), "Packet: " .. heading)
  add_field(subtree, tvb, fields.packet.kind, "kind", packet.kind)
  for _, name in ipairs(packet_format.FIELDS[packet.kind.value]) do
    if packet[name] then add_field(subtree, tvb, fields.packet[name], name, packet[name]) end
  end
  for _, chunk in ipairs(packet.chunks) do
    add_chunk(subtree, tvb, chunk)
  end
  return heading
end

return packet_tree
