-- Compares a message with the catalogue, as its receiver does (CONN-13, CONN-14).
local catalogue = require("catalogue")

local rules = {}

local NO_ITEMS = {}

-- Returns the catalogue's items for as many of a message's items as have the expected type, and the message's entry.
local function match_items(message)
  local entry = message.signature and catalogue[message.name.value]
  if not entry then return NO_ITEMS end
  local matched = {}
  for index, item in ipairs(message.items) do
    local expected = entry.items[index]
    if not expected or expected.type ~= item.type.text then break end
    matched[index] = expected
  end
  return matched, entry
end

-- Returns the catalogue's entries for a message's leading items. Also returns the fault with which the receiver refuses
-- the message, if there is one. `record` says what is known of the connection.
function rules.check(message, record)
  local matched, entry = match_items(message)
  -- Where the server does not answer calls, a game can use those three names in its own way.
  if not entry or message.fault or (entry.is_call and not record.has_calls) then return matched end

  local name = message.name.value
  if record.sender and entry.direction ~= "both" and entry.direction ~= record.sender then
    return matched, { code = "not-allowed", explanation = ("only a %s sends %s"):format(entry.direction, name) }
  end
  if #matched < math.max(entry.required, math.min(#message.items, #entry.items)) then
    return matched, { code = "wrong-signature", explanation = ("%s has the signature %s"):format(name, entry.signature) }
  end
  return matched
end

return rules
