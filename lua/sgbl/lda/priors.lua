---The Dirichlet priors of a topic model, and which of them a fit may learn. A model notes the
---values that sgbl set as `automatic`, so any other was given, or written later, by the user.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local deep_copy = require("sgbl.base.deep_copy")

local priors = {}

---@param topics integer
---@return { alpha: number, eta: number }
function priors.usual(topics)
  return { alpha = 1 / topics, eta = 0.5 / math.sqrt(topics) }
end

---@param lda { weights: sgbl.Array, alpha: number|sgbl.Array }
---@return sgbl.Array
function priors.alpha_by_topic(lda)
  local alpha = lda.alpha
  if type(alpha) == "number" then
    return arrays.zeros(lda.weights.cols):fill(alpha)
  end
  return alpha:to("double")
end

---@param lda sgbl.Lda
---@param name "alpha"|"eta"
---@return boolean
function priors.is_free(lda, name)
  local now, set = lda[name], lda.automatic[name]
  if check.is_array(now) and check.is_array(set) then
    return set.is_vector and #now == #set and now:eq(set):all()
  end
  return rawequal(now, set)
end

---@param lda sgbl.Lda
---@param name "alpha"|"eta"
---@param value number|sgbl.Array
function priors.set_learned(lda, name, value)
  lda[name], lda.automatic[name] = value, deep_copy(value)
end

---@param alpha number|sgbl.Array
---@return string
function priors.describe(alpha)
  if type(alpha) == "number" then
    return ("%.3g"):format(alpha)
  end
  return ("%.3g to %.3g"):format(alpha:min(), alpha:max())
end

return priors
