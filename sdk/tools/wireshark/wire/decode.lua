-- Decodes the bytes of a framer's `message` event, in either encoding.
local binary = require("wire.binary")
local text = require("wire.text")

return function(event)
  local codec = event.encoding == "text" and text or binary
  return (codec.decode(event.source.bytes, event.first, event.last))
end
