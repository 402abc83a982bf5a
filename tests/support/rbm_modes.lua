-- RBMs with far-apart modes whose exact answers are known, and data with such clusters.
local modes = {}

local BY_COLUMN = { over = "columns" }

-- The same distribution with so many more hidden units that it is too large to sum over. Each one
-- is idle, and doubles Z.
modes.IDLE = 32
function modes.padded(rbm)
  local state = rbm:state()
  state.weights = sgbl.concat({ rbm.weights, sgbl.zeros(rbm.weights.rows, modes.IDLE) }, BY_COLUMN)
  state.hidden_bias = sgbl.concat({ rbm.hidden_bias, sgbl.zeros(modes.IDLE) })
  state.hidden, state.ladder = nil, nil
  return sgbl.rbm.new(state)
end

-- A model with one hidden unit and two modes, of which the narrow one has the share `narrow`.
-- Annealing from independent units seldom ends there. `kind` is one of rbm_cases.
function modes.two(kind, narrow)
  local categories = kind.categories
  local visible = 48
  local weights = sgbl.ones(visible * (categories or 1), 1) * 5
  if categories then
    weights = (sgbl.range(0, visible * categories - 1) % categories):eq(0):to("double"):as_column()
      * 6
  elseif kind.visible_units ~= "binary" then
    weights = weights / 2.5
  end
  local rbm = sgbl.rbm.new({
    weights = weights,
    visible_units = kind.visible_units,
    categories = categories,
    visible_sd = kind.visible_units == "gaussian" and 1.5 or nil,
  })
  -- With the unit off, Z is that of the visible biases alone.
  local both = rbm:log_z()
  rbm.hidden_bias[1] = -1000
  local off = rbm:log_z()
  rbm.hidden_bias[1] = off - both + math.log(narrow / (1 - narrow))
  return rbm
end

-- Rows are a center with some bits flipped. Returns them, their true mean log-likelihood, and a
-- function that gives the share of each cluster among any rows.
function modes.clusters(seed, count, shares)
  local visible, noise, rng = 60, 0.05, sgbl.rng(seed)
  local centers = rng:bernoulli(0.5, #shares, visible):to("double")
  local flips, members = rng:bernoulli(noise, count, visible), rng:categorical(shares, count)
  local flipped = flips:sum() / count
  local truth = flipped * math.log(noise)
    + (visible - flipped) * math.log(1 - noise)
    + sgbl.vector(shares):take(members):log():mean()
  local function shares_in(rows)
    local nearest = ((2 * rows:to("double") - 1) * (2 * centers - 1):t()):argmax(BY_COLUMN)
    return nearest:as_column():eq(sgbl.range(#shares):reshape(1, #shares)):mean({ over = "rows" })
  end
  return centers:take(members):ne(flips), truth, shares_in
end

return modes
