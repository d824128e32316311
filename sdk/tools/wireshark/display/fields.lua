-- The protocol, with its display filter fields and expert infos. docs/tools/wireshark.md lists them for users.
local catalogue = require("catalogue")

local fields = {}

-- The fields for a message and its parts.
fields.message = {
  encoding = ProtoField.string("zstar.encoding", "Encoding"),
  sender = ProtoField.string("zstar.sender", "Sender"),
  preamble = ProtoField.bytes("zstar.preamble", "Preamble"),
  message = ProtoField.none("zstar.message", "Message"),
  length = ProtoField.uint32("zstar.length", "Length"),
  code = ProtoField.uint32("zstar.code", "Code"),
  address = ProtoField.uint32("zstar.address", "Address"),
  port = ProtoField.uint16("zstar.port", "Port"),
  name = ProtoField.string("zstar.name", "Name"),
  signature = ProtoField.string("zstar.signature", "Signature"),
  count = ProtoField.uint32("zstar.count", "Count"),
  size = ProtoField.uint32("zstar.size", "Size on the wire"),
  json = ProtoField.string("zstar.json", "JSON form"),
  fault = ProtoField.string("zstar.fault", "Fault"),
  unreliable = ProtoField.none("zstar.unreliable", "Unreliable"),
  partial = ProtoField.bytes("zstar.partial", "Part of a message"),
  held = ProtoField.bytes("zstar.held", "Bytes that wait for a gap to be filled"),
  repeated = ProtoField.bytes("zstar.repeated", "Repeated bytes"),
  data = ProtoField.bytes("zstar.data", "Bytes"),
  frame = ProtoField.framenum("zstar.frame", "Has bytes from frame"),
}

fields.packet = {
  kind = ProtoField.string("zstar.packet.kind", "Kind"),
  id = ProtoField.bytes("zstar.packet.id", "Connection id"),
  cookie = ProtoField.bytes("zstar.packet.cookie", "Cookie"),
  number = ProtoField.uint64("zstar.packet.number", "Number"),
  ack = ProtoField.uint64("zstar.packet.ack", "Ack"),
  mask = ProtoField.uint32("zstar.packet.mask", "Mask", base.HEX),
  received = ProtoField.uint64("zstar.packet.received", "Received"),
  limit = ProtoField.uint64("zstar.packet.limit", "Limit"),
}

fields.chunk = {
  kind = ProtoField.string("zstar.chunk.kind", "Kind"),
  offset = ProtoField.uint64("zstar.chunk.offset", "Offset"),
  length = ProtoField.uint64("zstar.chunk.length", "Length"),
}

local SCALAR_TYPES = {
  i = { name = "int", create = ProtoField.int32 },
  l = { name = "long", create = ProtoField.int64 },
  f = { name = "float", create = ProtoField.float },
  d = { name = "double", create = ProtoField.double },
  s = { name = "string", create = ProtoField.string },
  b = { name = "bytes", create = ProtoField.bytes },
}

-- The fields for any message's values, by the scalar's letter.
fields.scalar = {}
for letter, scalar in pairs(SCALAR_TYPES) do
  fields.scalar[letter] = scalar.create("zstar." .. scalar.name, scalar.name)
end

-- The fields such as zstar.chatMSG.text, by the catalogue's table for the item.
fields.item = {}
for name, entry in pairs(catalogue) do
  for _, item in ipairs(entry.items) do
    fields.item[item] = SCALAR_TYPES[item.type:sub(-1)].create(("zstar.%s.%s"):format(name, item.name), item.name)
  end
end

local function new_expert(name, group, severity, summary)
  return ProtoExpert.new("zstar.expert." .. name, summary, expert.group[group], expert.severity[severity])
end

fields.expert = {
  fault = new_expert("fault", "MALFORMED", "ERROR", "Faulty message"),
  refused = new_expert("refused", "PROTOCOL", "WARN", "Message with a wrong direction or signature"),
  error = new_expert("error", "RESPONSE_CODE", "WARN", "Error message"),
  ignored = new_expert("ignored", "MALFORMED", "ERROR", "Packet that a receiver ignores"),
  duplicate = new_expert("duplicate", "SEQUENCE", "NOTE", "Duplicate packet"),
  stale = new_expert("stale", "SEQUENCE", "NOTE", "Stale unreliable chunk, which a receiver drops"),
  missing = new_expert("missing", "SEQUENCE", "WARN", "Bytes of the stream are missing from the capture"),
  skipped = new_expert("skipped", "UNDECODED", "NOTE", "Bytes of a message that cannot be shown"),
  unread = new_expert("unread", "UNDECODED", "NOTE", "Bytes after a fault that stops a reader"),
  too_large = new_expert("too_large", "UNDECODED", "WARN", "Message of over 2 MiB, which is not reassembled"),
  too_many = new_expert("too_many", "UNDECODED", "WARN", "The rest of this frame has too many values to show"),
}

local function values_of(...)
  local values = {}
  for _, group in ipairs({ ... }) do
    for _, value in pairs(group) do
      values[#values + 1] = value
    end
  end
  return values
end

fields.protocol = Proto("zstar", "z* Game Protocol")
fields.protocol.fields = values_of(fields.message, fields.packet, fields.chunk, fields.scalar, fields.item)
fields.protocol.experts = values_of(fields.expert)

return fields
