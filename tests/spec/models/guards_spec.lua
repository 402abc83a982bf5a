local dist = sgbl.dist

local ROWS = 400

local function model_with(source, trace)
  local y = sgbl.rng(1):normal(ROWS)
  local counts, gap = sgbl.ones(ROWS), y:copy()
  counts[300], gap[301] = -1, 0 / 0
  local scope = { sgbl = sgbl, dist = dist, math = math, ipairs = ipairs, whole = y, state = {} }
  return sgbl.model({
    parameters = { mu = sgbl.real(), b = sgbl.real(3), s = sgbl.positive(), z = sgbl.real(ROWS) },
    data = {
      y = y,
      counts = counts,
      gap = gap,
      G = sgbl.concat({ y, y, gap }, { over = "columns" }),
    },
    trace = trace,
    log_likelihood = assert(load("local p, d = ...; " .. source, "=user", "t", scope)),
  })
end

-- The body of a likelihood, and what its error must say.
local REFUSED = {
  { "if p.mu < 0 then return d.y end", "got nil .*comparisons are false at user:1" },
  { "return math.max(p.mu, d.y)", "sgbl.where" },
  { "return p.b[1] == p.b[2] and d.y or -d.y", "cannot be compared" },
  { "return p.mu == 0 and d.y or d.y + 1", "plain evaluation gives" },
  {
    "return dist.normal(0, 1):log_pdf(p.mu) + sgbl.logaddexp(dist.normal(p.mu, 1):log_pdf(d.y), 0)",
    "List them",
  },
  { "state.n = (state.n or 0) + 1; return d.y * state.n", "keep state" },
  { "return math.exp(p.mu) * d.y", "use sgbl.exp" },
  { "p.b[1] = 0", "only the arrays that it made" },
  { "return p.b:median({ skip_nan = true }) * d.y", "median is not available" },
  { "return d.y[1] * p.mu", "cannot index the rows.*leave out `data`" },
  { "for _ in ipairs(d.y) do end", "cannot index the rows" },
  { "return #d.y * p.mu", "cannot count the rows.*leave out `data`" },
  { "return d.G.rows * p.mu", "cannot count the rows" },
  { "return d.y:slice(2) * p.mu", "cannot slice the rows" },
  { "return d.y:cumsum() * p.mu", "the rows of `data`" },
  { "return (d.y - d.y:mean()) * p.mu", "cannot summarize the rows" },
  { "return (d.y * p.mu):sum() ^ 2", "does not add up over rows" },
  { "return (d.y * p.mu):sum() - sgbl.log(p.s)", "does not add up over rows" },
  { "return { d.y * p.mu, -sgbl.log(p.s) }", "term 2 does not depend on `data`" },
  { "return d.y + whole * p.mu", "Put the other array in `data`" },
  { "return d.y + p.z", "p.z%[d.row%]" },
  { "return d.y + p.b", "vector of 400 .* and a vector of 3 do not match" },
  { "return d.G * p.z", "cannot multiply a 400 x 3 matrix .* by a vector of 400" },
  { "return p.b * p.b", "x:dot%(y%), x:emul%(y%)" },
  { "return p.b[5] * d.y", "index 5 is outside 1 to 3" },
  { "return p.b[d.counts]", "index %-1 is outside 1 to 3 %(in row 300" },
  { "return p.b[p.b:gt(0)]", "a mask that depends on parameters" },
  { "return p.nu * d.y", 'no parameter "nu".*"mu"' },
  { "return p.mu * d.count", 'no column of `data` "count".*"counts"' },
  { "return dist.normal(0, 1):log_pdf(p.mu) + dist.normal(p.mu, 1):log_pdf(d.y)", "List them" },
  {
    "return dist.normal(0, 1):log_pdf(p.b):sum() + dist.normal(p.mu, 1):log_pdf(d.y)",
    "List them",
  },
  { "return dist.poisson(p.s):log_pdf(d.counts)", "dist.poisson: .*%-1 in row 300" },
  { "return dist.normal(p.mu, 1):log_pdf(d.gap):sum()", "outside the support.*NaN in row 301" },
  { "return dist.binomial(0, p.s):log_pdf(d.counts:abs())", "outside the support.*in row 1" },
  { "return dist.categorical_logit(p.b):log_pdf(d.counts)", "outside the support.*row 300" },
  { "return dist.normal(p.mu, d.counts):log_pdf(d.y)", "as sd, got %-1 in row 300" },
  { "return dist.normal(p.mu, 1)", "call its log_pdf" },
  { "return dist.normal(p.mu, 1):sample()", "cannot draw" },
  { "local lp = p.mu * d.y", "must return a number, an array or a list of them, got nil" },
  { "return p.mu * d.y, d.y", "several values" },
  { "return { p.mu * d.y, nil, d.y }", "not a list" },
  { "return { first = p.mu * d.y }", 'not a list: drop the name "first"' },
  { "return dist.normal(p.mu, 1):log_prob(d.y)", 'did you mean "log_pdf"' },
  { "return dist.poisson(p.s):log_pmf(d.y)", 'did you mean "log_pdf"' },
  { "return dist.normal(p.mu, 1):logpdf(d.y)", 'did you mean "log_pdf"' },
  { "return dist.Normal(p.mu, 1):log_pdf(d.y)", 'did you mean "normal"' },
  { "return dist.normal(p.mu, 1).log_pdf(d.y)", "with a colon%)$" },
  { "return dist.exponential(1, p.s):log_pdf(d.y)", "too many arguments: it takes %(rate%)" },
  { "return p.b[4] * d.y", "one past the end" },
  { "return d.G[1]", "such as A:column%(j%)" },
  { "return p.b:outer(p.b):get(d.counts, 1)", "to gather by data" },
  { "return p.b - d.y:as_column()", "do not match; to get every pair.*x:t%(%)" },
  { "return d.y:as_column() - p.mu * d.y", "flatten%(%) makes the column a vector$" },
}

