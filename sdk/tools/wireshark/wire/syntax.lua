-- The rules for names and signatures (spec/messages.md).
local syntax = {}

function syntax.is_name(text)
  return #text <= 64 and text:find("^[A-Za-z][A-Za-z0-9_.%-]*$") ~= nil
end

-- Returns the items of a signature, or nil if it is bad. An item has its `text` and its `scalar`. An array also has
-- `is_array`, and a `length` unless it is counted.
function syntax.split_signature(signature)
  if #signature > 255 then return nil end
  local items = {}
  local at = 1
  while at <= #signature do
    local text = signature:match("^[ilfdsb]", at)
      or signature:match("^%[%*[ilfdsb]", at)
      or signature:match("^%[[1-9]%d*[ilfdsb]", at)
    if not text then return nil end
    local digits = text:match("%d+")
    if digits and (#digits > 5 or tonumber(digits) > 65535) then return nil end
    items[#items + 1] = { text = text, scalar = text:sub(-1), is_array = #text > 1, length = digits and tonumber(digits) }
    at = at + #text
  end
  return items
end

return syntax
