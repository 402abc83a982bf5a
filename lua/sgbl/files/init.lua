---sgbl.load and sgbl.save. The formats are the modules in sgbl/formats.
local check = require("sgbl.check")
local join = require("sgbl.base.join")
local reading = require("sgbl.files.reading")
local registry = require("sgbl.files.registry")
local row_numbers = require("sgbl.files.row_numbers")

local sgbl = {}

---@param caller string
---@param action "load"|"save"
---@param path string
---@param name any the option `format`
---@return string name
---@return sgbl.Format
local function choose_format(caller, action, path, name)
  local chosen, format = registry.choose(caller, path, name, action)
  if not format[action] then
    check.fail(caller, 'cannot %s the format "%s"', action, chosen)
  end
  return chosen, format
end

local SHARED_LOAD_RULES = { format = { check.string }, like = { check.any } }

---@class sgbl.LoadOptions: sgbl.TextOptions
---@field format? string such as "csv", "npy", "libsvm" or "ldac" (default: from the extension)
---@field like? any loaded data, a coding or a model, whose file was read in the way that this one
---is to be (default: none)
---@field storage? "double"|"float" for tables, IDX and CIFAR-10 (default "double")
---@field header? boolean whether a table's first row names its columns (default: detected)
---@field row_names? boolean the first column labels the rows (default: if it has no name)
---@field levels? table<string, string[]> by column, the texts for codes 1, 2, ... (default: sorted)
---@field text? string[] columns to read as text though they hold numbers (default: those with
---quotes or leading zeros)
---@field numbers? string[] columns to read as numbers though they have those (default: none)
---@field missing? (string|number)[] cells to read as NaN, besides empty ones and NA (default: none)
---@field totals? boolean whether rows that look like totals or averages are such, and so are left
---out (default: detected)
---@field percent? "fraction"|"number" whether 12% is 0.12 or 12 (default: 0.12, but refused beside
---numbers without the sign)
---@field accounting? boolean (5) and 5- are negative numbers (default: they are refused)
---@field delimiter? string what parts a table's cells; " " is any white space (default: detected)
---@field decimal? "."|"," (default: detected)
---@field thousands? string the mark between a number's thousands (default: detected)
---@field comment? string|false a mark that starts lines to pass over (default: "#", on lines that
---are not rows)
---@field skip? integer lines to pass over at the start (default 0)
---@field cols? integer the number of columns, for LIBSVM and LDA-C (default: as many as are used)
---@field keep_axes? boolean for NPY, IDX and NumPy's NPZ: keep more than two axes (default: a
---matrix of the first by the rest)
---@field max_bytes? integer the most an NPZ may unpack to (default: 200 times its size, or 64 MiB)
---@field zero_based? boolean LIBSVM's indices count from 0 (default: only if index 0 occurs)
---@field user? string|integer ratings: the column's name or number (default: by name, else 1)
---@field item? string|integer ratings and titles: likewise (default: by name, else by place)
---@field rating? string|integer|false ratings: likewise; false for likes (default: by name, or 3)
---@field title? string|integer titles: likewise (default: by name, else 2)
---@field duplicates? "last"|"mean"|"keep"|"error" ratings: of one item by one user (default "last")
---@field unrated? "error"|"keep" ratings: of blank ones, which are kept as NaN (default "error")
---@field alphabet? string for alignments, as in `sgbl.sequences.encode` (default: as there)
---@field unknown? "gap"|"drop"|"error" likewise (default "gap")

---Reads a file, gzipped or not, in the format that its extension names. A table gives a matrix
---with `names`, its text as codes with `levels`, and NaN for missing cells. NPZ gives what was
---saved, or NumPy's arrays by name. LIBSVM and CIFAR-10 give `{ X = data, y = labels }`.
---```lua
---sgbl.save("people.csv", { { age = 31, town = "Lund" }, { age = 58, town = "Bergen" } })
---local X = sgbl.load("people.csv")
---print(X:column("age"):mean(), X:levels("town")[1])
---```
---@param path string
---@param options? sgbl.LoadOptions
---@return any
function sgbl.load(path, options)
  path = check.argument("sgbl.load", "path", path, registry.path_rule)
  local given = check.argument("sgbl.load", "options", options or {}, check.table)
  local earlier = reading.of("sgbl.load", given.like)
  local wanted = given.format or earlier and registry.name_like(path, earlier.format)
  local name, format = choose_format("sgbl.load", "load", path, wanted)
  local told, like = reading.recall("sgbl.load", name, format, earlier)
  given = join(told, given)
  local rules = join(SHARED_LOAD_RULES, format.load_options or {})
  local value, found = format.load(path, check.options("sgbl.load", given, rules), like)
  if found then
    reading.attach(value, reading.new(name, format, given, found))
  end
  return value
end

---Where loaded rows stand in their file, which may also have had empty rows or totals among them.
---```lua
---sgbl.fs.write("sales.csv", "shop,sold\na,1\n,\nb,2\n")
---print(sgbl.file_rows(sgbl.load("sales.csv")))
---```
---@param loaded any a table as `sgbl.load` gave it, or ratings read with `duplicates = "keep"`
---@return sgbl.Array? rows counted from 1 below the header; nil if no row is out of its place
function sgbl.file_rows(loaded)
  return row_numbers.of(loaded)
end

---@class sgbl.SaveOptions
---@field format? string as for `sgbl.load` (default: from the extension)
---@field columns? string[] a table's columns, in order (default: its names or sorted keys)
---@field delimiter? string what parts a table's cells (default: a comma, tab or space, by format)
---@field compress? boolean deflate the entries of an NPZ archive (default false)
---@field alphabet? string for FASTA and A2M, as in `sgbl.sequences.decode` (default: as there)
---@field names? string[] for FASTA and A2M: of the sequences (default: the row names)
---@field pointwise? boolean for NetCDF: add each row's likelihood, value and replicates (default:
---if the draws have a model with rows, and each of these takes under 1 GiB)
---@field model? sgbl.Model for NetCDF: of loaded draws (default: the one that was sampled)
---@field seed? sgbl.Seed for NetCDF: of the replicates (default: that of the draws)

---Writes a value in the format that the path's extension names, gzipped if it ends in `.gz`. NPZ
---stores arrays, models, draws and nested tables of them. A table format takes an array, a list of
---rows or records, or a table of columns. The file is replaced only once the new one is complete.
---```lua
---sgbl.save("scores.csv", { { run = "a", loss = 0.25 } }, { columns = { "run", "loss" } })
---sgbl.save("run.npz", { step = 3, weights = sgbl.zeros(2, 3) })
---```
---@param path string
---@param value any
---@param options? sgbl.SaveOptions
function sgbl.save(path, value, options)
  path = check.argument("sgbl.save", "path", path, registry.path_rule)
  local given = check.argument("sgbl.save", "options", options or {}, check.table)
  local _, format = choose_format("sgbl.save", "save", path, given.format)
  local rules = join({ format = { check.string } }, format.save_options or {})
  format.save(path, value, check.options("sgbl.save", given, rules))
end

return sgbl
