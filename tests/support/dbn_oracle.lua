-- A deep belief network's probabilities, from its definition, in plain Lua.
local oracle = {}

-- Every list of `count` values.
local function lists_of(values, count)
  if count == 0 then
    return { {} }
  end
  local lists = {}
  for _, rest in ipairs(lists_of(values, count - 1)) do
    for _, value in ipairs(values) do
      table.insert(lists, { value, table.unpack(rest) })
    end
  end
  return lists
end

local VALUES = { binary = { 0, 1 }, spin = { -1, 1 } }

function oracle.visible_states(rbm)
  local values = VALUES[rbm.visible_units] or sgbl.range(rbm.categories):totable()
  return lists_of(values, rbm.visible)
end

function oracle.hidden_states(rbm)
  return lists_of(VALUES[rbm.hidden_units], rbm.hidden)
end

-- exp(-E(v, h))
local function weight(rbm, v, h)
  local weights, total = rbm.weights:totable(), rbm.hidden_bias:dot(h)
  for i, value in ipairs(v) do
    local row, x = i, value
    if rbm.categories then
      row, x = (i - 1) * rbm.categories + value, 1
    elseif rbm.visible_sd then
      x = value / rbm.visible_sd[i]
      total = total - x * x / 2
    end
    total = total + x * rbm.visible_bias[row]
    for j, state in ipairs(h) do
      total = total + x * weights[row][j] * state
    end
  end
  return math.exp(total)
end

local function sum_over(states, term)
  local total = 0
  for _, state in ipairs(states) do
    total = total + term(state)
  end
  return total
end

local function memoized(of_state)
  local known = {}
  return function(state)
    local key = table.concat(state, " ")
    known[key] = known[key] or of_state(state)
    return known[key]
  end
end

local function over_hidden(rbm, v)
  return sum_over(oracle.hidden_states(rbm), function(h)
    return weight(rbm, v, h)
  end)
end

-- p(v | h), as a function of v and h.
local function downward(rbm)
  if rbm.visible_sd then
    return function(v, h)
      local sd = rbm.visible_sd
      local z = sgbl.vector(v):ediv(sd) - rbm.visible_bias - rbm.weights * sgbl.vector(h)
      return math.exp(-z:dot(z) / 2) / (sd * math.sqrt(2 * math.pi)):prod()
    end
  end
  local over_visible = memoized(function(h)
    return sum_over(oracle.visible_states(rbm), function(v)
      return weight(rbm, v, h)
    end)
  end)
  return function(v, h)
    return weight(rbm, v, h) / over_visible(h)
  end
end

local function rbm_probability(rbm)
  local z = sum_over(oracle.visible_states(rbm), function(v)
    return over_hidden(rbm, v)
  end)
  return memoized(function(v)
    return over_hidden(rbm, v) / z
  end)
end

-- p(v), as a function of the visible state of layer `level`.
function oracle.probability(layers, level)
  level = level or 1
  local rbm = layers[level]
  if level == #layers then
    return rbm_probability(rbm)
  end
  local prior, given = oracle.probability(layers, level + 1), downward(rbm)
  return memoized(function(v)
    return sum_over(oracle.hidden_states(rbm), function(h)
      return prior(h) * given(v, h)
    end)
  end)
end

-- E_q[log p(v | h) - log q(h | v) + the bound of the layers above at h], as a function of v.
function oracle.bound(layers, level)
  level = level or 1
  local rbm = layers[level]
  if level == #layers then
    local probability = rbm_probability(rbm)
    return function(v)
      return math.log(probability(v))
    end
  end
  local above, given = oracle.bound(layers, level + 1), downward(rbm)
  return memoized(function(v)
    local total = over_hidden(rbm, v)
    return sum_over(oracle.hidden_states(rbm), function(h)
      local q = weight(rbm, v, h) / total
      return q * (math.log(given(v, h)) - math.log(q) + above(h))
    end)
  end)
end

return oracle
