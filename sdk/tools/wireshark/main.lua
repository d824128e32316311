-- Registers the dissector with Wireshark. A payload is first followed by a module in carriers/, which gives a record of
-- its events, and that record is then shown by the modules in display/.
local capture = require("capture")
local datagram = require("carriers.datagram")
local event_tree = require("display.event-tree")
local fields = require("display.fields")
local packet_format = require("wire.packet")
local packet_tree = require("display.packet-tree")
local stream = require("carriers.stream")
local Summary = require("display.summary")

local DEFAULT_PORT = 7777
-- This is PT_UDP among Wireshark's types of port.
local UDP = 3

local zstar = fields.protocol
zstar.init = capture.reset

local function show(tvb, pinfo, tree, payload, record, packet)
  local subtree = tree:add(zstar, tvb:range(0, #payload))
  if record.encoding then subtree:add(fields.message.encoding, record.encoding):set_generated() end
  if record.sender then subtree:add(fields.message.sender, record.sender):set_generated() end
  local heading = packet and packet_tree.add(subtree, tvb, packet)
  local summary = Summary.new()
  event_tree.add(subtree, tvb, payload, pinfo, record, summary)
  summary:write(pinfo, heading)
end

-- Each of the following functions returns whether it has taken the payload.

local function dissect_datagram(tvb, pinfo, tree, is_chosen)
  local payload = tvb:raw()
  local packet = packet_format.decode(payload)
  local record = datagram.follow(pinfo, packet, payload, tvb:len() < tvb:reported_len(), is_chosen)
  if record then show(tvb, pinfo, tree, payload, record, packet) end
  return record ~= nil
end

local function dissect_stream(tvb, pinfo, tree, carrier, is_chosen)
  local payload = tvb:raw()
  local is_taken, record = stream.follow(pinfo, carrier, payload, is_chosen)
  if record then show(tvb, pinfo, tree, payload, record) end
  return is_taken
end

local function dissect_subprotocol(tvb, pinfo, tree, encoding)
  local payload = tvb:raw()
  local is_taken, record = stream.follow_subprotocol(pinfo, payload, encoding)
  if record then show(tvb, pinfo, tree, payload, record) end
  return is_taken
end

local function dissect_transport(tvb, pinfo, tree, is_chosen)
  if pinfo.port_type == UDP then return dissect_datagram(tvb, pinfo, tree, is_chosen) end
  return dissect_stream(tvb, pinfo, tree, "tcp", is_chosen)
end

-- Wireshark wants a dissector to return how many bytes it has taken, and a heuristic to return a boolean.
local function as_dissector(dissect, ...)
  local arguments = { ... }
  return function(tvb, pinfo, tree)
    return tvb:len() > 0 and dissect(tvb, pinfo, tree, table.unpack(arguments)) and tvb:len() or 0
  end
end

local function as_heuristic(dissect, ...)
  local dissector = as_dissector(dissect, ...)
  return function(tvb, pinfo, tree)
    return dissector(tvb, pinfo, tree) > 0
  end
end

-- A recognised conversation is given to the dissector, so that no other heuristic takes one of its packets.
local function dissect_unknown_transport(tvb, pinfo, tree)
  local is_taken = dissect_transport(tvb, pinfo, tree, false)
  if is_taken then pinfo.conversation = zstar end
  return is_taken
end

zstar.dissector = as_dissector(dissect_transport, true)
for _, transport in ipairs({ "tcp", "udp" }) do
  DissectorTable.get(transport .. ".port"):add(DEFAULT_PORT, zstar)
  zstar:register_heuristic(transport, as_heuristic(dissect_unknown_transport))
end
zstar:register_heuristic("tls", as_heuristic(dissect_stream, "tls", false))
zstar:register_heuristic("ws", as_heuristic(dissect_stream, "websocket", false))

-- A protocol has only one dissector, which is not told who calls it. So these carriers each need a protocol of their own.
local in_tls = Proto("zstar_tls", "z* in TLS")
in_tls.dissector = as_dissector(dissect_stream, "tls", true)
DissectorTable.get("tls.port"):add_for_decode_as(in_tls)

for subprotocol, encoding in pairs({ ["zstar.text"] = "text", ["zstar.bin"] = "binary" }) do
  local in_websocket = Proto("zstar_ws_" .. encoding, "z* " .. encoding .. " in WebSocket")
  in_websocket.dissector = as_dissector(dissect_subprotocol, encoding)
  DissectorTable.get("ws.protocol"):add(subprotocol, in_websocket)
end
