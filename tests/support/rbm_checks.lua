-- Assertions that the RBM's specs share.
local assert = require("luassert")
local oracle = require("support.rbm_oracle")

local checks = {}

checks.PARAMETERS = { "weights", "visible_bias", "hidden_bias" }

local DEFAULT_KERNEL = sgbl.rbm.kernel()

-- The kernels that this processor runs.
checks.KERNELS = require("sgbl.native.simd").targets()

-- Wraps a test so that it runs on each kernel, with the same draws from math.random.
function checks.on_each_kernel(test)
  return function()
    for _, kernel in ipairs(checks.KERNELS) do
      math.randomseed(1)
      sgbl.rbm.kernel(kernel)
      local ok, problem = pcall(test)
      sgbl.rbm.kernel(DEFAULT_KERNEL)
      if not ok then
        error(("on the %s kernel: %s"):format(kernel, tostring(problem)), 0)
      end
    end
  end
end

local function flatten(value, list)
  if type(value) == "number" then
    list[#list + 1] = value
  elseif type(value) == "table" and value.weights then
    for _, name in ipairs(checks.PARAMETERS) do
      flatten(value[name], list)
    end
    for _, name in ipairs(oracle.SHAPES.drelu) do
      flatten(value[name] or {}, list)
    end
  else
    for _, entry in ipairs(value) do
      flatten(entry, list)
    end
  end
  return list
end

-- The values of a number, a nested list, an array, or anything with an RBM's parameters.
function checks.values(value)
  return flatten(value, {})
end

-- The tolerance is relative for values beyond 1.
function checks.near(expected, actual, tolerance)
  expected, actual = checks.values(expected), checks.values(actual)
  assert.equal(#expected, #actual)
  assert.is_true(#expected > 0)
  for index, value in ipairs(expected) do
    local is_near = math.abs(actual[index] - value) <= tolerance * math.max(1, math.abs(value))
    if not is_near then
      error(("value %d: expected %.17g, got %.17g"):format(index, value, actual[index]), 2)
    end
  end
end

function checks.identical(expected, actual)
  checks.near(expected, actual, 0)
end

function checks.within_errors(expected, actual, stderr, errors)
  local is_near = math.abs(actual - expected) <= (errors or 5) * stderr
  if not is_near then
    error(
      ("expected %.8g, got %.8g with a standard error of %.3g"):format(expected, actual, stderr),
      2
    )
  end
end

function checks.fails(text, action, ...)
  local ok, problem = pcall(action, ...)
  assert.is_false(ok, "expected an error with: " .. text)
  assert.matches(text, problem, 1, true)
end

local function count_states(model, samples)
  local values = oracle.visible_values(model, 1)
  local digits = (samples:to("double") - values[1]) / (values[2] - values[1])
  local places = oracle.tabulate(model.visible, function(unit)
    return (#values) ^ (unit - 1)
  end)
  local counts = {}
  for _, code in ipairs(digits * sgbl.vector(places)) do
    counts[code + 1] = (counts[code + 1] or 0) + 1
  end
  return counts
end

-- Pearson's statistic with rare states pooled, as a normal deviate by way of its cube root.
local function frequency_deviate(model, samples, chances)
  local counts, statistic, degrees = count_states(model, samples), 0, -1
  local seen, expected, remaining = 0, 0, samples.rows
  for index, chance in ipairs(chances) do
    if chance < 1e-12 and counts[index] then
      return math.huge
    end
    seen, expected = seen + (counts[index] or 0), expected + chance * samples.rows
    remaining = remaining - chance * samples.rows
    if expected >= 20 and remaining >= 20 or index == #chances then
      statistic, degrees = statistic + (seen - expected) ^ 2 / expected, degrees + 1
      seen, expected = 0, 0
    end
  end
  assert.is_true(degrees >= 1, "one state holds all the mass, so this would test nothing")
  local variance = 2 / (9 * degrees)
  return ((statistic / degrees) ^ (1 / 3) - (1 - variance)) / math.sqrt(variance)
end

-- The worst of the first two moments of two real units, in standard errors.
local function moment_deviate(samples, states, chances)
  local worst = 0
  for _, powers in ipairs({ { 1, 0 }, { 0, 1 }, { 2, 0 }, { 1, 1 }, { 0, 2 } }) do
    local moments = oracle.expectation(states, chances, function(v)
      local value = v[1] ^ powers[1] * v[2] ^ powers[2]
      return { value, value * value }
    end)
    local mean = (samples:column(1) ^ powers[1]):dot(samples:column(2) ^ powers[2]) / samples.rows
    local stderr = math.sqrt((moments[2] - moments[1] ^ 2) / samples.rows)
    local deviate = math.abs(mean - moments[1]) / (stderr + 1e-9)
    worst = deviate <= worst and worst or deviate
  end
  return worst
end

-- How far independent samples are from these chances of the oracle's states, in standard errors.
function checks.deviate(model, samples, chances)
  if model.visible_sd then
    return moment_deviate(samples, oracle.visible_states(model), chances)
  end
  return frequency_deviate(model, samples, chances)
end

-- The default chances are the model's own.
function checks.drawn_from(model, samples, chances)
  local deviate = checks.deviate(model, samples, chances or select(2, oracle.distribution(model)))
  assert.is_true(deviate < 5, ("the samples are %.1f standard errors off"):format(deviate))
end

-- Keeps warnings off the terminal until the result is closed. They stay in the results' lists.
function checks.silence()
  local log = require("sgbl.log")
  local info = log.info
  log.info = function() end
  return setmetatable({}, {
    __close = function()
      log.info = info
    end,
  })
end

return checks
