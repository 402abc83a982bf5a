---A way from independent units to an RBM, for particles to anneal along. The weights first grow in
---proportion, up to the first of a list of models, and then go straight from each to the next.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local ladder = require("sgbl.rbm.ladder")
local model = require("sgbl.rbm.model")
local units = require("sgbl.rbm.units")

---Between two models each step packs new weights, which must not cost more than its sweeps.
local SWEEPS_PER_BLEND = 8
local GROWING_LEGS = 8
---The base mixes in this share of uniform states, so that it rules nothing out.
local SMOOTHING = 0.01
---This part of the sweeps is spread evenly, whatever a noisy trial says that the legs need.
local EVEN_PART = 0.2

---@class (private) sgbl.RbmLeg
---@field to sgbl.RbmModel
---@field from? sgbl.RbmModel or else the weights grow from `low` to `high` times those of `to`
---@field low? number
---@field high? number
---@field share number of the route's sweeps

---@class (private) sgbl.RbmTrip
---@field sweeps integer for each particle, over the whole route
---@field seed sgbl.Seed
---@field is_reverse? boolean

---@class (private) sgbl.RbmRoute
---@field caller string
---@field legs sgbl.RbmLeg[]
---@field base_bias sgbl.Array
---@field base_hidden_odds sgbl.Array
local Route = {}
Route.__index = Route

