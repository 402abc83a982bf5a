---Spends on a pool of particles until it covers the whole model: the source of its log Z and of its
---samples.
---
---Annealing can miss a mode altogether, and nothing in its weights shows it. So witnesses from all
---over the model are annealed in reverse, and one that would outweigh the particles gets a route of
---its own, from independent units centered on its mode. Otherwise effort goes to the route that
---adds most to the error. Last, a reverse estimate has to agree.
local Route = require("sgbl.rbm.route")
local arrays = require("sgbl.array")
local new_pool = require("sgbl.rbm.pool")
local new_rng = require("sgbl.rng").rng
local weighted = require("sgbl.rbm.weighted")
local witnesses = require("sgbl.rbm.witnesses")

local TRIAL_PARTICLES, TRIAL_SWEEPS = 48, 128
local MAIN_PARTICLES, LOCAL_PARTICLES, REVERSE_PARTICLES = 96, 32, 24
---A route is lengthened until its log weights have about this variance, by so much at a time.
local WANTED_VARIANCE, MOST_GROWTH = 0.6, 5
---Shares of effective particles: above the first, more particles are better than longer trips, and
---below the second they never are. Between them, the two are kept in this proportion for log Z,
---while samples gain most from particles.
local FAIR_SHARE, POOR_SHARE, MOST_SWEEPS_PER_PARTICLE = 0.5, 0.1, 30
---Below this share a route may be failing one mode.
local UNEVEN_SHARE = 0.25
---Samples need every small mode, which a direct route misses without a trace in its variance. So
---they take the ladder unless its variance is this many times as large.
local LADDER_HANDICAP = 6
local SETTLING_SWEEPS = 40
---Witnesses are ranked by a trip this much shorter. The top ones then make a few whole trips each.
local RANKING_SPEEDUP, CONTROLS, SUSPECTS, TRIPS_EACH = 16, 16, 6, 2
---A witness that would weigh more than the first of these shares of Z is a lead. Leads above the
---second must be explained, and above the third the search never gives up on them.
local LEAD_SHARE, HEAVY_SHARE, DAMNING_SHARE = 0.03, 0.3, 10
---Shares of Z that earn a mode a route: more, the more its log weights vary.
local SMALL_SHARE, SHARE_PER_VARIANCE, LARGE_SHARE = 0.004, 0.04, 0.15
---So many false leads in a row show a long tail of small modes, which long trips mostly reach.
local MOST_FALSE_LEADS, LONG_SWEEPS = 2, 3000
local BOUNDING_PARTICLES, BOUNDING_SWEEPS = 8, { 64, 512 }
local TOLERATED_ERRORS, SAMPLES_AT_FIRST = 3.5, 250

---@class (private) sgbl.RbmSurveyOptions
---@field seed sgbl.Seed
---@field data? sgbl.Array
---@field sweeps? integer the fewest for a particle
---@field particles? integer the fewest, each way
---@field betas? sgbl.Array
---@field samples? integer that will be drawn from it

---@class (private) sgbl.RbmSurvey
---@field caller string
---@field own sgbl.RbmModel
---@field options sgbl.RbmSurveyOptions
---@field pool sgbl.RbmPool
---@field witnesses sgbl.Array
---@field is_cleared table<number, boolean> whether each witness so far is of no more concern
---@field has_tail? boolean whether any witness was in a mode that the first route seldom reaches
---@field reverse? sgbl.AnnealedLogZ
local Survey = {}
Survey.__index = Survey

---@param lane sgbl.RbmLane
---@return number
local function own_variance(lane)
  return lane.estimates[lane]:variance()
end

---Samples mostly ask for more particles, and each lowers a lane's squares by its part of them.
---@param lane sgbl.RbmLane
---@param measure "variance"|"squares"
---@return number
local function need_of(lane, measure)
  return measure == "squares" and lane.squares / lane.states.rows or lane.variance
end

---@param route sgbl.RbmRoute
---@return sgbl.RbmLane
function Survey:try_route(route)
  local lane = { route = route, may_split = true }
  return self.pool:restart(lane --[[@as sgbl.RbmLane]], TRIAL_SWEEPS, TRIAL_PARTICLES)
end

---Makes the trips as much longer as the variance of their estimates asks.
---@param lane sgbl.RbmLane
---@param least_factor number
function Survey:lengthen(lane, least_factor)
  local factor = math.min(math.max(own_variance(lane) / WANTED_VARIANCE, least_factor), MOST_GROWTH)
  local sweeps, count = math.ceil(lane.sweeps * factor), LOCAL_PARTICLES
  lane.ranks = nil
  if lane == (self.pool.lanes[1] or lane) then
    sweeps = math.max(sweeps, self.options.sweeps or 0)
    count = math.max(MAIN_PARTICLES, self.options.particles or 0)
  end
  self.pool:restart(lane, sweeps, count)
