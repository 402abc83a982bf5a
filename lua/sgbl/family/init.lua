---Exponential families, whose members are values that can be multiplied and divided: the
---approximations of variational Bayes and expectation propagation. `sgbl.dist` is for writing models.
local check = require("sgbl.check")
local fitting = require("sgbl.family.fitting")
local store = require("sgbl.family.store")

require("sgbl.family.member")

local family = {}

---A table that builds a member when called, and can hold `fit`.
---@param name string
---@return any
local function constructor(name)
  return setmetatable({}, {
    __call = function(_, options)
      return store.build("sgbl.family." .. name, require("sgbl.family." .. name), options)
    end,
    __tostring = function()
      return ("the %s family"):format(name)
    end,
  })
end

---@class sgbl.NormalOptions
---@field mean? sgbl.Operand with one of `covariance`, `variance` and `second_moment`
---@field covariance? sgbl.Operand a positive definite matrix
---@field variance? sgbl.Operand a vector or a number, for a diagonal member
---@field second_moment? sgbl.Operand the mean of x x', or a vector of the means of x^2
---@field precision? sgbl.Operand a symmetric matrix, or a vector for a diagonal member; with `shift`
---@field shift? sgbl.Operand the precision times the mean

---A normal member, full or diagonal, with density exp(shift . x - x' precision x / 2 - A).
---`normal.fit(draws, { diagonal =, unbiased_precision =, row_weights = })` gives the one with the
---draws' mean and sample covariance, or with a precision that is unbiased for independent draws.
---```lua
---local g = sgbl.family.normal({ mean = { 0, 1 }, covariance = { { 2, 1 }, { 1, 3 } } })
---local site = sgbl.family.normal({ precision = { 0.1, 0.2 }, shift = { 0, 1 } })
---print(g / site, sgbl.family.normal.fit(g:sample({ count = 100, seed = 1 })))
---```
---@param options sgbl.NormalOptions
---@return sgbl.Member
family.normal = constructor("normal")

---@param draws sgbl.Draws|sgbl.Values
---@param options? { diagonal?: boolean, unbiased_precision?: boolean, row_weights?: sgbl.Values }
---@return sgbl.Member
function family.normal.fit(draws, options)
  return fitting(require("sgbl.family.normal"), draws, options, {
    diagonal = { check.boolean, default = false },
    unbiased_precision = { check.boolean, default = false },
  })
end

return family