---Moves particles from one model to another, in place.
---@param caller string
---@param from sgbl.RbmModel
---@param to sgbl.RbmModel
---@param states sgbl.Array
---@param run table `sweeps` in all, `seed` and `step`
---@return sgbl.Array log_weights whose exponentials have the mean Z(to) / Z(from)
function Route.cross(caller, from, to, states, run)
  local steps = math.max(run.sweeps // SWEEPS_PER_BLEND, 1)
  local between = ladder.model(to, ladder.rung(to))
  local log_weights = call(caller, "free_energy", from, states)
  local options = { init = states, seed = run.seed, heat = log_weights }
  options.sweeps = math.max(run.sweeps // steps, 1)
  for step = 1, steps do
    call(caller, "blend", between, from, to, { share = (step - 0.5) / steps })
    options.step = (run.step << 32) + step
    call(caller, "gibbs", between, states, options)
  end
  return log_weights:add_scaled(-1, call(caller, "free_energy", to, states))
end

---@param index integer of the leg
---@param states sgbl.Array
---@param trip sgbl.RbmTrip
---@return sgbl.Array estimates of how much log Z rises along the leg
function Route:travel_leg(index, states, trip)
  local leg = self.legs[index]
  local sweeps = math.ceil(leg.share * trip.sweeps)
  local run = { sweeps = sweeps, seed = trip.seed, step = index }
  if leg.from and trip.is_reverse then
    return -Route.cross(self.caller, leg.to, leg.from, states, run)
  elseif leg.from then
    return Route.cross(self.caller, leg.from, leg.to, states, run)
  end
  run.betas = arrays.linspace(leg.low, leg.high, sweeps + 1)
  run.base_bias, run.base_hidden_odds = self.base_bias, self.base_hidden_odds
  run.is_reverse = trip.is_reverse
  run.init = (trip.is_reverse or index > 1) and states or nil
  return call(self.caller, "anneal", leg.to, states, run)
end

---Anneals the particles in place.
---@param states sgbl.Array
---@param trip sgbl.RbmTrip
---@return sgbl.Array estimates of log Z, as `sgbl_rbm_anneal` gives them
---@return number[] spreads the sd that each leg added
function Route:travel(states, trip)
  local estimates, spreads = arrays.zeros(states.rows), {}
  for done = 1, #self.legs do
    local index = trip.is_reverse and #self.legs + 1 - done or done
    local rises = self:travel_leg(index, states, trip)
    estimates:add_scaled(1, rises)
    spreads[index] = rises:sd()
  end
  return estimates, spreads
end

---Shares the sweeps out anew. A leg's variance falls as 1 / sweeps, so the total is least when each
---gets them in proportion to its sd at equal sweeps.
---@param spreads number[] from a trip with the present shares
function Route:rebalance(spreads)
  local needs, total = {}, 0
  for index, leg in ipairs(self.legs) do
    needs[index] = spreads[index] * math.sqrt(leg.share) + 1e-9
    total = total + needs[index]
  end
  for index, leg in ipairs(self.legs) do
    leg.share = EVEN_PART / #self.legs + (1 - EVEN_PART) * needs[index] / total
  end
end

---@param caller string
---@param own sgbl.RbmModel
---@param states sgbl.Array
---@return sgbl.Array chances that each hidden unit is on, given each row, or the like for real ones
function Route.chances(caller, own, states)
  return units.hidden(own).as_chances(call(caller, "transform", own, states))
end

---The fields under which lone hidden units have the means that they have over some states.
---@param caller string
---@param own sgbl.RbmModel
---@param states sgbl.Array
---@return sgbl.Array
local function base_hidden_fields(caller, own, states)
  local kind = units.hidden(own)
  local means = call(caller, "transform", own, states):mean({ over = "rows" })
  if kind.is_real then
    return call(caller, "fields_for_means", own, { means = means })
  end
  return (kind.as_chances(means) * (1 - SMOOTHING) + SMOOTHING / 2):logit()
end

---Between two layers of real units the variances grow as 1 / (1 - beta), so each leg goes half of
---the way that is left.
---@param own sgbl.RbmModel
---@return sgbl.Array
local function usual_betas(own)
  if units.are_both_real(own) then
    return arrays.concat({ 1 - 0.5 ^ arrays.range(0, GROWING_LEGS - 1), arrays.ones(1) })
  end
  return arrays.linspace(0, 1, GROWING_LEGS + 1)
end

---@param caller string
---@param models sgbl.RbmModel[]
---@param typical sgbl.Array states of the first model, whose means the base takes
---@param betas? sgbl.Array how to space the steps to the first model at first (default: evenly)
---@return sgbl.RbmRoute
function Route.new(caller, models, typical, betas)
  local first, legs = models[1], {}
  betas = betas or #models == 1 and usual_betas(first) or arrays.linspace(0, 1, 2)
  local growing = math.min(#betas - 1, GROWING_LEGS)
  for index = 1, growing do
    local low, high = (index - 1) * (#betas - 1) // growing, index * (#betas - 1) // growing
    legs[index] = { to = first, low = betas[low + 1], high = betas[high + 1] }
  end
  for index = 2, #models do
    table.insert(legs, { from = models[index - 1], to = models[index] })
  end
  for _, leg in ipairs(legs) do
    leg.share = 1 / #legs
  end
  return setmetatable({
    caller = caller,
    legs = legs,
    base_bias = call(caller, "independent_bias", first, typical, { smoothing = SMOOTHING }),
    base_hidden_odds = base_hidden_fields(caller, first, typical),
  }, Route)
end

---A route that stays in one mode: its base feels the mean fields of some states there.
---@param caller string
---@param own sgbl.RbmModel
---@param typical sgbl.Array
---@param legs? integer
---@return sgbl.RbmRoute
function Route.within_mode(caller, own, typical, legs)
  local route = Route.new(caller, { own }, typical, legs and arrays.linspace(0, 1, legs + 1))
  local features = call(caller, "transform", own, typical):mean({ over = "rows" })
  route.base_bias = own.parameters.visible_bias + own.parameters.weights * features
  return route
end

---Copies of some rows as states of chains, after a number of sweeps.
---@param caller string
---@param own sgbl.RbmModel
---@param rows sgbl.Array
---@param sweeps integer
---@param seed sgbl.Seed
---@return sgbl.Array
function Route.relax(caller, own, rows, sweeps, seed)
  local states = model.new_states(own, rows.rows)
  call(caller, "gibbs", own, states, { init = rows, sweeps = sweeps, seed = seed })
  return states
end

return Route
