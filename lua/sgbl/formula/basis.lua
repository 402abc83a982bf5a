---Columns that span the same space as a design's, and that stay as they are when a predictor gets
---another zero: each is freed of the lower terms that it is made of. x is centered, x:z loses its
---share of x and of z, and so does a power. Priors and samplers work on these.
local arrays = require("sgbl.array")
local column_groups = require("sgbl.models.column_groups")
local design = require("sgbl.formula.design")
local join = require("sgbl.base.join")

local basis = {}

---Rows further out than so many median distances count less, or they would set the centers alone.
local BULK, LEAST_WEIGHT = 5, 1e-4

---As shares of the terms that cancel: of a column, and of a sum of squares, which rounds worse.
local ROUNDING, SQUARED_ROUNDING = 1e-13, 1e-13

local OVER_ROWS = { over = "rows" }

---@class (private) sgbl.Basis
---@field W sgbl.Array the design times `T`
---@field T? sgbl.Array sparse, with a unit diagonal; it takes W's coefficients to the design's
---@field names string[] of the design's columns
---@field level integer[] the columns that add up to 1, if any do
---@field numeric integer[] those that are no indicators
---@field contrasts integer[][] the columns of each term that has several against one baseline

---@param X sgbl.Array
---@return sgbl.Array
local function column_norms(X)
  return X:emul(X):sum(OVER_ROWS):sqrt()
end

---@param frame sgbl.FormulaFrame
---@param name string
---@return sgbl.Array|number weights
local function bulk_weights(frame, name)
  local column = frame.scope.columns[name]
  if not column or column.levels then
    return 1
  end
  local x = column.values:take(frame.row_numbers)
  local medians, logs = column_groups.measure_bulk(x:as_column(), { arrays.range(1) })
  local weights = ((x - medians.mean[1]):abs() / (BULK * math.exp(logs.mean[1]))) ^ -3
  return arrays.where(weights:isnan(), 1, weights:clamp(LEAST_WEIGHT, 1))
end

---@param a table<string, boolean>
---@param b table<string, boolean>
---@return boolean
local function is_within(a, b)
  for key in pairs(a) do
    if not b[key] then
      return false
    end
  end
  return true
end

---@class (private) sgbl.BasisBlock: sgbl.DesignBlock
---@field recipe sgbl.Array sparse: its columns of T

---@param block sgbl.BasisBlock changed in place
---@param lower sgbl.BasisBlock[]
---@param weights sgbl.Array a column
local function free_of(block, lower, weights)
  local parts, recipes = {}, {}
  for number, other in ipairs(lower) do
    parts[number], recipes[number] = other.X:to("double"), other.recipe
  end
  local A = arrays.concat(parts, { over = "columns" })
  local weighted = A:emul(weights)
  local norms = column_norms(weighted)
  norms = arrays.where(norms:gt(0), norms, 1)
  local shares = weighted:ediv(norms):least_squares(block.X:emul(weights)):ediv(norms:as_column())
  local rest = block.X - A * shares
  block.X = rest:emul(column_norms(rest):gt(ROUNDING * column_norms(block.X)))
  local lost = arrays.concat(recipes, { over = "columns" }) * shares
  block.recipe = (block.recipe:to("double") - lost):to("sparse")
end

