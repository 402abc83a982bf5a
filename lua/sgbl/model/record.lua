---Runs a model's functions on symbols, and turns their graph into a C model.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local data_argument = require("sgbl.model.data_argument")
local fitted = require("sgbl.array.fitted")
local graph = require("sgbl.native.graph")
local meaning = require("sgbl.native.meaning")
local parameters = require("sgbl.model.parameters")
local paths = require("sgbl.trace.paths")
local spelling = require("sgbl.base.spelling")
local text_indices = require("sgbl.model.text_indices")
local trace = require("sgbl.trace")

---@class sgbl.ModelDefinition
---@field blocks table[]
---@field dimension integer
---@field data? table<string, any>
---@field rows integer
---@field fitted_on sgbl.FittedOn filled in as its functions are recorded
---@field log_prior? function
---@field log_likelihood? function
---@field generated? function
---@field reporting? sgbl.Reporting
---@field is_literal? boolean whether to record with no shortcut that rounds in another way
---@field is_partial? boolean whether it has only one of the model's functions
---@field notes { draws: boolean?, doubts: table<string, string> } what recording has found: whether
---`generated` draws, and by function the place of an `==` on a continuous value

---For a front end whose parameters are standardized: users see other values, of the same names and
---shapes.
---@class (private) sgbl.Reporting
---@field order string[] of the parameters
---@field report fun(p: table): table
---@field restore fun(values: table): table the reverse, on plain numbers
---@field axes? table<string, string[][]> for matrices, the names of their rows and of their columns

local record = {}

local DEEPEST_LIST = 8