end

---@param state sgbl.Array one row
---@param count integer
---@return sgbl.Array states from its mode
function Survey:settle(state, count)
  local copies = state:take(arrays.ones(count))
  return Route.relax(self.caller, self.own, copies, SETTLING_SWEEPS, self.pool:next_seed())
end

---Whether the mode of a state weighs next to nothing. The mean estimate of a reverse run is an
---upper bound on its log weight, and a longer run gives a tighter one.
---@param state sgbl.Array one row
---@return boolean
function Survey:is_negligible(state)
  local pool, settled = self.pool, self:settle(state, BOUNDING_PARTICLES)
  local route = Route.within_mode(self.caller, self.own, settled, 1)
  for _, sweeps in ipairs(BOUNDING_SWEEPS) do
    local bounds = pool:go_back(route, settled, sweeps) - pool.log_z
    if bounds:mean() < math.log(SMALL_SHARE) then
      return true
    elseif bounds:mean() > bounds:variance() then
      break
    end
  end
  return false
end

---Gives the mode of a state a route of its own, and keeps it if it carries enough weight. Every
---route costs each particle a trip, so one whose weights are uneven has to carry more.
---@param state sgbl.Array one row
---@return boolean kept
function Survey:split_off(state)
  local pool, settled = self.pool, self:settle(state, LOCAL_PARTICLES)
  local lane = self:try_route(Route.within_mode(self.caller, self.own, settled))
  self:lengthen(lane, 1)
  local needed =
    math.min(math.max(SHARE_PER_VARIANCE * own_variance(lane), SMALL_SHARE), LARGE_SHARE)
  local own_log_z = lane.estimates[lane]:logsumexp() - math.log(lane.states.rows)
  if own_log_z - pool.log_z < math.log(needed) then
    return false
  end
  table.insert(pool.lanes, lane)
  pool:add_up()
  if lane.share >= needed then
    return true
  end
  table.remove(pool.lanes)
  pool:add_up()
  return false
end

---@param count integer
---@return sgbl.Array states of particles, drawn by weight
function Survey:resample(count)
  local states, log_weights = self.pool:particles()
  return states:take(weighted.resample(log_weights, count, new_rng(self.pool:next_seed())))
end

