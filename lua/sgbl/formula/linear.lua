---The linear predictor, of a model's symbols or of one draw's numbers.
local linear = {}

---@param rows table<string, sgbl.Array?>
---@param number integer of the grouping
---@param codes sgbl.Array
---@param Z sgbl.Array a column for each effect
function linear.add_grouping(rows, number, codes, Z)
  rows["group_" .. number] = codes
  for k = 1, Z.cols do
    local column = Z:column(k):to("double")
    rows[("z_%d_%d"):format(number, k)] = column:ne(1):any() and column or nil
  end
end

---@param rows table the groupings' columns, and `X` and `offset` if there are any
---@param has table<string, any> which of those there are
---@param coefficients any
---@param effects any[][] by grouping and effect, a value for each level
---@return any eta
function linear.predictor(rows, has, coefficients, effects)
  local eta = has.X ~= nil and rows.X * coefficients
  local function add(term)
    eta = eta and eta + term or term
  end
  for i, of_grouping in ipairs(effects) do
    for k, effect in ipairs(of_grouping) do
      local own, name = effect[rows["group_" .. i]], ("z_%d_%d"):format(i, k)
      add(has[name] and own:emul(rows[name]) or own)
    end
  end
  if has.offset then
    add(rows.offset)
  end
  return eta
end

return linear
