---Turns the columns of a user's table into an RBM's visible units, which are all of one kind.
local columns = require("lib.columns")
local inputs = require("lib.inputs")

local rbm_data = {}

local MOST_LEVELS = 100

---Along an axis with less variance, the columns are collinear and have no density.
local LEAST_VARIANCE = 1e-8

---The warps that are tried on a standardized column. The last width leaves it almost as it is.
local PIVOTS, WIDTHS = { -3, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3 }, { 0.25, 0.5, 1, 2, 100 }

---Gaussian units are (x - center) / scale, perhaps warped and then turned onto `axes`. The others
---have a rule for each column of numbers.
---@class RbmCoding
---@field units "binary"|"categorical"|"gaussian"
---@field center? sgbl.Array
---@field scale? sgbl.Array
---@field warp? { pivots: sgbl.Array, widths: sgbl.Array } z to width asinh((z - pivot) / width)
---@field axes? sgbl.Array orthonormal columns
---@field rules? { states: integer, values?: number[], edges?: number[] }[] by column. A state is a
---text's code, the place of a number in `values`, or 1 plus the `edges` that it exceeds
---@field categories? integer

---The cut that best halves the fullest range that has several values.
---@param totals sgbl.Array for each distinct value, the rows up to it
---@param is_cut table<integer, boolean> by the distinct value that a cut follows
---@return integer? cut nil if every value has a range of its own
local function next_cut(totals, is_cut)
  local best, most, first = nil, 0, 1
  for last = 1, #totals do
    if is_cut[last] or last == #totals then
      local before = first > 1 and totals[first - 1] or 0
      if last > first and totals[last] - before > most then
        local gaps = (totals:slice(first, last - 1) - (before + totals[last]) / 2):abs()
        best, most = first - 1 + gaps:argmin(), totals[last] - before
      end
      first = last + 1
    end
  end
  return best
end

