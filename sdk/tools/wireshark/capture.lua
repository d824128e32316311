-- What the dissector keeps about the capture. Wireshark dissects every frame once in order, and then again in any order.
-- So a frame changes the state of its connection only once, and later visits show the record of that first time.
local capture = {}

local tables = {}

-- Forgets everything. Wireshark asks for this before it reads a capture, or reads it anew.
function capture.reset()
  tables = {}
end

-- Returns the table of that name, which lasts until the next reset.
function capture.table(name)
  tables[name] = tables[name] or {}
  return tables[name]
end

-- Adds to a counter that starts at 0 on each visit to a frame, and returns its new value.
function capture.count(pinfo, name, amount)
  local key = "zstar." .. name
  local count = tonumber(pinfo.private[key] or "0") + amount
  pinfo.private[key] = tostring(count)
  return count
end

-- Returns what `compute` gave for this payload in the first pass, where nil means that it is another protocol's.
-- A frame can hold several payloads, such as TLS records. Only those that are taken are counted, because Wireshark can
-- offer a payload to a heuristic and to a dissector in one pass, and only to the dissector in the next.
function capture.remember(pinfo, name, payload, compute)
  local memos = capture.table(name)
  local key = pinfo.number .. " " .. capture.count(pinfo, name, 0)
  if not pinfo.visited then
    local value = compute()
    memos[key] = value and { payload = payload, value = value }
  end
  local memo = memos[key]
  if not memo or memo.payload ~= payload then return nil end
  capture.count(pinfo, name, 1)
  return memo.value
end

-- Returns a table that belongs to a key and an IP address, and is empty at first. An address cannot be part of the key,
-- because its text turns into a host name when Wireshark has resolved it.
function capture.entry(name, key, address)
  local lists = capture.table(name)
  lists[key] = lists[key] or {}
  for _, candidate in ipairs(lists[key]) do
    if candidate.address == address then return candidate end
  end
  local entry = { address = address }
  table.insert(lists[key], entry)
  return entry
end

return capture
