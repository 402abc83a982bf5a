---Prepares the columns of a user's table for an RBM. Real numbers are standardized, after a warp if
---they are skewed, or are cut into ranges. The RBM takes all other columns as they are.
local inputs = require("lib.inputs")

local rbm_data = {}

---Of the model file. Before it, all columns had one kind of unit, and the script coded them.
rbm_data.FORMAT = 3

---The warps that are tried: pivots at quantiles and beyond both ends, where asinh is like a log.
---Those distances and the widths are in interquartile ranges.
local QUANTILES, BEYOND = { 0.05, 0.25, 0.5, 0.75, 0.95 }, { 0, 0.25, 0.5, 1, 2 }
local WIDTHS = { 1 / 8, 1 / 4, 1 / 2, 1, 2 }
---What a warp must gain over all the rows, in nats, since some would do so by chance.
local LEAST_GAIN = 6
---No density fits a column in which one value has this share of the rows, and so many of them.
local LUMP_SHARE, LUMP_ROWS, LUMP_BINS = 0.4, 20, 8

---A real column becomes (w - center) / scale, where w is x or asinh((x - pivot) / width).
---@class RbmRule
---@field center? number
---@field scale? number
---@field pivot? number
---@field width? number
---@field edges? number[] between the ranges of a column that is cut

---@class RbmCoding
---@field rules RbmRule[] by column; empty for one that is left as it is
---@field axes? RbmAxes onto which the real columns are then turned

---@param values sgbl.Array
---@return sgbl.Array
local function known(values)
  return values:take(~values:isnan())
end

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
  local distinct, counts = known(values):unique()
  local trained, is_cut, made = known(values:take(train)), {}, 0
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

---@param values sgbl.Array
---@param rule RbmRule
---@return sgbl.Array warped
---@return sgbl.Array log_slopes of each value
local function warp(values, rule)
  if not rule.width then
    return values, 0 * values
  end
  local scaled = (values - rule.pivot) / rule.width
  local root = (scaled ^ 2 + 1):sqrt()
  return scaled:sign():emul((scaled:abs() + root):log()), -(root * rule.width):log()
end

