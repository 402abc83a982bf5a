---How a wide model of bits is eased into its fit, for as long as plain chains serve.
---
---An L1 penalty that fades out lets the hidden units share out the inputs sooner, and keeps the
---chains mixing. They then bear longer steps, and need few sweeps until late, when the weights of
---the modes are settled. The figures were tried on held-out training rows of MNIST and of a9a.
local mixing = require("sgbl.rbm.mixing")

local easing = {}

---A penalty of one size for all data would hold a model of rare features at zero. So it takes this
---share of what the weights achieve, up to a limit.
local L1_SHARE, MOST_L1, MEASURED_ROWS = 0.08, 0.0025, 64
---Units that enforce a strict rule need long without it, to grow their weights.
local LONGEST_FADE = 2000
---With fewer there is little to share out: on the 123 of a9a, easing cost up to 1.5 nats.
local FEWEST_INPUTS = 350
---Correlations over a probe that are too high, in the first half of the fade and in the second.
local TOO_SLOW_EARLY, TOO_SLOW_LATE = 0.91, mixing.NEARLY_FROZEN
local FIRST_SWEEPS, UNITS_PER_RANK = 2, 4

---Updates between two settings of the penalty.
easing.PERIOD = 10
---Of SSD's rates, and of the bound on a step.
easing.GAINS = { weights = 1.5, visible_bias = 3, hidden_bias = 6 }
easing.BOUND_GAIN = 2

---@param own sgbl.RbmModel
---@param chosen table the checked options of the fit
---@return boolean
function easing.suits(own, chosen)
  local are_bits = own.visible_units == "binary" and own.hidden_units == "binary"
  local has_own_step = chosen.optimizer ~= "ssd" or not chosen.centered or chosen.dropout
  local is_open = chosen.paces_sweeps and chosen.chooses_penalty and not has_own_step
  return are_bits and own.visible >= FEWEST_INPUTS and is_open and not chosen.depth
end

---@param done integer updates
---@param iterations integer in all
---@return number share of the fade that is past; over 1 once it has ended
local function faded_share(done, iterations)
  return done / math.min(iterations, LONGEST_FADE)
end

---The penalty keeps chains from sticking for a while. If they are slow even under it, they will
---stick once it has faded, too late for the fit to recover.
---@param memory number of the chains
---@param done integer updates
---@param iterations integer in all
---@return boolean
function easing.hides_sticking(memory, done, iterations)
  local faded = faded_share(done, iterations)
  return faded < 1 and memory > (faded < 0.5 and TOO_SLOW_EARLY or TOO_SLOW_LATE)
end

---@param hidden integer
---@return number rank of SSD's step
function easing.useful_rank(hidden)
  return hidden / UNITS_PER_RANK
end

---The sum over the hidden units of the covariance of a unit with its field.
---@param parameters sgbl.RbmParameters
---@param rows sgbl.Array
---@return number
local function achievement(parameters, rows)
  local fields = rows * parameters.weights + parameters.hidden_bias
  local chances = fields:sigmoid()
  return (chances - chances:mean({ over = "rows" })):emul(fields):sum() / rows.rows
end

---@param parameters sgbl.RbmParameters
---@param batch sgbl.Array
---@param done integer updates
---@param iterations integer in all
---@return number
function easing.l1(parameters, batch, done, iterations)
  local left = 1 - faded_share(done, iterations)
  local size = left > 0 and parameters.weights:norm(1, { over = "columns" }):sum() or 0
  if size == 0 then
    return 0
  end
  local achieved = achievement(parameters, batch:slice(1, math.min(batch.rows, MEASURED_ROWS)))
  return math.min(L1_SHARE * math.max(achieved, 0) / size, MOST_L1) * left ^ 2
end

---@param needed integer to keep the chains up with the updates
---@param progress number the part of the run that is done
---@return integer
function easing.sweeps(needed, progress)
  return math.floor(FIRST_SWEEPS + (needed - FIRST_SWEEPS) * progress ^ 3 + 0.5)
end

return easing
