---Samples in their true proportions, given the values of some visible units.
---
---Holding units leaves a smaller RBM, which is sampled like any other. That takes too long for each
---of many rows, so these are annealed together along the routes of the whole model, and only those
---that fail its checks get a survey of their own.
local Route = require("sgbl.rbm.route")
local Survey = require("sgbl.rbm.survey")
local arrays = require("sgbl.array")
local join = require("sgbl.base.join")
local log_z = require("sgbl.rbm.log_z")
local new_rng = require("sgbl.rng").rng
local sampling = require("sgbl.rbm.sampling")
local seeds = require("sgbl.seeds")
local visible = require("sgbl.rbm.visible")
local weighted = require("sgbl.rbm.weighted")

---The exact sum is made for each distinct row if it costs this much at most, or all cost little.
local EXACT_COST_PER_ROW = 3e8
---Up to this many distinct rows, and any that is wanted this often, get a survey each.
local FEW = 8
local ROUNDS, FIRST_SWEEPS, FIRST_PARTICLES, FEWEST_EFFECTIVE = 5, 100, 32, 16
local ROWS_AT_ONCE, RELAXING_SWEEPS = 64, 40
---A row's witness may weigh this share of all its particles.
local HEAVIEST_SHARE = 0.3

---@class (private) sgbl.RbmClampJob
---@field caller string
---@field models sgbl.RbmModel[]
---@field samples sgbl.Array which begin as the held values
---@field held sgbl.Array of 0 and 1, like the samples
---@field seed sgbl.Seed