---The witnesses that short trips find heavier than most particles, and whose modes may matter.
---@return number[] places from the heaviest down
function Survey:suspects()
  local pool, count = self.pool, self.witnesses.rows
  local controls = self:resample(CONTROLS)
  local ranks = pool:weigh(function(lane)
    local sweeps = math.max(lane.sweeps // RANKING_SPEEDUP, TRIAL_SWEEPS // 2)
    lane.ranks = lane.ranks or pool:go_back(lane.route, self.witnesses, sweeps)
    return arrays.concat({ lane.ranks, pool:go_back(lane.route, controls, sweeps) })
  end)
  local usual, suspects = ranks:slice(count + 1, #ranks):quantile(0.8), {}
  for _, place in ipairs(ranks:slice(1, count):argsort({ descending = true })) do
    if ranks[place] <= usual or #suspects == SUSPECTS then
      break
    elseif self.is_cleared[place] == nil then
      self.is_cleared[place] = self:is_negligible(self.witnesses:slice(place, place))
      self.has_tail = self.has_tail or self.is_cleared[place]
    end
    suspects[#suspects + 1] = not self.is_cleared[place] and place or nil
  end
  return suspects
end

---The state of a witness that would outweigh the particles, if there is one.
---@return sgbl.Array?
---@return number? share of Z that it would weigh
function Survey:find_missed_mode()
  local suspects = arrays.vector(self:suspects())
  if #suspects == 0 then
    return nil
  end
  local trips = suspects:take(arrays.range(0, TRIPS_EACH * #suspects - 1) // TRIPS_EACH + 1)
  local shares = self.pool:weigh_states(self.witnesses:take(trips)) - self.pool.log_z
  shares = shares:reshape(#suspects, TRIPS_EACH):mean({ over = "columns" })
  -- Every weight falls as particles are added for many samples.
  local growth = math.max((self.options.samples or 0) / SAMPLES_AT_FIRST, 1)
  if shares:max() <= math.log(math.min(LEAD_SHARE * growth, HEAVY_SHARE)) then
    return nil
  end
  local worst = suspects[shares:argmax()]
  self.is_cleared[worst], self.has_tail = true, true
  return self.witnesses:slice(worst, worst), math.exp(shares:max())
end

---@param budget number
function Survey:find_modes(budget)
  local pool, false_leads = self.pool, 0
  while pool.spent <= budget do
    local state, share = self:find_missed_mode()
    local is_long = pool.lanes[1].sweeps >= LONG_SWEEPS
    if not state or is_long and share < HEAVY_SHARE then
      return
    end
    false_leads = self:split_off(state) and 0 or false_leads + 1
    if false_leads >= MOST_FALSE_LEADS and not is_long and share >= HEAVY_SHARE then
      self:lengthen(pool.lanes[1], MOST_GROWTH)
      pool:add_up()
      false_leads = 0
    elseif false_leads >= MOST_FALSE_LEADS and share < DAMNING_SHARE then
      return
    end
  end
end

---Uneven weights may mean that some mode gets too few particles, and the heaviest one shows which.
---Splitting goes on while it pays. After that longer trips come before more particles, since they
---thin the tail of the weights.
---@param shortfall number how many times too large the measure is
---@param measure "variance"|"squares"
function Survey:improve(shortfall, measure)
  local pool, lane = self.pool, self.pool.lanes[1]
  for _, other in ipairs(pool.lanes) do
    lane = need_of(other, measure) > need_of(lane, measure) and other or lane
  end
  local count, heaviest = lane.states.rows, lane.log_weights:argmax()
  local share = weighted.effective_count(lane.log_weights) / count
  local is_long_enough = measure == "squares" or lane.sweeps > MOST_SWEEPS_PER_PARTICLE * count
  if share >= FAIR_SHARE or share >= POOR_SHARE and is_long_enough then
    pool:add_particles(lane, math.ceil(count * math.min(math.max(1.1 * shortfall - 1, 0.25), 2)))
  elseif lane.may_split and share < UNEVEN_SHARE then
    local variance = lane.variance
    local is_kept = self:split_off(lane.states:slice(heaviest, heaviest))
    lane.may_split = is_kept and lane.variance < variance / 2
  else
    self:lengthen(lane, 3)
  end
end

---Estimates log Z once more, with particles that are drawn by weight and annealed back. For any
---function g, the forward weights w times g(w) add up to Z times the mean of g over the reverse
---ones. Bennett's g keeps the terms of both sides bounded.
---@return boolean agrees
function Survey:run_back()
  local pool, count = self.pool, math.max(REVERSE_PARTICLES, self.options.particles or 0)
  local typical = pool.log_z - math.log(pool.effective_particles)
  local backward = (typical - pool:weigh_states(self:resample(count))):sigmoid()
  local total, variance = 0, 0
  for _, lane in ipairs(pool.lanes) do
    local terms = (lane.log_weights - typical):sigmoid()
    total, variance = total + terms:sum(), variance + #terms * terms:variance()
  end
  self.reverse = {
    log_z = typical + math.log(total / backward:mean()),
    stderr = math.sqrt(variance / total ^ 2 + backward:variance() / backward:mean() ^ 2 / count),
  }
  local stderr = math.sqrt(self.reverse.stderr ^ 2 + pool.stderr ^ 2)
  return math.abs(self.reverse.log_z - pool.log_z) <= TOLERATED_ERRORS * stderr + 0.01
end

---Spends until the goal is met and every check holds.
---@param measure "variance"|"squares" of the lanes, whose sum is to be made small
---@param shortfall fun(pool: sgbl.RbmPool): number that sum, over the most that would do
---@param budget number in sweeps of one particle
---@return boolean is_trusted
function Survey:refine(measure, shortfall, budget)
  local pool = self.pool
  self:find_modes(budget)
  while pool.spent <= budget do
    if shortfall(pool) > 1 then
      self:improve(shortfall(pool), measure)
    elseif self:run_back() then
      return true
    else
      self:lengthen(pool.lanes[1], 2)
    end
    pool:add_up()
  end
  return false
end

---@param caller string
---@param models sgbl.RbmModel[] a ladder that ends with the model, or the model alone
---@param options sgbl.RbmSurveyOptions
---@return sgbl.RbmSurvey
function Survey.new(caller, models, options)
  local own = models[#models]
  local pool = new_pool(own, options.seed)
  local self = setmetatable({ caller = caller, own = own, options = options, pool = pool }, Survey)
  local data = options.data and witnesses.some_rows(options.data, options.seed)
  self.witnesses = witnesses.find(caller, own, data, pool:next_seed())
  local lane = self:try_route(Route.new(caller, { own }, data or self.witnesses, options.betas))
  if #models > 1 and not options.betas then
    local typical =
      Route.relax(caller, models[1], self.witnesses, SETTLING_SWEEPS, pool:next_seed())
    local on_ladder = self:try_route(Route.new(caller, models, typical))
    -- Even where its weights are the noisier, the ladder leads to every mode that training made.
    self.witnesses = arrays.concat({ self.witnesses, on_ladder.states })
    local handicap = options.samples and LADDER_HANDICAP or 1
    lane = own_variance(on_ladder) < handicap * own_variance(lane) and on_ladder or lane
  end
  self.is_cleared = {}
  self:lengthen(lane, 1)
  pool.lanes[1] = lane
  pool:add_up()
  return self
end

return Survey
