---Particles from several routes to one model, weighted as one sample.
---
---A particle that came by one route is annealed back along each of the others. With R_j its
---estimate of log Z on route j, which has n_j particles, it weighs 1 / sum of n_j exp(-R_j). The
---weights then add up to an unbiased Z, and each mode is left to the routes that reach it best.
local arrays = require("sgbl.array")
local model = require("sgbl.rbm.model")
local seeds = require("sgbl.seeds")

---@class (private) sgbl.RbmLane
---@field route sgbl.RbmRoute
---@field sweeps integer of each trip
---@field states sgbl.Array where its own particles ended
---@field estimates table<sgbl.RbmLane, sgbl.Array> of those particles, on each lane
---@field spreads number[] of the legs, in the latest run
---@field log_weights sgbl.Array
---@field share number of Z
---@field variance number that it adds to log Z
---@field squares number of its weights, as shares of Z
---@field ranks? sgbl.Array of the witnesses, from a short trip
---@field may_split? boolean

---@class (private) sgbl.RbmPool
---@field own sgbl.RbmModel
---@field seed sgbl.Seed
---@field lanes sgbl.RbmLane[]
---@field log_z number
---@field stderr number
---@field effective_particles number
---@field spent integer sweeps of one particle
---@field streams integer
local Pool = {}
Pool.__index = Pool

---@return sgbl.Seed
function Pool:next_seed()
  self.streams = self.streams + 1
  return seeds.child(self.seed, "pool", self.streams)
end

---Anneals copies of some states back to the start of a route.
---@param route sgbl.RbmRoute
---@param states sgbl.Array
---@param sweeps integer
---@return sgbl.Array estimates
function Pool:go_back(route, states, sweeps)
  self.spent = self.spent + states.rows * sweeps
  local trip = { sweeps = sweeps, seed = self:next_seed(), is_reverse = true }
  return (route:travel(states:copy(), trip))
end

---@param estimates_on fun(lane: sgbl.RbmLane): sgbl.Array
---@return sgbl.Array log_weights
function Pool:weigh(estimates_on)
  ---@type sgbl.Array
  local total
  for _, lane in ipairs(self.lanes) do
    local density = math.log(lane.states.rows) - estimates_on(lane)
    total = total and arrays.logaddexp(total, density) or density
  end
  return -total --[[@as sgbl.Array]]
end

---What particles that ended at these states would weigh.
---@param states sgbl.Array
---@return sgbl.Array log_weights
function Pool:weigh_states(states)
  return self:weigh(function(lane)
    return self:go_back(lane.route, states, lane.sweeps)
  end)
end

---Runs the trips that are still owed, and brings log Z and its error up to date.
function Pool:add_up()
  local totals = arrays.zeros(#self.lanes)
  for index, lane in ipairs(self.lanes) do
    lane.log_weights = self:weigh(function(other)
      local known, rows = lane.estimates[other] or arrays.zeros(0), lane.states.rows
      if #known < rows then
        local more = self:go_back(other.route, lane.states:slice(#known + 1, rows), other.sweeps)
        lane.estimates[other] = arrays.concat({ known, more })
      end
      return lane.estimates[other]
    end)
    totals[index] = lane.log_weights:logsumexp()
  end
  self.log_z = totals:logsumexp()
  local variance, squares = 0, 0
  for _, lane in ipairs(self.lanes) do
    local weights = (lane.log_weights - self.log_z):exp()
    lane.share = weights:sum()
    -- The tail of the weights is mostly unseen, so the heaviest one is counted again.
    lane.variance = #weights * weights:variance() + (weights:max() - weights:mean()) ^ 2
    lane.squares = weights:dot(weights)
    variance, squares = variance + lane.variance, squares + lane.squares
  end
  self.stderr, self.effective_particles = math.sqrt(variance), 1 / squares
end

---@param lane sgbl.RbmLane
---@param count integer
function Pool:add_particles(lane, count)
  local states = model.new_states(self.own, count)
  local trip = { sweeps = lane.sweeps, seed = self:next_seed() }
  local estimates, spreads = lane.route:travel(states, trip)
  self.spent, lane.spreads = self.spent + count * lane.sweeps, spreads
  lane.states = arrays.concat({ lane.states, states })
  lane.estimates[lane] = arrays.concat({ lane.estimates[lane], estimates })
end

---Gives a lane new particles, whose trips have this many sweeps. It need not be in the pool yet.
---@param lane sgbl.RbmLane
---@param sweeps integer
---@param count integer
---@return sgbl.RbmLane
function Pool:restart(lane, sweeps, count)
  if lane.spreads then
    lane.route:rebalance(lane.spreads)
  end
  for _, other in ipairs(self.lanes) do
    other.estimates[lane] = nil
  end
  lane.sweeps, lane.states = sweeps, model.new_states(self.own, 0)
  lane.estimates = { [lane] = arrays.zeros(0) }
  self:add_particles(lane, count)
  return lane
end

---@return sgbl.Array states of all the particles
---@return sgbl.Array log_weights
function Pool:particles()
  local states, log_weights = {}, {}
  for index, lane in ipairs(self.lanes) do
    states[index], log_weights[index] = lane.states, lane.log_weights
  end
  return arrays.concat(states), arrays.concat(log_weights)
end

---@param own sgbl.RbmModel
---@param seed sgbl.Seed
---@return sgbl.RbmPool
return function(own, seed)
  return setmetatable({ own = own, seed = seed, lanes = {}, spent = 0, streams = 0 }, Pool)
end
