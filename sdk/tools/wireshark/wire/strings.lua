-- UTF-8, JSON string literals and base64. Lua 5.2 has none of them, and Wireshark's own base64 takes bad input.
local strings = {}

-- The sequences of RFC 3629, which leave out overlong forms, surrogates and everything past U+10FFFF.
local WIDE_CHARACTERS = {
  "^[\xC2-\xDF][\x80-\xBF]",
  "^[\xE1-\xEC\xEE\xEF][\x80-\xBF][\x80-\xBF]",
  "^\xE0[\xA0-\xBF][\x80-\xBF]",
  "^\xED[\x80-\x9F][\x80-\xBF]",
  "^\xF0[\x90-\xBF][\x80-\xBF][\x80-\xBF]",
  "^[\xF1-\xF3][\x80-\xBF][\x80-\xBF][\x80-\xBF]",
  "^\xF4[\x80-\x8F][\x80-\xBF][\x80-\xBF]",
}

local function end_of_character(text, at)
  for _, pattern in ipairs(WIDE_CHARACTERS) do
    local _, last = text:find(pattern, at)
    if last then return last end
  end
  return nil
end

function strings.is_utf8(text)
  local at = text:find("[\x80-\xFF]")
  while at do
    local last = end_of_character(text, at)
    if not last then return false end
    at = text:find("[\x80-\xFF]", last + 1)
  end
  return true
end

local function encode_character(code)
  local function bits(shift)
    return math.floor(code / 2 ^ shift) % 64
  end
  if code < 0x80 then return string.char(code) end
  if code < 0x800 then return string.char(0xC0 + bits(6), 0x80 + bits(0)) end
  if code < 0x10000 then return string.char(0xE0 + bits(12), 0x80 + bits(6), 0x80 + bits(0)) end
  return string.char(0xF0 + bits(18), 0x80 + bits(12), 0x80 + bits(6), 0x80 + bits(0))
end

local UNESCAPED = { ['"'] = '"', ["\\"] = "\\", ["/"] = "/", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }

local function code_unit(text, at)
  local digits = text:match("^\\u(%x%x%x%x)", at)
  return digits and tonumber(digits, 16)
end

-- Returns the character for the escape at a position and the escape's length, or nil if it is bad.
local function read_escape(text, at)
  local unit = code_unit(text, at)
  if not unit then return UNESCAPED[text:sub(at + 1, at + 1)], 2 end
  if unit < 0xD800 or unit > 0xDFFF then return encode_character(unit), 6 end
  local low = code_unit(text, at + 6)
  if unit > 0xDBFF or not low or low < 0xDC00 or low > 0xDFFF then return nil end
  return encode_character(0x10000 + (unit - 0xD800) * 0x400 + low - 0xDC00), 12
end

-- Returns the value of a text that starts with a quote, or nil unless the whole text is one JSON string literal.
function strings.unquote(text)
  local parts = {}
  local at = 2
  while true do
    local special = text:find('["\\\0-\31]', at)
    if not special then return nil end
    parts[#parts + 1] = text:sub(at, special - 1)
    local byte = text:sub(special, special)
    if byte == '"' and special == #text then return table.concat(parts) end
    if byte ~= "\\" then return nil end
    local character, length = read_escape(text, special)
    if not character then return nil end
    parts[#parts + 1] = character
    at = special + length
  end
end

local ESCAPED = { ['"'] = '\\"', ["\\"] = "\\\\", ["\b"] = "\\b", ["\f"] = "\\f", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

local function escape(character)
  return ESCAPED[character] or ("\\u%04x"):format(character:byte(-1))
end

-- Returns a JSON string literal. All control characters are escaped, so that a peer's text cannot drive a terminal.
function strings.quote(text)
  return '"' .. text:gsub('["\\\0-\31\127]', escape):gsub("\xC2[\x80-\x9F]", escape) .. '"'
end

-- Shortens UTF-8 to at most `size` bytes and an ellipsis, between two characters.
function strings.clip(text, size)
  if #text <= size then return text end
  return text:sub(1, size + 1):gsub("[^\x80-\xBF][\x80-\xBF]*$", "") .. "..."
end

local BASE64_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

local function decode_group(digits)
  local value = 0
  for index = 1, 4 do
    local digit = index <= #digits and BASE64_DIGITS:find(digits:sub(index, index), 1, true) - 1 or 0
    value = value * 64 + digit
  end
  return string.char(math.floor(value / 65536), math.floor(value / 256) % 256, value % 256):sub(1, #digits - 1)
end

local function encode_group(bytes)
  local high, middle, low = bytes:byte(1, 3)
  local value = high * 65536 + (middle or 0) * 256 + (low or 0)
  local digits = ""
  for index = 0, #bytes do
    local digit = math.floor(value / 64 ^ (3 - index)) % 64
    digits = digits .. BASE64_DIGITS:sub(digit + 1, digit + 1)
  end
  return digits .. ("="):rep(3 - #bytes)
end

-- Returns the bytes of padded base64, or nil.
function strings.from_base64(text)
  local digits = #text % 4 == 0 and text:match("^([A-Za-z0-9+/]*)=?=?$")
  if not digits then return nil end
  return (digits:gsub("...?.?", decode_group))
end

function strings.to_base64(bytes)
  return (bytes:gsub("..?.?", encode_group))
end

function strings.to_hex(bytes)
  return (bytes:gsub(".", function(byte)
    return ("%02x"):format(byte:byte())
  end))
end

function strings.from_hex(digits)
  return (digits:gsub("..", function(pair)
    return string.char(tonumber(pair, 16))
  end))
end

return strings
