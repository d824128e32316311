-- Puts the pieces of one direction of a stream in order, and gives each byte to a framer once (UDP-13).
-- It adds these kinds of event to the framer's:
--
-- | kind     | meaning                                                    |
-- | repeated | the bytes have been seen before, or were given up          |
-- | held     | the bytes wait for earlier ones                            |
-- | missing  | `length` bytes of the stream are not in the capture        |
local Reassembler = {}
Reassembler.__index = Reassembler

-- A gap with more pieces than this behind it is taken to be missing from the capture.
local MAX_HELD_PIECES = 2048

-- `offset` is the place in the stream of the first byte that the framer expects.
function Reassembler.new(framer, offset)
  return setmetatable({ framer = framer, offset = offset, held = {} }, Reassembler)
end

local function add_event(events, kind, piece, length)
  events[#events + 1] = { kind = kind, source = piece, first = 1, last = length }
end

-- Gives the framer the new bytes of a piece that has no gap before it.
local function deliver(reassembler, piece, offset, events)
  local repeated = reassembler.offset - offset
  if repeated >= #piece.bytes then return end
  reassembler.offset = offset + #piece.bytes
  local rest = {
    bytes = piece.bytes:sub(repeated + 1),
    payload = piece.payload,
    origin = piece.origin + repeated,
    frame = piece.frame,
  }
  reassembler.framer:push(rest, events)
end

local function deliver_held(reassembler, events)
  local held = reassembler.held
  while held[1] and held[1].offset <= reassembler.offset do
    local entry = table.remove(held, 1)
    deliver(reassembler, entry.piece, entry.offset, events)
  end
end

-- Stops waiting for the bytes before an offset, and delivers those of them that have been held.
function Reassembler:skip_to(offset, events)
  while self.offset < offset do
    local length = math.min(offset, self.held[1] and self.held[1].offset or offset) - self.offset
    events[#events + 1] = { kind = "missing", length = length }
    self.framer:skip(length)
    self.offset = self.offset + length
    deliver_held(self, events)
  end
end

local function hold(reassembler, piece, offset, events)
  local held = reassembler.held
  local index = #held + 1
  while index > 1 and held[index - 1].offset > offset do
    index = index - 1
  end
  table.insert(held, index, { piece = piece, offset = offset })
  add_event(events, "held", piece, #piece.bytes)
  if #held > MAX_HELD_PIECES then reassembler:skip_to(held[1].offset, events) end
end

function Reassembler:add(piece, offset, events)
  if piece.bytes == "" then return end
  if offset > self.offset then return hold(self, piece, offset, events) end
  if offset < self.offset then add_event(events, "repeated", piece, math.min(self.offset - offset, #piece.bytes)) end
  deliver(self, piece, offset, events)
  deliver_held(self, events)
end

return Reassembler
