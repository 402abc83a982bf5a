---Chooses how a big model is sampled: by the blocked sampler, by NUTS on the recentered model, or
---by plain NUTS. It goes by sizes and by measured mixing, never by the clock.
local attempt = require("sgbl.base.attempt")
local check = require("sgbl.check")
local checkpoint = require("sgbl.loop.checkpoint")
local class = require("sgbl.model.class")
local cluster = require("sgbl.cluster")
local find_fault = require("sgbl.native.model").find_fault
local given_start = require("sgbl.mcmc.given_start")
local join = require("sgbl.base.join")
local make_fit = require("sgbl.mcmc.grouped.fit")
local new_rng = require("sgbl.rng").rng
local pilot = require("sgbl.mcmc.grouped.pilot")
local recentered = require("sgbl.mcmc.grouped.recentered")
local rules = require("sgbl.mcmc.rules")
local seeds = require("sgbl.seeds")
local spikes = require("sgbl.model.spikes")
local starts = require("sgbl.mcmc.start")

local routes = {}

---On a smaller model NUTS is done about as soon as the fit and the pilot would be.
local FEWEST_ROWS, FEWEST_IN_GROUPS, ROWS_A_PARAMETER = 2000, 200, 5

---A shorter warm-up asks for chains that start where they are told.
local SHORTEST_WARMUP = 50

---The mean square by which the groups' recentered gradients may miss a standard normal's.
local MISFIT_DRAWS, MOST_MISFIT = 8, 1

---As the warnings have them. Shorter chains are too noisy to judge.
local LEAST_ESS, LEAST_ESS_SHARE, RHAT_SLACK, FEWEST_JUDGED_DRAWS = 400, 0.1, 0.01, 100

local MOST_STARTS, LEAST_ACCEPTANCE = 8, 0.1
local MOST_SHORTFALL, SECOND_STEPS = 10, 2

---With neither field it is plain NUTS.
---@class (private) sgbl.Route
---@field fit? sgbl.GroupedFit in whose coordinates the chains move
---@field kernel? sgbl.BlockedKernel if they are blocked
---@field is_second? boolean whether blocked chains have run before
---@field starts? sgbl.Array[] from the option `init`, which is asked once; or at several peaks

---@param model sgbl.Model
---@return boolean has_many_groups
---@return boolean is_tall
local function size_up(model)
  local is_long = model.rows >= FEWEST_ROWS
  local kind = class.kind_of(model)
  local is_worth_a_fit = is_long or kind.wants_recentering
  if not is_worth_a_fit and model.dimension < FEWEST_IN_GROUPS or kind.architecture then
    return false, false
  end
  local factors, shared_count = recentered.factors(model)
  return #factors > 0 and (is_worth_a_fit or model.dimension - shared_count >= FEWEST_IN_GROUPS),
    is_long and model.rows >= ROWS_A_PARAMETER * model.dimension
end

