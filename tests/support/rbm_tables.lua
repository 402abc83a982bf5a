-- RBMs with mixed columns and rows with holes, by brute force. It never calls an RBM. A model is a
-- table of options for sgbl.rbm.new, with `column_units` and binary hidden units.
local oracle = require("support.rbm_oracle")

local tables = {}

function tables.random(column_units, hidden, scale)
  local function draws(count)
    return oracle.tabulate(count, function()
      return scale * (2 * math.random() - 1)
    end)
  end
  local model = { column_units = column_units, weights = {}, hidden_bias = draws(hidden) }
  local sds, has_reals = {}, false
  for _, unit in ipairs(column_units) do
    for _ = 1, tonumber(unit) or 1 do
      table.insert(model.weights, draws(hidden))
      table.insert(sds, unit == "gaussian" and 0.5 + math.random() or 1)
    end
    has_reals = has_reals or unit == "gaussian"
  end
  model.visible_bias, model.visible_sd = draws(#sds), has_reals and sds or nil
  return model
end

-- For one state of the hidden units: the log weight of the row's known values, the mean of each
-- input on the user's scale, and that of its square.
local function given_hidden(model, row, h)
  local log_weight, means, squares, input = 0, {}, {}, 0
  for j, bit in ipairs(h) do
    log_weight = log_weight + model.hidden_bias[j] * bit
  end
  for column, unit in ipairs(model.column_units) do
    local fields, value = {}, row[column]
    for category = 1, tonumber(unit) or 1 do
      fields[category] = model.visible_bias[input + category]
      for j, bit in ipairs(h) do
        fields[category] = fields[category] + model.weights[input + category][j] * bit
      end
    end
    local is_known = value and value == value
    if unit == "gaussian" then
      local sd, field = model.visible_sd[input + 1], fields[1]
      log_weight = log_weight
        + (
          is_known and value / sd * field - (value / sd) ^ 2 / 2
          or field ^ 2 / 2 + math.log(sd * math.sqrt(2 * math.pi))
        )
      means[input + 1] = is_known and value or field * sd
      squares[input + 1] = means[input + 1] ^ 2 + (is_known and 0 or sd ^ 2)
    else
      local odds = unit == "binary" and { fields[1], 0 } or fields
      local state = is_known and (unit == "binary" and 2 - value or value)
      log_weight = log_weight + (state and odds[state] or oracle.log_sum(odds))
      local chances = oracle.normalize(odds)
      for category = 1, #fields do
        means[input + category] = state and (state == category and 1 or 0) or chances[category]
        squares[input + category] = means[input + category]
      end
    end
    input = input + #fields
  end
  return log_weight, means, squares
end

-- Everything about a row, in which NaN or nil is missing. The log weight of {} is log Z.
function tables.posterior(model, row)
  local states = oracle.hidden_states({ hidden = #model.hidden_bias })
  local log_weights, means, squares = {}, {}, {}
  for index, h in ipairs(states) do
    log_weights[index], means[index], squares[index] = given_hidden(model, row, h)
  end
  local chances = oracle.normalize(log_weights)
  local result = {
    log_weight = oracle.log_sum(log_weights),
    hidden = oracle.expectation(states, chances, oracle.copy),
    means = oracle.expectation(means, chances, oracle.copy),
  }
  result.sds = oracle.expectation(squares, chances, oracle.copy)
  for input, square in ipairs(result.sds) do
    result.sds[input] = math.sqrt(math.max(square - result.means[input] ^ 2, 0))
  end
  return result
end

function tables.log_likelihood(model, row)
  return tables.posterior(model, row).log_weight - tables.posterior(model, {}).log_weight
end

-- Of the mean negative log-likelihood, by central differences.
function tables.gradient(model, rows, row_weights)
  local function loss()
    local sum, total = 0, 0
    for index, row in ipairs(rows) do
      sum = sum + row_weights[index] * tables.posterior(model, row).log_weight
      total = total + row_weights[index]
    end
    return tables.posterior(model, {}).log_weight - sum / total
  end
  local function slopes(values)
    return oracle.tabulate(#values, function(index)
      local kept = values[index]
      values[index] = kept + 1e-5
      local above = loss()
      values[index] = kept - 1e-5
      local below = loss()
      values[index] = kept
      return (above - below) / 2e-5
    end)
  end
  return {
    weights = oracle.tabulate(#model.weights, function(input)
      return slopes(model.weights[input])
    end),
    visible_bias = slopes(model.visible_bias),
    hidden_bias = slopes(model.hidden_bias),
  }
end

-- The same distribution, with idle hidden units that put an exact sum out of reach.
function tables.padded(model, count)
  local padded = oracle.copy(model)
  for _ = 1, count do
    table.insert(padded.hidden_bias, -40)
    for _, row in ipairs(padded.weights) do
      table.insert(row, 0)
    end
  end
  return padded
end

-- Samples with a column for each input.
function tables.as_inputs(model, samples)
  local parts = {}
  for column, unit in ipairs(model.column_units) do
    for category = 1, tonumber(unit) or 1 do
      local values = samples:column(column):to("double")
      values = tonumber(unit) and values:eq(category):to("double") or values
      parts[#parts + 1] = values:as_column()
    end
  end
  return sgbl.concat(parts, { over = "columns" })
end

return tables
