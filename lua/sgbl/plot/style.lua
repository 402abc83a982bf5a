---Colors, dashes and markers.
local style = {}

---Okabe and Ito's colors, which stay distinct under every common kind of color blindness. Their
---yellow is too faint on white, so gray has its place.
local COLORS =
  { "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000", "#999999" }

style.DASH_NAMES = { "solid", "dashed", "dotted", "dashdot" }
local DASHES = { solid = "solid", dashed = "(9,6)", dotted = "(2,5)", dashdot = "(11,5,2,5)" }

---Filled circle, square, triangle, diamond and inverted triangle.
local MARKERS = { 7, 5, 9, 13, 11 }
local TEXT_MARKERS = { "*", "o", "+", "x", "#", "%", "&", "=" }

---Evenly spaced stops.
style.COLORMAPS = {
  viridis = "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725",
  gray = "000000 ffffff",
  diverging = "08306b 1f78b4 92c5de f7f7f7 f9b98a d55e00 6b2400",
}

---@generic T
---@param list T[]
---@param index integer
---@return T
local function cycle(list, index)
  return list[(index - 1) % #list + 1]
end

---@param color integer|string a place in the palette, or "#rrggbb"
---@param opacity? number
---@return string
function style.color(color, opacity)
  local hex = type(color) == "string" and color or cycle(COLORS, color --[[@as integer]])
  local transparency = math.floor(255 * (1 - (opacity or 1)))
  return ('linecolor rgb "#%02x%s"'):format(transparency, hex:sub(2))
end

---@param dash string|integer|nil
---@param index integer the series' place: once the colors run out, the dash changes
---@return string
function style.dash(dash, index)
  dash = dash or (index - 1) // #COLORS + 1
  return "dashtype "
    .. (
      DASHES[dash] or DASHES[
        cycle(style.DASH_NAMES, dash --[[@as integer]])
      ]
    )
end

---@param index integer
---@param is_text boolean
---@return string
function style.marker(index, is_text)
  if is_text then
    return ('pointtype "%s"'):format(cycle(TEXT_MARKERS, index))
  end
  return "pointtype " .. cycle(MARKERS, index)
end

---@param name string
---@return string command
function style.palette(name)
  local stops = {}
  for hex in style.COLORMAPS[name]:gmatch("%x+") do
    stops[#stops + 1] = ('%d "#%s"'):format(#stops, hex)
  end
  return ("set palette defined (%s)"):format(table.concat(stops, ", "))
end

return style
