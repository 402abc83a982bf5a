---What the host may ask for, by name.
local check = require("sgbl.check")
local errors = require("sgbl.errors")
local indexing = require("sgbl.guest.indexing")
local levels = require("sgbl.array.levels")
local members = require("sgbl.guest.members")
local native_array = require("sgbl.native.array")
local storing = require("sgbl.guest.storing")
local trace = require("sgbl.trace")
local values = require("sgbl.guest.values")

local Array = native_array.metatable

local operations = {
  field = members.field,
  set_field = members.set_field,
  names = members.names,
  select = indexing.select,
  assign = indexing.assign,
  size = indexing.size,
  rank = indexing.rank,
  length = members.length,
  keys = members.keys,
  item = members.item,
  is_same = rawequal,
  redirect = require("sgbl.guest.redirect"),
  save = storing.save,
  load = storing.load,
  checksum = storing.checksum,
  state = storing.state,
}

---@param code string
---@param ... any
---@return any ...
function operations.run(code, ...)
  local chunk = load("return " .. code, "=lua", "t")
  if not chunk then
    local problem
    chunk, problem = load(code, "=lua", "t")
    if not chunk then
      error(problem, 0)
    end
  end
  return chunk(...)
end

---@return table
function operations.root()
  return (require("sgbl"))
end

---@param callee any
---@return table<string, integer> positions of its parameters, by name
local function parameters_of(callee)
  local positions = {}
  for position = 1, type(callee) == "function" and debug.getinfo(callee, "u").nparams or 0 do
    positions[debug.getlocal(callee, position)] = position
  end
  return positions
end

---A keyword fills the parameter of its name, or else goes in the table of options. That takes the
---place of the parameter `options`, or follows the other arguments.
---@param callee any
---@param keywords? table<string, any>
---@param ... any
---@return any ...
function operations.call(callee, keywords, ...)
  if not keywords then
    return callee(...)
  end
  local arguments, positions, options = table.pack(...), parameters_of(callee), nil
  local given, all_are_parameters = arguments.n, true
  for name in pairs(keywords) do
    all_are_parameters = all_are_parameters and (positions[name] or 0) > given
  end
  for name, value in pairs(keywords) do
    if (positions.options or all_are_parameters) and (positions[name] or 0) > given then
      arguments[positions[name]], arguments.n = value, math.max(arguments.n, positions[name])
    else
      options = options or {}
      options[name] = value
    end
  end
  local place = positions.options or given + 1
  if options and arguments[place] ~= nil then
    local problem = "an argument stands in the place of the options: give those as keywords or as "
    check.fail("sgbl", problem .. "one dict, not both")
  elseif options then
    arguments[place], arguments.n = options, math.max(arguments.n, place)
  end
  return callee(table.unpack(arguments, 1, arguments.n))
end

---@param array any
---@return boolean
function operations.is_dense(array)
  return check.is_array(array) and values.native.locate(array) ~= nil
end

---@param array sgbl.Array
---@return boolean
function operations.has_text(array)
  return levels.first_text(array) ~= nil
end

---@param whole sgbl.Array
---@param part sgbl.Array
---@return boolean
function operations.shares_memory(whole, part)
  local first, stride = values.native.locate(whole)
  local start = values.native.locate(part)
  if not (first and start) then
    return false
  end
  local bytes = whole.rows * stride * (whole.storage == "float" and 4 or 8)
  return start >= first and start < first + bytes
end

---@param value any
---@return boolean
local function has_axes(value)
  if trace.is_symbol(value) then
    return value.rank > 0
  end
  return type(value) == "table" and not values.class_of(value) or check.is_array(value)
end

---Python's `*` and `/` go element by element, and its `@` is our `*`.
---@param name string of a metamethod, or of a method that compares
---@param a any
---@param b any
---@return any
function operations.operate(name, a, b)
  local own = values.class_of(a) or values.class_of(b)
  if own and own ~= "sgbl.Array" and not (trace.is_symbol(a) or trace.is_symbol(b)) then
    local method = debug.getmetatable(values.class_of(a) and a or b)["__" .. name]
    return (method or check.fail(own, "it has no operator for %s", name))(a, b)
  elseif (name == "mul" or name == "div") and has_axes(b) and (name == "div" or has_axes(a)) then
    return has_axes(a) and Array["e" .. name](a, b) or Array.__div(a, b)
  elseif name == "matmul" then
    return indexing.product(a, b)
  end
  return (Array[name] or Array["__" .. name])(a, b)
end

---@param name string
---@return function? map of that name, which takes symbols too
function operations.elementwise(name)
  return trace.operations[name] and native_array.functions[name] or rawget(Array, name)
end

---@param value any
---@return string
function operations.text(value)
  return require("sgbl.prompt.display").full(value)
end

---Parent and child would read each other's pictures from one gnuplot.
function operations.prepare_fork()
  if package.loaded["sgbl.plot.gnuplot"] then
    require("sgbl.plot.gnuplot").close()
  end
end

---@param subject any
---@return string
function operations.help(subject)
  return require("sgbl.help.lookup").describe(subject)
end

---@param value any
---@return any array in the host's hands as a proxy, whatever its labels
function operations.proxy(value)
  local is_ready = check.is_array(value) or trace.is_symbol(value)
  return values.as_proxy(is_ready and value or require("sgbl").array(value))
end

---@param array any
---@param refuses_text? boolean
---@return any memory of its numbers, which are codes where it has text
function operations.numbers(array, refuses_text)
  if trace.holds_symbol(array) then
    local problem = "a symbolic value has no numbers yet, as a model's function is only recorded: "
      .. "use operators and sgbl's functions on it, and sgbl.where in place of if, and, or and not"
    errors.raise_with("invalid", nil, nil, problem, { python = "TypeError" })
  end
  if refuses_text then
    levels.refuse_text("NumPy", array)
  end
  return values.as_memory(array) or values.as_memory(array:to("double"))
end

---@param value any
---@return any table a labeled array, or nil if the value is no table of numbers
function operations.as_table(value)
  local rows = members.as_table(value)
  return rows and values.as_proxy(rows)
end

---@param matrix sgbl.Array
---@return any ... the data, indices and starts of rows
function operations.split_sparse(matrix)
  return require("sgbl.native.numpy").split_sparse(matrix:to("sparse"))
end

---@param value any
---@param field string
---@return boolean
function operations.has_metafield(value, field)
  return rawget(debug.getmetatable(value) or {}, field) ~= nil
end

---@param value any
function operations.close(value)
  local _ <close> = value
end

---@param draws sgbl.Draws
---@param options? table
---@return table[]
function operations.arviz_groups(draws, options)
  local caller, plain = "Draws:to_arviz", {}
  local rules = require("sgbl.formats.netcdf").save_options --[[@as table]]
  local checked = require("sgbl.check").options(caller, options, rules)
  for position, group in ipairs(require("sgbl.arviz")(caller, draws, checked)) do
    plain[position] =
      { name = group.name, attributes = group.attributes, variables = group.variables }
  end
  return plain
end

---@param show fun(item: sgbl.NotebookItem, place?: integer)
function operations.attach_notebook(show)
  require("sgbl.notebook").show = show
end

---@param value any
---@return string? html
function operations.html(value)
  return require("sgbl.prompt.html")(value)
end

return operations
