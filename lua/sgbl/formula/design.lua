---The columns of a list of terms, with the contrasts, order and names of R's model.matrix.
local arrays = require("sgbl.array")
local errors = require("sgbl.errors")
local factors = require("sgbl.formula.factors")
local syntax = require("sgbl.formula.syntax")

local design = {}

local MOST_COLUMNS, WIDEST_DENSE_FACTOR, DENSE_SHARE = 10000, 32, 0.25
local POLYNOMIAL_NAMES = { ".L", ".Q", ".C" }

design.INTERCEPT = "(Intercept)"

---@class (private) sgbl.DesignBlock
---@field X sgbl.Array
---@field names string[]
---@field numeric table<string, boolean> the table's columns that its numbers come from
---@field factors table<string, boolean> by their texts
---@field is_level? boolean its columns add up to 1 in every row
---@field has_baseline? boolean its columns are differences from a factor's first level

---One value in each row, and the column that it stands in.
---@alias sgbl.DesignEntry { places: number|sgbl.Array, values: sgbl.Array }

---@param variable sgbl.Variable
---@param has_contrasts boolean
---@return sgbl.DesignEntry[]
---@return string[] suffixes
local function entries_of(variable, has_contrasts)
  local values, suffixes, list = variable.values, variable.suffixes or { "" }, variable.levels
  if list and not (variable.is_ordered and has_contrasts) then
    local places = values - (has_contrasts and 1 or 0)
    suffixes = table.move(list, has_contrasts and 2 or 1, #list, 1, {})
    return { { places = places, values = places:gt(0) + 0 } }, suffixes
  elseif list then
    local steps = arrays.range(#list)
    values, suffixes = factors.polynomials(values, factors.fit_polynomials(steps, #list - 1)), {}
    for order = 1, #list - 1 do
      suffixes[order] = POLYNOMIAL_NAMES[order] or ("^" .. order)
    end
  end
  local entries = {}
  for col = 1, #suffixes do
    entries[col] = { places = col, values = values.is_vector and values or values:column(col) }
  end
  return entries, suffixes
end

---@param entries sgbl.DesignEntry[]
---@param rows integer
---@param width integer
---@return sgbl.Array sparse
local function matrix_of(entries, rows, width)
  local i, j, values = {}, {}, {}
  for number, entry in ipairs(entries) do
    i[number] = entry.values:ne(0):find()
    j[number] = (arrays.zeros(rows) + entry.places):take(i[number])
    values[number] = entry.values:take(i[number])
  end
  return arrays.sparse(rows, width, arrays.concat(i), arrays.concat(j), arrays.concat(values))
end

---Whether an earlier term has all of a term's other variables, which implies one level of this one.
---@param earlier table<string, boolean>[]
---@param texts string[]
---@param position integer
---@return boolean
local function has_margin(earlier, texts, position)
  for _, other in ipairs(#texts > 1 and earlier or {}) do
    local has_all = true
    for place, text in ipairs(texts) do
      has_all = has_all and (place == position or other[text])
    end
    if has_all then
      return true
    end
  end
  return #texts == 1
end

---@class (private) sgbl.DesignProgress
---@field earlier table<string, boolean>[] the variables of each term so far
---@field lacks_level boolean there is no intercept, and no factor has made up for it yet
---@field width integer

---@param frame sgbl.FormulaFrame
---@param term sgbl.Expression[]
---@param progress sgbl.DesignProgress
---@return sgbl.DesignBlock
local function block_of(frame, term, progress)
  local texts, own = {}, {}
  for position, node in ipairs(term) do
    texts[position] = syntax.text_of(node)
    own[texts[position]] = true
  end
  local block = { numeric = {}, factors = {}, names = { "" }, is_level = true }
  local entries = { { places = 1, values = arrays.ones(frame.rows) } }
  for position, node in ipairs(term) do
    local variable = frame:predictor(node)
    local has_contrasts = has_margin(progress.earlier, texts, position)
    if variable.levels then
      has_contrasts = has_contrasts and not progress.lacks_level
      block.factors[texts[position]], progress.lacks_level = true, false
      block.has_baseline = block.has_baseline or has_contrasts and not variable.is_ordered
    else
      syntax.names_in(node, block.numeric)
    end
    block.is_level = block.is_level and variable.levels ~= nil and not has_contrasts
    local more, suffixes = entries_of(variable, has_contrasts)
    local products, names, width = {}, {}, #block.names
    if progress.width + width * #suffixes > MOST_COLUMNS then
      local problem = "with %s, the design has over %d columns; a factor with many levels "
        .. "suits a group term, as in (1 | g)"
      errors.raise("limit", frame.scope.caller, problem, table.concat(texts, ":"), MOST_COLUMNS)
    end
    for _, b in ipairs(more) do
      for _, a in ipairs(entries) do
        local places = a.places + width * (b.places - 1)
        products[#products + 1] = { places = places, values = a.values:emul(b.values) }
      end
    end
    for _, suffix in ipairs(suffixes) do
      for _, name in ipairs(block.names) do
        names[#names + 1] = name .. (position > 1 and ":" or "") .. texts[position] .. suffix
      end
    end
    entries, block.names = products, names
  end
  local X = matrix_of(entries, frame.rows, #block.names)
  block.X = (next(block.numeric) or X.cols <= WIDEST_DENSE_FACTOR) and X:to("double") or X
  table.insert(progress.earlier, own)
  progress.width = progress.width + X.cols
  return block
end

---@param frame sgbl.FormulaFrame
---@param terms sgbl.Terms
---@return sgbl.DesignBlock[] blocks one for the intercept, and one for each term
function design.blocks(frame, terms)
  local blocks, progress = {}, { earlier = {}, lacks_level = not terms.has_intercept, width = 0 }
  if terms.has_intercept then
    local X, names = arrays.ones(frame.rows, 1), { design.INTERCEPT }
    blocks[1] = { X = X, names = names, numeric = {}, factors = {}, is_level = true }
  end
  for _, term in ipairs(terms) do
    blocks[#blocks + 1] = block_of(frame, term, progress)
  end
  return blocks
end

---@param blocks { X: sgbl.Array, names: string[] }[]
---@param rows integer
---@return sgbl.Array X sparse if it is mostly the indicators of many levels
---@return string[] names
function design.joined(blocks, rows)
  local parts, names = {}, {}
  for number, block in ipairs(blocks) do
    parts[number] = block.X
    table.move(block.names, 1, #block.names, #names + 1, names)
  end
  local X = parts[1] and arrays.concat(parts, { over = "columns" }) or arrays.zeros(rows, 0)
  local is_full = X.storage == "sparse" and X:count_nonzero() > DENSE_SHARE * rows * X.cols
  return is_full and X:to("double") or X, names
end

---@param frame sgbl.FormulaFrame
---@param offsets sgbl.Expression[]
---@return sgbl.Array? sum
function design.offset(frame, offsets)
  local sum
  for _, node in ipairs(offsets) do
    sum = frame:numbers(node, "an offset") + (sum or 0)
  end
  return sum
end

---Joins the levels of `a:b` without ambiguity. They are shown with an underscore.
design.SEPARATOR = "\31"

---@param frame sgbl.FormulaFrame
---@param group sgbl.GroupTerm
---@return sgbl.Variable factor
function design.grouping(frame, group)
  local parts = {}
  for position, node in ipairs(group.by) do
    local variable = frame:variable(node)
    if variable.suffixes then
      frame:numbers(node, "a group") -- says what is wrong with it
    end
    parts[position] = factors.of(variable)
  end
  return factors.used(factors.crossed(parts, design.SEPARATOR))
end

return design
