---Visible units with one of several categories, coded from 1. Each category is an input, whose
---variance falls with their number.
local categorical = { number = 3, curvature = 8, is_categorical = true }

---@param fields sgbl.Array
---@param categories integer
---@return sgbl.Array
function categorical.likeliest(fields, categories)
  local columns = fields.cols // categories
  local sites = fields:reshape(fields.rows * columns, categories)
  return sites:argmax({ over = "columns" }):reshape(fields.rows, columns)
end

return categorical
