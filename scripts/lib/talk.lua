---What the scripts for the talk "Big Data and Bayesian Learning" share: their command line, and the
---files from which --paper resumes.
local argparse = require("argparse")
local flags = require("lib.flags")
local fs = require("sgbl.native.fs")
local identity = require("sgbl.identity")
local sorted_keys = require("sgbl.sorted_keys")

local talk = {}

---A flag takes what its default is: a whole number, a list of them or a positive float. Without a
---default it takes a text.
---@class TalkFlag
---@field [1] string its help
---@field default? number|integer[]
---@field paper? number|integer[] the default with --paper, if that is another
---@field least? integer of whole numbers (default 1)

---@class TalkOptions
---@field name string of the script, and of the files that it writes
---@field out string
---@field seed integer
---@field paper boolean
---@field [string] any the script's own flags

local PAPER_HELP = "Run the talk's sizes. Checkpoints go to runs/ in the --out folder, and the "
  .. "same command resumes from them."

---@param spelling string such as "--workers"
---@param flag TalkFlag
---@return fun(text: string): any, string?
local function converter(spelling, flag)
  if math.type(flag.default) == "float" then
    return function(text)
      local value = tonumber(text)
      if value and value > 0 and value < math.huge then
        return value + 0.0
      end
      return nil, ("%s takes a positive number, not '%s'"):format(spelling, text)
    end
  end
  local whole = flags.integer_from(spelling, flag.least or 1)
  return type(flag.default) == "table" and flags.list_of(whole) or whole
end

---Reads --out, --seed, --paper and the script's own flags. The key `sync_every` is --sync-every.
---Exits with a usage message if the command line is wrong.
---@param name string such as "talk_logistic"
---@param description string
---@param own table<string, TalkFlag>
---@return TalkOptions
function talk.parse(name, description, own)
  local parser = argparse("sgbl scripts/" .. name .. ".lua", description):help_max_width(80)
  for _, key in ipairs(sorted_keys(own)) do
    local flag, spelling = own[key], "--" .. key:gsub("_", "-")
    if flag.default then
      local defaults = flags.defaults_text(flag.default, flag.paper or flag.default)
      parser:option(spelling, flag[1] .. defaults):convert(converter(spelling, flag))
    else
      parser:option(spelling, flag[1])
    end
  end
  parser:option("--out", "Where the figure and the CSV go.", "results"):argname("DIR")
  parser
    :option("--seed", "Of the data and the chains.", "1")
    :convert(flags.integer_from("--seed", 0))
  parser:flag("--paper", PAPER_HELP)

  local options = parser:parse()
  options.name, options.paper = name, options.paper or false
  for key, flag in pairs(own) do
    options[key] = options[key] or options.paper and flag.paper or flag.default
  end
  return options
end

---Where --paper keeps one run, to pass to a driver as `checkpoint`; nil without it.
---@param options TalkOptions
---@param run string its name within the script, such as "ep-10"
---@return string?
function talk.checkpoint(options, run)
  if options.paper then
    fs.make_directories(options.out .. "/runs")
    return ("%s/runs/%s-seed%d-%s.npz"):format(options.out, options.name, options.seed, run)
  end
end

---The result of `compute`. With --paper it is stored, and later commands read it while `settings`
---stay the same.
---@generic T
---@param options TalkOptions
---@param run string
---@param settings table all that the result depends on, besides the seed and the run's name
---@param compute fun(checkpoint: string?): T gives what `sgbl.save` can store. The checkpoint is
---for a driver, and is removed once the result is stored
---@return T
function talk.remember(options, run, settings, compute)
  local path, wanted = talk.checkpoint(options, run), identity.of(options.name, settings)
  local stored = path and fs.exists(path) and sgbl.load(path)
  if stored and not identity.differences(stored.settings, wanted) then
    return stored.result
  end
  local unfinished = talk.checkpoint(options, run .. "-unfinished")
  local result = compute(unfinished)
  if path and unfinished then
    sgbl.save(path, { settings = wanted, result = result })
    os.remove(unfinished)
  end
  return result
end

return talk
