---Samples in the model's true proportions: exact where a layer is small, and otherwise drawn from
---the particles of a survey.
local Route = require("sgbl.rbm.route")
local Survey = require("sgbl.rbm.survey")
local call = require("sgbl.rbm.call")
local check = require("sgbl.check")
local join = require("sgbl.base.join")
local ladder = require("sgbl.rbm.ladder")
local log_z = require("sgbl.rbm.log_z")
local model = require("sgbl.rbm.model")
local units = require("sgbl.rbm.units")
local visible = require("sgbl.rbm.visible")

local sampling = {}

---Samples that come from one particle are parted by this many sweeps.
local PARTING_SWEEPS = 100
local FEWEST_EFFECTIVE = 50

---There are as many effective particles as samples, if the effort allows. Returns nil if the survey
---cannot be trusted.
---@param caller string
---@param models sgbl.RbmModel[] a ladder that ends with the model, or the model alone
---@param count integer
---@param options { seed: sgbl.Seed, data: sgbl.Array? }
---@param effort sgbl.LogZEffort
---@return sgbl.Array? samples
---@return number? effective particles that they were drawn from
function sampling.try(caller, models, count, options, effort)
  local own = models[#models]
  local fallback = log_z.sweeps_before_summing(own)
  if count > 0 and log_z.exact_cost(own) > effort.exact_cost then
    local survey = Survey.new(caller, models, join(options, { samples = count }))
    local allowance = effort.sampling_cost / log_z.sweep_cost(own)
      + effort.sweeps_per_sample * count
    local is_trusted = survey:refine("squares", function(pool)
      local affordable = pool.effective_particles * allowance / pool.spent
      local wanted = math.min(count, math.max(affordable, effort.effective_particles))
      return math.max(wanted, FEWEST_EFFECTIVE) / pool.effective_particles
    end, math.min(effort.most_sweeps + 5 * allowance, fallback))
    if is_trusted then
      local pool, drawn = survey.pool, survey:resample(count)
      local parted = Route.relax(caller, own, drawn, PARTING_SWEEPS, pool:next_seed())
      return parted, pool.effective_particles
    elseif fallback == math.huge then
      return nil
    end
  end
  local samples = model.new_states(own, count)
  if count > 0 then
    call(caller, "draw_exactly", own, samples, { seed = options.seed })
  end
  return samples, math.huge
end

---@param caller string
---@param models sgbl.RbmModel[]
---@param count integer
---@param options { seed: sgbl.Seed, data: sgbl.Array? }
---@param effort? sgbl.LogZEffort
---@return sgbl.Array
function sampling.draw(caller, models, count, options, effort)
  local problem = "the weights of the model's modes could not be found, so no samples can be "
    .. 'trusted. Option "gibbs_steps" gives plain chains, which stay in the mode of their start'
  local samples = sampling.try(caller, models, count, options, effort or log_z.THOROUGH)
  return samples or check.fail(caller, problem) --[[@as sgbl.Array]]
end

---The model's ladder, and last the model with its energy divided by the temperature.
---@param own sgbl.RbmModel
---@param temperature number
---@return sgbl.RbmModel[]
function sampling.models_at(own, temperature)
  local models = ladder.models(own)
  if temperature == 1 then
    return models
  end
  local rung = ladder.rung(own)
  -- A Gaussian unit's sd takes up the root of the temperature.
  local is_real = visible.real_inputs(own)
  local divisors = temperature ^ (1 - is_real / 2)
  rung.weights:assign(rung.weights:ediv(divisors:as_column()))
  rung.visible_bias:assign(rung.visible_bias:ediv(divisors))
  rung.hidden_bias:scale(1 / temperature)
  for _, shape in ipairs(units.hidden(own).shapes) do
    rung[shape.name]:scale(1 / temperature)
  end
  rung.visible_sd = rung.visible_sd and rung.visible_sd:emul(temperature ^ (is_real / 2))
  models[#models == 1 and 1 or #models + 1] = ladder.model(own, rung)
  return models
end

return sampling
