-- Decodes one message in the text encoding (spec/text.md).
local fault = require("wire.fault")
local message = require("wire.message")
local numbers = require("wire.numbers")
local strings = require("wire.strings")
local syntax = require("wire.syntax")

local text = {}

text.BYTE_ORDER_MARK = "\xEF\xBB\xBF"

local MAX_UINT32 = 4294967295

-- For each scalar, a function that returns the value of a line or nil, and what that line should have been.
local SCALARS = {
  i = {
    expected = "a 32-bit integer",
    read = function(line)
      return numbers.read_integer(line, -2147483648, 2147483647)
    end,
  },
  l = { expected = "a 64-bit integer", read = numbers.read_long },
  f = { expected = "a finite float32", read = numbers.read_float },
  d = { expected = "a finite float64", read = numbers.read_double },
  s = {
    expected = "UTF-8, plain or as one JSON string",
    read = function(line)
      if not strings.is_utf8(line) then return nil end
      if line:sub(1, 1) == '"' then return strings.unquote(line) end
      return line
    end,
  },
  b = {
    expected = "padded base64",
    read = function(line)
      return line == '""' and "" or strings.from_base64(line)
    end,
  },
}

local COUNT = {
  expected = "a count",
  read = function(line)
    return numbers.read_integer(line, 0, MAX_UINT32)
  end,
}

-- Returns a function that gives the next line as a span. Past the last LF, the lines are empty.
local function lines_of(data, first)
  local at = first
  return function()
    local line_feed = data:find("\n", at, true) or at
    local last = line_feed - 1
    if last >= at and data:byte(last) == 13 then last = last - 1 end
    local line = { value = data:sub(at, last), first = at, last = last }
    at = line_feed + 1
    return line
  end
end

-- Reads a header into a message, and returns the types of its items.
local function read_header(decoded, line)
  local fields = {}
  for at, word in line.value:gmatch("()([^ \t]+)") do
    local first = line.first + at - 1
    fields[#fields + 1] = { value = word, first = first, last = first + #word - 1 }
    if #fields > 4 then break end
  end
  local address, port, name, signature = table.unpack(fields)
  local function check(is_good, explanation, span)
    if not is_good then fault.raise("bad-header", explanation, span.first, span.last) end
  end

  -- The third field names a message, whatever else is wrong with its header.
  if name and syntax.is_name(name.value) then decoded.name = name end
  check(#fields == 3 or #fields == 4, "a header has three or four fields", line)
  address.value = numbers.read_integer(address.value, 0, MAX_UINT32)
  check(address.value, "the address is not an integer from 0 to 4294967295", address)
  decoded.address = address
  port.value = numbers.read_integer(port.value, 0, 65535)
  check(port.value, "the port is not an integer from 0 to 65535", port)
  decoded.port = port
  check(decoded.name, "the third field is not a name", name)

  signature = signature or { value = "" }
  local types = syntax.split_signature(signature.value)
  if not types then fault.raise("bad-signature", "the fourth field is not a signature", signature.first, signature.last) end
  decoded.signature = signature
  return types
end

local function read_message(decoded, next_line)
  local function read_line(kind)
    local line = next_line()
    if line.value == "" then
      fault.raise("bad-count", "the empty line comes in place of " .. kind.expected, line.first, line.first)
    end
    line.value = kind.read(line.value)
    if not line.value then fault.raise("bad-value", "a line is not " .. kind.expected, line.first, line.last) end
    return line
  end
  local function read_count()
    return read_line(COUNT)
  end
  local function read_value(scalar)
    return read_line(SCALARS[scalar])
  end

  message.read_items(decoded, read_header(decoded, next_line()), read_count, read_value)
  local line = next_line()
  if line.value ~= "" then fault.raise("bad-count", "a line comes after the last value", line.first, line.last) end
end

-- Decodes the message that starts at `first`.
function text.decode(data, first)
  return message.decode(read_message, lines_of(data, first))
end

-- Decodes only the header that starts at `first`.
function text.decode_header(data, first)
  return message.decode(read_header, lines_of(data, first)())
end

-- Returns the position of the LF of the first empty line after `from`, or nil.
function text.find_end(data, from)
  local _, last = data:find("\n\r?\n", from)
  return last
end

-- Returns the first position after the blank lines at `at`, which a reader skips between messages (TEXT-3).
function text.skip_blank_lines(data, at)
  while true do
    local _, last = data:find("^[ \t]*\r?\n", at)
    if not last then return at end
    at = last + 1
  end
end

return text
