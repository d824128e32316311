-- Writes values and messages as text: briefly for labels and the Info column, or whole in the JSON form (spec/json.md).
local numbers = require("wire.numbers")
local strings = require("wire.strings")

local format = {}

local MAX_BRIEF_STRING = 100
local MAX_BRIEF_BYTES = 16
local MAX_BRIEF_VALUES = 8
local MAX_BRIEF_MESSAGE = 160

local BRIEF = { i = numbers.write_integer, l = tostring, f = numbers.write_float, d = numbers.write_double }

function BRIEF.s(value)
  return strings.quote(strings.clip(value, MAX_BRIEF_STRING))
end

function BRIEF.b(value)
  return "<" .. strings.to_hex(value:sub(1, MAX_BRIEF_BYTES)) .. (#value > MAX_BRIEF_BYTES and "...>" or ">")
end

local JSON = { i = BRIEF.i, f = BRIEF.f, d = BRIEF.d, s = strings.quote }

function JSON.l(value)
  return '"' .. tostring(value) .. '"'
end

function JSON.b(value)
  return '"' .. strings.to_base64(value) .. '"'
end

local function write_item(item, writers, separator, max_values)
  local texts = {}
  for index = 1, math.min(#item.values, max_values) do
    texts[index] = writers[item.type.scalar](item.values[index].value)
  end
  if #item.values > max_values then texts[#texts + 1] = "..." end
  local joined = table.concat(texts, separator)
  return item.type.is_array and "[" .. joined .. "]" or joined
end

function format.value(scalar, value)
  return BRIEF[scalar](value)
end

function format.item(item)
  return strings.clip(write_item(item, BRIEF, " ", MAX_BRIEF_VALUES), MAX_BRIEF_MESSAGE)
end

-- Writes a good message's name and values, after its address and port if it is routed.
function format.message(message)
  local text = message.name.value
  if message.address.value ~= 0 or message.port.value ~= 0 then
    text = ("%s %d %s"):format(numbers.write_integer(message.address.value), message.port.value, text)
  end
  for _, item in ipairs(message.items) do
    if #text > MAX_BRIEF_MESSAGE then break end
    text = text .. " " .. format.item(item)
  end
  return strings.clip(text, MAX_BRIEF_MESSAGE)
end

function format.json(message)
  local items = {}
  for index, item in ipairs(message.items) do
    items[index] = write_item(item, JSON, ",", math.huge)
  end
  return ('{"address":%s,"port":%d,"name":"%s","signature":"%s","values":[%s]}'):format(
    numbers.write_integer(message.address.value),
    message.port.value,
    message.name.value,
    message.signature.value,
    table.concat(items, ",")
  )
end

return format
