-- Decides whether a connection over TCP, TLS or WebSocket carries z*. The verdict uses none of Wireshark's fields,
-- because the first pass of `tshark -2` has none.
local binary = require("wire.binary")
local boundary = require("streams.boundary")
local capture = require("capture")
local catalogue = require("catalogue")
local text = require("wire.text")

local recognition = {}

-- After this many payloads that show no sign of z*, a connection is left alone, so that other traffic stays fast.
local MAX_ATTEMPTS = 64
-- This many payloads in a row that are each filled by good frames show that a connection is binary.
local CONVINCING_PAYLOADS = 3

-- A server can offer TLS and HTTP on the port of z* (CAR-4). Wireshark's own dissectors must get those.
local function is_tls_or_http(bytes)
  return bytes:find("^[\x14-\x17]\x03[\0-\x04]") or bytes:find("^[A-Z]+ [^ \n]+ HTTP/%d") or bytes:find("^HTTP/%d")
end

-- Wireshark cannot follow a WebSocket whose upgrade it has missed. Read as a plain stream, each of its headers would
-- look like a fault of the sender.
local function is_websocket_frame(bytes)
  if not bytes:find("^[\x81\x82].") then return false end
  local second, high, low = bytes:byte(2, 4)
  local header = second < 128 and 2 or 6
  if second % 128 == 126 and low then return #bytes == header + 2 + high * 256 + low end
  return #bytes == header + second % 128
end

-- Two numbers and a word are a good header, but common in other text too. So a header must also be one that a direct
-- connection would have, or name a message of the catalogue.
local function shows_text(bytes)
  local has_mark = bytes:sub(1, #text.BYTE_ORDER_MARK) == text.BYTE_ORDER_MARK
  local first, header = boundary.find_text(has_mark and bytes:sub(#text.BYTE_ORDER_MARK + 1) or bytes)
  if not first then return false end
  local entry = catalogue[header.name.value]
  if header.address.value ~= 0 or header.port.value ~= 0 then return entry and entry.signature == header.signature.value end
  return entry or header.name.value:find(".", 1, true) or header.signature.value ~= ""
end

local function shows_binary(bytes, state)
  if bytes:sub(1, #binary.PREAMBLE) == binary.PREAMBLE then return true end
  local run = boundary.follow_frames(bytes, 1)
  state.filled = run.reach_end and (state.filled or 0) + 1 or 0
  return run.are_convincing or state.filled >= CONVINCING_PAYLOADS
end

-- Returns whether the sender is the lower of the two endpoints, in an order that is the same for both directions.
function recognition.is_from_lower(pinfo)
  if pinfo.src_port ~= pinfo.dst_port then return pinfo.src_port < pinfo.dst_port end
  return pinfo.src < pinfo.dst
end

local function state_of(pinfo, carrier)
  local lower, higher = pinfo.src, pinfo.dst
  if not recognition.is_from_lower(pinfo) then lower, higher = higher, lower end
  local ports = math.min(pinfo.src_port, pinfo.dst_port) .. " " .. math.max(pinfo.src_port, pinfo.dst_port)
  return capture.entry("recognition", capture.entry("hosts", carrier .. " " .. ports, lower), higher)
end

local function decide(state, bytes, is_chosen)
  if is_tls_or_http(bytes) or is_websocket_frame(bytes) then
    state.is_foreign = true
  elseif shows_text(bytes) then
    state.claim = { encoding = "text" }
  elseif shows_binary(bytes, state) then
    state.claim = { encoding = "binary" }
  elseif is_chosen then
    state.claim = {}
  else
    state.attempts = (state.attempts or 0) + 1
    state.is_foreign = state.attempts >= MAX_ATTEMPTS
  end
end

-- Returns nil for another protocol's payload, and otherwise a table with the `encoding`, if the bytes have shown it.
-- `is_chosen` means that the port is z*'s own, or that the user has chosen it by Decode As.
function recognition.claim(pinfo, carrier, bytes, is_chosen)
  local state = state_of(pinfo, carrier)
  if not state.claim and not state.is_foreign then decide(state, bytes, is_chosen) end
  return state.claim
end

return recognition
