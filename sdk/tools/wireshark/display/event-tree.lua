-- Shows the events of one payload in the packet details, and notes them for the Info column.
local capture = require("capture")
local decode = require("wire.decode")
local fields = require("display.fields")
local message_tree = require("display.message-tree")
local numbers = require("wire.numbers")
local rules = require("wire.rules")

local event_tree = {}

-- Wireshark gives up on a frame with a million items, and a value takes up to two of them.
local MAX_ROWS = 100000
local ROWS_OF_AN_EVENT = 10
local MAX_FRAME_LINKS = 100

-- For the kinds of event that need no decoding: their note in the Info column, and the field for their bytes.
-- Those that have an expert info of the same name get that too.
local PLAIN_EVENTS = {
  preamble = { note = "preamble", field = fields.message.preamble },
  partial = { note = "part of a message", field = fields.message.partial },
  held = { note = "behind a gap", field = fields.message.held },
  repeated = { field = fields.message.repeated },
  skipped = { note = "skipped bytes" },
  unread = { note = "unread bytes" },
  too_large = { note = "too large" },
  duplicate = { note = "duplicate" },
  truncated = { note = "truncated by the capture" },
  stale = { note = "stale" },
}

-- Returns the function that turns a span of a source into a range. Bytes from other frames get a tab of their own.
local function ranges_of(source, context)
  local bytes = source.payload or source.bytes
  local origin = source.origin or 0
  local tvb = context.tvbs[bytes]
  if not tvb then
    tvb = ByteArray.new(bytes, true):tvb(source.frame and "z* from frame " .. source.frame or "Reassembled z*")
    context.tvbs[bytes] = tvb
  end
  return function(span)
    return tvb:range(origin + span.first - 1, span.last - span.first + 1)
  end
end

local function add_frame_links(tree, source, context)
  local frames = source.frames or (source.frame ~= context.frame and { source.frame }) or {}
  for index = 1, math.min(#frames, MAX_FRAME_LINKS) do
    tree:add(fields.message.frame, frames[index]):set_generated()
  end
  context.rows = context.rows - math.min(#frames, MAX_FRAME_LINKS)
end

local SHOW = {}

function SHOW.message(tree, event, context)
  local message = decode(event)
  local known, refusal = rules.check(message, context.record)
  local subtree = message_tree.add(tree, message, known, event, context)
  if event.is_unreliable then subtree:add(fields.message.unreliable, context.range(event)):set_generated() end
  add_frame_links(subtree, event.source, context)

  if message.fault then
    message_tree.add_fault(subtree, context.range(message.fault), message.fault, fields.expert.fault)
    context.summary:add_note(message.fault.code .. (message.name and " in " .. message.name.value or ""))
    return
  end
  if refusal then
    message_tree.add_fault(subtree, context.range(event), refusal, fields.expert.refused)
    context.summary:add_note(refusal.code)
  end
  context.summary:add_message(message)
end

function SHOW.fault(tree, event, context)
  message_tree.add_fault(tree, context.range(event), event, fields.expert.fault)
  context.summary:add_note(event.code)
end

function SHOW.missing(tree, event, context)
  local length = numbers.write_integer(event.length)
  tree:add_proto_expert_info(fields.expert.missing, length .. " bytes of the stream are missing from the capture")
  context.summary:add_note(length .. " bytes missing")
end

function SHOW.ignored(tree, event, context)
  tree:add_proto_expert_info(fields.expert.ignored, "A receiver ignores this packet: " .. event.explanation)
  context.summary:add_note("ignored: " .. event.explanation)
end

local function show_plain(tree, event, context)
  local plain = PLAIN_EVENTS[event.kind]
  local row = event.source and tree:add(plain.field or fields.message.data, context.range(event)) or tree
  if fields.expert[event.kind] then row:add_proto_expert_info(fields.expert[event.kind]) end
  if plain.note then context.summary:add_note(plain.note) end
end

-- Adds a record's events to the protocol's tree. `payload` is the bytes of `tvb`.
function event_tree.add(tree, tvb, payload, pinfo, record, summary)
  local rows = MAX_ROWS - capture.count(pinfo, "rows", 0)
  local context = { record = record, summary = summary, frame = pinfo.number, rows = rows, tvbs = { [payload] = tvb } }
  for _, event in ipairs(record.events) do
    context.rows = context.rows - ROWS_OF_AN_EVENT
    if context.rows < 0 then break end
    context.range = event.source and ranges_of(event.source, context)
    local show = SHOW[event.kind] or show_plain
    show(tree, event, context)
  end
  capture.count(pinfo, "rows", rows - context.rows)
  if context.rows < 0 then tree:add_proto_expert_info(fields.expert.too_many) end
end

return event_tree
