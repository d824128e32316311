-- Shows one decoded message in the packet details.
local fields = require("display.fields")
local format = require("display.format")

local message_tree = {}

local HEADER_PARTS = { "length", "code", "address", "port", "name", "signature" }

-- A `view` has the function `range`, which turns a span into Wireshark's range of bytes, and the number of `rows` that
-- can still be added to the frame.
local function add_value(tree, field, span, scalar, view)
  local range = view.range(span)
  if scalar == "s" then
    -- Wireshark's strings end at a NUL, which would hide the rest from filters.
    return tree:add(field, range, (span.value:gsub("\0", "\xE2\x90\x80")))
  elseif scalar == "b" then
    -- Wireshark takes the length of the value from the range, which also holds the length or is base64.
    local shortened = view.range({ first = span.first, last = span.first + #span.value - 1 })
    return tree:add(field, shortened, span.value):set_len(range:len())
  end
  return tree:add(field, range, span.value)
end

local function add_values(tree, item, label, known, view)
  local scalar = item.type.scalar
  for index, span in ipairs(item.values) do
    view.rows = view.rows - 1
    if view.rows < 0 then return end
    local row = add_value(tree, fields.scalar[scalar], span, scalar, view)
    -- A catalogue message's value has both fields, so that a filter on zstar.string finds every string.
    if known then
      row:set_hidden()
      row = add_value(tree, fields.item[known], span, scalar, view)
    end
    if tree.visible then
      local name = item.type.is_array and ("[%d]"):format(index - 1) or label
      row:set_text(name .. ": " .. format.value(scalar, span.value))
    end
  end
end

local function add_item(tree, item, label, known, view)
  if not item.type.is_array then return add_values(tree, item, label, known, view) end
  local first = item.count or item.values[1]
  if not first then return end
  local last = item.values[#item.values] or first
  local array = tree:add(view.range({ first = first.first, last = last.last }), label)
  if tree.visible then array:append_text(": " .. format.item(item)) end
  if item.count then array:add(fields.message.count, view.range(item.count), item.count.value) end
  add_values(array, item, label, known, view)
end

function message_tree.add_fault(tree, range, fault, expert_info)
  local text = fault.code .. ": " .. fault.explanation
  tree:add(fields.message.fault, range, fault.code):set_generated():add_proto_expert_info(expert_info, text)
end

local function add_parts(tree, message, known, range, view)
  for _, part in ipairs(HEADER_PARTS) do
    local span = message[part]
    if span and span.first then
      tree:add(fields.message[part], view.range(span), span.value)
    elseif span then
      tree:add(fields.message[part], range, span.value):set_generated()
    end
  end
  for index, item in ipairs(message.items) do
    local label = known[index] and known[index].name or ("Item %d (%s)"):format(index, item.type.text)
    add_item(tree, item, label, known[index], view)
  end
  tree:add(fields.message.size, range, range:len()):set_generated()
  if not message.fault and tree:referenced(fields.message.json) then
    tree:add(fields.message.json, range, format.json(message)):set_hidden()
  end
end

-- Adds the subtree of a message, whose bytes are the span `whole`. `known` has the catalogue's entries for its items.
function message_tree.add(tree, message, known, whole, view)
  local range = view.range(whole)
  local subtree = tree:add(fields.message.message, range)
  if message.fault then
    subtree:set_text(message.name and "Faulty " .. message.name.value or "Faulty message")
  elseif tree.visible then
    subtree:set_text(format.message(message))
  end
  -- The parts take most of the dissector's time, and the packet list needs them only for a filter or a custom column.
  if tree:referenced(Dissector.get("zstar")) then add_parts(subtree, message, known, range, view) end
  if not message.fault and message.name.value == "error" then
    subtree:add_proto_expert_info(fields.expert.error, format.message(message))
  end
  return subtree
end

return message_tree
