---The directions in which the data vary far more than by chance, which a chosen penalty spares.
---
---Clusters lie apart along them. A penalty there draws the modes together, and the fit then keeps
---the means right by giving the outer ones too large a share. A held-out likelihood hardly shows
---that, and so few directions cannot overfit.
local RowSet = require("sgbl.rbm.row_set")
local arrays = require("sgbl.array")
local model = require("sgbl.rbm.model")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")

---Such a direction has this many times the variance of the widest among independent columns.
local LEAST_EXCESS, RANDOM_DIRECTIONS = 3, 32

---@param own sgbl.RbmModel
---@param data sgbl.Array
---@param chosen table the checked options of the fit
---@param sd? sgbl.Array of Gaussian units
---@return sgbl.Array? axes orthonormal columns, with a row for each row of the weights
---@return number variance along the widest direction
return function(own, data, chosen, sd)
  local rng, inputs = new_rng(seeds.child(chosen.seed, "axes")), model.inputs(own)
  local weights = chosen.row_weights and arrays.vector(chosen.row_weights) or arrays.ones(data.rows)
  local set = RowSet.new(model.as_inputs(own, data, sd), weights)
  local axes, variances = set:principal_axes(rng)

  local scores = set:project(set.rows, rng:normal(inputs, RANDOM_DIRECTIONS))
  local usual = scores:emul(scores):mean({ over = "columns" }):dot(set.weights) / inputs
  -- The edge of the Marchenko-Pastur law.
  local by_chance = usual * (1 + math.sqrt(inputs / set.size)) ^ 2
  local main = variances:gt(LEAST_EXCESS * by_chance):find()
  return #main > 0 and axes:columns(main) or nil, variances[1]
end
