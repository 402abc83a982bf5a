---The command line that the scripts for the SSD paper share, and its parts for other scripts.
local argparse = require("argparse")
local paper = require("lib.paper")

local flags = {}

---@class ScriptOptions
---@field name string of the script, and of the files that it writes
---@field data? string
---@field out string
---@field iterations? integer
---@field hidden integer[]
---@field optimizers string[]
---@field seed integer
---@field paper boolean

---@param flag string
---@param least integer
---@return fun(text: string): integer?, string?
local function integer_from(flag, least)
  return function(text)
    local value = math.tointeger(tonumber(text) or 0.5)
    if value and value >= least then
      return value
    end
    return nil, ("%s takes whole numbers of at least %d, not '%s'"):format(flag, least, text)
  end
end

---@param text string
---@return string?, string?
local function optimizer_name(text)
  if paper.OPTIMIZERS[text:lower()] then
    return text:lower()
  end
  return nil, ("--optimizers takes %s, not '%s'"):format(table.concat(paper.NAMES, ", "), text)
end

---Reads values that are separated by commas.
---@param convert fun(text: string): any, string?
---@param keeps_repeats? boolean
---@return fun(text: string): any[]?, string?
local function list_of(convert, keeps_repeats)
  return function(text)
    local values, seen = {}, {}
    for item in (text .. ","):gmatch("%s*(.-)%s*,") do
      local value, problem = convert(item)
      if value == nil then
        return nil, problem
      end
      values[#values + 1] = not seen[value] and value or nil
      seen[value] = not keeps_repeats
    end
    return values
  end
end

---@param default any
---@param for_paper any
---@return string
local function defaults_text(default, for_paper)
  local function text(value)
    return type(value) == "table" and table.concat(value, ",") or value or "the paper's"
  end
  return (" (default %s; with --paper, %s)"):format(text(default), text(for_paper))
end

flags.integer_from, flags.list_of, flags.defaults_text = integer_from, list_of, defaults_text

---@class ScriptSizes
---@field default table
---@field paper table
---@field optimizers? string[]
---@field hidden_are_layers? boolean
---@field help? table<string, string> for flags that mean something else in this script

local HELP = {
  data = "The folder of the four IDX files. (default: $SGBL_DATA/mnist, then the user's cache, "
    .. "then Fashion-MNIST)",
  iterations = "Updates of each run",
  hidden = "Hidden units, separated by commas",
  paper = "Run the paper's sizes. Checkpoints go to runs/ in the --out folder, and the same "
    .. "command resumes from them.",
}

---Exits with a usage message if the command line is wrong.
---@param name string
---@param description string
---@param sizes ScriptSizes
---@return ScriptOptions
function flags.parse(name, description, sizes)
  local parser = argparse("sgbl scripts/" .. name .. ".lua", description):help_max_width(80)
  local help = setmetatable(sizes.help or {}, { __index = HELP })
  local optimizers = sizes.optimizers or paper.NAMES
  parser:option("--data", help.data):argname("DIR")
  parser:option("--out", "Where the figure and the CSV go.", "results"):argname("DIR")
  parser
    :option(
      "--iterations",
      help.iterations .. defaults_text(sizes.default.iterations, sizes.paper.iterations)
    )
    :convert(integer_from("--iterations", 1))
  parser
    :option("--hidden", help.hidden .. defaults_text(sizes.default.hidden, sizes.paper.hidden))
    :convert(list_of(integer_from("--hidden", 1), sizes.hidden_are_layers))
  parser
    :option("--optimizers", "Separated by commas.", table.concat(optimizers, ","))
    :convert(list_of(optimizer_name))
  parser
    :option("--seed", "Of the data, the start and the chains.", "1")
    :convert(integer_from("--seed", 0))
  parser:flag("--paper", help.paper)

  local options = parser:parse()
  for key, value in pairs(options.paper and sizes.paper or sizes.default) do
    options[key] = options[key] or value
  end
  options.name, options.paper = name, options.paper or false
  return options
end

return flags
