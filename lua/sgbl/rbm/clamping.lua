---Samples in their true proportions, given the values of some visible units.
---
---Holding units leaves a smaller RBM, which is sampled like any other. That takes too long for each
---of many rows, so their free units are drawn as missing values are, and only rows that fail the
---checks there get a survey of their own.
local arrays = require("sgbl.array")
local holes = require("sgbl.rbm.holes")
local join = require("sgbl.base.join")
local log_z = require("sgbl.rbm.log_z")
local sampling = require("sgbl.rbm.sampling")
local seeds = require("sgbl.seeds")
local visible = require("sgbl.rbm.visible")

---The exact sum is made for each distinct row if it costs this much at most, or all cost little.
local EXACT_COST_PER_ROW = 3e8
---Up to this many distinct rows, and any that is wanted this often, get a survey each.
local FEW = 8
---It bounds the effort on a row, which is done once it has 16 effective particles.
local TOLERANCE = 0.02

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

---@param job sgbl.RbmClampJob
---@param rows sgbl.Array
---@return sgbl.Array unsure the rows that are still to be filled
local function fill_many(job, rows)
  local known = arrays.where(job.held:take(rows):eq(1), job.samples:take(rows), 0 / 0)
  local drawn, errors = holes.draw(
    job.caller,
    job.models[#job.models],
    known,
    { seed = job.seed, tolerance = TOLERANCE }
  )
  job.samples[rows] = drawn
  return rows:take(errors:gt(1))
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
  local groups, many = group_rows(job), {}
  local affordable = math.max(log_z.THOROUGH.exact_cost / math.max(#groups, 1), EXACT_COST_PER_ROW)
  local effort = join(log_z.THOROUGH, { exact_cost = affordable })
  for _, rows in ipairs(groups) do
    if #groups <= FEW or #rows >= FEW then
      fill_alike(job, rows, effort)
    else
      table.move(rows, 1, #rows, #many + 1, many)
    end
  end
  for _, row in ipairs(#many > 0 and fill_many(job, arrays.vector(many)) or {}) do
    fill_alike(job, { math.floor(row) }, effort)
  end
end
