---Pairs each named parameter with its rates and its accumulators.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local sorted_keys = require("sgbl.base.sorted_keys")
local spelling = require("sgbl.base.spelling")

local blocks = {}

---@class sgbl.OptimizerBlock
---@field name string
---@field parameter sgbl.Array
---@field accumulators sgbl.Array[]
---@field basis? sgbl.Array the singular vectors that SSD follows, if its step is not exact
---@field learning_rate number
---@field weight_decay number
---@field l1 number

local WRITABLE = check.rule("an array of doubles or floats", function(value)
  return check.is_array(value) and (value.storage == "double" or value.storage == "float")
end)

local NAMED = check.rule("a table of named arrays, such as { x = x },", check.table.accepts)

---Raises unless `values` is a table whose keys all name parameters.
---@param caller string
---@param what string such as "the gradient"
---@param values any
---@param by_name table<string, sgbl.OptimizerBlock>
function blocks.check_names(caller, what, values, by_name)
  check.argument(caller, what, values, NAMED)
  for name in pairs(values) do
    if not by_name[name] then
      local hint = spelling.hint(name, by_name)
      check.fail(caller, "%s has %s, which is not a parameter%s", what, check.describe(name), hint)
    end
  end
end

---@param caller string
---@param parameters any
---@return sgbl.OptimizerBlock[] list in bytewise order of name
---@return table<string, sgbl.OptimizerBlock> by_name
function blocks.from_parameters(caller, parameters)
  local list, by_name = {}, {}
  for name, parameter in pairs(check.argument(caller, "parameters", parameters, NAMED)) do
    if type(name) ~= "string" or name:find("\0", 1, true) then
      check.fail(caller, "parameters need names, as in { x = x }; got key %s", check.describe(name))
    end
    check.argument(caller, ('parameter "%s"'):format(name), parameter, WRITABLE)
    by_name[name] = { name = name, parameter = parameter, accumulators = {} }
  end
  for place, name in ipairs(sorted_keys(by_name)) do
    list[place] = by_name[name]
  end
  if #list == 0 then
    check.fail(caller, "the table of parameters is empty")
  end
  return list, by_name
end

---Gives every block its value of an option that is one number or a table by name.
---@param caller string
---@param by_name table<string, sgbl.OptimizerBlock>
---@param key string
---@param value number|table<string, number>
---@param default number
function blocks.spread(caller, by_name, key, value, default)
  if type(value) == "table" then
    blocks.check_names(caller, ('option "%s"'):format(key), value, by_name)
  end
  for name, block in pairs(by_name) do
    local own = value
    if type(value) == "table" then
      own = value[name] == nil and default or value[name]
    end
    block[key] =
      check.argument(caller, ('the %s of "%s"'):format(key, name), own, check.nonnegative)
  end
end

---@param block sgbl.OptimizerBlock
---@return sgbl.Array zeros doubles in the shape of its parameter
function blocks.new_accumulator(block)
  local parameter = block.parameter
  if parameter.is_vector then
    return arrays.zeros(parameter.rows)
  end
  return arrays.zeros(parameter.rows, parameter.cols)
end

return blocks