---Cuts at the quantiles of the training rows. Where ties make some of those coincide, other ranges
---are cut instead, so that values are merged only if there are more of them than bins.
---@param values sgbl.Array of all the rows
---@param train sgbl.Array
---@param bins integer
---@return number[]
local function edges_of(values, train, bins)
  local distinct, counts = values:unique()
  local trained, is_cut, made = values:take(train), {}, 0
  for bin = 1, math.min(bins, #distinct) - 1 do
    local cut = math.min(#distinct:le(trained:quantile(bin / bins)):find(), #distinct - 1)
    made, is_cut[cut] = made + (is_cut[cut] and 0 or 1), true
  end
  local totals, edges = counts:cumsum(), {}
  for _ = made + 1, math.min(bins, #distinct) - 1 do
    is_cut[assert(next_cut(totals, is_cut))] = true
  end
  for cut = 1, #distinct - 1 do
    if is_cut[cut] then
      local middle = distinct[cut] / 2 + distinct[cut + 1] / 2
      edges[#edges + 1] = middle < distinct[cut + 1] and middle or distinct[cut]
    end
  end
  return edges
end

---@param X sgbl.Array without gaps
---@param train sgbl.Array the rows to learn from
---@param bins? integer
---@return RbmCoding
function rbm_data.choose_coding(X, train, bins)
  columns.refuse_many_levels(X, MOST_LEVELS)
  local rules, most, real, text = {}, 2, nil, nil
  for col, name in ipairs(X.names) do
    local levels, values = X:levels(col), X:column(col):codes():unique()
    if levels then
      rules[col], text = { states = #levels }, name
    elseif #values <= 2 then
      rules[col] = { states = #values, values = values:totable() }
    else
      local edges = edges_of(X:column(col), train, bins or 1)
      rules[col], real = { states = #edges + 1, edges = edges }, name
    end
    most = math.max(most, rules[col].states)
  end
  if bins or not real then
    local units = most > 2 and "categorical" or "binary"
    return { units = units, rules = rules, categories = most > 2 and most or nil }
  elseif text then
    local problem = 'an RBM has one kind of visible unit, but column "%s" is text and "%s" has '
      .. "many numbers: cut the numbers into ranges with --bins 5, or --drop one kind"
    inputs.refuse(problem, text, real)
  end
  local scaling = columns.scaling(X:take(train))
  return { units = "gaussian", center = scaling.center, scale = scaling.scale }
end

---@param X sgbl.Array
---@param col integer
---@param rule table
---@return sgbl.Array from 1
local function states_of(X, col, rule)
  local values = X:column(col):codes() + 0
  if not (rule.values or rule.edges) then
    return values
  end
  local states = sgbl.zeros(#values) + (rule.edges and 1 or 0)
  for place, number in ipairs(rule.values or rule.edges) do
    states = states + (rule.values and place * values:eq(number) or values:gt(number))
  end
  if states:min() == 0 then
    local problem = 'column "%s" has the value %g, but the fit saw only %s'
    local seen = table.concat(rule.values, " and ")
    inputs.refuse(problem, X.names[col], values[states:argmin()], seen)
  end
  return states
end

---@param Z sgbl.Array standardized
---@param pivots number|sgbl.Array
---@param widths number|sgbl.Array
---@return sgbl.Array warped
---@return sgbl.Array log_slopes of each value
local function warp(Z, pivots, widths)
  local scaled = (Z - pivots):ediv(widths)
  local root = (scaled ^ 2 + 1):sqrt()
  return scaled:sign():emul((scaled:abs() + root):log()):emul(widths), -root:log()
end

---@param X sgbl.Array
---@param coding RbmCoding
---@return sgbl.Array
function rbm_data.encode(X, coding)
  if coding.units == "gaussian" then
    local Z = (X - coding.center):ediv(coding.scale)
    Z = coding.warp and warp(Z, coding.warp.pivots, coding.warp.widths) or Z
    return coding.axes and Z * coding.axes or Z
  end
  local V = sgbl.zeros(X.rows, X.cols)
  for col, rule in ipairs(coding.rules) do
    V:set_column(col, states_of(X, col, rule))
  end
  return coding.units == "binary" and V - 1 or V
end

---@param name string of a column
---@param levels? string[]
---@param rule table
---@param state integer
---@return string such as "town = Lund" or "age > 40"
local function name_of_state(name, levels, rule, state)
  if levels then
    return ("%s = %s"):format(name, levels[state])
  elseif rule.values then
    return ("%s = %g"):format(name, rule.values[state])
  elseif state == 1 then
    return ("%s ≤ %.4g"):format(name, rule.edges[1])
  elseif state == rule.states then
    return ("%s > %.4g"):format(name, rule.edges[state - 1])
  end
  return ("%.4g < %s ≤ %.4g"):format(rule.edges[state - 1], name, rule.edges[state])
end

---The rows of an RBM's weights, named by what they stand for, less those of categories that a
---column lacks.
---@param weights sgbl.Array
---@param X sgbl.Array the columns that were coded
---@param coding RbmCoding
---@return sgbl.Array
function rbm_data.named_weights(weights, X, coding)
  if coding.units == "gaussian" then
    return (coding.axes and coding.axes * weights or weights:copy()):set_labels({
      row_names = X.names,
    })
  end
  local rows, names = {}, {}
  for col, name in ipairs(X.names) do
    local rule = coding.rules[col]
    for state = coding.categories and 1 or rule.states, rule.states do
      rows[#rows + 1] = coding.categories and (col - 1) * coding.categories + state or col
      names[#rows] = rule.states > 1 and name_of_state(name, X:levels(col), rule, state) or name
    end
  end
  return weights:take(rows):set_labels({ row_names = names })
end

---What turns the log density of each row's units into one of the file's own numbers.
---@param X sgbl.Array
---@param coding RbmCoding
---@return sgbl.Array
function rbm_data.log_jacobians(X, coding)
  local jacobians = sgbl.zeros(X.rows) - (coding.scale and coding.scale:log():sum() or 0)
  if not coding.warp then
    return jacobians
  end
  local Z = (X - coding.center):ediv(coding.scale)
  local _, log_slopes = warp(Z, coding.warp.pivots, coding.warp.widths)
  return jacobians + log_slopes:sum({ over = "columns" })
end

---The log-likelihood of each row if the columns are independent: normal, or with the frequencies
---of the training rows plus half a count.
---@param V sgbl.Array
---@param train sgbl.Array the rows to learn from
---@param coding RbmCoding
---@return sgbl.Array
function rbm_data.baseline(V, train, coding)
  if coding.units == "gaussian" then
    local densities = sgbl.dist.normal(0, 1):log_pdf(V)
    return densities:sum({ over = "columns" }) - coding.scale:log():sum()
  end
  local total = sgbl.zeros(V.rows)
  for col, rule in ipairs(coding.rules) do
    local states, counts = V:column(col) + (coding.categories and 0 or 1), sgbl.zeros(rule.states)
    for state = 1, rule.states do
      counts[state] = states:take(train):eq(state):sum() + 0.5
    end
    total = total + (counts / counts:sum()):log():take(states)
  end
  return total
end

---For each column, the warp under which it is likeliest to be normal.
---@param Z sgbl.Array standardized
---@return { pivots: sgbl.Array, widths: sgbl.Array }
local function choose_warp(Z)
  local chosen = { pivots = sgbl.zeros(Z.cols), widths = sgbl.ones(Z.cols) }
  local best = sgbl.zeros(Z.cols):fill(-math.huge)
  for _, pivot in ipairs(PIVOTS) do
    for _, width in ipairs(WIDTHS) do
      local warped, log_slopes = warp(Z, pivot, width)
      local scores = log_slopes:mean({ over = "rows" }) - warped:sd({ over = "rows" }):log()
      for _, col in ipairs(scores:gt(best):find()) do
        best[col], chosen.pivots[col], chosen.widths[col] = scores[col], pivot, width
      end
    end
  end
  return chosen
end

---The coding on principal axes, where independent units already make a full-covariance normal.
---Skewed columns are warped first, if that normal is then the better one.
---@param X sgbl.Array the rows to learn from
---@param coding RbmCoding
---@return RbmCoding? turned nil if the columns are collinear
function rbm_data.on_principal_axes(X, coding)
  if X.cols < 2 or X.rows <= X.cols then
    return nil
  end
  local best, best_score = nil, -math.huge
  for _, is_warped in ipairs({ false, true }) do
    local turned = { units = coding.units, center = coding.center, scale = coding.scale }
    turned.warp = is_warped and choose_warp(rbm_data.encode(X, coding)) or nil
    local variances, axes = rbm_data.encode(X, turned):covariance():eigh()
    if variances:min() < LEAST_VARIANCE then
      return best
    end
    -- Each warp has two parameters, which must earn more than chance would give them.
    local gain = rbm_data.log_jacobians(X, turned):mean() - (is_warped and 2 * X.cols / X.rows or 0)
    local score = gain - variances:log():sum() / 2
    if score > best_score then
      best, best_score, turned.axes = turned, score, axes
    end
  end
  return best
end

return rbm_data
