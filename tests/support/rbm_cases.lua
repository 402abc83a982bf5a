-- Random RBMs and data as plain tables, drawn with math.random.
local oracle = require("support.rbm_oracle")

local cases = {}

local function units(visible_units, hidden_units, enumerable)
  return {
    name = ("%s visible and %s hidden units"):format(visible_units, hidden_units),
    visible_units = visible_units,
    hidden_units = hidden_units,
    categories = visible_units == "categorical" and 3 or nil,
    enumerable = enumerable, -- visible units that the oracle sums over quickly
  }
end

cases.BINARY = units("binary", "binary", 4)
cases.SPINS = units("spin", "spin", 4)
cases.CATEGORICAL = units("categorical", "binary", 3)
cases.GAUSSIAN = units("gaussian", "binary", 2)
cases.TWO_VALUED =
  { cases.BINARY, cases.SPINS, units("spin", "binary", 4), units("binary", "spin", 4) }
cases.DISCRETE =
  { cases.CATEGORICAL, units("categorical", "spin", 3), table.unpack(cases.TWO_VALUED) }
cases.ALL = { cases.GAUSSIAN, units("gaussian", "spin", 2), table.unpack(cases.DISCRETE) }

-- Uniform from -scale to scale.
function cases.values(count, scale)
  return oracle.tabulate(count, function()
    return scale * (2 * math.random() - 1)
  end)
end

function cases.model(kind, visible, hidden, scale)
  local inputs = visible * (kind.categories or 1)
  return {
    visible = visible,
    hidden = hidden,
    visible_units = kind.visible_units,
    hidden_units = kind.hidden_units,
    categories = kind.categories,
    visible_sd = kind.visible_units == "gaussian" and oracle.tabulate(visible, function()
      return 0.5 + 2 * math.random()
    end) or nil,
    weights = oracle.tabulate(inputs, function()
      return cases.values(hidden, scale)
    end),
    visible_bias = cases.values(inputs, scale),
    hidden_bias = cases.values(hidden, scale),
  }
end

-- With real hidden units. Z is finite if the squares of the Gaussian weights add up to under 1.
function cases.real_model(kind, hidden_units, visible, hidden, scale)
  local model = cases.model(kind, visible, hidden, scale)
  model.hidden_units = hidden_units
  for _, name in ipairs(oracle.SHAPES[hidden_units]) do
    model[name] = oracle.tabulate(hidden, function()
      return name == "hidden_threshold" and 3 * math.random() - 1.5 or 1 + 2 * math.random()
    end)
  end
  return model
end

function cases.small_model(kind, scale)
  return cases.model(kind, kind.enumerable, 3, scale or 1)
end

function cases.rows(model, count)
  return oracle.tabulate(count, function()
    return oracle.tabulate(model.visible, function(unit)
      if model.visible_sd then
        return (4 * math.random() - 2) * model.visible_sd[unit]
      end
      local values = oracle.visible_values(model, unit)
      return values[math.random(#values)]
    end)
  end)
end

-- A model that mixes well despite huge weights, which come from two units that a huger bias holds
-- on. `loads` has, for each side, the sum of those weights on its first unit, in its form as bits.
function cases.loaded_model(kind, loads)
  local model = cases.model(kind, 4, 4, 0.7)
  local slope = (kind.visible_units == "spin" and 2 or 1) * (kind.hidden_units == "spin" and 2 or 1)
  for unit = 3, 4 do
    local input = (unit - 1) * (kind.categories or 1) + 1
    if loads.hidden then
      model.visible_bias[input] = 5000
      model.weights[input][1] = loads.hidden / 2 / slope
      model.hidden_bias[1] = model.hidden_bias[1] - model.weights[input][1]
    end
    if loads.visible then
      model.hidden_bias[unit] = 5000
      model.weights[1][unit] = -loads.visible / 2 / slope
      model.visible_bias[1] = model.visible_bias[1] - model.weights[1][unit]
    end
  end
  return model
end

return cases
