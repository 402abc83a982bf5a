---The columns of a user's table: choosing them for a fit, and finding them again in another file.
local flags = require("lib.flags")
local inputs = require("lib.inputs")
local is_array = require("sgbl.check").is_array
local log = require("sgbl.log")
local positions = require("sgbl.base.positions")
local registry = require("sgbl.files.registry")

local refuse = inputs.refuse

local columns = {}

---@class Column
---@field name string
---@field levels? string[] if it is text

---@class Layout
---@field inputs Column[]
---@field target? Column
---@field width? integer of a file without a header, whose columns only their places tell

local MOST_NAMES_SHOWN, FEWEST_IDS = 10, 20
local HAS_TEXT = { csv = true, tsv = true, txt = true }
local NAMES = flags.list_of(flags.COLUMN, { adds_up = true })

---@type table<string, Flag>
columns.FLAGS = {
  file = inputs.file_flag("A table with an observation in each row, such as a CSV or NPY file."),
  format = {
    "--format",
    flags.text("NAME"),
    "The format of the file, such as csv.",
    otherwise = "from its name",
    with_load = true,
  },
  target = {
    "--target",
    flags.COLUMN,
    "The column to predict, by name or number.",
    otherwise = "the last",
  },
  columns = { "--columns", NAMES, "The columns to use, by name or number.", otherwise = "all" },
  drop = { "--drop", NAMES, "Columns to leave out, such as an id." },
}

---@param count integer
---@return string[]
local function numbered(count)
  local names = {}
  for col = 1, count do
    names[col] = "column" .. col
  end
  return names
end

---@param data sgbl.Array
---@return boolean
local function has_header(data)
  return table.concat(data.names, "\0") ~= table.concat(numbered(data.cols), "\0")
end

---A matrix of doubles whose columns all have names.
---@param path string
---@param loaded any
---@return sgbl.Array
function columns.as_table(path, loaded)
  if not is_array(loaded) or loaded.rows == 0 then
    refuse("%s holds no single table with rows", path)
  end
  local data = loaded.is_vector and loaded:as_column() or loaded
  data = data.storage == "double" and data or data:to("double")
  return data.names and data or data:set_labels({ names = numbered(data.cols) })
end

---@param path string
---@param options table
---@param text? string[] columns to read as text, whatever they hold
---@return sgbl.Array
function columns.read(path, options, text)
  local format = options.read.format or options.format or registry.name_of(path)
  local settings = { format = options.format, text = HAS_TEXT[format] and text or nil }
  return columns.as_table(path, inputs.load(path, settings, options.read))
end

---Whether the values are whole, all different, and fill most of their range.
---@param values sgbl.Array
---@return boolean
local function numbers_the_rows(values)
  local span = values:max() - values:min() + 1
  local may_be_ids = #values >= FEWEST_IDS and span >= #values and span <= 2 * #values
  return may_be_ids and (values % 1):eq(0):all() and #values:unique() == #values
end

---@param levels string[]
---@return string? first
---@return string? second that differs from it only in capitals
local function two_spellings(levels)
  local seen = {}
  for _, level in ipairs(levels) do
    if seen[level:lower()] then
      return seen[level:lower()], level
    end
    seen[level:lower()] = level
  end
end

---Points out columns that can be fitted, but hardly as the user means.
---@param X sgbl.Array
---@param are_named boolean by --columns, and so wanted
local function note_doubts(X, are_named)
  for col, name in ipairs(X.names) do
    local levels = X:levels(col)
    local first, second = two_spellings(levels or {})
    if first then
      local note = 'column "%s" has both "%s" and "%s", which count as different'
      log.info("%s", inputs.printable(note:format(name, first, second)))
    elseif not levels and not are_named and numbers_the_rows(X:column(col)) then
      local note = 'column "%s" seems to number the rows; if it is an id, leave it out with --drop'
      log.info("%s", inputs.printable(note:format(name)))
    end
  end
end

