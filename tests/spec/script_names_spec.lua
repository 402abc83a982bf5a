-- The installed scripts are programs like a user's: docs/conventions.md.
local api = require("support.api.record")
local program = require("support.program")
local sorted_keys = require("sgbl.base.sorted_keys")

local NOT_INSTALLED = { ["scripts/pictures.lua"] = true, ["scripts/reference.lua"] = true }

-- What Lua's files and argparse have, the blocks of a net, which docs/nets.md names, and a field
-- for which rbm.lua refuses a file.
local OTHER_WORDS = [[
  __name flush stdout stderr
  action args argname argument convert flag help_max_width option usage_max_width
  bias_1 log_noise_sd weights_1
  warp
]]

local function add_words(known, text, pattern)
  for word in text:gmatch(pattern) do
    known[word] = true
  end
end

-- Without comments, and with all strings empty.
local function code_of(source)
  local code = source:gsub("\n%s*%-%-[^\n]*", "\n"):gsub("^%-%-[^\n]*", ""):gsub("\\.", "")
  code = code:gsub("%[%[.-%]%]", '""'):gsub("(['\"]).-%1", '""'):gsub("%-%-[^\n]*", "")
  return (code:gsub("%.%.", " "))
end

-- A field is known if it is in the reference, in Lua's library, or set by some script.
local function known_names(sources)
  local record = table.concat(api.recorded(), "\n")
  local words, functions = {}, {}
  add_words(functions, record, "\n(sgbl%.[%w_.]+) ")
  add_words(words, record .. OTHER_WORDS, "[%w_]+")
  for _, library in ipairs({ io, math, os, string, table, utf8 }) do
    add_words(words, table.concat(sorted_keys(library), " "), "%S+")
  end
  for _, source in pairs(sources) do
    for names in code_of(source):gmatch("([%w_., %[%]#]+) =[%s]") do
      add_words(words, names, "([%w_]+),")
      add_words(words, names, "([%w_]+)$")
    end
    add_words(words, source, "function [%w_]+[.:]([%w_]+)")
    add_words(words, source:gsub("%-", "_"), '"__([%w_]+)"')
  end
  return words, functions
end

local function private_uses(sources)
  local words, functions = known_names(sources)
  local found = {}
  for path, source in pairs(sources) do
    for module in source:gmatch("%f[%w_]require%s*(%b())") do
      found[path .. " requires " .. module] = not module:find('^%("lib%.[%w_]+"%)$')
          and module ~= '("argparse")'
        or nil
    end
    local code = code_of(source)
    for name in code:gmatch("%f[%w_.]sgbl%.[%w_.]+") do
      found[path .. " uses " .. name] = not functions[name] or nil
    end
    for field in code:gmatch("[.:]([%a_][%w_]*)") do
      found[path .. " reads " .. field] = not words[field] or nil
    end
  end
  return sorted_keys(found)
end

describe("the installed scripts", function()
  it("use only public names", function()
    local sources = {}
    for path in program.shell("ls scripts/*.lua scripts/lib/*.lua").stdout:gmatch("[^\n]+") do
      sources[path] = not NOT_INSTALLED[path] and program.read_file(path) or nil
    end
    assert.is_string(sources["scripts/lib/flags.lua"])
    assert.same({}, private_uses(sources))
  end)

  it("would be caught if they did not", function()
    local source = [[
      local log = require("sgbl.log")
      local own = { tally = sgbl.zeros(2).rows, sgbl.optim.rules }
      print(own.tally, "a.string", model.handle)
    ]]
    local expected = {
      "a reads handle",
      "a reads rules",
      'a requires ("sgbl.log")',
      "a uses sgbl.optim.rules",
    }
    assert.same(expected, private_uses({ a = source }))
  end)
end)
