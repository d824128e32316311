-- Cuts one direction of a stream into messages, however its bytes were divided among packets.
--
-- The framer takes pieces in the order of the stream. A piece has its `bytes`, the `payload` that they are a part of,
-- their offset there as `origin`, and the number of the captured `frame`. The framer appends events to a list. An event
-- has a `kind`, and mostly a `source` with the `first` and `last` of its bytes there. That source is a piece, or the
-- joined `bytes` of a message with the list of their `frames`.
--
-- | kind      | the bytes are                                              |
-- | message   | a whole message in `encoding`, which can still be faulty   |
-- | preamble  | the binary preamble                                        |
-- | partial   | the start or the middle of a message                       |
-- | fault     | no message, for the reason in `code` and `explanation`     |
-- | skipped   | from a place where the start of a message is not known     |
-- | unread    | after a fault that stops a reader                          |
-- | too_large | of a message that is not reassembled                       |
local binary = require("wire.binary")
local boundary = require("streams.boundary")
local text = require("wire.text")

local Framer = {}
Framer.__index = Framer

-- This is twice the SDK's default limit for a message.
local MAX_MESSAGE_BYTES = 2 * 1024 * 1024

-- The states are the functions of this table. Each looks at the data from `at`, and returns the kind of the event that
-- starts there, the event's last position, and the code and explanation of a fault. It returns nothing if it needs more
-- bytes. The kind "none" moves on without an event.
local STATES = {}

-- `state` is "opening" at the start of a stream, "between" where a message starts, and "lost" at an unknown place.
-- The `encoding` is nil if the bytes have to show it.
function Framer.new(state, encoding)
  return setmetatable({ state = state, encoding = encoding, pending = "", frames = {} }, Framer)
end

function STATES.opening(framer, data)
  framer.encoding = framer.encoding or (data:byte(1) == 0xFA and "binary" or "text")
  local mark = framer.encoding == "binary" and binary.PREAMBLE or text.BYTE_ORDER_MARK
  local start = data:sub(1, #mark)
  if #start < #mark and start == mark:sub(1, #start) then return end
  if framer.encoding == "text" then
    framer.state = "first_line"
    return "none", start == mark and #mark or 0
  end
  if start ~= mark then
    framer.state = "stopped"
    return "fault", #data, "bad-frame", "the stream does not open with the preamble"
  end
  framer.state = "between"
  return "preamble", #mark
end

-- A bad first header ends a connection at once, so no empty line may ever follow it (CONN-16).
function STATES.first_line(framer, data, at)
  local first = text.skip_blank_lines(data, at)
  if first > at then return "none", first - 1 end
  local line_feed = data:find("\n", at, true)
  if not line_feed then return end
  local fault = text.decode_header(data, at).fault
  if fault and fault.code == "bad-header" then
    framer.state = "stopped"
    return "fault", line_feed, fault.code, fault.explanation
  end
  framer.state = "between"
  return "none", at - 1
end

function STATES.between(framer, data, at)
  local last
  if framer.encoding == "text" then
    local first = text.skip_blank_lines(data, at)
    if first > at then return "none", first - 1 end
    -- The pending bytes have been searched already, but an empty line can start in their last two.
    last = text.find_end(data, math.max(at, #framer.pending - 1))
  else
    last = binary.find_end(data, at)
  end
  if last == false then
    framer.state = "stopped"
    return "fault", #data, "bad-frame", "a frame's length is not a 32-bit varint"
  end
  if last and last <= #data then return "message", last end
end

function STATES.lost(framer, data, at)
  local rest = data:sub(at)
  local encoding = "text"
  local first = framer.encoding ~= "binary" and boundary.find_text(rest)
  if not first and framer.encoding ~= "text" then
    encoding = "binary"
    -- Text can look like one frame too, and then it mostly ends in a line feed.
    first = boundary.find_binary(rest, framer.encoding == "binary" or rest:sub(-1) ~= "\n")
  end
  if not first then return "skipped", #data end
  framer.encoding = encoding
  framer.state = "between"
  return first > 1 and "skipped" or "none", at + first - 2
end

-- Passes over the `remaining` bytes of a frame that cannot be shown, but whose length is known.
function STATES.discarding(framer, data, at)
  local length = math.min(framer.remaining, #data - at + 1)
  framer.remaining = framer.remaining - length
  if framer.remaining == 0 then framer.state = "between" end
  return "skipped", at + length - 1
end

function STATES.stopped(_, data)
  return "unread", #data
end

-- Returns how many bytes the current frame still needs, or nil if that is not known.
local function remaining_in_frame(framer)
  if framer.state == "discarding" then return framer.remaining end
  local last = framer.state == "between" and framer.encoding == "binary" and binary.find_end(framer.pending, 1)
  return last and last - #framer.pending or nil
end

-- Gives up the unfinished message, and prepares for the bytes that come after a gap of that length.
function Framer:skip(length)
  if self.state == "stopped" then return end
  local remaining = remaining_in_frame(self)
  if remaining and remaining >= length then
    self.remaining = remaining - length
    self.state = self.remaining > 0 and "discarding" or "between"
  else
    self.state = "lost"
  end
  self.pending = ""
  self.frames = {}
end

function Framer:push(piece, events)
  local held = #self.pending
  local data = self.pending .. piece.bytes
  if self.frames[#self.frames] ~= piece.frame then self.frames[#self.frames + 1] = piece.frame end

  local at = 1
  while at <= #data do
    local kind, last, code, explanation = STATES[self.state](self, data, at)
    if not kind then break end
    if kind ~= "none" then
      local event = { kind = kind, encoding = self.encoding, code = code, explanation = explanation }
      event.source = at > held and piece or { bytes = data:sub(at, last), frames = self.frames }
      event.first = at > held and at - held or 1
      event.last = event.first + last - at
      events[#events + 1] = event
    end
    at = last + 1
  end

  self.pending = data:sub(at)
  if at > held then self.frames = at <= #data and { piece.frame } or {} end
  if at > #data then return end
  local kind = #self.pending > MAX_MESSAGE_BYTES and "too_large" or "partial"
  events[#events + 1] = { kind = kind, source = piece, first = math.max(1, at - held), last = #piece.bytes }
  if kind == "too_large" then self:skip(0) end
end

-- Reports a message that the end of the input cuts short (TEXT-22, BIN-13). After that, a new message can start.
function Framer:finish(events)
  local is_text = self.encoding == "text"
  local is_blank = self.pending == "" or (is_text and self.pending:find("^[ \t]*\r?$"))
  if not is_blank then
    if events[#events] and events[#events].kind == "partial" then events[#events] = nil end
    events[#events + 1] = {
      kind = "fault",
      code = is_text and "bad-count" or "bad-frame",
      explanation = "the input ends inside a message",
      source = { bytes = self.pending, frames = self.frames },
      first = 1,
      last = #self.pending,
    }
  end
  self.pending = ""
  self.frames = {}
end

-- Appends the events of a piece that must hold only whole messages, with no preamble.
function Framer.read_whole(piece, encoding, events)
  local framer = Framer.new("between", encoding)
  framer:push(piece, events)
  framer:finish(events)
end

return Framer
