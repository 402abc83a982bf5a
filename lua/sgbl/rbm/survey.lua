---Weighted particles that cover a whole model: the source of its log Z and of its samples.
---
---Annealing can miss a mode altogether, and nothing in its weights shows it. So witnesses from all
---over the model are annealed in reverse, and one that comes back with far more weight than the
---particles account for gets a route of its own, from independent units centered on its mode. Each
---route answers for a region: the states whose features are nearest to its landmarks. Effort goes
---to whichever region adds most to the error.
local Route = require("sgbl.rbm.route")
local arrays = require("sgbl.array")
local model = require("sgbl.rbm.model")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")
local weighted = require("sgbl.rbm.weighted")
local witnesses = require("sgbl.rbm.witnesses")
local DEBUG = os.getenv("DBG")

local TRIAL_PARTICLES, TRIAL_SWEEPS, FEWEST_PARTICLES = 64, 128, 96
---A route is lengthened until its log weights have about this variance, by so much at a time.
local WANTED_VARIANCE, MOST_LENGTHENING = 0.6, 6
---With a smaller effective share than this, the weights' own spread is not to be believed.
local FAIR_EFFECTIVE_SHARE = 0.2
local LANDMARKS, SETTLING_SWEEPS = 64, 20
---Witnesses are ranked by a trip this much shorter. The top ones then make a few whole trips each.
local RANKING_SPEEDUP, SUSPECTS, TRIPS_EACH = 16, 8, 2
---No single particle that a route could yield may weigh more than this share of the whole.
local HEAVIEST_SHARE = 0.15
---A mode is left out if an upper bound on its log weight is this far below log Z.
local NEGLIGIBLE_NATS = 5
local REVERSE_PARTICLES, TOLERATED_ERRORS = 24, 3.5
local MOST_REGIONS, CHUNK_ROWS = 64, 2048

---@class (private) sgbl.RbmRegion
---@field route sgbl.RbmRoute
---@field landmarks sgbl.Array features
---@field sweeps integer of each particle
---@field states sgbl.Array
---@field estimates sgbl.Array
---@field spreads number[] of the legs, in the latest run
---@field log_weights? sgbl.Array the estimates over their number, and -inf outside the region
---@field share number of Z
---@field squares number the sum of its squared weights, as shares of Z
---@field checked_at? integer its sweeps when the witnesses in it were last heard
---@field reverse? sgbl.AnnealedLogZ
---@field has_stalled? boolean whether the latest lengthening did little good

---@class (private) sgbl.RbmSurveyOptions
---@field seed sgbl.Seed
---@field data? sgbl.Array
---@field sweeps? integer the fewest for a particle
---@field particles? integer the fewest
---@field betas? sgbl.Array

---@class (private) sgbl.RbmSurvey
---@field caller string
---@field own sgbl.RbmModel
---@field options sgbl.RbmSurveyOptions
---@field regions sgbl.RbmRegion[]
---@field witnesses sgbl.Array
---@field is_cleared sgbl.Array 1 for each witness that needs no more thought
---@field log_z number
---@field stderr number
---@field effective_particles number
---@field spent integer sweeps of one particle
---@field streams integer
local Survey = {}
Survey.__index = Survey

---@return sgbl.Seed
function Survey:next_seed()
  self.streams = self.streams + 1
  return seeds.child(self.options.seed, "survey", self.streams)
end

---@param route sgbl.RbmRoute
---@param states sgbl.Array moved in place
---@param sweeps integer
---@param is_reverse? boolean
---@return sgbl.Array estimates
---@return number[] spreads
function Survey:travel(route, states, sweeps, is_reverse)
  self.spent = self.spent + states.rows * sweeps
  return route:travel(states, { sweeps = sweeps, seed = self:next_seed(), is_reverse = is_reverse })
end

