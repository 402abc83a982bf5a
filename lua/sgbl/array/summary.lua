---The table that `Array:summary` gives.
local arrays = require("sgbl.array")

local STATISTICS = { "count", "missing", "mean", "sd", "min", "q25", "median", "q75", "max" }

---@param column sgbl.Array
---@param has_levels boolean then its values are codes, whose mean would say nothing
---@return sgbl.Array
local function summarize(column, has_levels)
  local present = column:take(~column:isnan())
  local row = arrays.zeros(#STATISTICS):fill(0 / 0)
  row[1], row[2] = #present, #column - #present
  if #present > 0 and not has_levels then
    row[3], row[4] = present:mean(), present:sd()
    row:slice(5):assign(present:quantile({ 0, 0.25, 0.5, 0.75, 1 }))
  end
  return row
end

---@param array sgbl.Array
---@return sgbl.Array
return function(array)
  local result = arrays.zeros(array.cols, #STATISTICS)
  for position = 1, array.cols do
    local column = array:column(position):to("double")
    local has_levels = column:levels() ~= nil
    result[position] = summarize(column:set_labels({}), has_levels)
  end
  return result:set_labels({ names = STATISTICS, row_names = array.names })
end
