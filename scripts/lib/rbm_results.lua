---What rbm.lua reports beside the RBM's own scores: filled blanks, and a baseline.
local rbm_data = require("lib.rbm_data")

local rbm_results = {}

---@param unit sgbl.RbmColumnUnit that is not real
---@return integer
local function count_states(unit)
  return unit == "binary" and 2 or type(unit) == "table" and #unit or unit --[[@as integer]]
end

---Adds each column that has blanks, filled in, and how sure each value is.
---@param parts table[] for `Report:save_rows`
---@param rbm sgbl.Rbm
---@param V sgbl.Array coded rows
---@param coding RbmCoding
function rbm_results.add_filled(parts, rbm, V, coding)
  if not V:isnan():any() then
    return
  end
  local filled, details = rbm:impute(V)
  local first = 1
  for col, name in ipairs(V.names) do
    local unit, rule, values = rbm.column_units[col], coding.rules[col], filled:column(col)
    local is_bit = unit == "binary" or type(unit) == "table" and #unit == 2
    local last = first - 1 + (rule.scale and 0 or is_bit and 1 or count_states(unit))
    local has_blanks = V:column(col):isnan():any()
    if has_blanks and rule.scale then
      local sds = assert(details.sds):column(name)
      local width = rbm_data.decode(values + sds, rule) - rbm_data.decode(values - sds, rule)
      table.insert(parts, { "filled_" .. name, rbm_data.decode(values, rule) })
      table.insert(parts, { "sd_" .. name, width / 2 })
    elseif has_blanks then
      local chances = assert(details.probabilities):columns(sgbl.range(first, last))
      local best = chances:max({ over = "columns" })
      table.insert(parts, { "filled_" .. name, values:codes(), levels = filled:levels(col) })
      table.insert(
        parts,
        { "probability_" .. name, is_bit and sgbl.maximum(best, 1 - best) or best }
      )
    end
    first = last + 1
  end
end

---The log-likelihood of each row's known values if the columns are independent: normal, or with the
---frequencies of the training rows plus half a count.
---@param rbm sgbl.Rbm
---@param V sgbl.Array coded rows
---@param train sgbl.Array the rows to learn from
---@return sgbl.Array
function rbm_results.baseline(rbm, V, train)
  local total, plain = sgbl.zeros(V.rows), V:codes():copy():set_labels({})
  for col, unit in ipairs(rbm.column_units) do
    local is_known, scores = ~plain:column(col):isnan(), sgbl.zeros(V.rows)
    local values, trained = plain:column(col), plain:column(col):take(train)
    if unit == "gaussian" then
      scores[is_known] = sgbl.dist.normal(0, 1):log_pdf(values:take(is_known))
    else
      local all = is_known:take(train):sum() + count_states(unit) / 2
      for _, value in ipairs((values:take(is_known):unique())) do
        scores[is_known & values:eq(value)] =
          math.log((#trained:take(trained:eq(value)) + 0.5) / all)
      end
    end
    total = total + scores
  end
  return total
end

return rbm_results