describe("a trace that would be wrong", function()
  for _, case in ipairs(REFUSED) do
    it("is refused: " .. case[1], function()
      assert.error_matches(function()
        model_with(case[1])
      end, case[2])
    end)
  end

  it("is refused also when it is recorded at each call", function()
    assert.error_matches(function()
      model_with("return (d.y * p.mu):mean()", false)
    end, "does not add up over rows")
    assert.error_matches(function()
      model_with("return p.mu == 0 and d.y or d.y + 1", false)
    end, "plain evaluation gives")
  end)

  it("is refused when the prior reaches for the data", function()
    assert.error_matches(function()
      sgbl.model({
        parameters = { mu = sgbl.real() },
        log_prior = function(p, d)
          return p.mu * d.scale
        end,
      })
    end, "log_prior gets only the parameters")
  end)

  it("cannot outlive its model", function()
    local kept
    sgbl.model({
      parameters = { x = sgbl.real(2) },
      log_prior = function(p)
        kept = kept or p.x
        return p.x
      end,
    })
    local uses = {
      function()
        return kept + 1
      end,
      function()
        return kept[1]
      end,
      function()
        return sgbl.exp(kept)
      end,
      function()
        return dist.normal(0, 1):log_pdf(kept)
      end,
    }
    for _, use in ipairs(uses) do
      assert.error_matches(use, "outside")
      assert.error_matches(function()
        sgbl.model({ parameters = { x = sgbl.real(9) }, log_prior = use })
      end, "outside")
    end
  end)
end)

describe("a model that cannot start", function()
  it("names the law, the row and the parameters", function()
    assert.error_matches(function()
      model_with("return dist.normal(p.mu * d.gap, p.s):log_pdf(d.y)"):init({ seed = 1 })
    end, "dist.normal at user:1 is NaN in row 301; it depends on mu, s")
    assert.error_matches(function()
      model_with("return d.y * sgbl.sqrt(p.b[2] - p.b[2])"):init({ seed = 1 })
    end, "the gradient for b%[2%] is")
  end)
end)

describe("missing values in the data", function()
  it("are named, whether they are an outcome, a predictor or an index", function()
    for _, source in ipairs({
      "return dist.normal(p.mu, p.s):log_pdf(d.gap)",
      "return dist.normal(p.mu * d.gap, p.s):log_pdf(d.y)",
      "return p.b[0 * d.gap + 1]",
      "return d.G * p.b",
    }) do
      for _, trace in ipairs({ true, false }) do
        assert.error_matches(function()
          model_with(source, trace):shard(2, 2):init({ seed = 1 })
        end, 'missing values %(NaN%) in "G", "gap"%. To drop')
      end
    end
  end)

  it("are not blamed for other errors", function()
    assert.not_matches("missing", select(2, pcall(model_with, "return p.b[d.counts]")))
  end)
end)

describe("a sound model that magnifies rounding", function()
  it("is accepted", function()
    for scale = 1, 40 do
      local saturated = "local q = sgbl.sigmoid(%d * p.mu * d.y + p.b[1]); return sgbl.log(1 - q)"
      assert.equal(ROWS, model_with(saturated:format(scale)).rows)
    end
    for _, sign in ipairs({ "-", "" }) do
      local underflowing = "return dist.poisson(sgbl.exp(%s9e3 * p.mu * d.y:abs())):log_pdf(1)"
      assert.equal(ROWS, model_with(underflowing:format(sign)).rows)
    end
  end)
end)

describe("missing values", function()
  it("may be masked out, and then do not spoil the gradient", function()
    local model =
      model_with("return sgbl.where(d.gap:isnan(), 0, dist.normal(p.mu, p.s):log_pdf(d.gap))")
    assert.is_true((model:check_gradient({ coordinates = model.dimension })))
  end)
end)

describe("sgbl.model", function()
  it("checks its options", function()
    local x = { x = sgbl.real() }
    local cases = {
      ['unknown option "log_priors"'] = { parameters = x, log_priors = print },
      ['option "parameters"'] = {},
      ["at least one free value"] = { parameters = {} },
      ['sgbl.real%(3%) as parameter "x", got 3'] = { parameters = { x = 3 } },
      ["data.b has 1 rows, but data.a has 2"] = {
        parameters = x,
        data = { a = { 1, 2 }, b = { 1 } },
      },
      ["has no rows"] = { parameters = x, data = { a = sgbl.zeros(0) } },
      ["cannot be given with `parameters`"] = { parameters = x, log_density = print },
      ['option "dimension"'] = { log_density = print },
      ['"x" is a parameter already'] = {
        parameters = x,
        generated = function(p)
          return { x = p.x }
        end,
      },
    }
    for message, options in pairs(cases) do
      assert.error_matches(function()
        sgbl.model(options)
      end, message)
    end
  end)
end)