---The rule under which a column is likeliest to be normal.
---@param values sgbl.Array known ones
---@return RbmRule
local function choose_scaling(values)
  local distinct = values:unique()
  if #distinct < 2 then
    return { center = values[1], scale = math.max(math.abs(values[1]), 1) }
  end
  local best, best_score = {}, LEAST_GAIN / #values - math.log(values:sd())
  local spread = distinct:quantile(0.75) - distinct:quantile(0.25)
  local pivots = {}
  for place, share in ipairs(QUANTILES) do
    pivots[place] = values:quantile(share)
  end
  for _, distance in ipairs(BEYOND) do
    table.insert(pivots, distinct[1] - distance * spread)
    table.insert(pivots, distinct[#distinct] + distance * spread)
  end
  for _, pivot in ipairs(pivots) do
    for _, width in ipairs(WIDTHS) do
      local rule = { pivot = pivot, width = width * spread }
      local warped, log_slopes = warp(values, rule)
      local score = log_slopes:mean() - math.log(warped:sd())
      if score > best_score then
        best, best_score = rule, score
      end
    end
  end
  local warped = warp(values, best)
  best.center, best.scale = warped:mean(), warped:sd()
  return best
end

---@param X sgbl.Array
---@return sgbl.Array X with a blank for each infinite value
function rbm_data.finite(X)
  local is_infinite = X:codes():abs():eq(math.huge)
  if not is_infinite:any() then
    return X
  end
  inputs.note("%d infinite values count as blanks", #X:codes():take(is_infinite))
  local copy = X:copy()
  for _, col in ipairs(is_infinite:any({ over = "rows" }):find()) do
    copy:set_column(col, sgbl.where(is_infinite:column(col), 0 / 0, X:column(col)))
  end
  return copy
end

---@param values sgbl.Array
---@return boolean
local function has_lump(values)
  local distinct, counts = known(values):unique()
  return #distinct > 2 and counts:max() >= math.max(LUMP_SHARE * counts:sum(), LUMP_ROWS)
end

---@param X sgbl.Array
---@param train sgbl.Array the rows to learn from
---@param bins? integer
---@return RbmCoding
---@return table<integer, sgbl.RbmColumnUnit> units of the coded columns
function rbm_data.choose_coding(X, train, bins)
  local wanted, rules = {}, {}
  for col = 1, X.cols do
    wanted[col] = #(X:levels(col) or {}) > 2 and "categorical" or nil
  end
  local units = sgbl.rbm.new({ data = X, column_units = wanted, hidden = 1, seed = 1 }).column_units
  ---@cast units -?
  for col = 1, X.cols do
    local values = X:column(col):codes():set_labels({})
    rules[col] = {}
    local is_lumped = not bins and units[col] == "gaussian" and has_lump(values)
    if is_lumped then
      inputs.note("%s is largely one value, so it is cut into ranges", assert(X.names)[col])
    end
    if is_lumped or bins and not X:levels(col) and #known(values):unique() > 2 then
      rules[col].edges = edges_of(values, train, bins or LUMP_BINS)
      units[col] = #rules[col].edges > 1 and #rules[col].edges + 1 or "binary"
    elseif units[col] == "gaussian" then
      rules[col] = choose_scaling(known(values:take(train)))
    end
  end
  return { rules = rules }, units
end

---@param coding RbmCoding
---@return integer[]
function rbm_data.real_columns(coding)
  local columns = {}
  for col, rule in ipairs(coding.rules) do
    columns[#columns + 1] = rule.scale and col or nil
  end
  return columns
end

---@param edges number[]
---@return string[] names such as "(25, 35]", with as many digits as tell them apart
local function range_names(edges)
  local digits, ends = 3, { "-inf" }
  repeat
    digits = digits + 1
    local are_distinct = true
    for place, edge in ipairs(edges) do
      ends[place + 1] = ("%." .. digits .. "g"):format(edge)
      are_distinct = are_distinct and ends[place + 1] ~= ends[place]
    end
  until are_distinct or digits == 17
  local names = {}
  for place, low in ipairs(ends) do
    names[place] = ("(%s, %s]"):format(low, ends[place + 1] or "inf")
  end
  return names
end

---@param X sgbl.Array
---@param coding RbmCoding
---@return sgbl.Array
function rbm_data.encode(X, coding)
  local V, names, levels = X:codes():copy():set_labels({}), assert(X.names), {}
  for col, rule in ipairs(coding.rules) do
    local name, values = names[col], V:column(col):copy()
    levels[name] = rule.edges and range_names(rule.edges) or X:levels(col)
    if rule.scale then
      V:set_column(col, (warp(values, rule) - rule.center) / rule.scale)
    elseif rule.edges then
      local states = sgbl.ones(#values)
      for _, edge in ipairs(rule.edges) do
        states = states + values:gt(edge)
      end
      V:set_column(col, states)
    end
  end
  return V:set_labels({ names = X.names, levels = levels })
end

---The mean and sd, in the file's own numbers, of a real unit that is normal with these.
---@param means sgbl.Array
---@param sds sgbl.Array
---@param rule RbmRule
---@return sgbl.Array means
---@return sgbl.Array sds
function rbm_data.decode(means, sds, rule)
  local centers, variances = rule.center + rule.scale * means, (rule.scale * sds) ^ 2
  if not rule.width then
    return centers, variances:sqrt()
  end
  local growth = variances:exp()
  local spread = (growth - 1):emul(growth:emul(sgbl.cosh(2 * centers)) + 1) / 2
  return rule.pivot + rule.width * sgbl.sinh(centers):emul(growth:sqrt()),
    rule.width * spread:sqrt()
end

---What turns the log density of each row's units into one of the file's own numbers.
---@param X sgbl.Array
---@param coding RbmCoding
---@return sgbl.Array
function rbm_data.log_jacobians(X, coding)
  local total = sgbl.zeros(X.rows)
  for col, rule in ipairs(coding.rules) do
    if rule.scale then
      local values = X:column(col):copy():set_labels({})
      local _, log_slopes = warp(values, rule)
      total = total + sgbl.where(values:isnan(), 0, log_slopes - math.log(rule.scale))
    end
  end
  return total
end

---Gives an earlier file's RBM the columns that its coding stood for.
---@param stored table changed in place
function rbm_data.upgrade(stored)
  local old, state, rules = stored.coding, stored.model:state(), {}
  if old.axes or old.warp then
    inputs.refuse("the coding of this model is not that of any release; fit it again")
  end
  state.names, state.levels, state.column_units = stored.layout.names, {}, {}
  for col, name in ipairs(state.names) do
    local rule = old.rules and old.rules[col]
      or { center = old.center[col], scale = old.scale[col] }
    rules[col] = { center = rule.center, scale = rule.scale, edges = rule.edges }
    state.levels[name] = rule.edges and range_names(rule.edges) or stored.layout.levels[name]
    -- Categories that the column lacks get numbers that no file has.
    for place = #(rule.values or {}) + 1, rule.values and (old.categories or 2) or 0 do
      rule.values[place] = place * 1e300
    end
    state.column_units[col] = rule.values or old.categories or old.units
  end
  stored.model, stored.coding = sgbl.rbm.new(state), { rules = rules }
end

return rbm_data
