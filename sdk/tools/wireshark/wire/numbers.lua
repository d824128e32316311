-- Reads and writes numbers as text (spec/text.md). An `l` is Wireshark's Int64, because Lua 5.2 has only doubles.
-- Wireshark runs in the user's locale, whose decimal point can be a comma. So no point is ever given to `tonumber`.
local numbers = {}

-- The smallest magnitude that rounds to infinity as a float32.
local FLOAT32_OVERFLOW = 2 ^ 128 - 2 ^ 103

-- Returns whether an integer is negative and its digits without leading zeros, or nil.
local function split_integer(text)
  local sign, digits = text:match("^[ \t]*([+-]?)(%d+)[ \t]*$")
  if not digits then return nil end
  digits = digits:match("[1-9].*") or "0"
  return sign == "-" and digits ~= "0", digits
end

function numbers.read_integer(text, lowest, highest)
  local is_negative, digits = split_integer(text)
  if not digits or #digits > 15 then return nil end
  local value = is_negative and -tonumber(digits) or tonumber(digits)
  if value < lowest or value > highest then return nil end
  return value
end

function numbers.read_long(text)
  local is_negative, digits = split_integer(text)
  local largest = is_negative and "9223372036854775808" or "9223372036854775807"
  if not digits or #digits > #largest or (#digits == #largest and digits > largest) then return nil end
  return Int64.new((is_negative and "-" or "") .. digits)
end

function numbers.read_double(text)
  local word = text:match("^[ \t]*([^ \t]+)[ \t]*$") or ""
  local sign, whole, fraction, rest = word:match("^([+-]?)(%d*)%.?(%d*)(.*)$")
  local exponent = rest == "" and "0" or rest:match("^[eE]([+-]?%d+)$")
  if not exponent or #whole + #fraction == 0 then return nil end
  -- No line has enough digits to make up for an exponent past a billion.
  local power = math.max(-1e9, math.min(1e9, tonumber(exponent .. "e0"))) - #fraction
  local value = tonumber(sign .. whole .. fraction .. "e" .. numbers.write_integer(power))
  if math.abs(value) == math.huge then return nil end
  return value
end

function numbers.read_float(text)
  local value = numbers.read_double(text)
  if not value or math.abs(value) >= FLOAT32_OVERFLOW then return nil end
  return (Struct.unpack(">f", Struct.pack(">f", value)))
end

-- Lua 5.2's `%d` has only 32 bits on some systems, and Lua 5.4's `tostring` writes a whole float as "1.0".
function numbers.write_integer(value)
  return ("%.0f"):format(value)
end

-- Spells significant digits by the table in "Canonical form". `exponent` is the power of ten of the first digit.
local function spell(digits, exponent)
  if exponent < -6 or exponent > 20 then
    return ("%s%s%se%+d"):format(digits:sub(1, 1), #digits > 1 and "." or "", digits:sub(2), exponent)
  end
  if exponent < 0 then return "0." .. ("0"):rep(-exponent - 1) .. digits end
  if #digits <= exponent + 1 then return digits .. ("0"):rep(exponent + 1 - #digits) end
  return digits:sub(1, exponent + 1) .. "." .. digits:sub(exponent + 2)
end

-- Writes a number with the fewest digits that `read` takes back to the same value. A normal number that needs fewer than
-- `safe_digits` is padded with zeros at that precision, so the search can start there.
local function write_shortest(value, read, safe_digits, smallest_normal)
  local magnitude = math.abs(value)
  local sign = (value < 0 or 1 / value < 0) and "-" or ""
  if magnitude == 0 then return sign .. "0" end
  local text
  for precision = magnitude < smallest_normal and 0 or safe_digits - 1, 16 do
    local mantissa, exponent = ("%." .. precision .. "e"):format(magnitude):match("(.*)e(.*)")
    text = spell((mantissa:gsub("%D", ""):gsub("0+$", "")), tonumber(exponent))
    if read(text) == magnitude then break end
  end
  return sign .. text
end

function numbers.write_float(value)
  return write_shortest(value, numbers.read_float, 6, 2 ^ -126)
end

function numbers.write_double(value)
  return write_shortest(value, numbers.read_double, 15, 2 ^ -1022)
end

return numbers
