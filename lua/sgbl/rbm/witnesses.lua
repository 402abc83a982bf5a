---States from all over a model, to test whether annealing reaches every mode that matters.
local Route = require("sgbl.rbm.route")
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local model = require("sgbl.rbm.model")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")
local units = require("sgbl.rbm.units")
local visible = require("sgbl.rbm.visible")

local witnesses = {}

local RELAXING_SWEEPS, MOST_DATA_SEEN = 40, 2000
---Rows of data, random probes, and cooled chains that become witnesses.
local FROM_DATA, FROM_PROBES, COOLED = 128, 96, 32
local PROBES, PROBE_SWEEPS = 1024, 8
---Chains are cooled from these temperatures, so that they find deep modes and not only near ones.
local COOLING = { 3, 2, 1.5, 1.2 }

---Each next row is the one furthest from the first and from those before it.
---@param features sgbl.Array
---@param count integer
---@return sgbl.Array places
function witnesses.far_apart(features, count)
  local squares, places = features:emul(features):sum({ over = "columns" }), arrays.zeros(count)
  local nearest, latest = arrays.zeros(features.rows):fill(math.huge), 1
  for place = 1, count do
    local distances = (features * features[latest]):scale(-2) + squares + squares[latest]
    nearest = arrays.minimum(nearest, distances)
    latest = nearest:argmax()
    places[place] = latest
  end
  return places
end

---Rows whose features are far apart, so that even a small cluster has one, and then the first rows.
---@param caller string
---@param own sgbl.RbmModel
---@param rows sgbl.Array
---@param count integer
---@param far integer how many of them are chosen for their distance
---@return sgbl.Array
local function varied(caller, own, rows, count, far)
  if rows.rows <= count then
    return rows
  end
  local distant = witnesses.far_apart(Route.chances(caller, own, rows), far)
  return rows:take(arrays.concat({ arrays.range(count - far), distant }))
end

---The likeliest visible states when the hidden units are pushed at random: few of them or all,
---gently or far beyond their range.
---@param own sgbl.RbmModel
---@param rng sgbl.Rng
---@return sgbl.Array
local function pushed(own, rng)
  local chances = (rng:uniform(PROBES) * -math.log(own.hidden + 1)):exp()
  local is_pushed = rng:bernoulli(chances:outer(arrays.ones(own.hidden)))
  local strengths = (rng:uniform(PROBES) * 4 - 1):exp():as_column()
  local pushes = rng:normal(PROBES, own.hidden):emul(is_pushed):emul(strengths)
  local hidden = pushes + (units.hidden(own).lowest < 0 and 0 or rng:uniform(PROBES):as_column())
  local fields = hidden * own.parameters.weights:t() + own.parameters.visible_bias
  return visible.likeliest(own, fields)
end

---Distinct modes that probes fall into. Those with the highest free energy are left out.
---@param caller string
---@param own sgbl.RbmModel
---@param seed sgbl.Seed
---@return sgbl.Array
local function probed(caller, own, seed)
  local states = Route.relax(caller, own, pushed(own, new_rng(seed)), PROBE_SWEEPS, seed)
  local order = call(caller, "free_energy", own, states):argsort()
  local deeper = states:take(order:slice(1, PROBES * 7 // 8))
  return varied(caller, own, deeper, FROM_PROBES, FROM_PROBES - 1)
end

---@param caller string
---@param own sgbl.RbmModel
---@param seed sgbl.Seed
---@return sgbl.Array
local function cooled(caller, own, seed)
  local states = model.new_states(own, COOLED)
  for step, temperature in ipairs(COOLING) do
    local run =
      { sweeps = RELAXING_SWEEPS // 4, temperature = temperature, seed = seed, step = step }
    run.init = step > 1 and states or nil
    call(caller, "gibbs", own, states, run)
  end
  return states
end

---@param data sgbl.Array
---@param seed sgbl.Seed
---@return sgbl.Array some rows, in a random order
function witnesses.some_rows(data, seed)
  local rng = new_rng(seeds.child(seed, "rows"))
  return data:take(rng:permutation(data.rows, math.min(data.rows, MOST_DATA_SEEN)))
end

---Each witness has settled in a mode.
---@param caller string
---@param own sgbl.RbmModel
---@param data? sgbl.Array from `some_rows`
---@param seed sgbl.Seed
---@return sgbl.Array
function witnesses.find(caller, own, data, seed)
  local starts = {
    cooled(caller, own, seeds.child(seed, "cooled")),
    probed(caller, own, seeds.child(seed, "probed")),
    data and varied(caller, own, data, FROM_DATA, FROM_DATA // 4),
  }
  for index, rows in ipairs(starts) do
    starts[index] = Route.relax(caller, own, rows, RELAXING_SWEEPS, seeds.child(seed, index))
  end
  return arrays.concat(starts)
end

return witnesses
