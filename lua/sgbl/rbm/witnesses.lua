---States from all over a model, to test whether annealing reaches every mode that matters.
local Route = require("sgbl.rbm.route")
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local model = require("sgbl.rbm.model")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")

local witnesses = {}

local RELAXING_SWEEPS, FROM_DATA, OF_EACH_START = 40, 128, 32
local MOST_DATA_SEEN = 2000
---Starts are cooled from these temperatures, so that they find deep modes and not only near ones.
local COOLING = { 3, 2, 1.5, 1.2 }

---Rows of data that are far apart, so that even a small cluster has one, and some ordinary ones.
---@param caller string
---@param own sgbl.RbmModel
---@param data sgbl.Array in a random order
---@return sgbl.Array
local function varied_rows(caller, own, data)
  if data.rows <= FROM_DATA then
    return data
  end
  local features, places = Route.chances(caller, own, data), arrays.range(FROM_DATA)
  local squares = features:emul(features):sum({ over = "columns" })
  local nearest = arrays.zeros(data.rows):fill(math.huge)
  for count = 1, FROM_DATA // 4 do
    local latest = places[count]
    local distances = (features * features[latest]):scale(-2) + squares + squares[latest]
    nearest = arrays.minimum(nearest, distances)
    places[count + 1] = nearest:argmax()
  end
  return data:take(places)
end

---Visible states given random hidden ones, from nearly all off to nearly all on.
---@param caller string
---@param own sgbl.RbmModel
---@param rng sgbl.Rng
---@return sgbl.Array
local function from_hidden(caller, own, rng)
  local chances = arrays.linspace(0.02, 0.98, 2 * OF_EACH_START):outer(arrays.ones(own.hidden))
  local hidden = rng:bernoulli(chances):to("double")
  local states = own.hidden_units == "spin" and 2 * hidden - 1 or hidden
  local means = call(caller, "inverse_transform", own, states)
  if own.categories then
    local sites = means:reshape(means.rows * own.visible, own.categories)
    return sites:argmax({ over = "columns" }):reshape(means.rows, own.visible)
  end
  return own.visible_units == "spin" and 2 * means:gt(0):to("double") - 1 or means
end

---@param caller string
---@param own sgbl.RbmModel
---@param seed sgbl.Seed
---@return sgbl.Array
local function cooled(caller, own, seed)
  local states = model.new_states(own, OF_EACH_START)
  for step, temperature in ipairs(COOLING) do
    local run = { sweeps = RELAXING_SWEEPS // 4, temperature = temperature, seed = seed, step = step }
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
  local unheated = model.new_states(own, OF_EACH_START)
  call(caller, "gibbs", own, unheated, { sweeps = 0, seed = seeds.child(seed, "biases") })
  local starts = {
    unheated,
    cooled(caller, own, seeds.child(seed, "cooled")),
    from_hidden(caller, own, new_rng(seeds.child(seed, "hidden"))),
    data and varied_rows(caller, own, data),
  }
  for index, rows in ipairs(starts) do
    starts[index] = Route.relax(caller, own, rows, RELAXING_SWEEPS, seeds.child(seed, index))
  end
  return arrays.concat(starts)
end

return witnesses
