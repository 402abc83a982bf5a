---The variational lower bound, with q the upward pass.
---
---Both p(v | h) and q(h | v) of a layer are conditionals of one RBM, so their log ratio is
---G(h) - F(v), where F and G are the free energies of its two sides. The bound is therefore
---  -F_1(v) + sum over l < L of E_q[G_l(h_l) - F_(l+1)(h_l)] - log Z_L.
---Each term of the sum compares two priors of the same state, so much of its noise cancels.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local join = require("sgbl.base.join")
local log_z = require("sgbl.rbm.log_z")
local model = require("sgbl.rbm.model")
local new_rng = require("sgbl.rng").rng
local progress = require("sgbl.progress").progress
local seeds = require("sgbl.seeds")
local stack = require("sgbl.dbn.stack")

---@class sgbl.DbnBoundOptions: sgbl.LogZOptions
---@field draws_per_row? integer upward passes for each row (default 5)
---@field log_z? number of the top layer (default: found as by `Rbm:log_z`)
---@field data? sgbl.Array|number[][] passed up, for log Z (default: the rows to score)
---@field seed? sgbl.Seed (default: drawn and logged)

---@class sgbl.DbnBoundInfo
---@field stderr number of the mean over these rows, from both of the next two
---@field monte_carlo_stderr number of that mean, from the upward passes
---@field log_z_stderr number 0 if log Z is exact or was given
---@field row_stderr sgbl.Array of each row, from the upward passes
---@field log_z number of the top layer
---@field log_z_info? sgbl.LogZInfo unless log Z was given
---@field seed sgbl.Seed
---@field warnings string[]

local RULES = join(log_z.BOUND_RULES, { draws_per_row = { check.integer_from(2), default = 5 } })

---The log of the sum or integral over the visible units, given each row of their fields.
---@param rbm sgbl.Rbm with Gaussian or categorical visible units
---@param fields sgbl.Array
---@return sgbl.Array
local function sum_out_visible(rbm, fields)
  if rbm.visible_sd then
    local log_volume = (rbm.visible_sd * math.sqrt(2 * math.pi)):log():sum()
    return fields:emul(fields):sum({ over = "columns" }) / 2 + log_volume
  end
  local sites = fields:reshape(fields.rows * rbm.visible, rbm.categories)
  local each = sites:logsumexp({ over = "columns" })
  return each:reshape(fields.rows, rbm.visible):sum({ over = "columns" })
end

---@param rbm sgbl.Rbm
---@return fun(hidden: sgbl.Array): sgbl.Array G
local function hidden_free_energy(rbm)
  local transposed = rbm.weights:t()
  if rbm.visible_sd or rbm.categories then
    return function(hidden)
      local energies = -(hidden * rbm.hidden_bias)
      for first, last in stack.chunks(hidden.rows, transposed.cols) do
        local fields = hidden:slice(first, last) * transposed + rbm.visible_bias
        energies:slice(first, last):add_scaled(-1, sum_out_visible(rbm, fields))
      end
      return energies
    end
  end
  local upside_down = require("sgbl.rbm").new({
    weights = transposed,
    visible_bias = rbm.hidden_bias,
    hidden_bias = rbm.visible_bias,
    visible_units = rbm.hidden_units --[[@as "binary"|"spin"]],
    hidden_units = rbm.visible_units --[[@as "binary"|"spin"]],
  })
  return function(hidden)
    return upside_down:free_energy(hidden)
  end
end

---The sum over layers in the bound, for each row, and the variance of that estimate.
---@param caller string
---@param layers sgbl.Rbm[]
---@param data sgbl.Array
---@param samples integer
---@param rng sgbl.Rng
---@return sgbl.Array gains
---@return sgbl.Array variances
local function estimate_gains(caller, layers, data, samples, rng)
  local gains, squares = arrays.zeros(data.rows), arrays.zeros(data.rows)
  if #layers == 1 then
    return gains, squares
  end
  local free_energies = {}
  for level = 1, #layers - 1 do
    free_energies[level] = hidden_free_energy(layers[level])
  end

  ---@param means sgbl.Array of the first hidden layer
  ---@return sgbl.Array
  local function one_pass(means)
    local gain = arrays.zeros(means.rows)
    for level, free_energy in ipairs(free_energies) do
      local states, above = stack.draw(rng, layers[level].hidden_units, means), layers[level + 1]
      gain:add_scaled(1, free_energy(states) - above:free_energy(states))
      means = level < #free_energies and above:transform(states) or means
    end
    return gain
  end

  local bar <close> = progress(data.rows, { label = caller })
  for first, last in stack.chunks(data.rows, stack.most_hidden(layers)) do
    local means, mean = layers[1]:transform(data:slice(first, last)), gains:slice(first, last)
    for pass = 1, samples do
      -- Welford's update.
      local change = one_pass(means) - mean
      mean:add_scaled(1 / pass, change)
      squares:slice(first, last):add_scaled((pass - 1) / pass, change:emul(change))
    end
    bar:update(last)
  end
  return gains, squares / (samples - 1) / samples
end

---@param caller string
---@param layers sgbl.Rbm[]
---@param data sgbl.Array
---@param chosen table
---@return number
---@return sgbl.LogZInfo
local function top_log_z(caller, layers, data, chosen)
  local options = {}
  for name in pairs(log_z.RULES) do
    options[name] = chosen[name]
  end
  local rows = chosen.data and stack.rows(caller, 'option "data"', layers, chosen.data) or data
  if #layers > 1 then
    rows = stack.draw_up(layers, #layers - 1, rows, 1, new_rng(seeds.child(chosen.seed, "base")))
  end
  options.data = rows.rows > 0 and rows or nil
  return log_z.find(caller, model.of(caller, layers[#layers]), options)
end

---@param caller string
---@param layers sgbl.Rbm[]
---@param given_data any
---@param options any
---@return sgbl.Array
---@return sgbl.DbnBoundInfo
return function(caller, layers, given_data, options)
  local chosen = check.options(caller, options, RULES)
  local data = stack.rows(caller, "data", layers, given_data)
  chosen.seed = seeds.resolve(caller, chosen.seed)
  local normalizer, normalizer_info = chosen.log_z, nil
  if not normalizer then
    normalizer, normalizer_info = top_log_z(caller, layers, data, chosen)
  end

  local rng = new_rng(seeds.child(chosen.seed, "passes"))
  local gains, variances = estimate_gains(caller, layers, data, chosen.draws_per_row, rng)
  local monte_carlo_stderr = math.sqrt(variances:sum()) / math.max(data.rows, 1)
  local log_z_stderr = normalizer_info and normalizer_info.stderr or 0
  local info = {
    stderr = math.sqrt(monte_carlo_stderr ^ 2 + log_z_stderr ^ 2),
    monte_carlo_stderr = monte_carlo_stderr,
    log_z_stderr = log_z_stderr,
    row_stderr = variances:sqrt(),
    log_z = normalizer,
    log_z_info = normalizer_info,
    seed = chosen.seed,
    warnings = normalizer_info and normalizer_info.warnings or {},
  }
  return gains - layers[1]:free_energy(data) - normalizer, info
end