---The numbers and arrays in what a density function returned.
---@param result any
---@param name string the function's
---@param terms? any[]
---@param depth? integer
---@return any[]
function record.terms_of(result, name, terms, depth)
  terms, depth = terms or {}, depth or 0
  if type(result) == "number" or check.is_array(result) or trace.is_symbol(result) then
    terms[#terms + 1] = result
    return terms
  end
  if type(result) ~= "table" or getmetatable(result) or depth > DEEPEST_LIST then
    local hint = check.describe(result) == "sgbl.Distribution" and "; call its log_pdf" or ""
    local text = "%s must return a number, an array or a list of them, got %s%s"
    check.fail("sgbl.model", text, name, check.describe(result), hint)
  end

  -- A term under a name, or after a gap, must not be dropped.
  local count = 0
  for key in pairs(result) do
    if type(key) == "string" then
      local text = '%s returned a table that is not a list: drop the name "%s", as in { a, b }'
      check.fail("sgbl.model", text, name, key)
    end
    count = count + 1
  end
  for i = 1, count do
    if result[i] == nil then
      check.fail("sgbl.model", "%s returned a table that is not a list: entry %d is nil", name, i)
    end
    record.terms_of(result[i], name, terms, depth + 1)
  end
  return terms
end

---Advice for errors that know nothing of models, by a pattern in their text. The first one wins.
local ADVICE = {
  {
    "number expected, got sgbl.Symbol",
    "in a model, parameters are symbolic: use sgbl.exp, sgbl.log and so on, not math's",
  },
}

---@param name string
---@param callback function
---@param message any
---@return any
local function with_advice(name, callback, message)
  if type(message) ~= "string" then
    return message
  end
  for _, advice in ipairs(ADVICE) do
    if message:find(advice[1]) then
      return message .. "; " .. advice[2]
    end
  end
  local unknown = message:match("attempt to call a nil value %(field '([%w_]+)'%)")
  local hint = unknown and spelling.hint(unknown, require("sgbl.dist")) or ""
  if hint:find("did you mean", 1, true) then
    return message .. hint
  end
  local second = name == "log_prior"
    and type(callback) == "function"
    and debug.getlocal(callback, 2)
  if second and message:find(("nil value (local '%s')"):format(second), 1, true) then
    return ("%s; %s gets only the parameters: close over other arrays"):format(message, name)
  end
  return message
end

---Calls one of the user's functions.
---@param name string
---@param callback function
---@param ... any
---@return any
local function call(name, callback, ...)
  local recording = trace.current()
  recording.caller = ("sgbl.model (%s)"):format(name)
  recording.function_name = name
  local ok, result, surplus, doubt = meaning.call(callback, ...)
  recording.function_name = nil
  recording.notes.doubts[name] = doubt or recording.notes.doubts[name]
  if not ok and result == "not enough memory" then
    trace.discard() -- to make room for the message
    trace.fail("out of memory: if a long loop over scalars took it, use operations on arrays")
  elseif not ok then
    error(with_advice(name, callback, result), 0)
  elseif surplus ~= nil then
    trace.fail("the function returned several values; put them in one table")
  end
  return result
end

---@param name string
---@param result any
---@param must_read_rows boolean
---@return sgbl.Value
local function sum_terms(name, result, must_read_rows)
  local sum = 0 ---@type sgbl.Value
  for i, term in ipairs(record.terms_of(result, name)) do
    local label = ("term %d of %s"):format(i, name)
    local total = graph.label(check.is_array(term) and term:sum() or term, label, true)
    local adds_up = trace.is_symbol(total) and total.reads_rows or total == 0 or total == -math.huge
    if must_read_rows and not adds_up then
      trace.fail(
        "term %d does not depend on `data`, so the likelihood would not add up over rows. "
          .. "Move it to log_prior, or add it to the term of each row",
        i
      )
    end
    sum = sum + total
  end
  return sum
end

---The sum of what a density function returns, along all its paths.
---@param definition sgbl.ModelDefinition
---@param name string
---@param must_read_rows boolean
---@param ... table its arguments
---@return sgbl.Value
local function record_density(definition, name, must_read_rows, ...)
  local arguments = { ... }
  return paths.explore(function()
    local result = call(name, definition[name], table.unpack(arguments))
    return { sum_terms(name, result, must_read_rows) }
  end)[1]
end

---The constrained parameters and generated values as one vector, and its blocks.
---@param definition sgbl.ModelDefinition
---@param values table<string, sgbl.Value>
---@return sgbl.Value
---@return sgbl.Block[]
---@return table<string, sgbl.Value> named
local function record_outputs(definition, values)
  local parts, blocks, named = {}, {}, {}
  local function append(name, value)
    value = trace.lift(value)
    named[name] = value
    local shape = trace.is_symbol(value) and value or { rank = 0, height = 1, width = 1 }
    if shape.reads_rows then
      trace.fail('the generated value "%s" depends on the rows of `data`', name)
    end
    parts[#parts + 1] = shape.rank >= 2 and value:flatten() or value
    blocks[#parts] = { name = name, rank = shape.rank, rows = shape.height, cols = shape.width }
    blocks[#parts].shape = shape.shape
  end

  local shown = definition.reporting and definition.reporting.report(values) or values
  for _, block in ipairs(definition.blocks) do
    append(block.name, shown[block.name])
  end
  local generated = {}
  if definition.generated then
    local p, d = parameters.strict(values, "parameter"), data_argument(definition.data, false)
    generated = paths.explore(function()
      return call("generated", definition.generated, p, d)
    end)
  end
  if type(generated) ~= "table" or getmetatable(generated) then
    trace.fail("expected a table of named values, got %s", check.describe(generated))
  end
  for _, name in ipairs(parameters.sorted_names(generated, "the result of `generated`")) do
    if values[name] then
      trace.fail('"%s" is a parameter already', name)
    end
    append(name, generated[name])
  end
  return arrays.concat(parts), blocks, named
end

---The sums of the user's terms, and the span of their nodes in which nothing may be dropped.
---@param definition sgbl.ModelDefinition
---@param values table<string, sgbl.Value>
---@param by_row boolean
---@return sgbl.Value log_prior
---@return sgbl.Value log_likelihood
---@return { first: integer, past: integer, refuse_unused: function } span
local function record_densities(definition, values, by_row)
  local log_prior, log_likelihood, first = 0, 0, meaning.position() ---@type any, any, integer
  local d, refuse_unused = data_argument(definition.data, by_row)
  if definition.log_prior then
    local p = parameters.strict(values, "parameter")
    log_prior = record_density(definition, "log_prior", false, p)
  end
  if definition.log_likelihood then
    local p = parameters.strict(values, "parameter")
    local recording = trace.current()
    for _, column in pairs(d) do
      if check.is_array(column) then
        recording.batch_columns[column] = true
      end
    end
    log_likelihood = record_density(definition, "log_likelihood", by_row, p, d)
    recording.batch_columns = {} -- `generated` has all the rows
  end
  -- At a point, what was made before a comparison may be needed at other points.
  local past, after_comparison = meaning.position()
  first = math.max(first, after_comparison)
  return log_prior, log_likelihood, { first = first, past = past, refuse_unused = refuse_unused }
end

---With a `point`, the graph holds only there, and the data is used as it is, not by rows.
---@param definition sgbl.ModelDefinition
---@param point? sgbl.Array
---@return userdata handle
---@return sgbl.Block[] output_blocks
---@return boolean has_floats whether arrays of floats were met
function record.model(definition, point)
  local rows = point and 0 or definition.rows
  local _ <close> = fitted.use(definition.fitted_on, true)
  local recording <close> = trace.open("sgbl.model", rows, definition.is_literal)
  local x = graph.input(definition.dimension, point)
  recording.has_point, recording.notes = point ~= nil, definition.notes
  local values, log_jacobian = parameters.constrain(definition.blocks, x)
  meaning.declare(values)
  local log_prior, log_likelihood, span = record_densities(definition, values, rows > 0)
  local outputs, output_blocks, named = record_outputs(definition, values)
  if text_indices.note(definition.fitted_on, named) then
    return record.model(definition, point)
  end

  local has_paths, is_partial = recording.has_compared, definition.is_partial
  meaning.check(log_prior, log_likelihood, outputs, span.first, span.past, has_paths, is_partial)
  span.refuse_unused()
  local handle, has_floats = graph.finish(
    x,
    log_jacobian + log_prior,
    log_jacobian,
    log_likelihood,
    outputs,
    definition.blocks,
    output_blocks
  )
  return handle, output_blocks, has_floats
end

---The definition with only some rows of its data.
---@param definition sgbl.ModelDefinition
---@param rows? sgbl.Array
---@return table<string, any>?
function record.data_rows(definition, rows)
  if not rows then
    return definition.data
  end
  local batch = {}
  for name, column in pairs(definition.data) do
    batch[name] = check.is_array(column) and column:take(rows) or column
  end
  return batch
end

return record
