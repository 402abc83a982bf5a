---The last step of a fit whose chains mix badly: the hidden biases move until true samples give
---each mode the share that it has among the data.
---
---Training leaves the shares a little off, since a likelihood hardly feels them. The data first
---settle into the model's modes, so that the shares alone make them differ from the samples.
local Route = require("sgbl.rbm.route")
local arrays = require("sgbl.array")
local batches_of = require("sgbl.batches").batches
local call = require("sgbl.rbm.call")
local log_z = require("sgbl.rbm.log_z")
local reservoir = require("sgbl.rbm.reservoir")
local seeds = require("sgbl.seeds")
local units = require("sgbl.rbm.units")
local weighted = require("sgbl.rbm.weighted")

local ROWS, SETTLING_SWEEPS, MOST_ROUNDS, NEWTON_STEPS = 4000, 20, 12, 12
---Samples of a family of sequences are dear, so they are few and rough. A shift that changes the
---free energy by less than this sd is then mostly their noise.
local FAMILY_ROWS, FAMILY_NOISE = 1000, 0.7
---The precision of a normal prior on each bias's shift, which keeps it from fitting noise.
local PRECISION = 40
---Samples tell nothing of a model far from theirs. Past this sd of the change in free energy, or
---this share of effective ones, new samples are needed.
local LARGEST_CHANGE, FEWEST_EFFECTIVE_SHARE = 2, 0.3

local BY_ROW, TRANSPOSED = { over = "rows" }, { transpose_a = true }

---The shift of the biases that reweighs the samples to the means of the data, to first order.
---@param drawn sgbl.Array the samples' features
---@param settled sgbl.Array the data's
---@param effective number of the samples
---@return sgbl.Array shift
---@return boolean is_whole
local function find_shift(drawn, settled, effective)
  local target, ridge = settled:mean(BY_ROW), PRECISION / effective
  local both, shift = arrays.concat({ drawn, settled }), arrays.zeros(drawn.cols)
  for _ = 1, NEWTON_STEPS do
    local weights = (drawn * shift):softmax()
    local means = arrays.product(drawn, weights, TRANSPOSED)
    local spread = (drawn - means):emul(weights:sqrt():as_column())
    local curvature = arrays.product(spread, spread, TRANSPOSED) + ridge * arrays.eye(#shift)
    local step = curvature:solve(target - means - ridge * shift)
    shift:add_scaled(math.min(LARGEST_CHANGE / 4 / (both * step):sd(), 1), step)
    local effective_share = weighted.effective_count(drawn * shift) / drawn.rows
    if (both * shift):sd() > LARGEST_CHANGE or effective_share < FEWEST_EFFECTIVE_SHARE then
      return shift, false
    end
  end
  return shift, true
end

---@param phase sgbl.RbmNegativePhase
---@param tolerance? number
return function(phase, tolerance)
  local caller, own, chosen = phase.caller, phase.own, phase.chosen
  local count = chosen.is_family and FAMILY_ROWS or ROWS
  local rows = batches_of(phase.data, {
    batch_size = count,
    drop_last = count <= phase.data.rows,
    row_weights = chosen.row_weights,
    seed = seeds.child(chosen.seed, "shares"),
  }):next()
  -- Rough samples serve until the shares are near, and for a trial's score after that too.
  local is_near = phase.trajectory ~= nil
  for round = 1, MOST_ROUNDS do
    local seed = seeds.child(chosen.seed, "shares", round)
    -- Between two layers of real units, better samples would take many times as long as the fit.
    local is_dear = units.are_both_real(own) or chosen.is_family
    local effort = is_near and not is_dear and log_z.QUICK or log_z.ROUGH
    local samples, effective = reservoir.draw(caller, phase, own, count, seed, effort)
    if not (samples and effective) then
      return
    end
    local settled = Route.relax(caller, own, rows, SETTLING_SWEEPS, seeds.child(seed, "data"))
    local drawn = call(caller, "transform", own, samples):to("double")
    local wanted = call(caller, "transform", own, settled):to("double")
    if (drawn:mean(BY_ROW) - wanted:mean(BY_ROW)):norm("max") < (tolerance or 0) then
      return
    end
    local shift, is_whole = find_shift(drawn, wanted, math.min(effective, count))
    if chosen.is_family and is_whole and (drawn * shift):sd() < FAMILY_NOISE then
      return
    end
    own.parameters.hidden_bias:add_scaled(1, shift)
    if is_whole and (is_near or chosen.is_trial) then
      return
    end
    is_near = is_whole
  end
end
