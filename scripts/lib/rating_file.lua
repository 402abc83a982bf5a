---Reads a user's ratings, and finds the columns of a fit again in another file.
local flags = require("lib.flags")
local fs = require("sgbl.native.fs")
local inputs = require("lib.inputs")
local native = require("sgbl.native.rating_files")

local rating_file = {}

local ROLES = { "user", "item", "rating" }

---@type Flag
rating_file.COLUMNS_FLAG = {
  "--columns",
  {
    placeholder = "USER,ITEM,RATING",
    expected = "three different columns, separated by commas",
    read = function(text)
      local list = flags.list_of(flags.COLUMN).read(text)
      return list and #list == #ROLES and list or nil
    end,
  },
  "The three columns, by name or number.",
  otherwise = "by their usual names, else the first three",
  with_load = true,
}

---@param path string
---@return string[]? names nil if the first line has a number, and so is no header
local function header_of(path)
  local names = {}
  for cell in fs.read_text(path):match("^[^\n]*"):gmatch("([^,;\t]*)[,;\t]?") do
    names[#names + 1] = cell:match('^%s*"?(.-)"?%s*$')
    if tonumber(names[#names]) then
      return nil
    end
  end
  return #names >= #ROLES and names or nil
end

---The columns to ask another file for. Those that were taken by place get their header's names.
---@param path string
---@param reading table the options that read it
---@return table<string, string|integer>? by_role nil if their usual names find them
local function columns_used(path, reading)
  local is_chosen = reading.user or reading.item or reading.rating
  if not is_chosen then
    -- A pipe is empty by now, so this may fail.
    local note = ({ pcall(native.read_ratings, path, reading.header) })[8]
    if not (note and note:find("taken for a header", 1, true)) then
      return nil
    end
  end
  local header, used = reading.header ~= false and header_of(path) or {}, {}
  for place, role in ipairs(ROLES) do
    local column = reading[role] or not is_chosen and place
    used[role] = header[column] or column or nil
  end
  return used
end

---@param options table
---@param fitted? { columns?: table } a stored model, for which every line is kept
---@return sgbl.Ratings
---@return table? columns to store with the model, by role
function rating_file.read(options, fitted)
  local reading = { format = "ratings", duplicates = fitted and "keep" or options.duplicates }
  for place, role in ipairs(ROLES) do
    local stored = fitted and fitted.columns and fitted.columns[role]
    reading[role] = options.read[role]
      or options.columns and inputs.column(options.columns[place])
      or stored
  end
  local ratings = inputs.load(options.file, reading, options.read)
  reading.header = options.read.header
  return ratings, not fitted and columns_used(options.file, reading) or nil
end

return rating_file
