---Keeps a long line quick to draw without changing its look.
local thinning = {}

---More than a picture has pixels across.
local COLUMNS = 2500
---cairo takes quadratic time over a path that crosses itself.
local LONGEST_PATH = 200

---Of neighboring points that fall into one narrow column, only the first, the last, the lowest
---and the highest show.
---@param curve sgbl.plot.Curve
---@param frame sgbl.plot.Frame
---@return table<integer, boolean>? hidden by index; nil if the curve is short
function thinning.hidden_points(curve, frame)
  if #curve.x <= 4 * COLUMNS or frame.device.is_window then
    return nil
  end
  local hidden, y = {}, curve.y
  local column, first, lowest, highest = nil, 1, 1, 1
  for index = 1, #y + 1 do
    local here = curve:has_point(frame, index) and frame.x:fraction(curve.x[index]) * COLUMNS // 1
    if not here or here ~= column then
      for inner = first + 1, index - 2 do
        hidden[inner] = inner ~= lowest and inner ~= highest
      end
      column, first, lowest, highest = here, index, index, index
    elseif y[index] < y[lowest] then
      lowest = index
    elseif y[index] > y[highest] then
      highest = index
    end
  end
  return hidden
end

---Cuts a long line into pieces that share their ends.
---@param rows string[]
---@return string[] rows the same list
function thinning.in_pieces(rows)
  for index = LONGEST_PATH, #rows - 1, LONGEST_PATH do
    rows[index] = rows[index] ~= "" and rows[index] .. "\n\n" .. rows[index] or ""
  end
  return rows
end

return thinning