---@param caller string
---@param model sgbl.Model
---@param options table checked, with the seed
---@return sgbl.Route
---@return string? why_not if it has no fit
local function with_fit(caller, model, options)
  local given, usable = {}, {}
  for chain = 1, options.init and (options.chains or 1) or 0 do
    given[chain] = given_start(caller, model, options.init, options.seed, chain)
    local fault = given[chain] and find_fault(model, given[chain])
    if fault then
      return { starts = given }, fault
    end
    local is_new = chain == 1 or given[chain] and given[1] and given[chain]:ne(given[1]):any()
    usable[#usable + 1] = is_new and #usable < MOST_STARTS and given[chain] or nil
  end
  -- An approximation says nothing of the peaks that it missed.
  local is_own = not starts.rule.accepts(options.init)
  local fit, why_not, peaks =
    make_fit(model, { seed = options.seed, starts = is_own and usable or nil })
  given = is_own and given or {}
  if peaks then
    for chain = 1, options.chains do
      given[chain] = given[chain] or peaks[chain % #peaks + 1]
    end
  end
  return { fit = fit, starts = given }, why_not
end

---@param fit sgbl.GroupedFit
---@param seed sgbl.Seed
---@return boolean
local function suits_nuts(fit, seed)
  local rng, squares = new_rng(seeds.child(seed, "misfit")), 0
  for _ = 1, MISFIT_DRAWS do
    local y = fit:draw(rng)
    local miss = select(2, fit.model:log_density(y)) + y
    miss[fit.shared] = 0
    squares = squares + miss:dot(miss)
  end
  return squares < MOST_MISFIT * MISFIT_DRAWS * (fit.model.dimension - #fit.shared)
end

---@param options table checked
---@return boolean whether NUTS may move in other coordinates than the model's
local function may_recenter(options)
  local is_fixed = options.mass or options.tuning or options.step_size ~= "auto"
  return options.reparameterize and not (is_fixed or options.keep_gradients)
end

---@param route sgbl.Route
---@param options table checked, with the seed
---@return sgbl.Route
local function by_nuts(route, options)
  local fit = may_recenter(options) and not (route.kernel and route.kernel.is_lost) and route.fit
  local recenters = fit and fit.has_groups and suits_nuts(fit, options.seed)
  return { fit = recenters and fit or nil, starts = route.starts }
end

---A second try by the blocked sampler, with guided moves.
---@param route sgbl.Route
---@param sweeps integer
---@return sgbl.Route
local function second_try(route, sweeps)
  local steps = math.max(route.kernel.shared_steps, SECOND_STEPS)
  local kernel = join(route.kernel, { sweeps = sweeps, shared_steps = steps })
  return join(route, { kernel = kernel, is_second = true })
end

---The route of the method "blocked", whether or not it mixes.
---@param caller string
---@param model sgbl.Model
---@param options table checked, with the seed
---@return sgbl.Route
function routes.blocked(caller, model, options)
  local route, why_not = with_fit(caller, model, options)
  if not route.fit then
    check.fail(caller, 'the method "blocked" does not suit this model: %s. Use "nuts"', why_not)
  end
  route.kernel = pilot.tune(caller, model, route.fit, options.seed, true)
  return route
end

---What a checkpoint must know of a route, beside its method.
---@param route sgbl.Route
---@return table
function routes.identity(route)
  local second_sweeps = route.is_second and route.kernel.sweeps
  return { recentered = route.fit and true, second_sweeps = second_sweeps }
end

---@param caller string
---@param model sgbl.Model
---@param path? string
---@return sgbl.Identity? identity nil if there is no checkpoint yet
local function stored_identity(caller, model, path)
  local function read()
    local record = path and checkpoint.read(caller, path)
    return record and record.identity
  end
  if not (path and class.kind_of(model).shards) then
    return read() or nil
  end
  -- The loop reports a file that cannot be read, on every rank.
  local is_read, identity = pcall(cluster.is_root and read or error)
  return cluster.broadcast(is_read and identity or false) or nil
end

---@param given table the user's options
---@return boolean whether one of them is for NUTS alone
local function asks_for_nuts(given)
  for name in pairs(given) do
    if rules.by_method.nuts[name] and not rules.by_method.blocked[name] then
      return true
    end
  end
  return given.method ~= nil or (given.warmup or SHORTEST_WARMUP) < SHORTEST_WARMUP
end

---The first route of `sgbl.sample`. A resumed run keeps that of its checkpoint.
---@param caller string
---@param model sgbl.Model
---@param given table the user's options
---@param options table checked, with the seed
---@return sgbl.Route
function routes.first(caller, model, given, options)
  if options.method ~= "nuts" and options.method ~= "blocked" then
    return {}
  end
  spikes.refuse(caller, model)
  local has_groups, is_tall = size_up(model)
  local may_block = not asks_for_nuts(given) and (has_groups or is_tall)
  local is_blocked = options.method == "blocked"
  if not (is_blocked or may_block or has_groups and may_recenter(options)) then
    return {}
  end
  local stored = stored_identity(caller, model, options.checkpoint)
  if is_blocked or stored and stored.method == '"blocked"' and may_block then
    local route = routes.blocked(caller, model, options)
    local sweeps = stored and math.tointeger(tonumber(stored.second_sweeps))
    return sweeps and second_try(route, sweeps) or route
  elseif stored and not stored.recentered then
    return {}
  end
  local route = with_fit(caller, model, options)
  if route.fit and may_block and not stored then
    -- If the model itself is at fault, NUTS will say so.
    local is_tuned, kernel = attempt(pilot.tune, caller, model, route.fit, options.seed)
    route.kernel = is_tuned and kernel or nil
  end
  if route.kernel and route.kernel.mixes then
    return route
  end
  return by_nuts(route, options)
end

---Chains that never move have no ESS to go by.
---@param draws sgbl.Draws
---@return boolean
local function is_stuck(draws)
  return draws.statistics ~= nil and draws.statistics:column("acceptance"):mean() < LEAST_ACCEPTANCE
end

---By what factor the draws are worth less than they should be.
---@param draws sgbl.Draws
---@param options table checked
---@return number
local function shortfall(draws, options)
  local length, worst = draws.lengths[1], 0
  if length < FEWEST_JUDGED_DRAWS or draws.stopped or #draws.warnings == 0 then
    return 0
  elseif draws.divergences > 0 or is_stuck(draws) then
    return math.huge
  end
  local least_ess = math.min(LEAST_ESS, LEAST_ESS_SHARE * length * options.chains)
  local slack = RHAT_SLACK * math.max(1, 1000 / length)
  for _, row in ipairs(require("sgbl.draws.class").summary_rows(draws)) do
    -- An undefined ESS or R-hat is NaN, which math.max passes over.
    worst = math.max(worst, least_ess / row.ess_bulk, least_ess / row.ess_tail)
    worst = math.max(worst, (row.rhat - 1) / slack)
  end
  return worst
end

---The route to take instead, if the default's blocked chains have mixed poorly after all.
---@param route sgbl.Route
---@param draws sgbl.Draws
---@param given table the user's options
---@param options table checked, with the seed
---@return sgbl.Route?
function routes.next(route, draws, given, options)
  local factor = route.kernel and not given.method and shortfall(draws, options) or 0
  if factor <= 1 then
    return nil
  end
  local stronger = not route.is_second
    and factor < MOST_SHORTFALL
    and second_try(route, math.ceil(1.5 * factor * route.kernel.sweeps))
  if stronger and pilot.cost(stronger.kernel) <= 1 then
    return stronger
  end
  return by_nuts(route, options)
end

---Where a chain starts, if the route says.
---@param route sgbl.Route
---@param model sgbl.Model
---@param chain integer
---@param seed sgbl.Seed the chain's
---@return sgbl.Array?
function routes.start(route, model, chain, seed)
  if route.kernel then
    return pilot.start(model, route.kernel, new_rng(seeds.child(seed, "start")))
  end
  local given = route.starts and route.starts[chain]
  if given or not route.fit then
    return given
  end
  local x = route.fit:original(route.fit:draw(new_rng(seeds.child(seed, "start"))))
  return find_fault(model, x) and route.fit:original(route.fit.origin) or x
end

return routes