---@param own sgbl.RbmModel
---@param free sgbl.Array
---@return sgbl.RbmModel whose visible layer has those columns alone
local function layer_of(own, free)
  local smaller = join(own, { visible = #free })
  smaller.names, smaller.levels, smaller.column_units = nil, nil, nil
  if not own.runs then
    return smaller
  end
  local all, kinds = visible.kinds(own), {}
  for place, column in ipairs(free) do
    kinds[place] = all[column]
  end
  return visible.describe(smaller, kinds)
end

---The RBM over the free units.
---@param own sgbl.RbmModel
---@param values sgbl.Array
---@param held sgbl.Array
---@return sgbl.RbmModel
local function given(own, values, held)
  local free, parameters = held:eq(0):find(), own.parameters
  local is_held = visible.by_input(own, held)
  local row = visible.as_inputs(own, values:copy():reshape(1, #values), own.visible_sd)
  local inputs, kept = row:to("double")[1]:emul(is_held), is_held:eq(0):find()
  return join(layer_of(own, free), {
    visible_sd = own.visible_sd and own.visible_sd:take(kept),
    parameters = join(parameters, {
      weights = parameters.weights:take(kept),
      visible_bias = parameters.visible_bias:take(kept),
      hidden_bias = parameters.hidden_bias + (inputs:reshape(1, #inputs) * parameters.weights)[1],
    }),
  })
end

---Fills in rows that hold the same values.
---@param job sgbl.RbmClampJob
---@param rows integer[]
---@param effort sgbl.LogZEffort
local function fill_alike(job, rows, effort)
  local values, held = job.samples[rows[1]], job.held[rows[1]]
  local free, models = held:eq(0):find(), {}
  local last = given(job.models[#job.models], values, held)
  for index = 1, log_z.exact_cost(last) > effort.exact_cost and #job.models - 1 or 0 do
    models[index] = given(job.models[index], values, held)
  end
  table.insert(models, last)
  local options = { seed = seeds.child(job.seed, "row", rows[1]) }
  local drawn = sampling.draw(job.caller, models, #rows, options, effort):to("double")
  for index, row in ipairs(rows) do
    local target, source = job.samples[row], drawn[index]
    for place, unit in ipairs(free) do
      target[unit] = source[place]
    end
  end
end

---@class (private) sgbl.RbmClampRound
---@field particles integer for each row, on each route
---@field sweeps integer

---The log weights of clamped particles, as the pool weighs its own.
---@param pool sgbl.RbmPool
---@param round sgbl.RbmClampRound
---@param states sgbl.Array
---@param held sgbl.Array
---@param known table<sgbl.RbmLane, sgbl.Array> the estimates of the lane that they came by
---@return sgbl.Array
local function weigh(pool, round, states, held, known)
  return pool:weigh(function(lane)
    return known[lane] or pool:go_back(lane.route, states, round.sweeps, held)
  end, round.particles)
end

---Anneals particles for each row along every route, and one witness back.
---@param job sgbl.RbmClampJob
---@param pool sgbl.RbmPool
---@param rows sgbl.Array
---@param round sgbl.RbmClampRound
---@param unsure integer[] gets the rows that fail the checks
local function fill_together(job, pool, rows, round, unsure)
  local caller, own, particles = job.caller, pool.own, round.particles
  local starts, held = job.samples:take(rows), job.held:take(rows)
  local witnesses = Route.relax(caller, own, starts, RELAXING_SWEEPS, pool:next_seed(), held)
  local witness_weights = weigh(pool, round, witnesses, held, {})

  local copies = rows:take(arrays.range(0, particles * #rows - 1) // particles + 1)
  local ends, log_weights = {}, {}
  for index, lane in ipairs(pool.lanes) do
    local trip = { sweeps = round.sweeps, seed = pool:next_seed(), clamp = job.held:take(copies) }
    ends[index] = Route.relax(caller, own, job.samples:take(copies), 0, trip.seed)
    local known = { [lane] = lane.route:travel(ends[index], trip) }
    log_weights[index] =
      weigh(pool, round, ends[index], trip.clamp, known):reshape(#rows, particles)
  end

  local by_row, rng = arrays.concat(log_weights, { over = "columns" }), new_rng(pool:next_seed())
  for index, row in ipairs(rows) do
    local own_weights = by_row[index]
    local is_covered = witness_weights[index] - own_weights:logsumexp() <= math.log(HEAVIEST_SHARE)
    if is_covered and weighted.effective_count(own_weights) >= FEWEST_EFFECTIVE then
      local place = weighted.resample(own_weights, 1, rng)[1] - 1
      local first = (index - 1) * particles + place % particles + 1
      local drawn = ends[place // particles + 1]:slice(first, first):to("double")[1]
      local target, mask = job.samples[row], job.held[row]
      target:assign(target:emul(mask) + drawn:emul(1 - mask))
    else
      table.insert(unsure, row)
    end
  end
end

---@param job sgbl.RbmClampJob
---@param rows integer[]
---@return integer[] unsure the rows that are still to be filled
local function fill_many(job, rows)
  local survey = Survey.new(job.caller, job.models, { seed = job.seed, data = job.samples })
  local is_trusted = survey:refine("squares", function(pool)
    return FEWEST_EFFECTIVE / pool.effective_particles
  end, log_z.QUICK.most_sweeps)
  for done = 0, is_trusted and ROUNDS - 1 or -1 do
    local round = { particles = FIRST_PARTICLES << done // 2, sweeps = FIRST_SWEEPS << done }
    local unsure = {}
    for first = 1, #rows, ROWS_AT_ONCE do
      local some = { table.unpack(rows, first, math.min(first + ROWS_AT_ONCE - 1, #rows)) }
      fill_together(job, survey.pool, arrays.vector(some), round, unsure)
    end
    rows = unsure
  end
  return rows
end

---The rows with a free unit, in groups that hold the same units at the same values.
---@param job sgbl.RbmClampJob
---@return integer[][]
local function group_rows(job)
  local groups, by_key = {}, {}
  for row = 1, job.samples.rows do
    local held, parts = job.held[row], {}
    for index, unit in ipairs(held:find()) do
      parts[index] = string.pack("jd", unit, job.samples:get(row, unit))
    end
    local key = table.concat(parts)
    if #parts < #held and not by_key[key] then
      by_key[key] = {}
      table.insert(groups, by_key[key])
    end
    if by_key[key] then
      table.insert(by_key[key], row)
    end
  end
  return groups
end

---Draws the free units of each row, in place.
---@param job sgbl.RbmClampJob
return function(job)
  local groups, own, many = group_rows(job), job.models[#job.models], {}
  local affordable = math.max(log_z.THOROUGH.exact_cost / math.max(#groups, 1), EXACT_COST_PER_ROW)
  local effort = join(log_z.THOROUGH, { exact_cost = affordable })
  for _, rows in ipairs(groups) do
    local free = job.held[rows[1]]:eq(0):find()
    local is_small = log_z.exact_cost(layer_of(own, free)) <= affordable
    if is_small or #groups <= FEW or #rows >= FEW then
      fill_alike(job, rows, effort)
    else
      table.move(rows, 1, #rows, #many + 1, many)
    end
  end
  for _, row in ipairs(#many > 0 and fill_many(job, many) or {}) do
    fill_alike(job, { row }, effort)
  end
end
