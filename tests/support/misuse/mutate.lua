-- Turns valid arguments into wrong or unusual ones, by math.random.
local check = require("sgbl.check")
local sgbl = require("sgbl")
local values = require("support.misuse.values")

local mutate = {}

function mutate.pick(list)
  return list[math.random(#list)]
end
local pick = mutate.pick

local NAN, INFINITY = 0 / 0, math.huge
local SMALL = { 0, 1, 2, 3, 7, 65, -1, 0.5 }
local EXTREME = { NAN, INFINITY, -INFINITY, 1e308, 5e-324, math.mininteger }
local HUGE = { (1 << 31) - 1, 1 << 32, math.maxinteger }
-- Any of these may be used as a path, so none leads out of the current folder.
local TEXTS = { "", "x", "1", "%s%n%", "a\0b", "\255\n\"'", "no/such.npz", ("long"):rep(300) }
local STORAGES = { "double", "float", "bits", "sparse" }

local function any_number()
  return pick(pick({ SMALL, SMALL, SMALL, EXTREME, EXTREME, HUGE }))
end

local function filled(rows, cols)
  local array = cols and sgbl.zeros(rows, cols) or sgbl.zeros(rows)
  return array:fill(pick({ 0, 1, 1, -1, 0.5, NAN, 1e308 }))
end

local function any_array()
  local rows = math.random(0, 4)
  return pick({ filled(rows), filled(rows, math.random(0, 4)), sgbl.eye(rows):to(pick(STORAGES)) })
end

local function any_callback()
  local result = pick({ any_number(), any_array(), {}, "x", false })
  return pick({
    function() end,
    function()
      return result, result
    end,
    function()
      error("the callback failed", 0)
    end,
  })
end

local function any_table()
  local cycle = {}
  cycle[1], cycle.x = cycle, cycle
  local odd_keys = { [true] = 1, [0.5] = 2 }
  local lists = { { any_number() }, { "x" }, { {} }, { { 1, 2 }, { 3 } }, { 1, nil, 3 } }
  return pick({ {}, { x = any_array() }, cycle, odd_keys, pick(lists), pick(lists) })
end

local function any_object()
  local closed_file = assert(io.tmpfile())
  closed_file:close()
  return pick({ closed_file, coroutine.create(print), sgbl.rng(1) })
end

local function any_text()
  return pick(TEXTS)
end

local function any_boolean()
  return pick({ true, false })
end

local function nothing() end

function mutate.any_value()
  local makers =
    { any_number, any_array, any_callback, any_table, any_object, any_text, any_boolean, nothing }
  return (pick(makers)())
end

local ARRAY_CHANGES = {
  function(array) -- another storage
    local storage = pick(array.is_vector and { "float" } or STORAGES)
    return (storage == "bits" and array:gt(0) or array):to(storage)
  end,
  function(array) -- a view of the same shape, inside a larger array
    return sgbl.concat({ array, array }):slice(array.rows + 1)
  end,
  function(array) -- fewer rows
    return array:slice(1, pick({ 0, 1, array.rows - 1 }))
  end,
  function(array) -- more rows
    return sgbl.concat({ array, array })
  end,
  function(array) -- other columns
    return filled(array.rows, pick({ 0, 1, array.cols + 1 }))
  end,
  function(array)
    return array.is_vector and array:as_column() or pick({ array:t(), array[1] })
  end,
  function(array) -- one odd element
    local copy = array:to("double")
    copy:flatten()[math.random(array.rows * array.cols)] = any_number()
    return copy
  end,
  function(array)
    return array * any_number()
  end,
  function(array)
    return array:totable()
  end,
}

local function near_miss(value)
  if check.is_array(value) then
    local succeeded, changed = pcall(pick(ARRAY_CHANGES), value)
    return succeeded and changed or any_array()
  elseif type(value) == "number" then
    return pick({ any_number(), any_number(), value + 1, value - 1, -value, 3 * value + 2 })
  end
  local makers =
    { string = any_text, boolean = any_boolean, table = any_table, ["function"] = any_callback }
  return (makers[type(value)] or mutate.any_value)()
end

-- Replaces one field of the table, or of a table within it.
local function change_within(container, key, objects_too, depth)
  local value = rawget(container, key)
  local is_open = values.is_plain(value) or (objects_too and type(value) == "table")
  local keys = is_open and values.keys(value) or {}
  if #keys > 0 and depth < 5 and math.random() < 0.8 then
    change_within(value, pick(keys), objects_too, depth + 1)
  elseif math.random() < 0.65 then
    rawset(container, key, near_miss(value))
  else
    rawset(container, key, mutate.any_value())
  end
end

-- A value for an option that the example left out: often one that its documented type allows.
local function value_of_type(text)
  local choices = {}
  for literal in text:gmatch('"(.-)"') do
    table.insert(choices, literal)
  end
  local makers = {
    { "integer", any_number },
    { "number", any_number },
    { "boolean", any_boolean },
    { "string", any_text },
    { "Array", any_array },
    { "fun", any_callback },
  }
  for _, maker in ipairs(makers) do
    if text:find(maker[1]) then
      table.insert(choices, maker[2]())
    end
  end
  if #choices > 0 and math.random() < 0.8 then
    return pick(choices)
  end
  return mutate.any_value()
end

-- Changes one argument, field or option in the packed list.
function mutate.arguments(arguments, options)
  local option = #options > 0 and math.random() < 0.5 and pick(options)
  if option and values.is_plain(arguments[option.position] or {}) then
    arguments[option.position] = arguments[option.position] or {}
    arguments[option.position][option.name] = value_of_type(option.type)
    arguments.n = math.max(arguments.n, option.position)
    return
  end
  local is_extra = arguments.n == 0 or math.random() < 0.1
  arguments.n = arguments.n + (is_extra and 1 or 0)
  local position = is_extra and arguments.n or math.random(arguments.n)
  -- A wrong object seldom gets past the first check.
  if values.class_of(arguments[position]) and not check.is_array(arguments[position]) then
    position = math.random(arguments.n)
  end
  change_within(arguments, position, false, 1)
end

-- A copy of an object written in Lua, with one of its private fields changed.
function mutate.tampered(object)
  local copy = values.copy(object, true)
  local keys = values.keys(copy)
  change_within(copy, #keys > 0 and pick(keys) or 1, true, 1)
  return copy
end

return mutate
