---The user's D, Q and correction, packed as the recipe sampler reads them.
local array = require("sgbl.array")
local check = require("sgbl.check")
local doubles_of = require("sgbl.array.doubles_of")

local NUDGE = 1e-5

---@param value any
---@param z sgbl.Array
---@return any
local function value_at(value, z)
  if type(value) == "function" then
    return value(z:copy())
  end
  return value
end

---A number stands for a multiple of the identity, and a vector for a diagonal.
---@param caller string
---@param name string
---@param value any
---@param size integer
---@return sgbl.Array
local function as_matrix(caller, name, value, size)
  if type(value) == "number" then
    return value * array.eye(size)
  end
  value = doubles_of(check.argument(caller, name, value, check.array))
  local matrix = value.is_vector and array.diag(value) or value
  if matrix.rows ~= size or matrix.cols ~= size then
    local expected = "expected a number, a vector of %d or a %d x %d matrix as %s, got %s"
    check.fail(caller, expected, size, size, size, name, check.describe(value))
  end
  return matrix
end

---@param caller string
---@param options { D: any, Q: any, correction: any }
---@param size integer the parameters and the auxiliary variables
---@return sgbl.Array|fun(z: sgbl.Array): sgbl.Array
return function(caller, options, size)
  local varies = type(options.D) == "function" or type(options.Q) == "function"

  local function matrices_at(z)
    local diffusion = as_matrix(caller, "D", value_at(options.D, z), size)
    return diffusion, as_matrix(caller, "Q", value_at(options.Q, z), size)
  end

  local function sum_column(z, index, shift)
    local shifted = z:copy()
    shifted[index] = z[index] + shift
    local diffusion, curl = matrices_at(shifted)
    return diffusion:column(index) + curl:column(index)
  end

  local function correction_at(z)
    local correction = array.zeros(size)
    if options.correction then
      return correction + value_at(options.correction, z)
    end
    for index = 1, varies and size or 0 do
      local nudge = NUDGE * math.max(1, math.abs(z[index]))
      correction = correction
        + (sum_column(z, index, nudge) - sum_column(z, index, -nudge)) / (2 * nudge)
    end
    return correction
  end

  local function terms_at(z)
    local diffusion, curl = matrices_at(z)
    return array.concat({ diffusion:flatten(), curl:flatten(), correction_at(z) })
  end

  return (varies or type(options.correction) == "function") and terms_at
    or terms_at(array.zeros(size))
end
