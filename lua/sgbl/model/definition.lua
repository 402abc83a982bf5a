---Builds a model from declared parameters and Lua functions.
local arrays = require("sgbl.array")
local callback = require("sgbl.native.callback_model")
local check = require("sgbl.check")
local call_as = require("sgbl.base.call_as")
local class = require("sgbl.model.class")
local deep_copy = require("sgbl.base.deep_copy")
local groups = require("sgbl.groups")
local join = require("sgbl.base.join")
local labels = require("sgbl.array.labels")
local levels = require("sgbl.array.levels")
local native = require("sgbl.native.model")
local parameters = require("sgbl.model.parameters")
local plain = require("sgbl.model.plain")
local record = require("sgbl.model.record")
local replaced = require("sgbl.model.replaced")
local verified = require("sgbl.model.verify")

local COLUMN = check.either(check.array, check.number)

---@param data any
---@return table
local function named_columns(data)
  if not check.is_array(data) then
    return data
  elseif not data.names then
    check.fail("sgbl.model", "a matrix given as `data` needs column names")
  end
  local columns = {}
  for _, name in ipairs(data.names) do
    columns[name] = data:column(name)
  end
  return columns
end

---Each entry is a row, so that batches and shards take whole groups. Short ones end in NaN.
---@param name string
---@param list any[]
---@return sgbl.Array
local function from_lists(name, list)
  local is_ragged = false
  for _, row in ipairs(check.array.accepts(list[1]) and list or {}) do
    is_ragged = is_ragged or check.array.accepts(row) and #row ~= #list[1]
  end
  local make = is_ragged and groups.pad or arrays.array
  return call_as(("sgbl.model (data.%s)"):format(name), make, list)
end

---Arrays with equal row counts, and plain numbers, which are the same for every row.
---@param given any
---@return table<string, any> data
---@return integer rows
local function check_data(given)
  given = named_columns(given)
  local data, first = {}, nil
  for _, name in ipairs(parameters.sorted_names(given, "`data`")) do
    local column = check.argument("sgbl.model", "data." .. name, given[name], COLUMN)
    if type(column) == "table" then
      column = from_lists(name, column)
    end
    data[name] = column
    if type(column) ~= "number" then
      first = first or name
      if column.rows ~= data[first].rows then
        local text = "data.%s has %d rows, but data.%s has %d; close over arrays of other lengths"
        check.fail("sgbl.model", text, name, column.rows, first, data[first].rows)
      end
    end
  end
  if not first or data[first].rows == 0 then
    check.fail("sgbl.model", "`data` has no rows")
  end
  return data, data[first].rows
end

local MISSING = "; `data` has missing values (NaN) in %s. To drop such rows of a table X: "
  .. 'X[~X:isnan():any{ over = "columns" }]'

