---The shapes of the letters of a logo, as polygons in the unit square. gnuplot cannot stretch text.
local glyphs = {}

---@alias sgbl.plot.Polygon number[][] its corners, as { x, y }

---The width of an upright stroke, and the height of a level one.
local WIDE, THICK = 0.22, 0.17
local DEGREES_A_STEP = 15

---A stroke with level ends. Each x is from 0 to 1, where the stroke touches the sides.
---@param low_x number
---@param low_y number
---@param high_x number
---@param high_y number
---@return sgbl.plot.Polygon
local function stroke(low_x, low_y, high_x, high_y)
  local low, high = low_x * (1 - WIDE), high_x * (1 - WIDE)
  return { { low, low_y }, { low + WIDE, low_y }, { high + WIDE, high_y }, { high, high_y } }
end

---@param left number
---@param right number
---@param level number from 0 to 1, where the bar touches the bottom and the top
---@return sgbl.plot.Polygon
local function bar(left, right, level)
  local low = level * (1 - THICK)
  return { { left, low }, { right, low }, { right, low + THICK }, { left, low + THICK } }
end

---A part of the ring that fills a box.
---@param box number[] left, right, bottom and top
---@param from number degrees, counterclockwise from the right
---@param to number
---@return sgbl.plot.Polygon
local function arc(box, from, to)
  local across, up = (box[2] - box[1]) / 2, (box[4] - box[3]) / 2
  local corners, steps = {}, math.ceil((to - from) / DEGREES_A_STEP)
  for step = 0, steps do
    local angle = math.rad(from + (to - from) * step / steps)
    local x, y, cos, sin = box[1] + across, box[3] + up, math.cos(angle), math.sin(angle)
    corners[step + 1] = { x + across * cos, y + up * sin }
    corners[2 * steps + 2 - step] = { x + (across - WIDE) * cos, y + (up - THICK) * sin }
  end
  return corners
end

---Where the middle bar begins and ends.
local BELOW, ABOVE = (1 - THICK) / 2, (1 + THICK) / 2
local WHOLE, UPPER, LOWER = { 0, 1, 0, 1 }, { 0, 1, BELOW, 1 }, { 0, 1, 0, ABOVE }
local STEM, RIGHT_STEM, MIDDLE_STEM = stroke(0, 0, 0, 1), stroke(1, 0, 1, 1), stroke(0.5, 0, 0.5, 1)
local TOP, BOTTOM, MIDDLE = bar(0, 1, 1), bar(0, 1, 0), bar(0, 1, 0.5)
local RING, CUP = arc(WHOLE, 0, 360), arc({ 0, 1, 0, 0.7 }, 180, 360)

---The loop of a P, and more.
---@param ... sgbl.plot.Polygon
---@return sgbl.plot.Polygon[]
local function with_loop(...)
  return { STEM, bar(0, 0.62, 1), bar(0, 0.62, 0.5), arc({ 0.2, 1, BELOW, 1 }, -90, 90), ... }
end

local SHAPES = {
  A = { stroke(0, 0, 0.5, 1), stroke(1, 0, 0.5, 1), bar(0.22, 0.78, 0.27) },
  B = with_loop(bar(0, 0.62, 0), arc({ 0.2, 1, 0, ABOVE }, -90, 90)),
  C = { arc(WHOLE, 35, 325) },
  D = { STEM, bar(0, 0.42, 1), bar(0, 0.42, 0), arc({ -0.2, 1, 0, 1 }, -90, 90) },
  E = { STEM, TOP, BOTTOM, bar(0, 0.9, 0.5) },
  F = { STEM, TOP, bar(0, 0.85, 0.5) },
  G = { arc(WHOLE, 35, 345), bar(0.5, 1, 0.42), stroke(1, 0, 1, 0.45) },
  H = { STEM, RIGHT_STEM, MIDDLE },
  I = { MIDDLE_STEM, bar(0.15, 0.85, 1), bar(0.15, 0.85, 0) },
  J = { CUP, stroke(1, 0.34, 1, 1) },
  K = { STEM, stroke(0.1, 0.35, 1, 1), stroke(1, 0, 0.35, 0.56) },
  L = { STEM, BOTTOM },
  M = { STEM, RIGHT_STEM, stroke(0.5, 0.25, 0.05, 1), stroke(0.5, 0.25, 0.95, 1) },
  N = { STEM, RIGHT_STEM, stroke(1, 0, 0, 1) },
  O = { RING },
  P = with_loop(),
  Q = { RING, stroke(1, 0, 0.5, 0.42) },
  R = with_loop(stroke(1, 0, 0.5, 0.5)),
  S = { arc(UPPER, 10, 275), arc(LOWER, -170, 95) },
  T = { MIDDLE_STEM, TOP },
  U = { CUP, stroke(0, 0.34, 0, 1), stroke(1, 0.34, 1, 1) },
  V = { stroke(0.5, 0, 0, 1), stroke(0.5, 0, 1, 1) },
  W = {
    stroke(0.2, 0, 0, 1),
    stroke(0.2, 0, 0.5, 0.7),
    stroke(0.8, 0, 0.5, 0.7),
    stroke(0.8, 0, 1, 1),
  },
  X = { stroke(0, 0, 1, 1), stroke(1, 0, 0, 1) },
  Y = { stroke(0.5, 0, 0.5, 0.46), stroke(0.5, 0.45, 0, 1), stroke(0.5, 0.45, 1, 1) },
  Z = { TOP, BOTTOM, stroke(0, THICK, 1, 1 - THICK) },
  ["0"] = { arc({ 0.1, 0.9, 0, 1 }, 0, 360) },
  ["1"] = { MIDDLE_STEM, bar(0.15, 0.85, 0), stroke(0.1, 0.7, 0.5, 1) },
  ["2"] = { arc({ 0, 1, 0.4, 1 }, -20, 180), stroke(0, THICK, 0.97, 0.65), BOTTOM },
  ["3"] = { arc(UPPER, -95, 170), arc(LOWER, -170, 95) },
  ["4"] = { stroke(0.8, 0, 0.8, 1), stroke(0, 0.37, 0.8, 1), bar(0, 1, 0.25) },
  ["5"] = { TOP, stroke(0, BELOW, 0, 1), bar(0, 0.52, 0.5), arc(LOWER, -170, 90) },
  ["6"] = { arc(LOWER, 0, 360), arc(WHOLE, 45, 215) },
  ["7"] = { TOP, stroke(0.3, 0, 1, 1 - THICK) },
  ["8"] = { arc(UPPER, 0, 360), arc(LOWER, 0, 360) },
  ["9"] = { arc(UPPER, 0, 360), arc(WHOLE, -135, 35) },
}

---A bare dash would not show its height, so the gap is one in a box.
SHAPES["-"] = { STEM, RIGHT_STEM, TOP, BOTTOM, bar(0.34, 0.66, 0.5) }

local BLOCK = { { { 0, 0 }, { 1, 0 }, { 1, 1 }, { 0, 1 } } }

---Any sign but a letter, a digit or the gap is a block.
---@param letter string
---@return sgbl.plot.Polygon[]
function glyphs.of(letter)
  return SHAPES[letter:upper()] or BLOCK
end

return glyphs
