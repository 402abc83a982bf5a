local posteriors = require("support.posteriors")

local factorization, quietly = sgbl.models.matrix_factorization, posteriors.quietly
local dist = sgbl.dist

local USERS, ITEMS, COUNT = 5, 7, 40

-- Some users and items have many more ratings than others.
local rng = sgbl.rng(4)
local user = sgbl.concat({ sgbl.range(USERS), rng:categorical({ 9, 5, 3, 1, 0 }, COUNT - USERS) })
local item =
  sgbl.concat({ sgbl.range(ITEMS), rng:categorical({ 9, 5, 3, 3, 1, 1, 0 }, COUNT - ITEMS) })
local values = 30 + 4 * (user - 3):emul(item % 3 - 0.5) + rng:normal(COUNT):emul(2 + 2 * user)
local ratings = sgbl.ratings({ user = user, item = item, rating = values, duplicates = "keep" })
local centered = values - values:mean()

local function fit(settings, options)
  local model = factorization(settings)
  options.seed = 1
  quietly(model.fit, model, ratings, options)
  return model
end

-- One row a draw.
local function series_of(model, measure)
  local rows = {}
  for number = 1, model.draws do
    rows[number] = measure(model:draw(number))
  end
  return sgbl.matrix(rows)
end

local function biases(p)
  return sgbl.concat({ p.user_bias, p.item_bias })
end

local function assert_same_means(series, reference, precision, bias)
  local other = require("sgbl.native.diagnostics").summary(reference, 1)
  for col, row in ipairs(other) do
    assert.is_true(row.mcse < precision * row.sd)
    local slack = posteriors.Z * row.mcse + bias * row.sd
    posteriors.assert_mean(row.mean, series:column(col), precision * row.sd, slack)
  end
end

describe("a factorization of biases alone", function()
  local settings = { rank = 0, noise_sd = 6, bias_sd = 5 }
  local X = sgbl.concat(
    { sgbl.eye(USERS):take(user), sgbl.eye(ITEMS):take(item) },
    { over = "columns" }
  )
  local covariance = (X:t() * X / 36 + sgbl.eye(X.cols) / 25):inverse()
  local mean = covariance * (X:t() * centered) / 36

  it("has the Gaussian's mean as its mode", function()
    local model = fit(settings, { method = "map", epochs = 200, batch_size = COUNT, decay = 0 })
    assert.near(0, (biases(model:draw()) - mean):norm("max"), 1e-5)
    -- Batches leave noise, which falls with the rate.
    model = fit(settings, { method = "map", epochs = 3000, batch_size = 7 })
    assert.near(0, (biases(model:draw()) - mean):norm("max"), 0.01)
  end)

  local function whitened(model)
    return (series_of(model, biases) - mean)
      * ((covariance + covariance:t()) / 2):cholesky():inverse():t()
  end

  it("draws from that Gaussian by Gibbs", function()
    local white = whitened(fit(settings, { method = "gibbs", thin = 5, draws = 2000 }))
    for col = 1, white.cols do
      posteriors.assert_mean(0, white:column(col), 0.04)
    end
    posteriors.assert_mean(1, (white ^ 2):mean({ over = "columns" }), 0.015)
  end)

  for _, batch_size in ipairs({ 3, 16, COUNT }) do
    it("draws from that Gaussian with batches of " .. batch_size, function()
      local epoch, step = math.ceil(COUNT / batch_size), 0.3
      -- Draws fall in the middle of epochs too, when rows have yet to catch up.
      local options =
        { batch_size = batch_size, step_size = step, thin = 25 * epoch + 1, draws = 1000 }
      local white = whitened(fit(settings, options))
      for col = 1, white.cols do
        posteriors.assert_mean(0, white:column(col), 0.08)
      end
      -- Euler's error is set by one step. Independent batches would add a whole epoch's.
      posteriors.assert_mean(1, (white ^ 2):mean({ over = "columns" }), 0.02, step / epoch / 4)
    end)
  end

  it("predicts seen and unseen pairs with the exact mean and variance", function()
    local model = fit(settings, { step_size = 0.3, batch_size = 10, thin = 120, draws = 1500 })
    local pairs_wanted = { user = { 2, 2, "new", "new" }, item = { 6, "new", 6, "new" } }
    local picks = sgbl.zeros(4, X.cols)
    picks[1][2], picks[1][USERS + 6], picks[2][2], picks[3][USERS + 6] = 1, 1, 1, 1
    local variance = (picks * covariance * picks:t()):diag() + sgbl.vector({ 0, 25, 25, 50 })
    local expected = model:predict(pairs_wanted, { include_noise = false, clip = false })
    local new = model:predict(pairs_wanted, { level = 0.95, clip = false })
    local relative_error = posteriors.Z / math.sqrt(model.draws / 2)
    for row = 1, 4 do
      local sd = math.sqrt(variance[row])
      assert.near(values:mean() + picks[row]:dot(mean), expected.mean[row], sd * relative_error)
      assert.near(sd, expected.sd[row], sd * relative_error / math.sqrt(2))
      assert.near(expected.sd[row] ^ 2 + 36, new.sd[row] ^ 2, 1e-4)
      assert.near(1.959964 * new.sd[row], new.upper[row] - new.mean[row], 1e-4)
    end
    assert.same({ 1, 0, 0, 0 }, new.is_seen:totable())
  end)
end)