---The powers of one raw polynomial are freed of each other, so they become blocks of their own.
---@param blocks sgbl.DesignBlock[]
---@param width integer
---@return sgbl.BasisBlock[]
local function with_recipes(blocks, width)
  local parts, done = {}, 0
  for _, block in ipairs(blocks) do
    local count = next(block.factors) and block.X.cols or 1
    for first = 1, block.X.cols, count do
      local own = arrays.range(count)
      local part = join(block, { names = table.move(block.names, first, first + count - 1, 1, {}) })
      part.X = count == block.X.cols and block.X or block.X:columns({ first })
      part.recipe = arrays.sparse(width, count, own + done, own, arrays.ones(count))
      parts[#parts + 1], done = part, done + count
    end
  end
  return parts
end

---@param frame sgbl.FormulaFrame
---@param blocks sgbl.DesignBlock[]
---@param keeps_zeros? boolean leaves the columns as they are
---@return sgbl.Basis
function basis.of(frame, blocks, keeps_zeros)
  local width = 0
  for _, block in ipairs(blocks) do
    width = width + block.X.cols
  end
  local parts, result = with_recipes(blocks, width), { level = {}, numeric = {}, contrasts = {} }
  local constant, weights_of, done, recipes = nil, {}, 0, {}
  for _, block in ipairs(parts) do
    local is_first_level = block.is_level and not constant
    local list = is_first_level and result.level or next(block.numeric) and result.numeric or {}
    for col = 1, block.X.cols do
      list[#list + 1] = done + col
    end
    if block.has_baseline and block.X.cols > 1 then
      table.insert(result.contrasts, arrays.range(done + 1, done + block.X.cols):totable())
    end
    if is_first_level then
      local recipe = block.recipe:sum({ over = "columns" }):as_column()
      constant = { X = arrays.ones(frame.rows, 1), recipe = recipe }
    end
    done = done + block.X.cols
  end
  for number, block in ipairs(parts) do
    local lower, weights = { constant }, arrays.ones(frame.rows)
    for earlier = 1, next(block.numeric) and number - 1 or 0 do
      local other = parts[earlier]
      local is_lower = is_within(other.numeric, block.numeric)
        and is_within(other.factors, block.factors)
      lower[#lower + 1] = is_lower and other.names[1] ~= design.INTERCEPT and other or nil
    end
    if next(block.numeric) and lower[1] and not keeps_zeros then
      for name in pairs(block.numeric) do
        weights_of[name] = weights_of[name] or bulk_weights(frame, name)
        weights = arrays.minimum(weights, weights_of[name])
      end
      free_of(block, lower, weights:as_column())
    end
    recipes[number] = block.recipe
  end
  result.W, result.names = design.joined(parts, frame.rows)
  result.T = recipes[1] and arrays.concat(recipes, { over = "columns" })
  return result
end

---Takes the columns in order, as R does, and finds each that the earlier ones add up to.
---@param gram sgbl.Array with a diagonal of ones and zeros
---@return table<integer, sgbl.Array> ties by such a column, the combination that is 0
local function find_ties(gram)
  local width = gram.rows
  local combinations, count, ties = arrays.zeros(width, width), 0, {}
  for col = 1, width do
    local tie, rest = arrays.zeros(width), gram:get(col, col)
    if count > 0 then
      local orthonormal = combinations:slice(1, count)
      local shares = orthonormal * gram[col]
      tie = -arrays.product(orthonormal, shares, { transpose_a = true })
      rest = rest - shares:dot(shares)
    end
    tie[col] = 1
    if rest > SQUARED_ROUNDING * tie:abs():sum() ^ 2 then
      count = count + 1
      combinations[count] = tie / math.sqrt(rest)
    else
      ties[col] = tie
    end
  end
  return ties
end

---The columns that no data can tell from the others. With no more rows than columns only the prior
---can, so then just those that are 0 count.
---@param of sgbl.Basis
---@return table<integer, sgbl.Array> ties by such a column, a combination of the design's that is 0
function basis.aliases(of)
  local W, ties = of.W, {}
  local norms = column_norms(W)
  local units = arrays.where(norms:gt(0), norms, 1) ^ -1
  if W.cols > 0 and W.rows > norms:count_nonzero() then
    ties =
      find_ties(arrays.product(W, W, { transpose_a = true }):emul(units):emul(units:as_column()))
  end
  for _, col in ipairs(norms:eq(0):find()) do
    ties[col] = arrays.range(W.cols):eq(col) + 0
  end
  for col, tie in pairs(ties) do
    ties[col] = of.T * tie:emul(units)
  end
  return ties
end

---@param blocks sgbl.DesignBlock[]
---@param dropped table<integer, any> by column
---@return sgbl.DesignBlock[]
function basis.without(blocks, dropped)
  local remaining, done = {}, 0
  for _, block in ipairs(blocks) do
    local kept, names, loses_rows = {}, {}, false
    for col, name in ipairs(block.names) do
      if dropped[done + col] then
        loses_rows = loses_rows or block.X:column(col):any()
      else
        kept[#kept + 1], names[#names + 1] = col, name
      end
    end
    local changes = { names = names, is_level = block.is_level and not loses_rows }
    changes.X = #kept < block.X.cols and kept[1] and block.X:columns(kept) or nil
    remaining[#remaining + 1], done = kept[1] and join(block, changes) or nil, done + block.X.cols
  end
  return remaining
end

return basis
