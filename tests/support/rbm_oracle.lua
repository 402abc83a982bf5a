-- RBMs as plain tables, and everything about them by brute force. It never calls sgbl. A model is
-- a table of options for sgbl.rbm.new.
local oracle = {}

-- A Gaussian unit is summed on a grid of this spacing, in its sd, which is exact to 1e-13.
local GRID_STEP, GRID_POINTS = 0.8, 20

function oracle.tabulate(count, entry)
  local list = {}
  for index = 1, count do
    list[index] = entry(index)
  end
  return list
end

function oracle.copy(value)
  if type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, entry in pairs(value) do
    copy[key] = oracle.copy(entry)
  end
  return copy
end

function oracle.log_sum(terms)
  local largest, sum = -math.huge, 0
  for _, term in ipairs(terms) do
    largest = math.max(largest, term)
  end
  for _, term in ipairs(terms) do
    sum = sum + math.exp(term - largest)
  end
  return largest + math.log(sum)
end

function oracle.normalize(log_weights)
  local log_total = oracle.log_sum(log_weights)
  return oracle.tabulate(#log_weights, function(index)
    return math.exp(log_weights[index] - log_total)
  end)
end

function oracle.hidden_values(model)
  return model.hidden_units == "spin" and { -1, 1 } or { 0, 1 }
end

function oracle.visible_values(model, unit)
  if model.visible_units == "gaussian" then
    return oracle.tabulate(2 * GRID_POINTS + 1, function(point)
      return (point - GRID_POINTS - 1) * GRID_STEP * model.visible_sd[unit]
    end)
  elseif model.categories then
    return oracle.tabulate(model.categories, tonumber)
  end
  return model.visible_units == "spin" and { -1, 1 } or { 0, 1 }
end

