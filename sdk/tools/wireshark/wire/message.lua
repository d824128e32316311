-- The result of both decoders. A message has the spans `address`, `port`, `name` and `signature`, and in binary also
-- `length` and `code`. A span is a `value` with the `first` and `last` of its bytes, which are nil if it is only implied.
-- Each of the message's `items` has its `type` from the signature, its `values` as spans, and a span `count` if it is
-- counted. A faulty message has a `fault`, and only the parts that came before it.
local fault = require("wire.fault")

local message = {}

-- Calls `fill` with an empty message, and returns that message.
function message.decode(fill, ...)
  local decoded = { items = {} }
  decoded.fault = fault.catch(fill, decoded, ...)
  return decoded
end

-- Reads the items of a signature into a message. `read_value` takes a scalar's letter, and both functions return spans.
function message.read_items(decoded, types, read_count, read_value)
  for index, item_type in ipairs(types) do
    local item = { type = item_type, values = {} }
    decoded.items[index] = item
    if item_type.is_array and not item_type.length then item.count = read_count() end
    for position = 1, item.count and item.count.value or item_type.length or 1 do
      item.values[position] = read_value(item_type.scalar)
    end
  end
end

return message