---The columns that --columns and --drop choose.
---@param data sgbl.Array
---@param options table
---@param target? integer a column that is no input
---@return sgbl.Array
function columns.choose(data, options, target)
  local is_out, chosen = { [target or 0] = true }, {}
  for _, text in ipairs(options.drop or {}) do
    is_out[inputs.find_column(data, text)] = true
  end
  for index = 1, options.columns and #options.columns or data.cols do
    local col = options.columns and inputs.find_column(data, options.columns[index]) or index
    chosen[#chosen + 1], is_out[col] = not is_out[col] and col or nil, true
  end
  if #chosen == 0 then
    refuse("no column is left%s", target and " beside the target" or "")
  end
  local X = data:columns(chosen)
  note_doubts(X, options.columns ~= nil)
  return X
end

---@param data sgbl.Array
---@param options table
---@return sgbl.Array X
---@return sgbl.Array y a matrix of one column
function columns.choose_with_target(data, options)
  local target = options.target and inputs.find_column(data, options.target) or data.cols
  return columns.choose(data, options, target), data:columns({ target })
end

---@param values sgbl.Array
---@return boolean
function columns.is_constant(values)
  local known = values:take(values:isfinite())
  return #known == 0 or known:min() == known:max()
end

---Leaves out some columns, and says which.
---@param X sgbl.Array
---@param kind string such as "constant"
---@param is_of_kind fun(values: sgbl.Array): any
---@return sgbl.Array
function columns.without(X, kind, is_of_kind)
  local kept, left = {}, {}
  for col, name in ipairs(X.names) do
    table.insert(is_of_kind(X:column(col)) and left or kept, name)
  end
  if #kept == 0 then
    refuse("every column is %s", kind)
  elseif #left > 0 then
    local shown = table.concat(left, ", ", 1, math.min(#left, MOST_NAMES_SHOWN))
    local more = #left > MOST_NAMES_SHOWN and (" and %d more"):format(#left - MOST_NAMES_SHOWN)
    print(inputs.printable(("Left out as %s: %s%s"):format(kind, shown, more or "")))
  end
  return X:columns(kept)
end

---@param X sgbl.Array
---@return sgbl.Array complete
---@return sgbl.Array rows their numbers in X
function columns.complete_rows(X)
  local rows = X:isfinite():all({ over = "columns" }):find()
  if #rows == 0 then
    refuse("every row has a missing value")
  elseif #rows < X.rows then
    print(("Left out %d of %d rows, for missing values."):format(X.rows - #rows, X.rows))
  end
  return X:take(rows), rows
end

---@param path string
---@param X sgbl.Array
function columns.refuse_gaps(path, X)
  for col, name in ipairs(X.names) do
    local gaps = (~X:column(col):isfinite()):find()
    if #gaps > 0 then
      refuse('%s: column "%s" has no finite value in row %d', path, name, gaps[1])
    end
  end
end

---@param X sgbl.Array
---@param most integer
function columns.refuse_many_levels(X, most)
  for col, name in ipairs(X.names) do
    local count = #(X:levels(col) or {})
    if count > most then
      refuse('column "%s" has %d different texts; leave it out with --drop', name, count)
    end
  end
end

---Turns each text column into a column of 0 and 1 for each of its levels.
---@param X sgbl.Array
---@param first integer 2 leaves out each column's first level
---@return sgbl.Array? matrix nil if no column is left
---@return string[] names
function columns.indicators(X, first)
  local parts, names = {}, {}
  for col, name in ipairs(X.names) do
    local values, levels = X:column(col), X:levels(col)
    for code = levels and first or 1, levels and #levels or 1 do
      parts[#parts + 1] = (levels and values:eq(code) or values) + 0
      names[#parts] = levels and name .. "=" .. levels[code] or name
    end
  end
  return parts[1] and sgbl.matrix(parts):t(), names
end

---@param X sgbl.Array
---@return { center: sgbl.Array, scale: sgbl.Array } a constant column has the scale 1
function columns.scaling(X)
  local varies = X:max({ over = "rows" }):gt(X:min({ over = "rows" }))
  local scale = sgbl.where(varies, X:sd({ over = "rows" }), 1)
  return { center = X:mean({ over = "rows" }), scale = scale }
end

---@param data sgbl.Array the whole table
---@param X sgbl.Array the columns that the model takes
---@param y? sgbl.Array
---@return Layout
function columns.layout(data, X, y)
  local layout = { inputs = {}, width = not has_header(data) and data.cols or nil }
  for col, name in ipairs(X.names) do
    layout.inputs[col] = { name = name, levels = X:levels(col) }
  end
  layout.target = y and { name = y.names[1], levels = y:levels(1) }
  return layout
end

---A column in the codes of the fit, with NaN for a text that the fit never saw.
---@param path string
---@param data sgbl.Array
---@param column Column
---@return sgbl.Array values
---@return integer? row the first with such a text
local function recode(path, data, column)
  local values, levels = data:column(column.name) + 0, data:levels(column.name)
  if (levels == nil) ~= (column.levels == nil) and values:isfinite():any() then
    local text = '%s: column "%s" holds %s, but the model was fitted to %s there'
    refuse(text, path, column.name, levels and "text" or "numbers", levels and "numbers" or "text")
  end
  local code_of, unseen = positions(column.levels), nil
  for row = 1, levels and #values or 0 do
    local level = levels and levels[values[row]]
    unseen = unseen or level and not code_of[level] and row or nil
    values[row] = code_of[level] or (0 / 0)
  end
  return values, unseen
end

---@param path string
---@param data sgbl.Array
---@param layout Layout
local function check_header(path, data, layout)
  local lacks_last = layout.target and layout.target.name == "column" .. data.cols + 1
  if layout.width and has_header(data) then
    refuse("%s has a header, but the model was fitted to a table without one", path)
  elseif layout.width and data.cols + (lacks_last and 1 or 0) ~= layout.width then
    refuse("%s has %d columns, but the model was fitted to %d", path, data.cols, layout.width)
  elseif not layout.width and not has_header(data) then
    refuse('%s has no header, so column "%s" cannot be found', path, layout.inputs[1].name)
  end
end

---Reads the columns of a fit from another file, by name.
---@param path string
---@param options table
---@param layout Layout
---@return sgbl.Array X with the fit's order and codes
---@return sgbl.Array? y a vector, if the file has the target
function columns.match(path, options, layout)
  local text, labels = {}, { names = {}, levels = {} }
  for col, column in ipairs(layout.inputs) do
    text[#text + 1] = column.levels and column.name
    labels.names[col], labels.levels[column.name] = column.name, column.levels
  end
  local data = columns.read(path, options, text)
  check_header(path, data, layout)
  local is_there, target = positions(data.names), layout.target
  target = target and is_there[target.name] and target or nil
  if target and target.levels and not data:levels(target.name) then
    data = columns.read(path, options, { target.name, table.unpack(text) })
  end

  local X = sgbl.zeros(data.rows, #layout.inputs)
  for col, column in ipairs(layout.inputs) do
    if not is_there[column.name] then
      refuse('%s has no column "%s", which the model needs', path, column.name)
    end
    local values, row = recode(path, data, column)
    if row then
      local level = data:levels(column.name)[data:column(column.name)[row]]
      refuse(
        '%s: row %d has "%s" in column "%s", which the fit never saw',
        path,
        row,
        level,
        column.name
      )
    end
    X:set_column(col, values)
  end
  return X:set_labels(labels), target and (recode(path, data, target))
end

return columns
