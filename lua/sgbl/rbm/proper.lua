---Keeps Z finite in training, where both layers have real units. Let A be the weights of the
---Gaussian inputs, over the root of each hidden unit's least precision. Z is finite while the
---singular values of A are below 1.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local units = require("sgbl.rbm.units")
local visible = require("sgbl.rbm.visible")

local proper = {}

---For each squared singular value s, the loss gains -barrier / 2 log(1 - s), less the terms in s
---and s^2, so that weak couplings are left alone. The likelihood of Gaussian hidden units has such
---a logarithm itself, but that of others may rise right up to the limit. Long steps need a wide
---berth. It narrows with them, down to the kind's `least_barrier`.
local WIDEST_BARRIER = 0.12
---Near a singular value of 1 a chain needs about 1 / (1 - value^2) sweeps to forget its start.
local LARGEST_COUPLING = 0.997

local BY_ROW, TRANSPOSED = { over = "rows" }, { transpose_a = true }

---@param own sgbl.RbmModel
---@return sgbl.Array coupling A, with a row of zeros for each discrete input
---@return sgbl.Array least of each hidden unit's precisions
local function coupling_of(own)
  local least = units.least_precisions(own)
  local is_real = visible.real_inputs(own):as_column()
  return own.parameters.weights:emul(is_real):ediv(least:sqrt()), least
end

---@param own sgbl.RbmModel
---@param gradient sgbl.RbmParameters which gets that of the barrier added
---@param pace number the steps' length, as a share of the first
function proper.add_barrier(own, gradient, pace)
  local coupling, least = coupling_of(own)
  local gram = arrays.product(coupling, coupling, TRANSPOSED)
  local barrier = math.max(pace * WIDEST_BARRIER, assert(units.hidden(own).least_barrier))
  local slopes = coupling * (arrays.eye(own.hidden) - gram):solve(gram * gram):scale(barrier)
  gradient.weights:add_scaled(1, slopes:ediv(least:sqrt()))
  local by_precision = slopes:emul(coupling):sum(BY_ROW):ediv(least)
  for _, shape in ipairs(units.hidden(own).shapes) do
    if shape.is_precision then
      local is_least = own.parameters[shape.name]:eq(least):to("double")
      gradient[shape.name]:add_scaled(-0.5, by_precision:emul(is_least))
      by_precision = by_precision:emul(1 - is_least)
    end
  end
end

---Cuts any singular value that a step has carried past the barrier. The mean fields stay in place.
---@param caller string
---@param own sgbl.RbmModel
---@param means { visible: sgbl.Array, hidden: sgbl.Array }
function proper.enforce(caller, own, means)
  if call(caller, "is_coupling_below", own, { limit = LARGEST_COUPLING }) then
    return
  end
  local coupling, least = coupling_of(own)
  local left, values, right = coupling:svd()
  local excess = (values - LARGEST_COUPLING):clamp(0, math.huge)
  local cut = (left:emul(excess) * right):emul(least:sqrt())
  cut = cut:emul(visible.real_inputs(own):as_column())
  local parameters = own.parameters
  parameters.weights:add_scaled(-1, cut)
  parameters.visible_bias:add_scaled(1, cut * means.hidden)
  parameters.hidden_bias:add_scaled(1, arrays.product(cut, means.visible, TRANSPOSED))
end

return proper
