---What the scripts that fit a user's own file share: their flags, reading, and refusing.
local flags = require("lib.flags")
local fs = require("sgbl.native.fs")
local spelling = require("sgbl.spelling")

local inputs = {}

local MOST_NAMES_LISTED = 30

---Keeps a file's text from steering the terminal.
---@param text string
---@return string
function inputs.printable(text)
  return (text:gsub("%c", " "))
end

---Ends the script for a fault in the user's input, which a traceback would only bury.
---@param format string
---@param ... any
function inputs.refuse(format, ...)
  io.stdout:flush()
  io.stderr:write("sgbl: ", inputs.printable(format:format(...)), "\n")
  os.exit(1)
end

---A converter for argparse, of a number of at least 0 and below 1.
---@param flag string
---@return fun(text: string): number?, string?
function inputs.share(flag)
  return function(text)
    local value = tonumber(text)
    if value and value >= 0 and value < 1 then
      return value
    end
    return nil, ("%s takes a number of at least 0 and below 1, not '%s'"):format(flag, text)
  end
end

---@param text string
---@return table?, string?
local function reading_options(text)
  local chunk = load("return { " .. text .. " }", "--read", "t", {})
  local ok, options = pcall(chunk or error)
  if ok and type(options) == "table" and options[1] == nil and next(options) then
    return options
  end
  return nil, ([[--read takes options such as 'missing = { "?" }, skip = 2', not %s]]):format(text)
end

---Adds the flags that every such script has, and parses the command line.
---@param parser table
---@param name string of the files that the script writes
---@return table options
function inputs.parse(parser, name)
  parser
    :option("--read", [[Options of sgbl.load for the file, such as 'header = false, skip = 2'.]])
    :argname("OPTIONS")
    :convert(reading_options)
  parser:option("--seed", "Of the split and the fit.", "1"):convert(flags.integer_from("--seed", 0))
  parser:flag("--checkpoint", "Keep checkpoints in the --out folder, and resume from them.")
  parser:option("--out", "Where the results go.", "results"):argname("DIR")
  local options = parser:parse()
  options.name, options.read = name, options.read or {}
  return options
end

---@param options table
---@param run? string|integer tells apart the runs of one script
---@return string?
function inputs.checkpoint(options, run)
  local stem = ("%s/%s%s"):format(options.out, options.name, run and "_" .. run or "")
  return options.checkpoint and stem .. ".checkpoint.npz" or nil
end

---Reads a file, or ends the script with the cause.
---@param path string
---@param settings? table the script's options for the reader
---@param given? table those of --read, which come first; nil for a file that it does not apply to
---@param reader? function (default `sgbl.load`)
---@return any
function inputs.load(path, settings, given, reader)
  local chosen = require("sgbl.mcmc.rules").join(settings or {}, given or {})
  local ok, result = pcall(reader or sgbl.load, path, chosen)
  if ok then
    return result
  elseif tostring(result):find("interrupted$") then
    error(result, 0)
  end
  local cause = tostring(result):gsub("^.-sgbl%.%a+: ", "")
  local names_option = given and (cause:find("%a = ") or cause:find("the option "))
  inputs.refuse("%s%s", cause, names_option and " (options go in --read 'NAME = VALUE')" or "")
end

---Digits are a column's number, and anything else is its name.
---@param text string
---@return string|integer
function inputs.column(text)
  return text:find("^%d+$") and math.tointeger(tonumber(text)) or text
end

---@param data sgbl.Array
---@param col integer
---@return string
function inputs.name_of(data, col)
  return data.names and data.names[col] or "column" .. col
end

---@param data sgbl.Array
---@param text string a column's name or number
---@return integer
function inputs.find_column(data, text)
  local numbers = {}
  for col = 1, data.cols do
    numbers[inputs.name_of(data, col)] = col
  end
  local col = numbers[text] or inputs.column(text)
  if type(col) == "string" or col < 1 or col > data.cols then
    local hint = spelling.hint(text, numbers)
    local is_long = data.cols > MOST_NAMES_LISTED and not hint:find("?$")
    inputs.refuse('there is no column "%s"%s', text, is_long and "" or hint)
  end
  return col --[[@as integer]]
end

---@param parser table
function inputs.add_drop(parser)
  parser
    :option("--drop", "Columns to leave out, such as an id, separated by commas.")
    :argname("COLUMNS")
    :count("*")
    :convert(flags.list_of(tostring))
end

---@param data sgbl.Array
---@param options table
---@return table<integer, boolean> by the column's number
function inputs.dropped(data, options)
  local is_dropped = {}
  for _, list in ipairs(options.drop) do
    for _, text in ipairs(list) do
      is_dropped[inputs.find_column(data, text)] = true
    end
  end
  return is_dropped
end

---A path that cannot be written to should stop a script before its work, not after.
---@param path? string
function inputs.check_writable(path)
  if path then
    fs.write_atomically(path .. ".probe", "")
    os.remove(path .. ".probe")
  end
end

return inputs
