---What rbm.lua says of each row: its likelihood, features and blanks, and a baseline.
local rbm_axes = require("lib.rbm_axes")
local rbm_data = require("lib.rbm_data")

local rbm_results = {}

---@param unit sgbl.RbmColumnUnit that is not real
---@return integer
local function count_states(unit)
  return unit == "binary" and 2 or type(unit) == "table" and #unit or unit --[[@as integer]]
end

---For the many small calls that rows with blanks on the axes take.
local ROUGHLY = { tolerance = 0.02 }

---@class RbmAnswers
---@field scores sgbl.Array
---@field features sgbl.Array
---@field filled sgbl.Array without labels
---@field certainty sgbl.Array like it: the probability of each value, or its sd if it is real

---@param rbm sgbl.Rbm
---@param U sgbl.Array
---@param log_z number
---@param options? table
---@return RbmAnswers
local function answer(rbm, U, log_z, options)
  local answers = {
    scores = -rbm:free_energy(U, options) - log_z,
    features = rbm:transform(U, options),
    certainty = sgbl.zeros(U.rows, U.cols),
  }
  if not U:isnan():any() then
    answers.filled = U:codes():copy():set_labels({})
    return answers
  end
  local filled, details = rbm:impute(U, options)
  local next_chance, next_sd = 1, 1
  for col, unit in ipairs(rbm.column_units) do
    if unit == "gaussian" then
      answers.certainty:set_column(col, assert(details.sds):column(next_sd))
      next_sd = next_sd + 1
    else
      local is_bit = unit ~= 2 and count_states(unit) == 2
      local places = sgbl.range(is_bit and 1 or count_states(unit)) + (next_chance - 1)
      local best = assert(details.probabilities):columns(places):max({ over = "columns" })
      answers.certainty:set_column(col, is_bit and sgbl.maximum(best, 1 - best) or best)
      next_chance = next_chance + #places
    end
  end
  answers.filled = filled:codes():copy():set_labels({})
  return answers
end

---@param stored table
---@param V sgbl.Array rows with the same blanks among the real columns
---@param blanks integer[] their places among those
---@return RbmAnswers
local function answer_with_blanks(stored, V, blanks)
  local columns, view = stored.coding.axes.columns, rbm_axes.view(stored, V, blanks)
  local answers = answer(view.rbm, view.U, view.log_z, ROUGHLY)
  for _, col in ipairs(columns) do
    answers.filled:set_column(col, V:column(col))
    answers.certainty:set_column(col, sgbl.zeros(V.rows))
  end
  -- Each blank has its turn as the last.
  for _ = 1, #blanks do
    table.insert(blanks, table.remove(blanks, 1))
    view = rbm_axes.view(stored, V, blanks)
    local filled, details = view.rbm:impute(view.U, ROUGHLY)
    local col, sds = columns[blanks[#blanks]], assert(details.sds):column(#blanks)
    answers.filled:set_column(col, (filled:column(view.unit) - view.offsets) / view.slope)
    answers.certainty:set_column(col, sds / math.abs(view.slope))
  end
  return answers
end

---@param stored table
---@param V sgbl.Array
---@return RbmAnswers
local function answer_on_axes(stored, V)
  local axes, groups, keys = stored.coding.axes, {}, {}
  local is_blank = V:columns(axes.columns):isnan():set_labels({})
  for _, row in ipairs(is_blank:any({ over = "columns" }):find()) do
    local blanks = is_blank[row]:find():totable()
    local key = table.concat(blanks, " ")
    keys[#keys + 1] = not groups[key] and key or nil
    groups[key] = groups[key] or { blanks = blanks, rows = {} }
    table.insert(groups[key].rows, row)
  end
  -- Rows with such blanks are answered again below, so zeros can stand in for these.
  local U = rbm_axes.turn(V, axes)
  for _, col in ipairs(axes.columns) do
    U:set_column(col, sgbl.where(U:column(col):isnan(), 0, U:column(col)))
  end
  local answers = answer(stored.model, U, stored.log_z)
  for _, col in ipairs(axes.columns) do
    answers.filled:set_column(col, V:column(col))
  end
  for _, key in ipairs(keys) do
    local rows = sgbl.vector(groups[key].rows)
    for name, values in pairs(answer_with_blanks(stored, V:take(rows), groups[key].blanks)) do
      answers[name][rows] = values
    end
  end
  return answers
end

---Adds each row's likelihood and features, and then each column that has blanks, filled in.
---@param parts table[] for `Report:save_rows`
---@param stored table with the `model`, its `coding` and its `log_z`
---@param X sgbl.Array
---@return sgbl.Array log_likelihoods
function rbm_results.add(parts, stored, X)
  local V = rbm_data.encode(X, stored.coding)
  local answers = stored.coding.axes and answer_on_axes(stored, V)
    or answer(stored.model, V, stored.log_z)
  local scores = answers.scores + rbm_data.log_jacobians(X, stored.coding)
  table.insert(parts, { "log_likelihood", scores })
  table.insert(parts, { "feature", answers.features })
  local names = assert(X.names)
  for _, col in ipairs(V:isnan():any({ over = "rows" }):find()) do
    local name, rule = names[col], stored.coding.rules[col]
    local values, certainty = answers.filled:column(col), answers.certainty:column(col)
    if rule.scale then
      values, certainty = rbm_data.decode(values, certainty, rule)
      values = sgbl.where(V:column(col):isnan(), values, X:column(col))
    end
    table.insert(parts, { "filled_" .. name, values, levels = V:levels(col) })
    table.insert(parts, { (rule.scale and "sd_" or "probability_") .. name, certainty })
  end
  return scores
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