---What to add to an error about a NaN. A likelihood may skip such values, so they are no error.
---@param data table<string, any>
---@return string?
local function missing_advice(data)
  local names = {}
  for _, name in ipairs(parameters.sorted_names(data, "`data`")) do
    local column = data[name]
    local total = check.is_array(column) and levels.bare(column):sum() or 0
    if total ~= total and column:isnan():any() then
      names[#names + 1] = ('"%s"'):format(name)
    end
  end
  return names[1] and MISSING:format(table.concat(names, ", "))
end

---How the columns were read, unless they came from several files.
---@param data table<string, any>
---@return table?
local function common_reading(data)
  local reading = nil
  for _, column in pairs(data) do
    local own = check.is_array(column) and labels.of(column).reading or reading
    if reading and own ~= reading then
      return nil
    end
    reading = own
  end
  return deep_copy(reading)
end

---@param definition sgbl.ModelDefinition
---@return userdata handle
---@return boolean has_floats
local function traced_handle(definition)
  local handle, _, has_floats = record.model(definition)
  return handle, has_floats
end

---A model that records its functions anew at each call, so that they may branch.
---@param definition sgbl.ModelDefinition
---@return userdata handle
---@return boolean has_floats
local function retracing_handle(definition)
  for name, column in pairs(definition.data or {}) do
    definition.data[name] = check.is_array(column) and column:copy() or column
  end
  local function record_only(name, x, rows)
    local part = { blocks = definition.blocks, dimension = definition.dimension, rows = 0 }
    part.fitted_on, part.is_literal = definition.fitted_on, definition.is_literal
    part.notes, part.is_partial = definition.notes, true
    part[name], part.data = definition[name], record.data_rows(definition, rows)
    return (record.model(part, x))
  end

  local functions = {}
  function functions.explain(x)
    for _, name in ipairs({ "log_prior", "log_likelihood" }) do
      local part = record_only(name, x)
      if not (math.abs((native.log_density(part, x))) < math.huge) then
        error(native.find_fault(part, x), 0)
      end
    end
    return 0
  end
  function functions.log_prior(x)
    return native.log_prior(record_only("log_prior", x), x)
  end
  function functions.log_jacobian(x)
    return native.log_prior(record_only("no function", x), x)
  end
  function functions.log_likelihood(x, rows)
    return native.log_likelihood(record_only("log_likelihood", x, rows), x)
  end
  function functions.outputs(x, seed)
    return native.outputs(record_only("generated", x), x, seed)
  end
  local _, output_blocks, has_floats = record.model(definition, arrays.zeros(definition.dimension))
  return callback.model(functions, definition.blocks, output_blocks, definition.rows), has_floats
end

---@param definition sgbl.ModelDefinition
---@param is_traced boolean
---@return sgbl.Model
---@return boolean has_floats
local function build(definition, is_traced)
  local missing = missing_advice(definition.data or {})
  local ok, handle, has_floats = pcall(is_traced and traced_handle or retracing_handle, definition)
  if not ok then
    error(class.with_nan_advice(handle, missing), 0)
  end
  local blocks, reporting = definition.blocks, definition.reporting
  local model = class.wrap(handle, {
    label = is_traced and "traced" or "recorded at each call",
    nan_advice = missing,
    fitted_on = definition.fitted_on,
    unconstrain = function(values)
      values = reporting and reporting.restore(values) or values
      return plain.call(parameters.unconstrain, blocks, values)
    end,
    axes = reporting and reporting.axes,
    uses_at = definition.log_likelihood and function(own, x, rows)
      return require("sgbl.model.uses")(definition, own, x, rows)
    end,
    column = function(name)
      return (definition.data or {})[name]
    end,
  })
  model.reading = definition.fitted_on.reading
  return model, has_floats
end

---@param options table checked by sgbl.model
---@return sgbl.Model
local function define(options)
  local blocks, dimension = parameters.lay_out(options.parameters, (options.reporting or {}).order)
  ---@type sgbl.ModelDefinition
  local definition = {
    blocks = blocks,
    dimension = dimension,
    rows = 0,
    fitted_on = { levels = {}, indexed = {}, numbered = {} },
    notes = { doubts = {} },
    log_prior = options.log_prior,
    log_likelihood = options.log_likelihood,
    generated = options.generated,
    reporting = options.reporting,
  }
  if options.data then
    definition.data, definition.rows = check_data(options.data)
    definition.fitted_on.reading = common_reading(definition.data)
  end
  if definition.reporting then -- its functions are sgbl's own
    return (build(definition, true))
  end
  return verified(function(version)
    return build(version, options.trace)
  end, definition)
end

---@param parts any[] the data of each shard
---@return table<string, any>
local function all_rows(parts)
  local pieces, whole = {}, {}
  for j, part in ipairs(parts) do
    for name, column in pairs((check_data(part))) do
      pieces[name] = pieces[name] or {}
      pieces[name][j] = column
    end
  end
  for name, list in pairs(pieces) do
    for _, value in ipairs(type(list[1]) == "number" and list or {}) do
      if value ~= list[1] then
        local text = "data.%s is a number that differs between shards, so their rows cannot be "
          .. "joined: make it a column"
        check.fail("sgbl.model", text, name)
      end
    end
    whole[name] = type(list[1]) == "number" and list[1] or arrays.concat(list)
  end
  return whole
end

---Generated values that see the data belong to all the rows, so no shard has them.
---@param options table checked by sgbl.model, with a function as `data`
---@return sgbl.ModelRecipe
local function recipe_for_shards(options)
  local sees_data = options.generated and debug.getinfo(options.generated, "u").nparams > 1
  return {
    build = function(data)
      local generated = not sees_data and options.generated
      return define(join(options, { data = data, generated = generated }))
    end,
    columns = check_data,
    stack = all_rows,
    report = sees_data and function(parts)
      return define(join(options, { data = all_rows(parts) }))
    end or nil,
  }
end

---@param options table checked by sgbl.model
---@return any model
return function(options)
  if type(options.data) == "function" then
    return require("sgbl.model.sharded").new("sgbl.model", options.data, recipe_for_shards(options))
  end
  local model = define(options)
  class.kind_of(model).with_data = options.data
    and function(changed)
      local data = replaced("sgbl.model", named_columns(options.data), changed)
      return define(join(options, { data = data }))
    end
  return model
end
