-- The decoders stop at the first thing that is wrong by raising a fault, which `fault.catch` turns into a result.
-- Here and in all other modules, `first` and `last` are positions in a Lua string: they count from 1, and include both ends.
local fault = {}

-- Stops decoding. `code` is one of the standard's error codes, and `first` to `last` are the bytes to blame.
function fault.raise(code, explanation, first, last)
  error({ code = code, explanation = explanation, first = first, last = last })
end

-- Calls a decoder, and returns its fault or nil. Any other error is a bug in the dissector, and is not hidden.
function fault.catch(decode, ...)
  local succeeded, thrown = pcall(decode, ...)
  if succeeded then return nil end
  if type(thrown) ~= "table" then error(thrown, 0) end
  return thrown
end

return fault
