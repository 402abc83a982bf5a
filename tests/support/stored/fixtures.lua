-- Finds the fixtures, and compares what they hold with exact answers.
local assert = require("luassert")
local cases = require("support.stored.cases")
local lfs = require("lfs")
local sgbl = require("sgbl")

local fixtures = { FOLDER = "tests/fixtures/format1" }

-- The names of the files in one folder of fixtures, sorted and without ".npz".
function fixtures.names(part)
  local names = {}
  for file in lfs.dir(fixtures.FOLDER .. "/" .. part) do
    names[#names + 1] = file:match("^(.*)%.npz$")
  end
  table.sort(names)
  return names
end

function fixtures.path(part, name)
  return ("%s/%s/%s.npz"):format(fixtures.FOLDER, part, name)
end

-- Each is a vector or a list of numbers.
function fixtures.assert_near(expected, actual, tolerance)
  local difference = sgbl.vector(expected):to("double") - sgbl.vector(actual):to("double")
  assert.near(0, difference:norm("max"), tolerance)
end

local X, y = cases.X, cases.y
local covariance = (sgbl.eye(2) + X:t() * X):inverse()

-- The posterior of cases.regression().
fixtures.MEAN = covariance * (X:t() * y)
fixtures.SD = covariance:diag():sqrt()

-- Within four standard errors of the mean of so many independent draws.
function fixtures.assert_posterior_mean(mean, draws)
  fixtures.assert_near({ 0, 0 }, (mean - fixtures.MEAN):ediv(fixtures.SD), 4 / math.sqrt(draws))
end

-- Two clusters of four points, around 0 and 5.
function fixtures.assert_clusters(mixture)
  fixtures.assert_near({ 0, 5 }, mixture:means():flatten():sort(), 0.25)
end

-- The first two words go together, and so do the last two.
function fixtures.assert_topics(lda)
  local shares = lda:topics():columns({ 1, 2 }):sum({ over = "columns" }):sort()
  assert.is_true(shares[1] < 0.3 and shares[2] > 0.7, tostring(shares))
end

-- Everybody likes tea better than jam.
function fixtures.assert_tastes(model)
  local mean = model:predict(cases.ratings()).mean
  assert.is_true(mean:take({ 1, 3, 5 }):mean() > mean:take({ 2, 4, 6 }):mean() + 1, tostring(mean))
end

-- The noise in y has a variance of 0.125, and y one of 0.74.
function fixtures.assert_regresses(predictions)
  assert.is_true(((predictions:to("double") - y) ^ 2):mean() < 0.25)
end

return fixtures
