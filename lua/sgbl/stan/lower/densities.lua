---The functions of a distribution, from its `law`: densities, tails, draws and truncation.
local frames = require("sgbl.stan.lower.frames")
local library = require("sgbl.stan.library")
local trace = require("sgbl.trace")
local unnormalized = require("sgbl.stan.lower.unnormalized")
local values = require("sgbl.stan.lower.values")

local densities = {}

local operations = trace.operations

local METHODS = { lpdf = "log_pdf", cdf = "log_cdf", lcdf = "log_cdf", lccdf = "log_survival" }

---@param run sgbl.stan.Run
---@param law any
---@param count? integer
---@return sgbl.Value
local function draw_from(run, law, count)
  if type(law) == "userdata" then
    return run:draw(law, count)
  end
  return law:draw(function(part, own_count)
    return run:draw(part, own_count)
  end, count)
end

---@param run sgbl.stan.Run
---@param record sgbl.stan.Builtin
---@param arguments sgbl.stan.Value[]
---@return sgbl.stan.Value
local function draw_elements(run, record, arguments)
  local shape = values.common_shape(arguments)
  local frame, size = run.frame ~= frames.ROOT and run.frame or nil, values.product(shape)
  if size == 0 then
    return values.new(0, shape)
  end
  local count = (frame or #shape > 0) and size * run.frame.count or nil
  for i, value in ipairs(arguments) do
    arguments[i] = values.operand(value, frame, size)
    local is_scalar = type(arguments[i]) == "number" or arguments[i].rank == 0
    count = is_scalar and count or nil
  end
  return values.new(draw_from(run, record.law(table.unpack(arguments)), count), shape, frame)
end

---Applies a law's method, and notes that for a run that lists them.
---@param run sgbl.stan.Run
---@param call sgbl.stan.Node
---@param law any
---@param method string
---@param outcome sgbl.Value
---@return sgbl.Value
local function use_law(run, call, law, method, outcome)
  local value = law[method](law, outcome)
  if run.uses then
    local named = call.arguments[1].base or call.arguments[1]
    run.uses[#run.uses + 1] = {
      law = law,
      method = method,
      outcome = outcome,
      value = value,
      name = named.declaration and named.declaration.name,
      rows = frames.turns_of(run.frame),
      statement = call,
    }
  end
  return value
end

---How many outcomes a call has in each lane, if its arguments are arrays of what one needs.
---@param arguments sgbl.stan.Value[]
---@param ranks integer[]
---@return integer? count
local function count_outcomes(arguments, ranks)
  local count = nil
  for i, value in ipairs(arguments) do
    local shape = values.shape(value)
    local own = #shape > ranks[i] and values.product(shape, 1, #shape - ranks[i]) or count
    if count and own ~= count then
      frames.fault("the sizes [%d] and [%d] must match", count, own)
    end
    count = own
  end
  return count
end

---@param arguments sgbl.stan.Value[]
---@param ranks integer[]
---@return boolean are_empty every vector and matrix among them has only sizes of 0
local function have_no_dimensions(arguments, ranks)
  for i, value in ipairs(arguments) do
    local shape = values.shape(value)
    for axis = #shape - ranks[i] + 1, #shape do
      if shape[axis] > 0 then
        return false
      end
    end
  end
  return true
end

---A law whose outcome or parameters are vectors or matrices.
---@param run sgbl.stan.Run
---@param call sgbl.stan.Node
---@param arguments sgbl.stan.Value[]
---@param frame? sgbl.stan.Frame
---@return sgbl.stan.Value
local function apply_jointly(run, call, arguments, frame)
  local record, variant = call.builtin, call.variant
  local skipped = variant == "rng" and 1 or 0
  local ranks = { table.unpack(record.ranks, 1 + skipped) }
  for i, value in ipairs(frame and arguments or {}) do
    local is_shared = ranks[i] == 2 or i + skipped == record.shared
    if record.ranks[1] == 2 or is_shared and values.frame(value) then
      return run:for_each_lane(function(...)
        return apply_jointly(run, call, { ... })
      end, arguments)
    end
  end
  local count, plain, has_rows = count_outcomes(arguments, ranks), {}, false
  if count == 0 then
    return variant == "rng" and values.new(0, values.shape(arguments[1])) or 0
  elseif record.may_be_empty and have_no_dimensions(arguments, ranks) then
    return variant == "rng" and values.new(0, count and { count, 0 } or { 0 }) or 0
  end
  for i, value in ipairs(arguments) do
    local shape = values.shape(value)
    local is_outcome = i + skipped == 1 and (frame or count)
    if values.frame(value) or #shape > ranks[i] or is_outcome then
      local width = values.product(shape, #shape - ranks[i] + 1)
      value = values.stretch(value, frame, count or 1, width)
      plain[i], has_rows = ranks[i] == 0 and values.flat(value) or values.rows(value, width), true
    else
      plain[i] = values.plain(value)
    end
  end
  if variant ~= "rng" then
    local outcome = table.remove(plain, 1)
    plain[#plain + 1] = outcome
    local law = record.law(table.unpack(plain))
    return values.sum(
      values.new(use_law(run, call, law, METHODS[variant], outcome), { count }, frame)
    )
  end
  local draws =
    draw_from(run, record.law(table.unpack(plain)), frame and not has_rows and frame.count or nil)
  if not (frame or count) then
    return values.of_plain(draws)
  end
  local shape = { count }
  shape[#shape + 1] = record.ranks[1] == 1 and draws.cols or nil
  return values.new(draws, shape, frame)
end

---@param record sgbl.stan.Builtin
---@param method string
---@return function
local function pointwise(record, method)
  return function(outcome, ...)
    local law = record.law(...)
    return law[method](law, outcome)
  end
end

---@param run sgbl.stan.Run
---@param call sgbl.stan.Node
---@param arguments sgbl.stan.Value[]
---@return sgbl.stan.Value
function densities.apply(run, call, arguments)
  local record, variant = call.builtin, call.variant
  local dropped = call.unnormalized and unnormalized.dropped(run, call, arguments)
  if dropped == true then
    return 0
  elseif record.prepare then
    arguments = { record.prepare(run, call, table.unpack(arguments)) }
  end
  local result
  if record.ranks then
    local frame = variant == "rng" and run.frame ~= frames.ROOT and run.frame or nil
    for _, value in ipairs(arguments) do
      frame = frame or values.frame(value)
    end
    result = apply_jointly(run, call, arguments, frame)
  elseif variant == "rng" then
    return draw_elements(run, record, arguments)
  else
    result = values.sum(values.each(function(outcome, ...)
      return use_law(run, call, record.law(...), METHODS[variant], outcome)
    end, table.unpack(arguments)))
  end
  run.drops_constants = run.drops_constants or dropped and true
  result = dropped and values.each(operations.sub, result, dropped) or result
  return variant == "cdf" and values.each(operations.exp, result) or result
end

---@param high sgbl.Value
---@param low sgbl.Value
---@return sgbl.Value
local function log_difference(high, low)
  return high + operations.log(-operations.expm1(low - high))
end

---What `T[low, high]` adds to a density, for each outcome.
---@param run sgbl.stan.Run
---@param statement sgbl.stan.Node
---@param arguments sgbl.stan.Value[]
---@param low? sgbl.stan.Value
---@param high? sgbl.stan.Value
---@return sgbl.stan.Value
function densities.truncation(run, statement, arguments, low, high)
  local call, outcome = statement.call, arguments[1]
  local record = call.builtin
  local function tail(variant, bound)
    if record then
      return values.each(pointwise(record, METHODS[variant]), bound, table.unpack(arguments, 2))
    end
    return run:call(statement.truncation[variant], { bound, table.unpack(arguments, 2) })
  end
  if run.uses and record then
    statement.bounded = statement.bounded or { arguments = call.arguments } -- a use of its own
    values.each(function(least, most, x, ...)
      local law = record.law(...)
      law = type(law) == "userdata" and require("sgbl.dist").truncated(law, least, most)
      return law and use_law(run, statement.bounded, law, "log_pdf", x) or x
    end, low or -math.huge, high or math.huge, table.unpack(arguments))
  end
  local is_discrete = record and library.is_discrete(record)
    or not record and call.definition.suffix == "lpmf"
  local below, mass = low and is_discrete and values.each(operations.sub, low, 1) or low, 0
  if low and high then
    -- Each pair of tails loses its digits where the other keeps them.
    mass = values.each(log_difference, tail("lcdf", high), tail("lcdf", below))
    if record then
      local upper = tail("lccdf", below)
      local by_upper = values.each(log_difference, upper, tail("lccdf", high))
      mass = values.each(operations.where, values.each(operations.lt, upper, -1), by_upper, mass)
    end
  elseif low or high then
    mass = low and tail("lccdf", below) or tail("lcdf", high)
  end
  local gate =
    values.each(operations.gate, outcome, low or -math.huge, high or math.huge, 0, -math.huge)
  return values.each(operations.sub, gate, mass)
end

return densities
