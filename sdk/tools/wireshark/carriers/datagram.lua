-- Follows connections over UDP, as their receivers do (spec/datagrams.md). It adds these kinds of event, which are about
-- the whole packet or a chunk:
--
-- | kind      | meaning                                                        |
-- | ignored   | a receiver ignores the packet, for the reason in `explanation` |
-- | truncated | the capture has only the start of the packet                   |
-- | duplicate | a packet with this number has been seen before                 |
-- | stale     | a receiver drops the next unreliable chunk (UDP-27)            |
local capture = require("capture")
local connection = require("streams.connection")
local Framer = require("streams.framer")
local Reassembler = require("streams.reassembler")

local datagram = {}

local NO_COOKIE = ("\0"):rep(8)

local function endpoint(id, port, address)
  return capture.entry("udp endpoints", id .. port, address)
end

-- Returns the side that has sent a packet. A client's address can change, so one known endpoint is enough.
local function side_of(pinfo, packet)
  local source = endpoint(packet.id.value, pinfo.src_port, pinfo.src)
  local destination = endpoint(packet.id.value, pinfo.dst_port, pinfo.dst)
  source.side = source.side or (destination.side and destination.side.peer) or connection.new()
  destination.side = destination.side or source.side.peer
  return source.side
end

-- A binary packet has one distinctive byte, so an unknown connection's needs more evidence than being well formed.
local function is_recognised(packet)
  if packet.fault then return false end
  if packet.encoding == "text" or capture.table("udp ids")[packet.id.value] then return true end
  if packet.kind.value == "open" then return packet.cookie.value == NO_COOKIE end
  return packet.chunks[1] ~= nil and packet.number.value > 0 and packet.limit.value + 1 >= packet.received.value
end

local function end_of(chunk)
  return chunk.offset.value + chunk.length.value
end

-- Returns why a receiver ignores a data packet, or nil. The faults of UDP-14 that compare it with what the receiver has
-- sent are left out, because the capture can lack those packets.
local function find_fault(side, packet)
  if packet.number.value == 0 then return "its number is 0" end
  local final = side.final
  local furthest = side.furthest or 0
  for _, chunk in ipairs(packet.chunks) do
    if chunk.kind.value == "final" then
      if final and final ~= end_of(chunk) then return "it gives the stream another end than an earlier final" end
      final = end_of(chunk)
    end
    if chunk.kind.value ~= "unreliable" then furthest = math.max(furthest, end_of(chunk)) end
  end
  if final and furthest > final then return "the stream has bytes past its end" end
  return nil
end

local function start_stream(side, offset)
  local first = side.is_seen_from_start and 0 or offset
  side.framer = Framer.new(first == 0 and "opening" or "lost", side.encoding)
  side.reassembler = Reassembler.new(side.framer, first)
end

local function read_stream_chunk(side, chunk, piece, events)
  local is_final = chunk.kind.value == "final"
  if piece.bytes == "" and not is_final then return end
  if not side.reassembler then start_stream(side, chunk.offset.value) end
  if is_final then side.final = end_of(chunk) end
  side.furthest = math.max(side.furthest or 0, end_of(chunk))
  side.reassembler:add(piece, chunk.offset.value, events)
end

local function read_unreliable_chunk(side, chunk, piece, is_overtaken, events)
  local received = side.reassembler and side.reassembler.offset or 0
  if side.final and received == side.final then received = received + 1 end
  local is_stale = is_overtaken or chunk.offset.value < received
  if is_stale then events[#events + 1] = { kind = "stale", source = piece, first = 1, last = #piece.bytes } end
  local first = #events + 1
  Framer.read_whole(piece, side.encoding, events)
  for index = first, #events do
    events[index].is_unreliable = true
  end
  return not is_stale
end

local function read_data(side, packet, payload, frame, events)
  local number = packet.number.value
  side.numbers = side.numbers or {}
  if side.numbers[number] then
    events[1] = { kind = "duplicate" }
    return
  end
  side.numbers[number] = true
  if number == 1 or packet.ack.value == 0 then side.is_seen_from_start = true end
  side.peer.acknowledged = math.max(side.peer.acknowledged or 0, packet.received.value)

  -- Bytes that the peer has acknowledged are never sent again. If the capture lacks them, it always will.
  if side.reassembler then side.reassembler:skip_to(math.min(side.acknowledged or 0, side.furthest), events) end
  local is_overtaken = number <= (side.last_unreliable or 0)
  for _, chunk in ipairs(packet.chunks) do
    local piece = { bytes = chunk.bytes.value, payload = payload, origin = chunk.bytes.first - 1, frame = frame }
    if chunk.kind.value ~= "unreliable" then
      read_stream_chunk(side, chunk, piece, events)
    elseif read_unreliable_chunk(side, chunk, piece, is_overtaken, events) then
      side.last_unreliable = number
    end
  end
  if side.final and side.reassembler.offset == side.final then side.framer:finish(events) end
end

local function analyse(pinfo, packet, payload)
  capture.table("udp ids")[packet.id.value] = true
  local side = side_of(pinfo, packet)
  local kind = packet.kind.value
  side.encoding = side.encoding or packet.encoding
  side.peer.encoding = side.encoding
  if kind == "open" or kind == "move" then connection.set_client(side) end
  if kind == "test" then connection.set_client(side.peer) end
  if kind == "open" then
    side.is_seen_from_start = true
    side.peer.is_seen_from_start = true
  end

  local events = {}
  local explanation = packet.encoding ~= side.encoding and "its encoding is not the connection's"
    or (kind == "data" and find_fault(side, packet))
  if explanation then
    events[1] = { kind = "ignored", explanation = explanation }
  elseif kind == "data" then
    read_data(side, packet, payload, pinfo.number, events)
  end
  return connection.record(side, events)
end

-- Returns the record of a decoded packet, or nil if it is another protocol's. `is_chosen` is as for `recognition.claim`.
-- `is_truncated` means that the capture has only the start of the datagram.
function datagram.follow(pinfo, packet, payload, is_truncated, is_chosen)
  return capture.remember(pinfo, "udp", payload, function()
    if not is_chosen and not is_recognised(packet) then return nil end
    -- An ICMP error quotes a packet that was not sent again.
    if pinfo.in_error_pkt then return { events = {} } end
    if not packet.fault then return analyse(pinfo, packet, payload) end
    local event = is_truncated and { kind = "truncated" } or { kind = "ignored", explanation = packet.fault.explanation }
    return { events = { event }, encoding = packet.encoding }
  end)
end

return datagram
