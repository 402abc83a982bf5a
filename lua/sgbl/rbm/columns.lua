---What an RBM's visible units stand for: the columns that it was first trained on.
local arrays = require("sgbl.array")
local bare = require("sgbl.array.levels").bare
local check = require("sgbl.check")
local deep_copy = require("sgbl.base.deep_copy")
local first_lost = require("sgbl.array.levels").first_lost
local first_text = require("sgbl.array.levels").first_text
local join = require("sgbl.base.join")
local labels = require("sgbl.array.labels")
local match = require("sgbl.coding.match")

local columns = {}

local NAN = 0 / 0
---The codes of a bit's two texts.
local TWO_TEXTS = { 1, 2 }

---@param own sgbl.RbmModel
---@param column integer
---@return integer? count of the texts that it can stand for
function columns.most_texts(own, column)
  local unit = own.column_units and own.column_units[column] or own.categories
  return unit == "binary" and 2 or math.type(unit) and unit --[[@as integer?]] or nil
end

---The levels with a text for every category, since the user may have asked for more of those.
---@param levels string[]
---@param count integer
---@return string[]
function columns.padded(levels, count)
  local full = #levels < count and labels.copy_list(levels) or levels
  for code = #levels + 1, count do
    full[code] = ("(unused %d)"):format(code)
  end
  return full
end

---@param own sgbl.RbmModel
---@return table<string, string[]>
local function full_levels(own)
  local full = {}
  for column, name in ipairs(own.levels and own.names or {}) do
    local levels, count = own.levels[name], columns.most_texts(own, column)
    full[name] = levels and count and columns.padded(levels, count)
  end
  return full
end

---@param own sgbl.RbmModel
---@param column integer
---@return number[]? values that the user has for its states, if they are not the unit's own codes
function columns.values(own, column)
  local unit = own.column_units and own.column_units[column]
  local has_texts = unit == "binary" and own.names and own.levels and own.levels[own.names[column]]
  return has_texts and TWO_TEXTS or type(unit) == "table" and unit or nil
end

---@param caller string
---@param name string
---@param own sgbl.RbmModel
---@param rows sgbl.Array
---@return sgbl.Array
local function encode(caller, name, own, rows)
  local coded = nil
  for column = 1, #(own.column_units or {}) do
    local values = columns.values(own, column)
    if values then
      coded = coded or rows:to("double"):copy()
      local given, codes = coded:column(column), arrays.zeros(rows.rows):fill(NAN)
      for place, value in ipairs(values) do
        codes = arrays.where(given:eq(value), #values == 2 and place - 1 or place, codes)
      end
      local row = first_lost(given, codes)
      if row then
        local problem = "row %d of %s has %.15g in column %s, whose unit takes only %s"
        local shown = own.names and check.describe(own.names[column]) or column
        local known = table.concat(values, ", ", 1, math.min(#values, 20)):gsub("%.0%f[,%z]", "")
        check.fail(caller, problem, row, name, given[row], shown, known)
      end
      coded:set_column(column, codes)
    end
  end
  return coded or rows
end

---A model that knows no levels can take a column's codes only if no text is lacking from them.
---@param own sgbl.RbmModel
---@param rows sgbl.Array
---@return table<string, string[]>
local function assumed_levels(own, rows)
  local assumed = {}
  for name, levels in pairs(labels.of(rows).levels or {}) do
    assumed[name] = #levels == own.categories and levels or nil
  end
  return assumed
end

---A text's code is no value: in a file where all answer alike, "no" and "yes" both have the code 1.
---@param caller string
---@param name string
---@param own sgbl.RbmModel
---@param rows sgbl.Array
local function refuse_texts(caller, name, own, rows)
  local column, levels = first_text(rows, own.names)
  if levels and own.column_units then
    local problem = "column %s of %s holds texts, which the RBM has yet to learn: fit it, or give "
      .. 'sgbl.rbm.new option "data"'
    check.fail(caller, problem, check.describe(column), name)
  elseif levels then
    local problem = "column %s of %s holds texts, which %s units cannot: compare it with a text, "
      .. 'as in X:eq(%s), or give the table to sgbl.rbm.new as option "data"'
    local example = check.describe(levels[#levels])
    check.fail(caller, problem, check.describe(column), name, own.visible_units, example)
  end
end

---@param caller string
---@param name string
---@param data any an array, a list of rows or of records, or a table of columns
---@return sgbl.Array
function columns.to_array(caller, name, data)
  local key = type(data) == "table" and not getmetatable(data) and next(data)
  if not (type(key) == "string" and type(data[key]) == "table") then
    check.argument(caller, name, data, check.array)
  end
  return match.to_array(caller, name, data)
end

---Data as a matrix without labels, in the model's order and codes. A vector with a value for each
---visible unit is one row.
---@param caller string
---@param name string
---@param own sgbl.RbmModel
---@param data any
---@return sgbl.Array
function columns.rows(caller, name, own, data)
  local rows = match.named_row(columns.to_array(caller, name, data), own.names)
  if own.column_units and not own.levels or not (own.column_units or own.categories) then
    refuse_texts(caller, name, own, rows)
  end
  local given = labels.of(rows)
  local has_names = given.names and own.names and (not rows.is_vector or own.visible == 1)
  if has_names and (match.is_header(given.names) or rows.cols == own.visible) then
    local levels = own.levels and full_levels(own) or assumed_levels(own, rows)
    rows = match.rows(caller, { cols = own.visible, names = own.names, levels = levels }, rows)
  end
  rows = next(given) and bare(rows) or rows
  if rows.is_vector and (rows.rows == own.visible or own.visible == 1) then
    rows = rows:copy():reshape(rows.rows // own.visible, own.visible)
  elseif rows.is_vector or rows.cols ~= own.visible then
    local format = "expected a column for each of the %d visible units in %s, got %s"
    check.fail(caller, format, own.visible, name, check.describe(rows))
  end
  return encode(caller, name, own, rows)
end

---Remembers the columns of training data, unless the model knows its own.
---@param own sgbl.RbmModel
---@param data any
---@return sgbl.RbmModel own
function columns.adopt(own, data)
  local given = not own.levels and check.is_array(data) and labels.of(data) or {}
  if given.names and (own.names or data.cols == own.visible) then
    own.names, own.levels = own.names or labels.copy_list(given.names), {}
    for column, name in ipairs(given.levels and own.names or {}) do
      own.levels[name] = columns.most_texts(own, column) and given.levels[name] or nil
    end
    own.reading = deep_copy(given.reading)
  end
  return own
end

---A stand-in for checking data by, since the model must not remember any that are refused.
---@param own sgbl.RbmModel
---@param data any
---@return sgbl.RbmModel
function columns.as_if_adopted(own, data)
  return own.levels and own or columns.adopt(join(own), data)
end

---@param own sgbl.RbmModel
---@param samples sgbl.Array in the model's codes, which may be written over
---@return sgbl.Array samples with the user's values, names and texts
function columns.label(own, samples)
  for column = 1, #(own.column_units or {}) do
    local values = columns.values(own, column)
    if values then
      samples = samples.storage == "double" and samples or samples:to("double")
      local places = samples:column(column) + (#values == 2 and 1 or 0)
      samples:set_column(column, arrays.vector(values):take(places))
    end
  end
  local given = own.names and { names = labels.copy_list(own.names), levels = full_levels(own) }
  return given and labels.set(samples, given) or samples
end

return columns