describe("a factorization with factors", function()
  local RANK, scale = 2, values:sd()
  local function expected_ratings(p, users, items)
    local products = p.user_factors[users]:emul(p.item_factors[items])
    return p.user_bias[users] + p.item_bias[items] + products * sgbl.ones(products.cols)
  end
  local function write_out(settings)
    return sgbl.model({
      parameters = {
        user_bias = sgbl.real(USERS),
        item_bias = sgbl.real(ITEMS),
        user_factors = sgbl.real(USERS, settings.rank),
        item_factors = sgbl.real(ITEMS, settings.rank),
      },
      log_prior = function(p)
        local bias, factor = dist.normal(0, settings.bias_sd), dist.normal(0, settings.factor_sd)
        return {
          bias:log_pdf(p.user_bias),
          bias:log_pdf(p.item_bias),
          factor:log_pdf(p.user_factors),
          factor:log_pdf(p.item_factors),
          dist.normal(expected_ratings(p, user, item), settings.noise_sd):log_pdf(centered),
        }
      end,
    })
  end
  local settings = { rank = RANK, noise_sd = 6, bias_sd = 5, factor_sd = 2 }
  local written_out = write_out(settings)

  it("has a mode at which the written-out model's gradient is 0", function()
    local p = fit(settings, { method = "map", epochs = 2000, batch_size = COUNT, decay = 0 }):draw()
    p.mean, p.noise_sd = nil, nil
    local _, gradient = written_out:log_density(written_out:unconstrain(p))
    assert.near(0, gradient:norm("max"), 1e-4)
    assert.is_true(p.user_factors:norm() > 1)
  end)

  local function measure(p)
    local some = expected_ratings(p, { 1, 3, 5 }, { 1, 4, 7 })
    return sgbl.concat({ some, some ^ 2, sgbl.vector({ p.item_factors:norm() }) })
  end
  local function by_nuts(model, options)
    local reference = {}
    for number, x in ipairs(posteriors.sample(model, options):matrix()) do
      reference[number] = measure(model:constrain(x))
    end
    return sgbl.matrix(reference)
  end

  it("agrees with NUTS on that model", function()
    local reference = by_nuts(written_out, { chains = 2, warmup = 300, seed = 1 })
    local model = fit(settings, { step_size = 0.1, batch_size = 8, thin = 200, draws = 1500 })
    assert_same_means(series_of(model, measure), reference, 0.06, 0.1 / 4)
    model = fit(settings, { method = "gibbs", thin = 3, draws = 1500 })
    assert_same_means(series_of(model, measure), reference, 0.06, 0)
  end)

  it("does so at a rank that Gibbs draws in several blocks", function()
    local wide = { rank = 33, noise_sd = 6, bias_sd = 5, factor_sd = 1.3 }
    local options = { method = "nuts", chains = 1, warmup = 150, draws = 1000, seed = 1 }
    local model = fit(wide, { method = "gibbs", thin = 3, draws = 1000 })
    assert_same_means(series_of(model, measure), by_nuts(write_out(wide), options), 0.08, 0)
  end)

  -- Only these sums are well determined: a constant may move from all users to all items.
  local function sums(p, users, items)
    local sds = p.precisions ^ -0.5
    return sds[1] * (p.means[1] + p.users[users]) + sds[2] * (p.means[2] + p.items[items])
  end

  for _, noise in ipairs({ "shared", "by_user" }) do
    it("learns priors and noise as NUTS does, with noise " .. noise, function()
      local hierarchy = sgbl.model({
        parameters = {
          users = sgbl.real(USERS),
          items = sgbl.real(ITEMS),
          means = sgbl.real(2),
          precisions = sgbl.positive(2),
          noise = sgbl.positive(),
          weights = sgbl.positive(USERS),
        },
        log_prior = function(p)
          local is_shared = noise == "shared"
          local noise_sd = is_shared and p.noise ^ -0.5 or (p.weights[user] / p.noise) ^ -0.5
          return {
            dist.normal(0, 1):log_pdf(p.users),
            dist.normal(0, 1):log_pdf(p.items),
            dist.normal(0, 1):log_pdf(p.means),
            dist.gamma(1, 0.05):log_pdf(p.precisions),
            dist.gamma(1, is_shared and 0.05 or 1):log_pdf(p.noise),
            dist.gamma(4, 4):log_pdf(p.weights),
            dist.normal(sums(p, user, item), noise_sd):log_pdf(centered / scale),
          }
        end,
        generated = function(p)
          local sd = noise == "shared" and (p.noise + 0 * p.weights) ^ -0.5
            or (p.weights / p.noise) ^ -0.5
          return { noise_sd = scale * sd, bias = scale * sums(p, { 1, 3, 5 }, { 1, 4, 7 }) }
        end,
      })
      local draws = posteriors.sample(hierarchy, { chains = 4, draws = 2000, seed = 1 })
      local bias = draws:get("bias"):set_labels({})
      local reference = sgbl.concat(
        { draws:get("noise_sd"):set_labels({}), bias:abs() },
        { over = "columns" }
      )
      local model = fit(
        { rank = 0, noise = noise },
        { step_size = 0.2, batch_size = 10, thin = 60, draws = 1500 }
      )
      local series = series_of(model, function(p)
        return sgbl.concat({
          p.noise_sd,
          (p.user_bias[{ 1, 3, 5 }] + p.item_bias[{ 1, 4, 7 }]):abs(),
        })
      end)
      assert_same_means(series, reference, 0.07, 0.2 / 8)
    end)
  end
end)