-- Every state of a layer. The first unit changes fastest.
local function states_of(model, units, values_of)
  local states = { {} }
  for unit = 1, units do
    local longer = {}
    for _, value in ipairs(values_of(model, unit)) do
      for _, state in ipairs(states) do
        longer[#longer + 1] = { table.unpack(state) }
        longer[#longer][unit] = value
      end
    end
    states = longer
  end
  return states
end

function oracle.visible_states(model)
  return states_of(model, model.visible, oracle.visible_values)
end

function oracle.hidden_states(model)
  return states_of(model, model.hidden, oracle.hidden_values)
end

-- What multiplies each row of the weights.
function oracle.inputs(model, v)
  local inputs = {}
  for unit, value in ipairs(v) do
    for category = 1, model.categories or 0 do
      inputs[#inputs + 1] = category == value and 1 or 0
    end
    if not model.categories then
      inputs[unit] = value / (model.visible_sd and model.visible_sd[unit] or 1)
    end
  end
  return inputs
end

-- The terms of -E without a hidden unit, and the factor of each hidden unit.
local function split_energy(model, v)
  local own, fields = 0, { table.unpack(model.hidden_bias) }
  for i, x in ipairs(oracle.inputs(model, v)) do
    own = own + model.visible_bias[i] * x - (model.visible_sd and x * x / 2 or 0)
    local row = model.weights[i]
    for j = 1, model.hidden do
      fields[j] = fields[j] + x * row[j]
    end
  end
  return own, fields
end

-- -E(v, h)
function oracle.log_joint(model, v, h)
  local total, fields = split_energy(model, v)
  for j, field in ipairs(fields) do
    total = total + field * h[j]
  end
  return total
end

oracle.SHAPES = {
  gaussian = { "hidden_precision" },
  relu = { "hidden_precision" },
  drelu = { "hidden_precision", "hidden_negative_precision", "hidden_threshold" },
}

-- Nodes and log weights on h > 0, by the trapezoid rule in t for h = exp(t - exp(-t)). It is good
-- to 1e-11 for a peak of width 1/2 or more, up to about 4 widths from 0.
local HALF_LINE = oracle.tabulate(65, function(point)
  local t = (point - 34) * 0.1
  local h = math.exp(t - math.exp(-t))
  return { h, math.log(0.1 * h * (1 + math.exp(-t))) }
end)

-- The integrals of a real unit's weight, alone and times h. The field is times beta already.
function oracle.integrate_unit(model, unit, field, beta)
  local mass, first = 0, 0
  local threshold = model.hidden_threshold and model.hidden_threshold[unit] or 0
  for sign = model.hidden_units == "relu" and 1 or -1, 1, 2 do
    local precision = (sign < 0 and model.hidden_negative_precision or model.hidden_precision)[unit]
    local slope, bend = sign * field - beta * threshold, beta * precision / 2
    for _, node in ipairs(HALF_LINE) do
      local h = node[1]
      local weight = math.exp(node[2] + h * (slope - bend * h))
      mass, first = mass + weight, first + sign * h * weight
    end
  end
  return mass, first
end

-- The log of the sum over h of exp(-beta E(v, h)), one hidden unit at a time.
function oracle.log_marginal(model, v, beta)
  beta = beta or 1
  local own, fields = split_energy(model, v)
  local total, low = beta * own, oracle.hidden_values(model)[1]
  for unit, field in ipairs(fields) do
    local off, on = beta * field * low, beta * field
    if model.hidden_precision then
      total = total + math.log((oracle.integrate_unit(model, unit, on, beta)))
    else
      total = total + math.max(off, on) + math.log(1 + math.exp(-math.abs(on - off)))
    end
  end
  return total
end

-- Returns every visible state, and its log weight.
function oracle.log_marginals(model, beta)
  local states = oracle.visible_states(model)
  return states,
    oracle.tabulate(#states, function(index)
      return oracle.log_marginal(model, states[index], beta)
    end)
end

-- Returns every visible state, and its probability.
function oracle.distribution(model, beta)
  local states, log_weights = oracle.log_marginals(model, beta)
  return states, oracle.normalize(log_weights)
end

function oracle.log_z(model)
  local _, log_weights = oracle.log_marginals(model)
  local log_cell = 0
  for _, sd in ipairs(model.visible_sd or {}) do
    log_cell = log_cell + math.log(GRID_STEP * sd)
  end
  return oracle.log_sum(log_weights) + log_cell
end

-- The mean of a list-valued function of the states.
function oracle.expectation(states, chances, statistic)
  local means = {}
  for index, state in ipairs(states) do
    for k, value in ipairs(statistic(state)) do
      means[k] = (means[k] or 0) + chances[index] * value
    end
  end
  return means
end

function oracle.hidden_means(model, v)
  if model.hidden_precision then
    local _, fields = split_energy(model, v)
    return oracle.tabulate(model.hidden, function(unit)
      local mass, first = oracle.integrate_unit(model, unit, fields[unit], 1)
      return first / mass
    end)
  end
  local states = oracle.hidden_states(model)
  local log_weights = oracle.tabulate(#states, function(index)
    return oracle.log_joint(model, v, states[index])
  end)
  return oracle.expectation(states, oracle.normalize(log_weights), oracle.copy)
end

function oracle.visible_means(model, h)
  local states = oracle.visible_states(model)
  local log_weights = oracle.tabulate(#states, function(index)
    return oracle.log_joint(model, states[index], h)
  end)
  return oracle.expectation(states, oracle.normalize(log_weights), function(v)
    return model.categories and oracle.inputs(model, v) or v
  end)
end

function oracle.log_pseudo_likelihood(model, v)
  local total = 0
  for unit = 1, model.visible do
    local changed, log_weights = oracle.copy(v), {}
    for index, value in ipairs(oracle.visible_values(model, unit)) do
      changed[unit] = value
      log_weights[index] = oracle.log_marginal(model, changed)
    end
    total = total + oracle.log_marginal(model, v) - oracle.log_sum(log_weights)
  end
  return total
end

-- The mean negative log-likelihood.
function oracle.loss(model, rows, row_weights)
  local sum, total_weight = 0, 0
  for index, v in ipairs(rows) do
    local weight = row_weights and row_weights[index] or 1
    sum, total_weight = sum + weight * oracle.log_marginal(model, v), total_weight + weight
  end
  return oracle.log_z(model) - sum / total_weight
end

-- By central differences, which are good to about 1e-8.
function oracle.gradient(model, rows, row_weights)
  local step = 1e-5
  local function slopes(values)
    return oracle.tabulate(#values, function(index)
      local kept = values[index]
      values[index] = kept + step
      local above = oracle.loss(model, rows, row_weights)
      values[index] = kept - step
      local below = oracle.loss(model, rows, row_weights)
      values[index] = kept
      return (above - below) / (2 * step)
    end)
  end
  local gradient = {
    weights = oracle.tabulate(#model.weights, function(i)
      return slopes(model.weights[i])
    end),
    visible_bias = slopes(model.visible_bias),
    hidden_bias = slopes(model.hidden_bias),
  }
  for _, name in ipairs(oracle.SHAPES[model.hidden_units] or {}) do
    gradient[name] = slopes(model[name])
  end
  return gradient
end

-- The same model with its layers swapped, for binary units and spins.
function oracle.transposed(model)
  return {
    visible = model.hidden,
    hidden = model.visible,
    visible_units = model.hidden_units,
    hidden_units = model.visible_units,
    visible_bias = model.hidden_bias,
    hidden_bias = model.visible_bias,
    weights = oracle.tabulate(model.hidden, function(j)
      return oracle.tabulate(model.visible, function(i)
        return model.weights[i][j]
      end)
    end),
  }
end

return oracle
