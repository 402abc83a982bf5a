---A model's declared parameters: their layout, and their way to and from the flat vector.
local check = require("sgbl.check")
local constraint_of = require("sgbl.model.constraint_of")
local graph = require("sgbl.native.graph")
local join = require("sgbl.base.join")
local spelling = require("sgbl.base.spelling")
local strict = require("sgbl.base.strict")
local trace = require("sgbl.trace")

---What `sgbl.real`, `sgbl.positive` and the like return.
---@class sgbl.Parameter
---@field kind string (internal)
---@field shape integer[] (internal)
---@field rank integer (internal)
---@field rows integer (internal)
---@field cols integer (internal) the values in each row
---@field low? any (internal)
---@field high? any (internal)
---@field item? sgbl.Parameter (internal) what stands at each place of its first axes
local Parameter = { __name = "sgbl.Parameter" }
strict.guard(Parameter)

local MOST_AXES = 8

---@return string
function Parameter:__tostring()
  local shapes = { "a scalar", "a vector of %s", "a %s matrix" }
  local shape = (shapes[self.rank + 1] or "a %s array"):format(table.concat(self.shape, " x "))
  return ("sgbl.Parameter: %s, %s"):format(self.kind:gsub("_", " "), shape)
end

local parameters = {}

---@param caller string
---@param kind string
---@param sizes table packed
---@return sgbl.Parameter
local function with_sizes(caller, kind, sizes)
  local rank, shape, count = sizes.n, {}, 1.0
  while rank > 0 and sizes[rank] == nil do
    rank = rank - 1
  end
  if rank > MOST_AXES then
    check.fail(caller, "too many sizes: an array has at most %d axes", MOST_AXES)
  end
  for axis = 1, rank do
    shape[axis] =
      check.argument(caller, "size", sizes[axis], check.integer_from(1, 2 ^ 31 // 1 - 1))
    count = count * shape[axis]
  end
  if count >= 2 ^ 31 then
    check.fail(caller, "a model has fewer than 2^31 parameters")
  end
  local rows = shape[1] or 1
  local parameter = { kind = kind, shape = shape, rank = rank, rows = rows }
  parameter.cols = math.tointeger(count) // rows
  return setmetatable(parameter, Parameter)
end

---@param kind string
---@param ... any the sizes
---@return sgbl.Parameter
function parameters.declare(kind, ...)
  return with_sizes("sgbl." .. kind, kind, table.pack(...))
end

---@param item any
---@param ... any the sizes of the first axes
---@return sgbl.Parameter
function parameters.array_of(item, ...)
  if getmetatable(item) ~= Parameter then
    local text = "expected a declaration such as sgbl.simplex(3) as argument 1, got %s"
    check.fail("sgbl.array_of", text, check.describe(item))
  end
  check.argument("sgbl.array_of", "size", (...), check.count)
  local sizes = table.pack(...)
  table.move(item.shape, 1, item.rank, sizes.n + 1, sizes)
  sizes.n = sizes.n + item.rank
  local parameter = with_sizes("sgbl.array_of", item.kind, sizes)
  parameter.low, parameter.high, parameter.item = item.low, item.high, item.item or item
  return parameter
end

---@param a string
---@param b string
---@return boolean
local function precedes_bytewise(a, b)
  for i = 1, math.min(#a, #b) do
    if a:byte(i) ~= b:byte(i) then
      return a:byte(i) < b:byte(i)
    end
  end
  return #a < #b
end

---The keys of a table in bytewise order, which unlike `<` does not depend on the locale.
---@param named table
---@param what string for errors
---@return string[]
function parameters.sorted_names(named, what)
  local names = {}
  for name in pairs(named) do
    names[#names + 1] = check.argument("sgbl.model", "a name in " .. what, name, check.string)
  end
  table.sort(names, precedes_bytewise)
  return names
end

---A copy of named values in which a misspelled name is an error, not nil.
---@param values table
---@param what string such as "parameter"
---@return table
function parameters.strict(values, what)
  return setmetatable(join(values), {
    __index = function(_, name)
      trace.fail("there is no %s %s%s", what, check.describe(name), spelling.hint(name, values))
    end,
  })
end

---The unconstrained blocks, each with its declaration, and their total size.
---@param declared table<string, sgbl.Parameter>
---@param order? string[] their names (default: bytewise)
---@return table[] blocks
---@return integer dimension
function parameters.lay_out(declared, order)
  local blocks, dimension = {}, 0
  for i, name in ipairs(order or parameters.sorted_names(declared, "`parameters`")) do
    local parameter = declared[name]
    if getmetatable(parameter) ~= Parameter then
      local text = 'expected a declaration such as sgbl.real(3) as parameter "%s", got %s'
      check.fail("sgbl.model", text, name, check.describe(parameter))
    end
    local free_size = constraint_of(parameter).free_size(parameter)
    blocks[i] = {
      name = name,
      parameter = parameter,
      offset = dimension,
      shape = free_size and { free_size } or parameter.shape,
      rank = free_size and 1 or parameter.rank,
      rows = free_size or parameter.rows,
      cols = free_size and 1 or parameter.cols,
    }
    dimension = dimension + blocks[i].rows * blocks[i].cols
    if dimension >= 2 ^ 31 then
      check.fail("sgbl.model", "a model has fewer than 2^31 parameters")
    end
  end
  if dimension == 0 then
    check.fail("sgbl.model", "`parameters` must declare at least one free value")
  end
  return blocks, dimension
end

---@param parameter sgbl.Parameter
---@param values table the other parameters
---@return any low
---@return any high
local function bounds_of(parameter, values)
  local low, high = parameter.low, parameter.high
  return type(low) == "function" and low(values) or low,
    type(high) == "function" and high(values) or high
end

---@param x sgbl.Value the flat vector
---@param block table
---@return sgbl.Value
local function free_values(x, block)
  if block.rank == 0 then
    return x[block.offset + 1]
  end
  local values = x:slice(block.offset + 1, block.offset + block.rows * block.cols)
  return block.rank == 1 and values or values:reshape(block.shape)
end

---Records the constrained parameters. Those that a bound reads are made first.
---@param blocks table[]
---@param x sgbl.Value the flat vector
---@return table<string, sgbl.Value> values
---@return sgbl.Value log_jacobian
function parameters.constrain(blocks, x)
  local waiting, values = {}, {}
  local log_jacobian = 0 ---@type sgbl.Value
  for _, block in ipairs(blocks) do
    waiting[block.name] = block
  end
  local known = parameters.strict(waiting, "parameter")

  setmetatable(values, {
    __index = function(_, name)
      local block = known[name]
      if not waiting[name] then
        trace.fail('the bounds of parameter "%s" depend on itself', name)
      end
      waiting[name] = nil
      local u = graph.label(free_values(x, block), name)
      local parameter = block.parameter
      local value, term =
        constraint_of(parameter).forward(u, parameter, bounds_of(parameter, values))
      log_jacobian = log_jacobian
        + graph.label(term, ('the log Jacobian of "%s"'):format(name), true)
      values[name] = graph.freeze(value)
      return value
    end,
  })
  for _, block in ipairs(blocks) do
    local _ = values[block.name]
  end
  return setmetatable(values, nil), log_jacobian
end

---@param blocks table[]
---@param values table<string, any> real and constrained
---@return table<string, any> unconstrained
function parameters.unconstrain(blocks, values)
  local free = {}
  for _, block in ipairs(blocks) do
    local low, high = bounds_of(block.parameter, parameters.strict(values, "parameter"))
    free[block.name] = constraint_of(block.parameter).inverse(values[block.name], low, high)
  end
  return free
end

return parameters
