-- What the dissector learns about a connection from its first messages: which side is the client, and whether the
-- server answers calls. A connection is two sides, each of which has the other as its `peer`.
local decode = require("wire.decode")

local connection = {}

-- Returns the two sides of a new connection.
function connection.new()
  local one = {}
  local other = { peer = one }
  one.peer = other
  return one, other
end

-- Notes that a side is the client, unless the roles are known already.
function connection.set_client(side)
  if side.role then return end
  side.role = "client"
  side.peer.role = "server"
end

-- Returns whether a greeting has the option `calls=1`. The last option with a key counts (CONN-7).
local function offers_calls(greeting)
  local options = greeting.items[2]
  local value
  for _, option in ipairs(options and options.type.text == "[*s" and options.values or {}) do
    value = option.value:match("^calls=(.*)") or value
  end
  return value == "1"
end

local function read_first_message(side, event)
  local message = decode(event)
  local name = message.name and message.name.value
  -- Before the client has sent something, a server can only send an error (CONN-1).
  local speaks_first = side.is_seen_from_start and not side.peer.has_spoken and name ~= "error" and name ~= "olleh"
  if name == "hello" or speaks_first then connection.set_client(side) end
  if name == "olleh" and offers_calls(message) then
    side.has_calls = true
    side.peer.has_calls = true
  end
  side.has_spoken = true
end

-- Learns from the events that a side has sent, and returns them with what is known of the connection at that point.
function connection.record(side, events)
  for _, event in ipairs(events) do
    if side.has_spoken then break end
    if event.kind == "message" then read_first_message(side, event) end
  end
  return { events = events, sender = side.role, has_calls = side.has_calls, encoding = side.encoding }
end

return connection