describe("a factorization with implicit feedback", function()
  -- The standardized log counts of one side, and the shares of its partners' feedback.
  local function design(own, count, partners, partner_count)
    local counts = sgbl.eye(count):take(own):t() * sgbl.eye(partner_count):take(partners)
    local totals = counts:sum({ over = "columns" })
    local logs = totals:log() - totals:log():mean()
    return logs / math.sqrt((logs ^ 2):mean()), totals:sqrt():ediv(totals + 4):diag() * counts
  end
  local function rows_of(standard, line, precision, feedback, popularity, shares)
    return precision ^ -0.5 * (standard + line[1] + line[2] * popularity) + shares * feedback
  end

  it("is drawn by Gibbs as by NUTS, with its priors and each user's noise", function()
    local scale, unit = values:sd(), dist.normal(0, 1)
    local function both_sides(p)
      local of_items, of_users = p.feedback_sds[1] * p.of_items, p.feedback_sds[2] * p.of_users
      return rows_of(
        p.users,
        p.user_line,
        p.precisions[1],
        of_items,
        design(user, USERS, item, ITEMS)
      ),
        rows_of(p.items, p.item_line, p.precisions[2], of_users, design(item, ITEMS, user, USERS))
    end
    local hierarchy = sgbl.model({
      parameters = {
        users = sgbl.real(USERS),
        items = sgbl.real(ITEMS),
        of_users = sgbl.real(USERS),
        of_items = sgbl.real(ITEMS),
        user_line = sgbl.real(2),
        item_line = sgbl.real(2),
        precisions = sgbl.positive(2),
        feedback_sds = sgbl.positive(2),
        noise = sgbl.positive(),
        weights = sgbl.positive(USERS),
      },
      log_prior = function(p)
        local users, items = both_sides(p)
        local noise_sd = (p.weights[user] / p.noise) ^ -0.5
        return {
          unit:log_pdf(sgbl.concat({ p.users, p.items, p.of_users, p.of_items })),
          unit:log_pdf(sgbl.concat({ p.user_line, p.item_line, p.feedback_sds / 0.3 })),
          dist.gamma(1, 0.01):log_pdf(p.precisions),
          dist.gamma(1, 1):log_pdf(p.noise),
          dist.gamma(4, 4):log_pdf(p.weights),
          dist.normal(users[user] + items[item], noise_sd):log_pdf(centered / scale),
        }
      end,
      generated = function(p)
        local sizes = sgbl.concat({ both_sides(p) }):abs()
        return { all = scale * sgbl.concat({ (p.weights / p.noise) ^ -0.5, sizes }) }
      end,
    })
    local draws = posteriors.sample(
      hierarchy,
      { method = "nuts", chains = 4, warmup = 300, draws = 1500, seed = 1 }
    )
    local series = series_of(fit({ rank = 0 }, { thin = 9, draws = 2000 }), function(p)
      return sgbl.concat({ p.noise_sd, biases(p):abs() })
    end)
    assert_same_means(series, draws:get("all"):set_labels({}), 0.08, 0)
  end)
end)
