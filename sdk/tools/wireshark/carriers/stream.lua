-- Follows z* on the carriers that are built on TCP: TCP itself, TLS and WebSocket.
--
-- The dissector reassembles messages itself, and never asks TCP to. So it knows after a gap that it has lost its place,
-- and can tell that from a fault of the sender.
local binary = require("wire.binary")
local capture = require("capture")
local connection = require("streams.connection")
local Framer = require("streams.framer")
local Reassembler = require("streams.reassembler")
local recognition = require("carriers.recognition")

local stream = {}

local tcp_stream = Field.new("tcp.stream")
local tcp_completeness = Field.new("tcp.completeness")
local tcp_sequence = Field.new("tcp.seq")
local tcp_raw_sequence = Field.new("tcp.seq_raw")

-- Returns the value of a field in the innermost TCP header, or nil.
local function value_of(field)
  local found = { field() }
  return found[1] and found[#found].value
end

local function side_of(pinfo, carrier)
  local connections = capture.table(carrier .. " connections")
  local index = value_of(tcp_stream)
  connections[index] = connections[index] or { connection.new() }
  return connections[index][recognition.is_from_lower(pinfo) and 1 or 2]
end

local function is_first_segment(bytes)
  if bytes:sub(1, #binary.PREAMBLE) == binary.PREAMBLE then return true end
  -- The two lowest bits stand for SYN and SYN-ACK. Without them, relative sequence numbers start at 1 anywhere.
  local has_handshake = (value_of(tcp_completeness) or 0) % 4 ~= 0
  local sequence = value_of(tcp_sequence)
  local is_relative = sequence ~= value_of(tcp_raw_sequence)
  return has_handshake and (sequence <= 1 or not is_relative)
end

-- Each of these functions gives a piece to a side of a connection, and appends the resulting events.
local READERS = {}

function READERS.tcp(side, piece, encoding, events)
  local sequence = value_of(tcp_raw_sequence)
  if not side.reassembler then
    side.is_seen_from_start = is_first_segment(piece.bytes)
    side.framer = side.is_seen_from_start and Framer.new("opening") or Framer.new("lost", encoding)
    side.reassembler = Reassembler.new(side.framer, sequence)
  end
  local expected = side.reassembler.offset
  -- Sequence numbers wrap around at 2^32. A frame's further payloads come from TCP's own reassembly, and follow its first.
  local distance = piece.is_first_in_frame and (sequence - expected + 0x80000000) % 0x100000000 - 0x80000000 or 0
  -- Wireshark withholds a segment that comes late, so there is no use in waiting for one.
  side.reassembler:skip_to(expected + distance, events)
  side.reassembler:add(piece, expected + distance, events)
end

-- Wireshark can decrypt only a connection whose handshake it has seen.
function READERS.tls(side, piece, _, events)
  if not side.framer then
    side.is_seen_from_start = true
    side.framer = Framer.new("opening")
  end
  side.framer:push(piece, events)
end

function READERS.websocket(side, piece, encoding, events)
  side.is_seen_from_start = true
  side.encoding = encoding
  Framer.read_whole(piece, encoding, events)
end

local function analyse(pinfo, carrier, bytes, encoding)
  local side = side_of(pinfo, carrier)
  local piece = { bytes = bytes, payload = bytes, origin = 0, frame = pinfo.number }
  piece.is_first_in_frame = capture.count(pinfo, "analysed", 1) == 1
  local events = {}
  READERS[carrier](side, piece, encoding, events)
  side.encoding = side.framer and side.framer.encoding or side.encoding
  return connection.record(side, events)
end

-- Returns whether a payload is z*, and its record. `claim` is called in the first pass, as `recognition.claim` is.
local function follow(pinfo, carrier, bytes, claim)
  local memo = capture.remember(pinfo, carrier, bytes, function()
    local claimed = claim()
    return claimed and { encoding = claimed.encoding }
  end)
  if not memo then return false end
  -- The first pass of `tshark -2` has no fields. Its second pass is in order too, so the analysis can wait for that.
  if not memo.record and value_of(tcp_stream) then memo.record = analyse(pinfo, carrier, bytes, memo.encoding) end
  return true, memo.record
end

-- Follows a payload if its connection is recognised as z*, or `is_chosen`.
function stream.follow(pinfo, carrier, bytes, is_chosen)
  return follow(pinfo, carrier, bytes, function()
    return recognition.claim(pinfo, carrier, bytes, is_chosen)
  end)
end

-- Follows a WebSocket message whose subprotocol has named its encoding.
function stream.follow_subprotocol(pinfo, bytes, encoding)
  return follow(pinfo, "websocket", bytes, function()
    return { encoding = encoding }
  end)
end

return stream
