---Brings new rows into the order and the codes of a coding.
local array_argument = require("sgbl.array.argument")
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local errors = require("sgbl.errors")
local labels = require("sgbl.array.labels")
local levels = require("sgbl.array.levels")
local text_index = require("sgbl.base.text_index")

local match = {}

---The names that a table without a header has.
---@param count integer
---@return string[]
function match.numbered(count)
  local names = {}
  for col = 1, count do
    names[col] = "column" .. col
  end
  return names
end

---@param names? string[]
---@return boolean
function match.is_header(names)
  for col, name in ipairs(names or {}) do
    if name ~= "column" .. col then
      return true
    end
  end
  return false
end

---@param caller string
---@param coding sgbl.Coding
---@param given string[] the names of the new columns
---@return integer[]
local function places_by_name(caller, coding, given)
  local place_of, places = text_index(given), {}
  for place, name in ipairs(given) do
    place_of[name] = place_of[name] == place and place or 0
  end
  for col, name in ipairs(coding.names) do
    places[col] = place_of[name]
    if not places[col] then
      check.fail(caller, "there is no column %s, which the model needs", check.describe(name))
    elseif places[col] == 0 then
      check.fail(caller, "two columns are named %s", check.describe(name))
    end
  end
  return places
end

---Where each column of the coding stands in X, or nil if each is in its own place.
---@param caller string
---@param coding sgbl.Coding
---@param X sgbl.Array
---@return integer[]?
local function find_columns(caller, coding, X)
  local given, width = labels.of(X).names, coding.width
  if coding.names and levels.same(coding.names, given) and match.is_header(given) then
    return nil
  elseif coding.names and match.is_header(given) then
    if
      width and not text_index(given --[[@as string[] ]])[coding.names[1]]
    then
      check.fail(
        caller,
        "these rows have a header, but the model was fitted to a table without one"
      )
    end
    return places_by_name(caller, coding, given --[[@as string[] ]])
  end
  local lacks_target = coding.target and width and coding.target.names[1] == "column" .. width
  if coding.names and width and (X.cols == width or lacks_target and X.cols == width - 1) then
    return places_by_name(caller, coding, match.numbered(X.cols))
  elseif X.cols ~= coding.cols or width and width ~= X.cols and X.reading then
    local problem = "the model takes rows of %d values, but got %s"
    check.fail(caller, problem, width or coding.cols, check.describe(X))
  end
  return nil
end

---@class (private) sgbl.ColumnToMatch
---@field name string|integer
---@field values sgbl.Array plain
---@field wanted? string[] the levels of the fit
---@field given? string[] those of the new rows
---@field holds_codes boolean whether plain numbers are the fit's codes
---@field allows_unseen boolean

---@param caller string
---@param column sgbl.ColumnToMatch
---@param row integer
---@param cause string
local function refuse(caller, column, row, cause)
  local value = column.values[row]
  local shown = column.given and check.describe(column.given[value]) or ("%.15g"):format(value)
  local name = type(column.name) == "string" and check.describe(column.name) or column.name
  check.fail(caller, "row %d has %s in column %s, %s", row, shown, name, cause)
end

---@param caller string
---@param column sgbl.ColumnToMatch of numbers, where the fit had text
---@return sgbl.Array
local function codes_of_numbers(caller, column)
  local code_of = column.holds_codes and arrays.range(#column.wanted):totable()
    or levels.codes_by_number(column.wanted)
  for number, code in pairs(code_of) do
    local row = not code and column.values:eq(number):find()[1]
    if row then
      local cause = "which several texts of the fit spell: load the file with like = the model"
      refuse(caller, column, row, cause)
    end
  end
  return levels.from_numbers(column.values, code_of)
end

---@param caller string
---@param column sgbl.ColumnToMatch
---@return sgbl.Array
local function recode(caller, column)
  local values, given, wanted = column.values, column.given, column.wanted
  if given then
    levels.check_codes(caller, tostring(column.name), values, #given)
  end
  local new = given and levels.from_texts(values, given, wanted) or codes_of_numbers(caller, column)
  local row = not column.allows_unseen and levels.first_lost(values, new)
  if row then
    local cause = "but the model was fitted to numbers there"
    if wanted then
      cause = given and "which the fit never saw"
        or "but the model was fitted to text there, such as " .. check.describe(wanted[1])
    end
    refuse(caller, column, row, cause)
  end
  return new
end

---A list of records, a table of columns, or rows with text in them.
---@param rows any
---@return boolean
local function needs_labels(rows)
  if type(rows) ~= "table" or getmetatable(rows) or next(rows) == nil then
    return false
  end
  for key, cell in pairs(type(rows[1]) == "table" and rows[1] or rows) do
    if type(key) == "string" or type(cell) == "string" then
      return true
    end
  end
  return false
end

---What a user may give as rows, as an array.
---@param caller string
---@param name string of the argument
---@param rows any
---@return sgbl.Array
function match.to_array(caller, name, rows)
  if not needs_labels(rows) then
    return array_argument(caller, name, rows)
  end
  local to_array = require("sgbl.files.records").to_array
  return errors.relay(caller, ("cannot read %s: "):format(name), to_array, rows)
end

---One row of a table is a vector that names its elements. If those include the model's columns, it
---becomes a table again, to be matched by name.
---@param X sgbl.Array
---@param names? string[] of the model's columns
---@return sgbl.Array
function match.named_row(X, names)
  local own = labels.of(X)
  if not (X.is_vector and names and own.row_names) or own.names then
    return X
  end
  local index = text_index(own.row_names)
  for _, name in ipairs(names) do
    if not index[name] then
      return X
    end
  end
  return labels.set(labels.row_as_table(X), { names = own.row_names, levels = own.levels })
end

---@class (private) sgbl.MatchSettings
---@field allows_unseen? boolean a text that the fit never saw becomes NaN
---@field by_place? boolean the names of the new columns do not count, as for a model's y

---@param caller string
---@param coding sgbl.Coding
---@param rows any
---@param settings? sgbl.MatchSettings
---@return sgbl.Array X which shares the values of `rows` if they are already as wanted
function match.rows(caller, coding, rows, settings)
  settings = settings or {}
  local X = match.to_array(caller, "the rows", rows)
  X = settings.by_place and X or match.named_row(X, coding.names)
  X = X.is_vector and coding.cols > 1 and #X == coding.cols and X:t() or X
  local is_placed = settings.by_place and X.cols == coding.cols
  local places = not is_placed and find_columns(caller, coding, X) or nil
  local own, matched = labels.of(X), levels.bare(X)
  matched = places and matched:columns(places) or matched

  local is_copied, has_text = false, own.levels or next(coding.levels)
  for col = 1, has_text and coding.cols or 0 do
    local name = coding.names and coding.names[col]
    local wanted, given = coding.levels[name], labels.levels_at(X, places and places[col] or col)
    if not levels.same(wanted, given) then
      matched, is_copied = is_copied and matched or matched:to("double"):copy(), true
      local values = recode(caller, {
        name = name or col,
        values = matched:column(col),
        wanted = wanted,
        given = given,
        holds_codes = not (own.names or X.reading),
        allows_unseen = settings.allows_unseen or false,
      })
      matched = matched.is_vector and values or matched:set_column(col, values)
    end
  end
  return labels.set(matched, {
    names = coding.names,
    levels = coding.levels,
    row_names = own.row_names,
    reading = not coding.width and own.reading or nil, -- or they would pass for a narrower file
  })
end

return match
