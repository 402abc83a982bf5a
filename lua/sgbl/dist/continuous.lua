---Families of one real number. The functions named here are in src/prob/density_functions.c.
local arrays = require("sgbl.array")
local map = require("sgbl.trace.elementwise").map
local ranges = require("sgbl.dist.ranges")

local LOG_SQRT_TWO_PI = 0.5 * math.log(2 * math.pi)

local MEAN, SD = { "mean", ranges.real }, { "sd", ranges.positive }
local LOCATION, SCALE = { "location", ranges.real }, { "scale", ranges.positive }
local SHAPE, RATE = { "shape", ranges.positive }, { "rate", ranges.positive }

---@type table<string, any>
local families = {}

---@param location any
---@param scale any
---@param draws sgbl.Array
---@return sgbl.Array
local function shifted(location, scale, draws)
  return draws:emul(scale) + location
end

families.normal = {
  parameters = { MEAN, SD },
  support = ranges.real,
  pieces = function(x, mean, sd)
    return { map("normal", x, mean, sd), -map("log", sd), -LOG_SQRT_TWO_PI }
  end,
  log_cdf = function(x, is_upper, mean, sd)
    local z = map("standardize", x, mean, sd)
    return map("log_normal_cdf", is_upper and -z or z)
  end,
  draw = function(rng, count, mean, sd)
    return shifted(mean, sd, rng:normal(count))
  end,
}

families.student_t = {
  parameters = { { "degrees", ranges.positive }, LOCATION, SCALE },
  support = ranges.real,
  pieces = function(x, degrees, location, scale)
    local kernel = map("student_t", map("standardize", x, location, scale), degrees)
    return { kernel, map("student_t_constant", degrees), -map("log", scale) }
  end,
  draw = function(rng, count, degrees, location, scale)
    return shifted(location, scale, rng:student_t(degrees, count))
  end,
}

families.cauchy = {
  parameters = { LOCATION, SCALE },
  support = ranges.real,
  pieces = function(x, location, scale)
    return families.student_t.pieces(x, 1, location, scale)
  end,
  draw = function(rng, count, location, scale)
    return families.student_t.draw(rng, count, 1, location, scale)
  end,
}

---The positive half of a symmetric family, whose last two parameters are location and scale.
---@param whole table
---@return table
local function half_of(whole)
  local function centered(...)
    local arguments = { ... }
    table.insert(arguments, #arguments, 0)
    return table.unpack(arguments)
  end
  local parameters = { table.unpack(whole.parameters) }
  table.remove(parameters, #parameters - 1)
  return {
    parameters = parameters,
    support = ranges.nonnegative,
    pieces = function(x, ...)
      local pieces = whole.pieces(x, centered(...))
      return table.move({ map("at_least", x, 0), math.log(2) }, 1, 2, #pieces + 1, pieces)
    end,
    draw = function(rng, count, ...)
      return whole.draw(rng, count, centered(...)):abs()
    end,
  }
end

families.half_normal = half_of(families.normal)
families.half_student_t = half_of(families.student_t)
families.half_cauchy = half_of(families.cauchy)

families.laplace = {
  parameters = { LOCATION, SCALE },
  support = ranges.real,
  pieces = function(x, location, scale)
    return { -map("abs", map("standardize", x, location, scale)), -map("log", 2 * scale) }
  end,
  draw = function(rng, count, location, scale)
    return shifted(location, scale, rng:exponential(1, count) - rng:exponential(1, count))
  end,
}

families.log_normal = {
  parameters = { MEAN, SD },
  support = ranges.positive,
  pieces = function(x, mean, sd)
    return { map("log_normal", x, mean, sd), -map("log", sd), -LOG_SQRT_TWO_PI }
  end,
  log_cdf = function(x, is_upper, mean, sd)
    return families.normal.log_cdf(map("log", map("maximum", x, 0)), is_upper, mean, sd)
  end,
  draw = function(rng, count, mean, sd)
    return families.normal.draw(rng, count, mean, sd):exp()
  end,
}

families.exponential = {
  parameters = { RATE },
  support = ranges.nonnegative,
  pieces = function(x, rate)
    return { map("exponential", x, rate), map("log", rate) }
  end,
  log_cdf = function(x, is_upper, rate)
    local log_survival = map("multiply", -rate, map("maximum", x, 0))
    return is_upper and log_survival or map("log", -map("expm1", log_survival))
  end,
  draw = function(rng, count, rate)
    return rng:exponential(rate, count)
  end,
}

---log(rate^shape / Gamma(shape)), which is not finite unless both are positive.
---@param shape sgbl.Value
---@param rate sgbl.Value
---@return sgbl.Value
local function gamma_constant(shape, rate)
  local log_gamma = map("lgamma", shape) - map("at_least", shape, 0)
  return map("multiply", shape, map("log", rate)) - log_gamma
end

families.gamma = {
  parameters = { SHAPE, RATE },
  support = ranges.positive,
  pieces = function(x, shape, rate)
    return {
      map("times_log", shape - 1, x),
      map("exponential", x, rate),
      gamma_constant(shape, rate),
    }
  end,
  draw = function(rng, count, shape, rate)
    return rng:gamma(shape, rate, count)
  end,
}

families.inverse_gamma = {
  parameters = { SHAPE, SCALE },
  support = ranges.positive,
  pieces = function(x, shape, scale)
    return { map("inverse_gamma", x, shape, scale), gamma_constant(shape, scale) }
  end,
  draw = function(rng, count, shape, scale)
    return 1 / rng:gamma(shape, scale, count)
  end,
}

families.beta = {
  parameters = { { "a", ranges.positive }, { "b", ranges.positive } },
  support = ranges.fraction,
  pieces = function(x, a, b)
    return {
      map("times_log", a - 1, x),
      map("times_log_complement", b - 1, x),
      -map("log_beta", a, b),
    }
  end,
  draw = function(rng, count, a, b)
    return rng:beta(a, b, count)
  end,
}

families.uniform = {
  parameters = { { "low", ranges.real }, { "high", ranges.real } },
  support = ranges.real,
  pieces = function(x, low, high)
    return { map("at_least", x, low), map("at_least", high, x), -map("log", high - low) }
  end,
  draw = function(rng, count, low, high)
    return shifted(low, arrays.sub(high, low), rng:uniform(count))
  end,
}

return families
