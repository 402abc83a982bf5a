---The columns of a user's table: choosing them for a fit, and reading another file by its coding.
local flags = require("lib.flags")
local inputs = require("lib.inputs")

local refuse = inputs.refuse

local columns = {}

---Of the model files that have a layout. Format 1 had no `reading`.
columns.FORMAT = 2

local MOST_NAMES_SHOWN, FEWEST_IDS = 10, 20
local FEWEST_NAMES, MOST_LEVELS = 10, 1000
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

---A matrix of doubles whose columns all have names.
---@param path string
---@param loaded any
---@return sgbl.Array
function columns.as_table(path, loaded)
  if not sgbl.is_array(loaded) or loaded.rows == 0 then
    refuse("%s holds no single table with rows", path)
  end
  local data = loaded.is_vector and loaded:as_column() or loaded
  data = data.storage == "double" and data or data:to("double")
  if data.names then
    return data
  end
  local names = {}
  for col = 1, data.cols do
    names[col] = inputs.name_of(data, col)
  end
  return data:set_labels({ names = names })
end

---@param path string
---@param options table
---@param like? { reading?: table }
---@return sgbl.Array
function columns.read(path, options, like)
  local settings = { format = options.format, like = like }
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

---Whether a column names its rows, or holds remarks: numbers that count the rows or that are called
---an id, and texts that seldom come twice.
---@param values sgbl.Array
---@return boolean
function columns.is_id(values)
  local known = values:codes():take(values:isfinite())
  local distinct, name = #known:unique(), values.names[1]
  if values:levels() then
    local is_unique = distinct == #known and distinct >= FEWEST_NAMES
    return is_unique or distinct > FEWEST_IDS and 2 * distinct > #known or distinct > MOST_LEVELS
  end
  local is_called_id = name:lower():find("%f[%a]id%f[%A]") or name:find("%lI[dD]$")
  return #known > 1
    and (
      is_called_id and 2 * distinct > #known and (known % 1):eq(0):all() or numbers_the_rows(known)
    )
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
      inputs.note(note, name, first, second)
    elseif not levels and not are_named and numbers_the_rows(X:column(col)) then
      local note = 'column "%s" seems to number the rows; if it is an id, leave it out with --drop'
      inputs.note(note, name)
    end
  end
end

---The columns that --columns and --drop choose.
---@param data sgbl.Array
---@param options table
---@param target? integer a column that is no input
---@param drops_ids? boolean unless --columns names them
---@return sgbl.Array
function columns.choose(data, options, target, drops_ids)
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
  X = drops_ids and not options.columns and columns.without(X, "an id", columns.is_id) or X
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
  local known = values:codes():take(values:isfinite())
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
    local is_left = is_of_kind(X:column(col))
    table.insert(is_left and left or kept, is_left and name or col)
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
      local row = inputs.file_rows(path, gaps)[1]
      refuse('%s: column "%s" has no finite value in row %d', path, name, row)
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
---@return sgbl.Coding
function columns.layout(data, X, y)
  local layout = sgbl.coding(data, { columns = X.names, target = y and y.names[1] })
  if y then
    layout.target.levels[y.names[1]] = y:levels(1) -- a mask may have been given some
  end
  return layout
end

---Calls a function of the library on a file's rows, and blames the file if it refuses them.
---@param path string
---@param action function
---@param ... any
---@return any
function columns.blaming(path, action, ...)
  local ok, result = pcall(action, ...)
  local info = not ok and sgbl.error_info(result)
  if info and info.kind == "invalid" then
    refuse("%s: %s", path, info.cause)
  end
  return ok and result or error(result, 0)
end

---Reads another file as that of a fit was read.
---@param path string
---@param options table
---@param layout sgbl.Coding
---@return sgbl.Array X with the fit's order and codes
---@return sgbl.Array? y a vector of numbers or codes, if the file has the target; NaN for a new
---text
function columns.match(path, options, layout)
  local data = columns.read(path, options, layout)
  local has_header = not sgbl.coding(data).width
  if layout.width and has_header then
    refuse("%s has a header, but the model was fitted to a table without one", path)
  elseif not layout.width and not has_header then
    refuse('%s has no header, so column "%s" cannot be found', path, layout.names[1])
  end
  local X, target = columns.blaming(path, layout.match, layout, data), layout.target
  if not (target and data:find_column(target.names[1])) then
    return X
  end
  local y = columns.blaming(path, target.match, target, data, { unseen = "missing" })
  return X, y:set_labels({}):flatten()
end

return columns
