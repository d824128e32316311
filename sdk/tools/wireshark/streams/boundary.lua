-- Guesses where a message starts in bytes from the middle of a stream. Neither encoding marks that place, so a guess
-- rests on how much of what follows it is well formed.
local binary = require("wire.binary")
local text = require("wire.text")

local boundary = {}

-- Random bytes are sometimes one good frame, and hardly ever this many in a row.
local CONVINCING_FRAMES = 4

-- Returns the position of the first good header at the start of the data or after an empty line, and that header.
function boundary.find_text(data)
  local at = 1
  while true do
    at = text.skip_blank_lines(data, at)
    local header = text.decode_header(data, at)
    if not header.fault then return at, header end
    local last = text.find_end(data, at)
    if not last then return nil end
    at = last + 1
  end
end

-- Follows good frames from `first`, until they are convincing. The result says how many `frames` there were, whether they
-- `are_convincing`, whether they `reach_end` of the data exactly, and how many bytes were `examined`.
function boundary.follow_frames(data, first)
  local run = { frames = 0, examined = 1 }
  local at = first
  while not run.are_convincing do
    local last = binary.find_end(data, at)
    if not last or last > #data then break end
    local frame, examined = binary.decode(data, at, last)
    run.examined = run.examined + examined
    if frame.fault then break end
    run.frames = run.frames + 1
    run.reach_end = last == #data
    -- The name and signature of a literal frame are evidence enough, unless they are very short.
    run.are_convincing = run.frames >= CONVINCING_FRAMES or (frame.code.value == 0 and #frame.name.value >= 4)
    at = last + 1
  end
  return run
end

-- Returns the position of the first likely frame, or nil. One frame that fills the data counts only `if_expected`.
function boundary.find_binary(data, if_expected)
  -- The budget keeps the search linear on bytes in which many positions start a long frame that fails late.
  local budget = 16 * #data
  for at = 1, #data do
    local run = boundary.follow_frames(data, at)
    if run.are_convincing or (run.reach_end and (run.frames > 1 or (at == 1 and if_expected))) then return at end
    budget = budget - run.examined
    if budget < 0 then break end
  end
  return nil
end

return boundary
