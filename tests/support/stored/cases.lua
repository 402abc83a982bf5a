-- The data and models behind the files in tests/fixtures/format1. They must never change. The data
-- are exact in binary, so that every machine has the same.
local join = require("sgbl.base.join")
local sgbl = require("sgbl")

local cases = {}

local function matrix_of(rows, cols, value_at)
  local matrix = sgbl.zeros(rows, cols)
  for i = 1, rows do
    for j = 1, cols do
      matrix[i][j] = value_at(i, j)
    end
  end
  return matrix
end

local X = matrix_of(24, 2, function(i, j)
  return (i * (2 * j + 3) % (7 + 4 * j) - 3 - 2 * j) / 4
end)
local y = X * sgbl.vector({ 1, -0.5 })
  + matrix_of(24, 1, function(i)
    return (i * 3 % 5 - 2) / 4
  end):column(1)
local BITS = matrix_of(12, 4, function(i, j)
  return (i + j // 3) % 2
end)
local COUNTS = sgbl.matrix({ { 3, 2, 0, 0 }, { 0, 0, 4, 1 }, { 1, 3, 0, 0 }, { 0, 0, 2, 2 } })
local POINTS = { 0.25, 0.5, -0.25, -0.5, 5.25, 4.75, 5.5, 4.5 }

cases.join = join
cases.X, cases.y, cases.BITS, cases.COUNTS, cases.POINTS = X, y, BITS, COUNTS, POINTS

function cases.regression()
  return sgbl.models.linear_regression({ X = X, y = y, noise_sd = 1, prior_sd = 1 })
end

function cases.net()
  return sgbl.models.mlp({ X = X, y = y, hidden = { 3 }, output = "gaussian" })
end

function cases.rbm()
  return sgbl.rbm.new({ visible = 4, hidden = 2, seed = 1 })
end

function cases.ratings()
  return sgbl.ratings({
    user = { "ann", "ann", "bo", "bo", "cy", "cy" },
    item = { "tea", "jam", "tea", "jam", "tea", "jam" },
    rating = { 5, 1, 4, 2, 5, 2 },
  })
end

function cases.traced_model()
  local dist = sgbl.dist
  return sgbl.model({
    parameters = { beta = sgbl.real(2), sigma = sgbl.positive() },
    data = { X = X, y = y },
    log_prior = function(p)
      return { dist.normal(0, 1):log_pdf(p.beta), dist.half_normal(1):log_pdf(p.sigma) }
    end,
    log_likelihood = function(p, d)
      return dist.normal(d.X * p.beta, p.sigma):log_pdf(d.y)
    end,
  })
end

return cases
