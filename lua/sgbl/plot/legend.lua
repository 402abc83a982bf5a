---Places the legend where it hides the least.
local text = require("sgbl.plot.text")

local legend = {}

legend.PLACES = { "top right", "top left", "bottom right", "bottom left", "outside" }

---Characters taken by an entry's sample and the gaps around it.
local SAMPLE_WIDTH = 6

---@class sgbl.plot.Legend
---@field layers sgbl.plot.Layer[] those with a label
---@field width number characters
---@field place string

---@param frame sgbl.plot.Frame
---@param width number the legend's share of the frame
---@param height number
---@return string
local function emptiest_place(frame, width, height)
  local hidden, total = {}, 0
  for _, layer in ipairs(frame.layers) do
    if layer.trace then
      layer:trace(frame, function(x, y)
        total = total + 1
        for index = 1, 4 do
          local place = legend.PLACES[index]
          local across = place:find("right") and 1 - x or x
          local down = place:find("top") and 1 - y or y
          if across >= 0 and across < width and down >= 0 and down < height then
            hidden[place] = (hidden[place] or 0) + 1
          end
        end
      end)
    end
  end

  local best = legend.PLACES[1]
  for index = 2, 4 do
    if (hidden[legend.PLACES[index]] or 0) < (hidden[best] or 0) then
      best = legend.PLACES[index]
    end
  end
  local is_crowded = (hidden[best] or 0) > 0.005 * total or height > 0.9
  return is_crowded and width < 0.45 and not frame.has_color_bar and "outside" or best
end

---@param frame sgbl.plot.Frame
---@param columns number the frame's size in characters
---@param rows number
---@return sgbl.plot.Legend?
function legend.plan(frame, columns, rows)
  local layers, width = {}, 0
  for _, layer in ipairs(frame.layers) do
    if layer.label and layer.label ~= "" then
      layers[#layers + 1] = layer
      width = math.max(width, text.size(layer.label) + SAMPLE_WIDTH)
    end
  end
  local place = frame.options.legend
  if #layers == 0 or place == false then
    return nil
  elseif type(place) ~= "string" then
    place = emptiest_place(frame, width / columns, (#layers + 1) / rows)
  end
  return { layers = layers, width = width, place = place }
end

---@param plan sgbl.plot.Legend
---@param frame sgbl.plot.Frame
function legend.draw(plan, frame)
  local place = plan.place == "outside" and "at graph 1, 1 top left" or "inside " .. plan.place
  -- With the sample next to the edge, gnuplot's guess at the width of the text does not show.
  local order = plan.place:find("right") and "Right noreverse" or "Left reverse"
  frame.script:add("set key %s %s samplen 2.5", place, order)
  for _, layer in ipairs(plan.layers) do
    local label = text.quote((layer.label:gsub("\n", " ")))
    frame:add_clause(("keyentry %s title %s"):format(layer:legend_look(frame), label))
  end
end

return legend
