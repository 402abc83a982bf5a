---A loop whose turns are independent runs once, with a lane for each turn. A frame is the set of
---lanes that is running: those of a loop, or the ones among them that a condition on data picks.
local arrays = require("sgbl.array")
local cells = require("sgbl.native.cells")

---@class (private) sgbl.stan.Frame
---@field count integer
---@field parent? sgbl.stan.Frame
---@field origins? sgbl.Array the parent's lane for each, which never falls
---@field turns integer the lanes of the nearest loop
---@field maps table<sgbl.stan.Frame, sgbl.Array>

local frames = {}

---The one lane outside all loops.
---@type sgbl.stan.Frame
frames.ROOT = { count = 1, turns = 1, maps = {} }

---The most values that lanes may hold in one array, where one turn after another would need fewer.
frames.MOST_VALUES = 1 << 26

---@param parent sgbl.stan.Frame
---@param origins sgbl.Array
---@param is_loop? boolean
---@return sgbl.stan.Frame
function frames.new(parent, origins, is_loop)
  local turns = is_loop and #origins or parent.turns
  return { count = #origins, parent = parent, origins = origins, turns = turns, maps = {} }
end

---The lane of an enclosing frame for each lane of `frame`.
---@param frame sgbl.stan.Frame
---@param outer sgbl.stan.Frame
---@return sgbl.Array
function frames.map(frame, outer)
  if frame.parent == outer then
    return frame.origins
  elseif not frame.maps[outer] then
    frame.maps[outer] = frame == outer and arrays.range(frame.count)
      or cells.gather(frames.map(frame.parent, outer), frame.origins)
  end
  return frame.maps[outer]
end

---The turn of the nearest loop for each lane, if a condition has left some turns out.
---@param frame sgbl.stan.Frame
---@return sgbl.Array?
function frames.turns_of(frame)
  local loop = frame
  while loop.count ~= frame.turns do
    loop = assert(loop.parent)
  end
  return loop ~= frame and frames.map(frame, loop) or nil
end

---A frame for each different key.
---@param frame sgbl.stan.Frame
---@param keys sgbl.Array one for each lane
---@return sgbl.stan.Frame[]
function frames.classes(frame, keys)
  local classes, members = {}, {}
  for lane, key in ipairs(keys:totable()) do
    if not members[key] then
      members[key] = {}
      classes[#classes + 1] = members[key]
    end
    table.insert(members[key], lane)
  end
  for i, lanes in ipairs(classes) do
    classes[i] = frames.new(frame, arrays.vector(lanes))
  end
  return classes
end

---Gives up the lanes of the innermost loop, which then takes one turn after another.
function frames.abandon()
  error({ signal = "abandon" }, 0)
end

---Has the statement run again for each class of lanes that agree in a size.
---@param frame sgbl.stan.Frame
---@param keys sgbl.Array
function frames.split(frame, keys)
  error({ signal = "split", frame = frame, keys = keys }, 0)
end

---What Stan would throw as it runs. Where parameters decide whether it is reached, it rejects them.
---@param format string
---@param ... any
---@return any never
function frames.fault(format, ...)
  error({ signal = "fault", text = format:format(...) }, 0)
end

return frames
