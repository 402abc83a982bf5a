-- What a formula makes of a table. The expected matrices follow R's rules, worked out by hand.
local assert_fails = require("support.files").assert_fails

local NAN = 0 / 0
local DATA = {
  y = { 1, 3, 2, 5, 4, 7, 6, 9 },
  x = { 1, 2, 4, 8, 3, 5, 7, 6 },
  z = { 2, 0, 1, 1, 3, 5, 2, 7 },
  f = { "b", "a", "c", "a", "b", "c", "a", "b" },
  g = { "v", "u", "u", "v", "u", "v", "u", "v" },
}

local function fit(formula, changes, options)
  options = sgbl.merge({ data = sgbl.merge(DATA, changes or {}) }, options or {})
  return sgbl.messages.quietly(sgbl.models.regression, formula, options)
end

local function names_of(formula, changes)
  return table.concat(fit(formula, changes).predictors, " ")
end

local function assert_close(expected, actual)
  local gaps = sgbl.array(expected):flatten() - actual:to("double"):copy():set_labels({}):flatten()
  assert.near(0, gaps:norm("max"), 1e-12)
end

describe("a formula's design", function()
  it("has R's columns, in R's order", function()
    for formula, expected in pairs({
      ["x:z + x"] = "(Intercept) x x:z",
      ["z * x - z"] = "(Intercept) x z:x",
      ["f * g"] = "(Intercept) fb fc gv fb:gv fc:gv",
      ["0 + x + f + g"] = "x fa fb fc gv",
      ["f:g - 1"] = "fa:gu fb:gu fc:gu fa:gv fb:gv fc:gv",
      ["g / x"] = "(Intercept) gv gu:x gv:x",
      ["g + f %in% g"] = "(Intercept) gv gu:fb gv:fb gu:fc gv:fc",
      ["x + x:g"] = "(Intercept) x x:gv",
      ["(x + z + g)^2 - x:z"] = "(Intercept) x z gv x:gv z:gv",
      [". - f"] = "(Intercept) gv x z",
      ["0 + Intercept + x"] = "(Intercept) x",
      ["I(x>3) + log( z+1 ,2)"] = "(Intercept) I(x > 3)TRUE log(z + 1, 2)",
      ["poly(x, 2) + ordered(f)"] = "(Intercept) poly(x, 2)1 poly(x, 2)2 ordered(f).L ordered(f).Q",
      ["offset(z) + x + (1 | g)"] = "(Intercept) x",
    }) do
      assert.equal(expected, names_of("y ~ " .. formula))
    end
    assert.equal("(Intercept) `a b`", names_of("y ~ `a b`", { ["a b"] = DATA.x }))
  end)

  it("has the products of indicators and numbers", function()
    assert_close(
      { { 1, 1, 0, 0, 1, 0 }, { 1, 0, 0, 2, 0, 0 }, { 1, 0, 1, 0, 0, 4 } },
      fit("y ~ f / x"):design():slice(1, 3)
    )
    local contrasts = { { 1, 0, -2 / 6 ^ 0.5 }, { 1, -1 / 2 ^ 0.5, 1 / 6 ^ 0.5 } }
    assert_close(contrasts, fit("y ~ ordered(f)"):design():slice(1, 2))
    assert_close({ 1, -1 + 1 / 4, 3 }, fit("y ~ I(-x^2 + 2^-z) + I(z %% 3 + 1)"):design()[1])
  end)

  it("orders text as R does, numbers by size, and chosen levels as they were", function()
    local town = { "Oslo", "bergen", "Åre", "Oslo", "bergen", "Åre", "Oslo", "Oslo" }
    assert.equal("townÅre townbergen townOslo", names_of("y ~ 0 + town", { town = town }))
    local k = { 10, 2, 10, 1, 2, 1, 2, 10 }
    assert.equal("(Intercept) factor(k)2 factor(k)10", names_of("y ~ factor(k)", { k = k }))
    local labels = { names = { "f" }, levels = { f = { "none", "z", "a" } } }
    local f = sgbl.vector({ 2, 3, 2, 3, 2, 3, 3, 3 }):set_labels(labels)
    assert.equal("(Intercept) fa", names_of("y ~ f", { f = f }))
    assert.matches('"c"%)a .*"c"%)b$', names_of('y ~ relevel(f, ref = "c")'))
    local flag = { true, false, true, true, false, true, false, false }
    assert.equal("(Intercept) flagTRUE", names_of("y ~ flag", { flag = flag }))
  end)

  it("takes the fit's constants to new rows", function()
    local model = fit("y ~ poly(x, 2) + scale(z) + I(x * z - mean(z)) + f")
    local own = model:design():copy():set_labels({})
    assert_close(own[3], model:design({ x = 4, z = 1, f = "c" }))
    assert_close(sgbl.eye(2), own:columns({ 2, 3 }):t() * own:columns({ 2, 3 }))
    local z = sgbl.vector(DATA.z)
    assert_close((z - z:mean()) / z:sd(), own:column(4))
    assert_fails('row 2 has "d" in f, which the fit never saw', model.design, model, {
      x = { 1, 1 },
      z = { 1, 1 },
      f = { "a", "d" },
    })
  end)

  it("leaves out and counts incomplete rows, and the levels that only they had", function()
    local model = fit("y ~ x + f", { x = { 1, 2, NAN, 8, 3, nil, 7, 6 }, z = { [8] = 1 } })
    assert.same({ "(Intercept)", "x", "fb" }, model.predictors)
    assert.same({ 1, 2, 4, 5, 7, 8 }, model.row_numbers:totable())
    assert.same({ 2, 6 }, { model.left_out, model.rows })
    assert.matches("left out 2 of 8 rows, which lack x", tostring(model))
    assert.equal(0, fit("y ~ is.na(x)", { x = { 1, 2, NAN, 8, 3, 1, 7, 6 } }).left_out)
  end)

  it("drops aliased columns, and predicts only the rows that need none", function()
    local model = fit("y ~ x + z + I(x - 2 * z) + copy + g", { copy = DATA.g })
    assert.same({ "I(x - 2 * z)", "gv" }, model.aliased)
    local at = model:unconstrain({ b_Intercept = 1, b_x = 2, b_z = 3, b_copyv = 4, sigma = 1 })
    local new = { x = 1, z = 1, copy = { "v", "v" }, g = { "v", "u" } }
    local mean = sgbl.messages.quietly(model.predict, model, at, new)
    assert.near(10, mean[1], 1e-9)
    assert.same({ 0, 1 }, mean:isnan():totable())
  end)

  it("keeps the powers of a year, which are nearly aliased", function()
    local year = sgbl.vector(DATA.x) + 2000
    assert.same({}, fit("y ~ year + I(year^2) + I(year^3)", { year = year }).aliased)
  end)

  it("names nested, crossed and uncorrelated groups as brms does", function()
    local function names(formula)
      return table.concat(fit(formula, { id = { 10, 2, 10, 2, 2, 10, 2, 2 } }).output_names, " ")
    end
    assert.equal(
      "b_Intercept b_IxE2 sd_id__Intercept sd_id__x cor_id__Intercept__x sigma "
        .. "r_id[2,Intercept] r_id[2,x] r_id[10,Intercept] r_id[10,x]",
      names("y ~ I(x^2) + (x | id)")
    )
    assert.equal(names("y ~ (1 | id) + (0 + x | id)"), names("y ~ (x || id)"))
    assert.equal(names("y ~ (1 | g) + (1 | g:f)"), names("y ~ (1 | g / f)"))
    assert.matches("r_g:f[u_c,Intercept] r_g:f[v_a,Intercept]", names("y ~ (1 | g:f)"), 1, true)
  end)

  it("refuses what it cannot mean, by name", function()
    for formula, cause in pairs({
      ["y ~ s(x)"] = "s() is not supported",
      ["y ~ x + (1 | gr(g, by = f))"] = "gr() is not supported",
      ["y | se(z) ~ x"] = "se(z) is not supported",
      ["y ~ (1 | p | g)"] = "two bars",
      ["y ~ x + 1 | g"] = "needs parentheses",
      ["y ~ x:(1 | g)"] = "must be a term of its own",
      ["y ~ (1 | g) + (x | g)"] = "Intercept varies by g in two terms",
      ["y ~ xx"] = 'no column "xx", which the formula needs; did you mean "x"?',
      ["y ~ x +"] = "at character 8, but found its end",
      ["y ~ 2 * x"] = "arithmetic goes in I()",
      ["y ~ log(z)"] = "in row 2, log(z) is not a finite number",
      ["y ~ sqrt(x - 2)"] = "in row 1, sqrt(x - 2) is not a finite number",
      ["y ~ log(f)"] = "f holds text",
      ['y ~ I(f == "d")'] = 'no row has "d"',
      ['y ~ factor(f, levels = c("a", "b"))'] = 'row 3 has "c"',
      ["y ~ poly(x, 2, simple = TRUE)"] = "x, degree, raw",
      ["y ~ y + x"] = "also among the predictors",
      ["f ~ x"] = "must be one column of numbers",
      ["~ x"] = "expected a formula",
      ["y ~ " .. ("("):rep(200)] = "at most 100 deep",
    }) do
      assert_fails(cause, fit, formula)
    end
    for cause, case in pairs({
      ["alphabetical order"] = { "f ~ x", family = "ordinal" },
      ["in row 1, y/2 is no count"] = { "y / 2 ~ x", family = "poisson" },
      ["in row 2, y is neither 0 nor 1"] = { "y ~ x", family = "binomial" },
      ["in row 2, y is above its number of trials"] = { "y | trials(x) ~ 1", family = "binomial" },
      ["in row 2, z is not above 0"] = { "z ~ x", family = "gamma" },
      ['the link "inverse" is not supported'] = { "y ~ x", family = "Gamma(link = inverse)" },
      ['no "b_z" to give a prior'] = { "y ~ x", priors = { b_z = "normal(0, 1)" } },
      ['"uniform" is not supported'] = { "y ~ x", priors = { b = "uniform(0, 1)" } },
    }) do
      assert_fails(cause, fit, table.remove(case), {}, case)
    end
  end)
end)