---The number of the region that each state lies in.
---@param states sgbl.Array
---@return sgbl.Array
function Survey:locate(states)
  local places = arrays.ones(states.rows)
  for first = 1, #self.regions > 1 and states.rows or 0, CHUNK_ROWS do
    local last = math.min(first + CHUNK_ROWS - 1, states.rows)
    local features, nearest = Route.chances(self.caller, self.own, states:slice(first, last)), {}
    for index, region in ipairs(self.regions) do
      nearest[index] = witnesses.distances(features, region.landmarks):min({ over = "columns" })
    end
    local by_column = { over = "columns" }
    places:slice(first, last):assign(arrays.concat(nearest, by_column):argmin(by_column))
  end
  return places
end

---@param index integer of a region
---@param states sgbl.Array at the end of its route
---@param estimates sgbl.Array
---@return sgbl.Array estimates with -inf for the particles that ended elsewhere
function Survey:within(index, states, estimates)
  return estimates + self:locate(states):eq(index):to("double"):log()
end

---Brings log Z, its error and the regions' shares up to date.
function Survey:add_up()
  local totals = arrays.zeros(#self.regions)
  for index, region in ipairs(self.regions) do
    region.log_weights = region.log_weights
      or self:within(index, region.states, region.estimates) - math.log(region.states.rows)
    totals[index] = region.log_weights:logsumexp()
  end
  self.log_z = totals:logsumexp()
  local variance, squares = 0, 0
  for _, region in ipairs(self.regions) do
    local weights = (region.log_weights - self.log_z):exp()
    region.share, region.squares = weights:sum(), weights:dot(weights)
    variance = variance + math.max(region.squares - region.share ^ 2 / #weights, 0)
    squares = squares + region.squares
  end
  self.stderr, self.effective_particles = math.sqrt(variance), 1 / squares
  if DEBUG then local t = {} for _, r in ipairs(self.regions) do t[#t+1] = ("[L%d N%d s%.3f e%.0f v%.1f]"):format(r.sweeps, r.states.rows, r.share, r.share^2/r.squares, r.estimates:variance()) end print(("%.3f +- %.3f spent %.2g"):format(self.log_z, self.stderr, self.spent), table.concat(t)) end
end

---@param region sgbl.RbmRegion
---@param count integer
function Survey:add_particles(region, count)
  local states = model.new_states(self.own, count)
  local estimates, spreads = self:travel(region.route, states, region.sweeps)
  region.states = region.states and arrays.concat({ region.states, states }) or states
  region.estimates = region.estimates and arrays.concat({ region.estimates, estimates }) or estimates
  region.spreads, region.log_weights = spreads, nil
end

---Starts the region's particles afresh, on a route that is as much longer as their variance asks.
---@param region sgbl.RbmRegion
---@param least_factor number
function Survey:lengthen(region, least_factor)
  local variance = region.estimates:variance()
  local factor = math.min(math.max(variance / WANTED_VARIANCE, least_factor), MOST_LENGTHENING)
  region.route:rebalance(region.spreads)
  region.sweeps = math.max(math.ceil(region.sweeps * factor), self.options.sweeps or 0)
  region.states, region.estimates, region.reverse = nil, nil, nil
  self:add_particles(region, math.max(FEWEST_PARTICLES, self.options.particles or 0))
  region.has_stalled = factor >= 2 and region.estimates:variance() > variance / factor ^ 0.33
end

---@param route sgbl.RbmRoute
---@param landmarks? sgbl.Array states (default: where a trial ends)
function Survey:add_region(route, landmarks)
  local region = { route = route, sweeps = TRIAL_SWEEPS }
  self:add_particles(region, TRIAL_PARTICLES)
  region.landmarks = Route.chances(self.caller, self.own, landmarks or region.states)
  self:lengthen(region, 1)
  for _, other in ipairs(self.regions) do
    -- A stray landmark among the new ones would leave part of their mode to a route that fails it.
    local by_column, count = { over = "columns" }, other.landmarks.rows
    local among_own = witnesses.distances(other.landmarks, other.landmarks)
    local to_own = (among_own + arrays.eye(count) * 1e30):min(by_column)
    local stays = to_own:le(witnesses.distances(other.landmarks, region.landmarks):min(by_column))
    other.landmarks = stays:any() and other.landmarks[stays] or other.landmarks
    other.log_weights, other.reverse = nil, nil
  end
  table.insert(self.regions, region)
end

---Gives the mode of a state a region of its own, unless it weighs next to nothing.
---@param state sgbl.Array one row
---@return boolean added
function Survey:split_off(state)
  local caller, own = self.caller, self.own
  local copies = state:take(arrays.ones(LANDMARKS))
  local settled = Route.relax(caller, own, copies, SETTLING_SWEEPS, self:next_seed())
  local route = Route.new(caller, { own }, settled)
  local bounds = self:travel(route, settled:slice(1, LANDMARKS // 4):copy(), TRIAL_SWEEPS, true)
  if DEBUG then print("  split", bounds:mean() - self.log_z, bounds:sd()) end
  if bounds:mean() + bounds:sd() < self.log_z - NEGLIGIBLE_NATS then
    return false
  end
  self:add_region(route, settled)
  return true
end

---Anneals the region's most suspect witnesses in reverse. One that comes back with the estimate R
---shows that a particle which ended where it is would weigh about exp(R).
---@param index integer of the region
---@return boolean changed whether the survey had to be mended
function Survey:hear_witnesses(index)
  local region = self.regions[index]
  local places = (self:locate(self.witnesses):eq(index) & ~self.is_cleared:eq(1)):find()
  if #places > SUSPECTS then
    local sweeps = math.max(region.sweeps // RANKING_SPEEDUP, TRIAL_SWEEPS // 2)
    local ranks = self:travel(region.route, self.witnesses:take(places), sweeps, true)
    places = places:take(ranks:argsort({ descending = true }))
  end
  for first = 1, #places, SUSPECTS do
    local suspects = places:slice(first, math.min(first + SUSPECTS - 1, #places))
    local copies = suspects:take(arrays.range(0, TRIPS_EACH * #suspects - 1) // TRIPS_EACH + 1)
    local estimates = self:travel(region.route, self.witnesses:take(copies), region.sweeps, true)
    local excesses = estimates:reshape(#suspects, TRIPS_EACH):mean({ over = "columns" }) - self.log_z
    local needs = excesses:exp() / HEAVIEST_SHARE / region.states.rows
    if DEBUG then print("  witnesses", index, #places, excesses:max(), excesses:min()) end
    for _, rank in ipairs(needs:argsort({ descending = true })) do
      local place, need = suspects[rank], needs[rank]
      self.is_cleared[place] = 1
      if need > 4 and self:split_off(self.witnesses:slice(place, place)) then
        return true
      elseif need > 1 and need <= 4 then
        self:add_particles(region, math.ceil((need - 1) * region.states.rows) + 1)
        return true
      end
    end
    if needs:max() <= 1 then
      break
    end
  end
  region.checked_at = region.sweeps
  return false
end

---Estimates the region's log Z once more, from particles that are annealed back.
---@param region sgbl.RbmRegion
---@return boolean agrees
function Survey:run_back(region)
  local count = math.max(REVERSE_PARTICLES, self.options.particles or 0)
  local starts = weighted.resample(region.log_weights, count, new_rng(self:next_seed()))
  local estimates = self:travel(region.route, region.states:take(starts), region.sweeps, true)
  local inverses = (-estimates):softmax()
  local reached = region.log_weights:isfinite():mean()
  region.reverse = {
    log_z = math.log(reached * count) - (-estimates):logsumexp(),
    stderr = math.sqrt(math.max(inverses:dot(inverses) - 1 / count, 0)),
  }
  local forward_variance = region.squares / region.share ^ 2 - 1 / region.states.rows
  local stderr = math.sqrt(region.reverse.stderr ^ 2 + math.max(forward_variance, 0))
  local gap = region.reverse.log_z - self.log_z - math.log(region.share)
  if DEBUG then print("  back", gap, stderr) end
  return math.abs(gap) <= TOLERATED_ERRORS * stderr + 0.01 / region.share
end

---@param region sgbl.RbmRegion
---@return number
local function effective_share(region)
  local reached = region.log_weights:isfinite():sum()
  return reached > 0 and weighted.effective_count(region.log_weights) / reached or 0
end

---Adds particles if their weights are even enough, and lengthens the route if not. Where that does
---little good, the route gives some mode too few particles, and the heaviest one shows which.
---@param region sgbl.RbmRegion
---@param shortfall number how many times too large the variance of the whole is
function Survey:improve(region, shortfall)
  local heaviest = region.log_weights:argmax()
  if effective_share(region) >= FAIR_EFFECTIVE_SHARE then
    local growth = math.min(math.max(1.1 * shortfall - 1, 0.25), 3)
    self:add_particles(region, math.ceil(growth * region.states.rows))
  elseif region.has_stalled and self:split_off(region.states:slice(heaviest, heaviest)) then
    region.has_stalled = false
  else
    self:lengthen(region, 2)
  end
end

---Takes the most pressing step, if there is one.
---@param shortfall number
---@return boolean changed
function Survey:mend(shortfall)
  local worst = self.regions[1]
  for _, region in ipairs(self.regions) do
    worst = region.squares > worst.squares and region or worst
  end
  -- Witnesses tell little on a route that is much too short for its own particles.
  if effective_share(worst) < FAIR_EFFECTIVE_SHARE and worst.estimates:variance() > 3 and not worst.has_stalled and shortfall > 1 then
    self:lengthen(worst, 2)
    return true
  end
  for index, region in ipairs(self.regions) do
    local is_stale = not region.checked_at or region.sweeps >= 4 * region.checked_at
    if is_stale and self:hear_witnesses(index) then
      return true
    end
  end
  if shortfall > 1 then
    self:improve(worst, shortfall)
    return true
  end
  for _, region in ipairs(self.regions) do
    if region.share > 0.01 and not region.reverse and not self:run_back(region) then
      self:lengthen(region, 2)
      return true
    end
  end
  return false
end

---Spends until the goal is met and every check holds.
---@param shortfall fun(survey: sgbl.RbmSurvey): number the variance, over the most that would do
---@param budget number in sweeps of one particle
---@return boolean is_trusted
function Survey:refine(shortfall, budget)
  repeat
    self:add_up()
    if self.spent > budget or #self.regions > MOST_REGIONS then
      return false
    end
  until not self:mend(shortfall(self))
  return true
end

---log Z by the reverse runs, in the regions that are large enough to have had them.
---@return sgbl.AnnealedLogZ
function Survey:in_reverse()
  local total, variance = 0, 0
  for _, region in ipairs(self.regions) do
    local reverse = region.reverse
    local share = reverse and math.exp(reverse.log_z - self.log_z) or region.share
    total = total + share
    variance = variance + (reverse and (share * reverse.stderr) ^ 2 or region.squares)
  end
  return { log_z = self.log_z + math.log(total), stderr = math.sqrt(variance) / total }
end

---States drawn from the particles by their weights, and then moved apart.
---@param count integer
---@param sweeps integer
---@return sgbl.Array
function Survey:draw(count, sweeps)
  local states, log_weights = {}, {}
  for index, region in ipairs(self.regions) do
    states[index], log_weights[index] = region.states, region.log_weights
  end
  local places = weighted.resample(arrays.concat(log_weights), count, new_rng(self:next_seed()))
  local drawn = arrays.concat(states):take(places)
  return Route.relax(self.caller, self.own, drawn, sweeps, self:next_seed())
end

---@param caller string
---@param models sgbl.RbmModel[] a ladder that ends with the model, or the model alone
---@param options sgbl.RbmSurveyOptions
---@return sgbl.RbmSurvey
function Survey.new(caller, models, options)
  local own = models[#models]
  local self = { caller = caller, own = own, options = options, regions = {}, spent = 0, streams = 0 }
  setmetatable(self, Survey)
  local data = options.data and witnesses.some_rows(options.data, options.seed)
  self.witnesses = witnesses.find(caller, own, data, self:next_seed())
  self.is_cleared = arrays.zeros(self.witnesses.rows)
  local typical = data or self.witnesses
  if #models > 1 then
    typical = Route.relax(caller, models[1], self.witnesses, SETTLING_SWEEPS, self:next_seed())
  end
  self:add_region(Route.new(caller, models, typical, options.betas))
  return self
end

return Survey
