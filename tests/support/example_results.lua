-- Runs the program $EXAMPLE, and holds its results to answers that are found another way. A check
-- gets the example's top-level variables, and all that it printed.
local Z = 4.5

local function near(what, actual, expected, tolerance)
  local message = ("%s is %g, not within %g of %g"):format(what, actual, tolerance, expected)
  assert(math.abs(actual - expected) <= tolerance, message)
end

-- Newton's method under a flat prior. `moments` gives y's mean and variance from X b.
local function laplace(X, y, moments)
  local mode, covariance = sgbl.zeros(X.cols), nil
  for _ = 1, 20 do
    local mean, variance = moments(X * mode)
    covariance = (X:t() * X:emul(variance:as_column())):inverse()
    mode = mode + covariance * (X:t() * (y - mean))
  end
  return mode, covariance:diag():sqrt()
end

local function bernoulli(logits)
  local chance = sgbl.sigmoid(logits)
  return chance, chance:emul(1 - chance)
end

-- With hundreds of rows, the prior and the skew move a posterior by under 0.2 sd from Laplace's.
local function summary_agrees(summary, names, mode, sd)
  for index, name in ipairs(names) do
    local row = summary[name]
    near(name, row.mean, mode[index], 0.2 * sd[index] + Z * row.mcse)
    near("the sd of " .. name, row.sd / sd[index], 1, 0.02 + Z / math.sqrt(2 * row.ess_bulk))
  end
end

local function q_agrees(own, mean_error, sd_error)
  local mode, sd = laplace(own.X, own.y, bernoulli)
  near(
    "q's worst mean, in sds",
    (own.q:mean() - mode):ediv(sd):norm("max"),
    0,
    0.2 + Z * mean_error
  )
  near("q's worst sd", (own.q:variance():sqrt():ediv(sd) - 1):norm("max"), 0, 0.02 + Z * sd_error)
end

local function png_size(path)
  local file <close> = assert(io.open(path, "rb"))
  local signature, width, height = string.unpack(">c16I4I4", file:read(24))
  assert(signature:find("^\137PNG"), "no PNG")
  return width, height
end

local BETAS = { "beta[1]", "beta[2]", "beta[3]" }

local checks = {}

function checks.consensus_by_hand(own, printed)
  summary_agrees(printed[1], BETAS, laplace(own.X, own.y, bernoulli))
end

function checks.ep_by_hand(own)
  local stderr = 1 / math.sqrt(own.SHARDS * own.DRAWS)
  q_agrees(own, stderr, stderr)
end

-- Over 16 seeds, a mean varies by 0.11 sd, and an sd by 1.5%.
function checks.posterior_server(own)
  q_agrees(own, 0.11, 0.015)
end

function checks.logistic_regression(own, printed)
  local X = sgbl.concat({ own.data:columns(own.predictors), sgbl.ones(500) }, { over = "columns" })
  local mode, sd = laplace(X, own.data:column("y"), bernoulli)
  for _, summary in ipairs({ printed[4], printed[6] }) do
    summary_agrees(summary, { "beta[1]", "beta[2]", "beta[3]", "intercept" }, mode, sd)
  end
end

function checks.own_sampler(own, printed)
  local mode, sd = laplace(own.X, own.y, function(logs)
    return logs:exp(), logs:exp()
  end)
  summary_agrees(printed[1], { "beta[1]", "beta[2]" }, mode, sd)
end

-- Given tau, mu and the effects are normal, which leaves one integral.
function checks.eight_schools(own, printed)
  local total, mu, tau = 0, 0, 0
  for _, spread in ipairs(sgbl.linspace(0.01, 199.99, 10000)) do
    local precisions = (own.errors ^ 2 + spread ^ 2) ^ -1
    local precision, shift = precisions:sum() + 1 / 25, precisions:dot(own.effects)
    local twice_log = precisions:log():sum()
      - math.log(precision)
      - precisions:dot(own.effects ^ 2)
      + shift ^ 2 / precision
    local weight = math.exp(twice_log / 2) / (25 + spread ^ 2)
    total, mu, tau = total + weight, mu + weight * shift / precision, tau + weight * spread
  end
  near("mu", printed[1].mu.mean, mu / total, Z * printed[1].mu.mcse)
  near("tau", printed[1].tau.mean, tau / total, Z * printed[1].tau.mcse)
