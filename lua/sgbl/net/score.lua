---Accuracy, log loss and calibration of predictions.
local arrays = require("sgbl.array")
local strict = require("sgbl.base.strict")

---How well a net predicts some rows. Each `_stderr` is the standard error over those rows.
---@class sgbl.NetScore
---@field rows integer
---@field log_loss number minus the log probability, or density, of a row's y; the mean, in nats
---@field log_loss_stderr number
---@field calibration_error number the mean gap between `expected` and `observed` in `calibration`
---@field calibration { expected: sgbl.Array, observed: sgbl.Array, rows: sgbl.Array } for classes,
---the confidence and accuracy in each of 15 bins that has rows; for numbers, the coverage of
---central intervals of 10% to 90%
---@field accuracy? number the share of rows whose likeliest class is right
---@field accuracy_stderr? number
---@field rmse? number of Gaussian outputs
---@field coverage? number the share of y inside its central 90% predictive interval
local NetScore = { __name = "sgbl.NetScore", __kind = "table" }
strict.guard(NetScore)

local BINS, LEVELS = 15, 9

---@return string
function NetScore:__tostring()
  local first = self.accuracy
      and ("accuracy %.2f%% +- %.2f"):format(100 * self.accuracy, 100 * self.accuracy_stderr)
    or ("RMSE %.4g, 90%% intervals cover %.1f%%"):format(self.rmse, 100 * self.coverage)
  local text = "%s, log loss %.4f +- %.4f, calibration error %.4f (%d rows)"
  return text:format(first, self.log_loss, self.log_loss_stderr, self.calibration_error, self.rows)
end

---@param values sgbl.Array
---@return number
local function stderr(values)
  return #values > 1 and values:sd() / math.sqrt(#values) or math.huge
end

---@param result table
---@param losses sgbl.Array
---@param points table<string, number[]>
---@return sgbl.NetScore
local function finish(result, losses, points)
  local curve = {}
  for name, list in pairs(points) do
    curve[name] = arrays.vector(list)
  end
  result.rows, result.log_loss, result.log_loss_stderr = #losses, losses:mean(), stderr(losses)
  result.calibration = curve
  result.calibration_error = (curve.observed - curve.expected):abs():dot(curve.rows)
    / curve.rows:sum()
  return setmetatable(result, NetScore)
end

local score = {}

---@param losses sgbl.Array
---@param probabilities sgbl.Array
---@param y sgbl.Array 1 at each row's class
---@return sgbl.NetScore
function score.softmax(losses, probabilities, y)
  local hits = probabilities:argmax({ over = "columns" }):eq(y:argmax({ over = "columns" }))
  local confidence = probabilities:max({ over = "columns" })
  local bins = (confidence * BINS):ceil():clamp(1, BINS)
  local points = { expected = {}, observed = {}, rows = {} }
  for bin = 1, BINS do
    local rows = bins:eq(bin):find()
    if #rows > 0 then
      table.insert(points.expected, confidence:take(rows):mean())
      table.insert(points.observed, hits:take(rows):mean())
      table.insert(points.rows, #rows)
    end
  end
  return finish({ accuracy = hits:mean(), accuracy_stderr = stderr(hits) }, losses, points)
end

---@param losses sgbl.Array
---@param means sgbl.Array
---@param ranks sgbl.Array the predictive probability of a value below y
---@param y sgbl.Array
---@return sgbl.NetScore
function score.gaussian(losses, means, ranks, y)
  local narrowest = (2 * ranks - 1):abs()
  local points = { expected = {}, observed = {}, rows = {} }
  for i = 1, LEVELS do
    points.expected[i], points.rows[i] = i / 10, y.rows
    points.observed[i] = narrowest:le(i / 10):mean()
  end
  local rmse = math.sqrt(((y - means) ^ 2):mean())
  return finish({ rmse = rmse, coverage = points.observed[LEVELS] }, losses, points)
end

return score
