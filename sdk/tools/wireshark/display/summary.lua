-- Collects what a payload holds, and writes it into the Info column.
local capture = require("capture")
local format = require("display.format")

local Summary = {}
Summary.__index = Summary

-- With more messages than this, the column has room only for their names.
local MAX_MESSAGES_WITH_VALUES = 3
local MAX_NAMES = 20

function Summary.new()
  return setmetatable({ notes = {}, has_note = {}, messages = {}, names = {}, counts = {} }, Summary)
end

-- Adds a remark in brackets, once. Remarks come first, so that a fault is never cut off by the column's width.
function Summary:add_note(note)
  if self.has_note[note] then return end
  self.has_note[note] = true
  self.notes[#self.notes + 1] = "[" .. note .. "]"
end

function Summary:add_message(message)
  if #self.messages <= MAX_MESSAGES_WITH_VALUES then self.messages[#self.messages + 1] = message end
  local name = message.name.value
  if not self.counts[name] then self.names[#self.names + 1] = name end
  self.counts[name] = (self.counts[name] or 0) + 1
end

local function list_messages(summary)
  local texts = {}
  if #summary.messages <= MAX_MESSAGES_WITH_VALUES then
    for index, message in ipairs(summary.messages) do
      texts[index] = format.message(message)
    end
  else
    for index = 1, math.min(#summary.names, MAX_NAMES) do
      local name = summary.names[index]
      texts[index] = summary.counts[name] > 1 and ("%s (%d)"):format(name, summary.counts[name]) or name
    end
    if #summary.names > MAX_NAMES then texts[#texts + 1] = "..." end
  end
  return table.concat(texts, ", ")
end

-- `heading` is what the packet's header says, on UDP.
function Summary:write(pinfo, heading)
  local parts = { heading }
  for index = 1, math.min(#self.notes, MAX_NAMES) do
    parts[#parts + 1] = self.notes[index]
  end
  if self.messages[1] then parts[#parts + 1] = list_messages(self) end
  local text = table.concat(parts, " ")

  local info = pinfo.cols.info
  local is_first = capture.count(pinfo, "summaries", 1) == 1
  if is_first then
    info:clear_fence()
    info:set(("%d → %d %s"):format(pinfo.src_port, pinfo.dst_port, text))
  else
    info:set(", " .. text)
  end
  -- The fence keeps this text when the frame has another TLS record or WebSocket message.
  info:fence()
  pinfo.cols.protocol = "ZSTAR"
end

return Summary