end

function checks.gallery(own)
  local width, height = png_size(own.file)
  assert(width == 900 and height == 500, "the picture has another size")
end

-- The noise alone leaves a mean squared residual of 0.01.
function checks.live_plot(own)
  local residuals = own.X * own.parameters.weights - own.y
  near("the mean squared residual", (residuals ^ 2):mean(), 0.01, Z * 0.01 * math.sqrt(2 / 2000))
  assert(tostring(own.live):find("2 curves, 1000 points"), tostring(own.live))
end

-- Independent sites would make a quarter of the pairs one of the four bridges.
function checks.protein_family(own)
  local samples, bridges = sgbl.load(own.output), 0
  assert(samples.rows == 100 and samples.cols == 12, "the samples have another shape")
  for _, letters in ipairs(sgbl.sequences.decode(samples)) do
    local pair = letters:sub(3, 3) .. letters:sub(10, 10)
    bridges = bridges + (({ DK = 1, KD = 1, ER = 1, RE = 1 })[pair] or 0)
  end
  assert(bridges > 25 + Z * math.sqrt(100 * 0.25 * 0.75), bridges .. " samples have a bridge")
  assert(own.letters:find("^MK.LVAGTW.EF$"), own.letters .. " is not the ancestor")
end

-- A fit of k parameters to n rows falls about k / 2n nats short of the truth on new ones.
function checks.rbm_by_hand(own)
  local gaps = own.teacher:log_likelihood(own.test) - own.rbm:log_likelihood(own.test)
  local expected = (own.VISIBLE * own.HIDDEN + own.VISIBLE + own.HIDDEN) / (2 * own.train.rows)
  near("the gap to the teacher", gaps:mean(), expected, Z * gaps:sd() / math.sqrt(#gaps))
end

-- The visible part shows every bar that crosses the quarter, so nearly all pixels are settled.
function checks.rbm_inpainting(own)
  local right = own.filled:columns(own.missing):eq(own.truth):mean({ over = "columns" })
  local blank = own.truth:eq(0):mean({ over = "columns" })
  local gains = right - blank
  assert(gains:mean() > Z * gains:sd() / math.sqrt(#gains), "it is no better than blanks")
  local kept = own.known:find()
  assert(own.filled:columns(kept):eq(own.pictures:columns(kept)):all(), "known pixels changed")
  png_size(own.output)
end

function checks.variational_mixture(_, printed)
  for _, fit in ipairs({ printed[1], printed[#printed] }) do
    for k, truth in ipairs({ { 2000, 0, 0.25 }, { 1000, 4, 1.25 } }) do
      local count, mean, variance = table.unpack(truth)
      near("a weight", fit.q.weights:mean()[k], count / 3000, Z * math.sqrt(2 / 9 / 3000))
      near("a mean", fit.q.means:mean()[k], mean, Z * math.sqrt(variance / count))
      near("a precision", fit.q.precisions:mean()[k] * variance, 1, Z * math.sqrt(2 / count))
    end
  end
end

-- A server of one's own gets its workers back in turn, whichever is the quickest.
local parallel = require("sgbl").parallel
local wait_any, turn = parallel.wait_any, 0
function parallel.wait_any(workers)
  turn = turn % #workers + 1
  return wait_any({ workers[turn] }), turn
end

local path, printed = os.getenv("EXAMPLE"), {}
local check = assert(checks[path:match("([^/]*)%.lua$")], "this example needs a check")
local globals = setmetatable({}, { __index = _G })

function globals.print(...)
  printed[#printed + 1] = ...
  print(...)
end

function globals.check_results()
  local own = {}
  for index = 1, math.huge do
    local name, value = debug.getlocal(2, index)
    if not name then
      break
    end
    own[name] = value
  end
  check(own, printed)
end

local source <close> = assert(io.open(path))
assert(load(source:read("a") .. "\ncheck_results()", "@" .. path, "t", globals))()
print("checked")
