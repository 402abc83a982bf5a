-- Integrals over the supports of the exponential families, and the families' sufficient statistics,
-- written without sgbl.family.
local oracle = {}

local STEP = 0.125

-- Trapezoid nodes { x, weight } after a change of variable that makes the integrand die fast.
local function mapped(low, high, map)
  local nodes = {}
  for t = low, high, STEP do
    local x, slope = map(t)
    nodes[#nodes + 1] = { x, slope * STEP }
  end
  return nodes
end

local function line()
  return mapped(-12, 12, function(t)
    return t, 1
  end)
end

local function half_line()
  return mapped(-40, 5, function(t)
    return math.exp(t), math.exp(t)
  end)
end

local function interval()
  return mapped(-3, 3, function(t)
    local up, down = math.exp(t), math.exp(-t)
    local x = 1 / (1 + math.exp(1.5 * (down - up)))
    return x, x * (1 - x) * 1.5 * (up + down)
  end)
end

local function product(nodes, stride, join)
  local pairs_of = {}
  for i = 1, #nodes, stride do
    for j = 1, #nodes, stride do
      local x, factor = join(nodes[i][1], nodes[j][1])
      pairs_of[#pairs_of + 1] = { x, nodes[i][2] * nodes[j][2] * factor * stride ^ 2 }
    end
  end
  return pairs_of
end

local function plane()
  return product(line(), 3, function(x, y)
    return { x, y }, 1
  end)
end

-- For each case: the nodes, and for each natural parameter its statistic, flattened, with the name
-- of the mean parameter that it gives and their ratio.
oracle.cases = {
  normal = {
    nodes = line,
    statistics = {
      shift = {
        "mean",
        1,
        function(x)
          return { x }
        end,
      },
      precision = {
        "second_moment",
        -0.5,
        function(x)
          return { x * x }
        end,
      },
    },
  },
  diagonal = {
    nodes = plane,
    statistics = {
      shift = {
        "mean",
        1,
        function(x)
          return x
        end,
      },
      precision = {
        "second_moment",
        -0.5,
        function(x)
          return { x[1] ^ 2, x[2] ^ 2 }
        end,
      },
    },
  },
  full = {
    nodes = plane,
    statistics = {
      shift = {
        "mean",
        1,
        function(x)
          return x
        end,
      },
      precision = {
        "second_moment",
        -0.5,
        function(x)
          return { x[1] ^ 2, x[1] * x[2], x[1] * x[2], x[2] ^ 2 }
        end,
      },
    },
  },
  gamma = {
    nodes = half_line,
    statistics = {
      exponent = {
        "mean_log",
        1,
        function(x)
          return { math.log(x) }
        end,
      },
      rate = {
        "mean",
        -1,
        function(x)
          return { x }
        end,
      },
    },
  },
  beta = {
    nodes = interval,
    statistics = {
      exponent = {
        "mean_log",
        1,
        function(x)
          return { math.log(x) }
        end,
      },
      complement_exponent = {
        "mean_log_complement",
        1,
        function(x)
          return { math.log(1 - x) }
        end,
      },
    },
  },
  dirichlet = {
    nodes = function()
      return product(interval(), 1, function(u, v)
        return { u, (1 - u) * v, (1 - u) * (1 - v) }, 1 - u
      end)
    end,
    statistics = {
      exponent = {
        "mean_log",
        1,
        function(x)
          return { math.log(x[1]), math.log(x[2]), math.log(x[3]) }
        end,
      },
    },
  },
  bernoulli = {
    nodes = function()
      return { { 0, 1 }, { 1, 1 } }
    end,
    statistics = {
      logit = {
        "probability",
        1,
        function(x)
          return { x }
        end,
      },
    },
  },
  categorical = {
    nodes = function()
      return { { 1, 1 }, { 2, 1 }, { 3, 1 } }
    end,
    statistics = {
      logits = {
        "probabilities",
        1,
        function(x)
          return { x == 1 and 1 or 0, x == 2 and 1 or 0, x == 3 and 1 or 0 }
        end,
      },
    },
  },
}

function oracle.flat(value)
  return type(value) == "number" and sgbl.vector({ value }) or value:flatten()
end

-- The case's points, weights, and a matrix of each statistic with a row for each point.
function oracle.tabulate(case)
  local points, weights, statistics = {}, {}, {}
  for index, node in ipairs(case.nodes()) do
    points[index], weights[index] = node[1], node[2]
  end
  for name, statistic in pairs(case.statistics) do
    local rows = {}
    for index, point in ipairs(points) do
      rows[index] = statistic[3](point)
    end
    statistics[name] = sgbl.matrix(rows)
  end
  local array = type(points[1]) == "number" and sgbl.vector(points) or sgbl.matrix(points)
  return { case = case, points = array, weights = sgbl.vector(weights), statistics = statistics }
end

-- The log normalizer, and the log density and the probability mass at each point.
function oracle.integrate(grid, natural)
  local exponent = 0
  for name, statistic in pairs(grid.case.statistics) do
    exponent = exponent + grid.statistics[name] * oracle.flat(natural[name]) * statistic[2]
  end
  local log_normalizer = (exponent + grid.weights:log()):logsumexp()
  local log_pdf = exponent - log_normalizer
  return log_normalizer, log_pdf, log_pdf:exp():emul(grid.weights)
end

return oracle
