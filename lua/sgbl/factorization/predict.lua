---Predictions of a fitted factorization, for codes of users and items in which 0 is unseen.
local SAMPLERS = require("sgbl.factorization.fitted").SAMPLERS
local array = require("sgbl.array")
local native = require("sgbl.native.factorization")

local predict = {}

---The mean and variance of each expected rating, and the mean variance of its noise.
---@param fit sgbl.FittedFactors
---@param users sgbl.Array
---@param items sgbl.Array
---@return sgbl.Array, sgbl.Array, sgbl.Array
local function moments(fit, users, items)
  local sum, squares = array.zeros(#users), array.zeros(#users)
  local noise = array.zeros(1 + #fit.users)
  for _, draw in ipairs(fit.draws) do
    local means, variances = native.predict(users, items, draw)
    sum:add_scaled(1, means)
    squares:add_scaled(1, variances):add_scaled(1, means:emul(means, { out = means }))
    noise:add_scaled(1, draw.noise_sds:to("double") ^ 2)
  end
  local count = #fit.draws
  local mean = sum / count
  local variance = array.maximum(squares / count - mean ^ 2, 0)
  return mean, variance, noise:take(users + 1) / count
end

---@param fit sgbl.FittedFactors
---@param users sgbl.Array
---@param items sgbl.Array
---@param options { level: number, include_noise: boolean }
---@return sgbl.RatingPrediction unclipped
function predict.pairs(fit, users, items, options)
  local mean, variance, noise = moments(fit, users, items)
  local result = { mean = mean * fit.scale + fit.center, is_seen = users:gt(0) & items:gt(0) }
  if SAMPLERS[fit.method] then
    result.sd = (options.include_noise and variance + noise or variance):sqrt() * fit.scale
    local reach = native.reach(options.level) * result.sd
    result.lower, result.upper = result.mean - reach, result.mean + reach
  end
  return result
end

---Holds a prediction to the range of the training ratings. Likes give a score, which has none.
---@param fit sgbl.FittedFactors
---@param prediction sgbl.RatingPrediction changed in place
---@return sgbl.RatingPrediction
function predict.clip(fit, prediction)
  for _, name in ipairs(fit.method == "als" and {} or { "mean", "lower", "upper" }) do
    prediction[name] = prediction[name] and prediction[name]:clamp(fit.lowest, fit.highest)
  end
  return prediction
end

---@param values sgbl.Array
---@return number
function predict.standard_error(values)
  return #values > 1 and values:sd() / math.sqrt(#values) or 0 / 0
end

---@param prediction sgbl.RatingPrediction
---@param truth sgbl.Array
---@return table the fields of an sgbl.RatingScore that only ratings have
function predict.score(prediction, truth)
  local errors = prediction.mean - truth
  local rmse = math.sqrt((errors ^ 2):mean())
  local score = {
    rmse = rmse,
    rmse_stderr = rmse > 0 and predict.standard_error(errors ^ 2) / (2 * rmse) or 0,
    mae = errors:abs():mean(),
  }
  if prediction.sd then
    score.coverage = (truth:ge(prediction.lower) & truth:le(prediction.upper)):mean()
    score.width = (prediction.upper - prediction.lower):mean()
  end
  return score
end

return predict
