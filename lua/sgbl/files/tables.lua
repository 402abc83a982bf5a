---What CSV, TSV and white-space tables share.
local check = require("sgbl.check")
local level_watch = require("sgbl.files.level_watch")
local log = require("sgbl.log")
local native = require("sgbl.native.csv")
local records = require("sgbl.files.records")
local values = require("sgbl.files.values")

local tables = {}

local MARK = check.rule("one punctuation mark, space or tab", function(value)
  return type(value) == "string" and value:find("^[%p \t]$") ~= nil and value ~= '"'
end)

local LEVELS = check.rule("a table from column names to lists of strings", function(value)
  if type(value) ~= "table" then
    return false
  end
  for name, levels in pairs(value) do
    if type(name) ~= "string" or not check.strings.accepts(levels) or #levels == 0 then
      return false
    end
  end
  return true
end)

local LOAD_OPTIONS = {
  comment = { MARK },
  decimal = { check.one_of(".", ",") },
  delimiter = { MARK },
  encoding = values.encoding_option,
  header = { check.boolean },
  levels = { LEVELS, default = {} },
  missing = { check.strings },
  row_names = { check.boolean },
  skip = { check.integer_from(0, 2147483647), default = 0 },
  storage = values.storage_option,
  text = { check.strings },
  thousands = { MARK },
}

local SAVE_OPTIONS = { columns = { check.strings }, delimiter = { MARK } }

---A second "x" becomes "x.1", as in pandas and R, so that every column can be asked for.
---@param names string[] changed in place
local function make_unique(names)
  local repeats = {}
  for col, name in ipairs(names) do
    while repeats[names[col]] do
      repeats[name] = repeats[name] + 1
      names[col] = name .. "." .. repeats[name]
    end
    repeats[names[col]] = 0
  end
end

---@class sgbl.TableDialect
---@field patterns string[]
---@field delimiters string to choose from in reading; the first is written
---@field comment? string

---@param dialect sgbl.TableDialect
---@param path string
---@param options table
---@return sgbl.Array
local function load(dialect, path, options)
  options.delimiters = options.delimiter or dialect.delimiters
  options.comment = options.comment or dialect.comment
  options.quotes_mark_text = options.text == nil
  options.text_columns = {}
  for _, name in ipairs(options.text or {}) do
    table.insert(options.text_columns, { name = name })
  end
  for name, levels in pairs(options.levels) do
    table.insert(options.text_columns, { name = name, levels = levels })
  end

  local array, names, levels, row_names, notes =
    native.read(values.source(path, options), options, options.storage, options.skip)
  for _, note in ipairs(notes or {}) do
    log.info("%s: %s", path, note)
  end
  if names or row_names then
    make_unique(names or {})
    local levels_by_name = {}
    for col, list in pairs(levels) do
      levels_by_name[names[col]] = list
    end
    level_watch.note(levels_by_name)
    array:set_labels({ names = names, levels = levels_by_name, row_names = row_names })
  end
  return array, {}
end

---@param dialect sgbl.TableDialect
---@param path string
---@param value any
---@param options table
local function save(dialect, path, value, options)
  local class = getmetatable(value)
  if type(class) == "table" and class.__as_table then
    value = class.__as_table(value)
  end
  local array = check.is_array(value) and value or records.to_array(value, options.columns)
  local labels = array:labels()
  local layout = { names = labels.names, levels = {}, row_names = labels.row_names }
  if options.columns and labels.names and array == value then
    return save(dialect, path, array:columns(options.columns), { delimiter = options.delimiter })
  end
  for col, name in ipairs(labels.names or {}) do
    layout.levels[col] = labels.levels and labels.levels[name]
  end
  layout.names = options.columns or labels.names
  layout.delimiter = options.delimiter or dialect.delimiters:sub(1, 1)
  native.write(path, array, layout)
end

---@param dialect sgbl.TableDialect
---@return sgbl.Format
function tables.format(dialect)
  return {
    patterns = dialect.patterns,
    is_table = true,
    load_options = LOAD_OPTIONS,
    save_options = SAVE_OPTIONS,
    load = function(path, options)
      return load(dialect, path, options)
    end,
    save = function(path, value, options)
      save(dialect, path, value, options)
    end,
  }
end

return tables
