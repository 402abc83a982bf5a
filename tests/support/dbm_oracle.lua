-- A deep Boltzmann machine by brute force, from plain lists of its weights and biases.
local oracle = {}

function oracle.read(dbm)
  local state, machine = dbm:state(), { weights = {}, biases = {} }
  for name, lists in pairs(machine) do
    for place, array in ipairs(state[name]) do
      lists[place] = array:totable()
    end
  end
  return machine
end

function oracle.states(units)
  local states = {}
  for code = 0, (1 << units) - 1 do
    local state = {}
    for unit = 1, units do
      state[unit] = code >> (unit - 1) & 1
    end
    states[code + 1] = state
  end
  return states
end

-- It is linear in each layer, so means serve as well as states.
function oracle.minus_energy(machine, layers)
  local total = 0
  for place, layer in ipairs(layers) do
    for i, value in ipairs(layer) do
      local field = machine.biases[place][i]
      for j, above in ipairs(layers[place + 1] or {}) do
        field = field + machine.weights[place][i][j] * above
      end
      total = total + value * field
    end
  end
  return total
end

-- The sum of exp(-E) over the layers that are not in `held`, whose visible one is at 1.
function oracle.weight(machine, held)
  local layers = {}
  local function sum_from(place)
    if place > #machine.biases then
      return math.exp(oracle.minus_energy(machine, layers))
    end
    local total = 0
    local states = held[place] and { held[place] } or oracle.states(#machine.biases[place])
    for _, state in ipairs(states) do
      layers[place] = state
      total = total + sum_from(place + 1)
    end
    return total
  end
  return sum_from(1)
end

function oracle.log_z(machine)
  return math.log(oracle.weight(machine, {}))
end

-- The visible row and the means of the layers above, from a start with every unit off.
function oracle.mean_field(machine, row)
  local layers = { row }
  for place = 2, #machine.biases do
    layers[place] = {}
  end
  for _ = 1, 60 do
    for place = 2, #layers do
      for unit, field in ipairs(machine.biases[place]) do
        for i, below in ipairs(layers[place - 1]) do
          field = field + below * machine.weights[place - 1][i][unit]
        end
        for j, above in ipairs(layers[place + 1] or {}) do
          field = field + above * machine.weights[place][unit][j]
        end
        layers[place][unit] = 1 / (1 + math.exp(-field))
      end
    end
  end
  return layers
end

function oracle.entropy(layers)
  local total = 0
  for place = 2, #layers do
    for _, mean in ipairs(layers[place]) do
      total = total - mean * math.log(mean) - (1 - mean) * math.log(1 - mean)
    end
  end
  return total
end

return oracle
