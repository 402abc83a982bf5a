---Minibatches of rows.
local check = require("sgbl.check")
local coerce = require("sgbl.array.coerce")
local identity = require("sgbl.loop.identity")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local native = require("sgbl.native.batches")
local seeds = require("sgbl.seeds")
local strict = require("sgbl.base.strict")

local CALLER = "sgbl.batches"
local row_count = check.integer_from(1, 2147483647)

---@class sgbl.BatchOptions
---@field batch_size? integer rows in a batch (default 100); more than the data has means all rows
---@field iterations? integer how many batches to give, going on through as many epochs as it takes
---@field epochs? integer how many passes over the rows to give instead (default 1)
---@field shuffle? boolean a new order in each epoch (default true)
---@field drop_last? boolean leave out the short batch that may end an epoch (default false)
---@field row_weights? sgbl.Array|number[] draw rows in proportion to these, with replacement
---@field seed? sgbl.Seed (default: drawn and logged)

local RULES = {
  batch_size = { row_count, default = 100 },
  iterations = { check.size },
  epochs = { check.integer_from(0, 2147483647), instead_of = "iterations" },
  shuffle = { check.boolean, default = true },
  drop_last = { check.boolean, default = false },
  row_weights = { check.array },
  seed = { check.seed },
}

---A stream of minibatches. Use it in a `for`, or call `next`.
---@class sgbl.Batches
---@field rows integer rows in the data
---@field batch_size integer rows in a full batch
---@field per_epoch integer batches in one pass over the rows
---@field iterations integer batches in all
---@field iteration integer batches given so far
---@field seed? sgbl.Seed nil if the order is fixed
---@field package stream userdata
---@field package select fun(rows: sgbl.Array): any
---@field package settings sgbl.Identity what a state must have been made with
---@field package has_ended? boolean
local Batches = { __name = "sgbl.Batches" }
Batches.__index = Batches
strict.guard(Batches)

local is_batches = check.instance_of(Batches)

local is_state = check.rule("the state of sgbl.batches", function(state)
  return type(state) == "table"
    and check.size.accepts(state.iteration)
    and type(state.settings) == "table"
    and (state.seed == nil or check.seed.accepts(state.seed))
end)

---The next batch and its number, or nil after the last.
---```lua
---local rows, iteration = sgbl.batches(10, { batch_size = 4, seed = 1 }):next()
---```
---@return any batch a copy of the rows, in the form that the data has
---@return integer? iteration
function Batches:next()
  if getmetatable(self) ~= Batches then
    check.argument("Batches:next", "self", self, is_batches)
  end
  local iteration = self.iteration + 1
  if iteration > self.iterations then
    self.has_ended = true
    return nil
  end
  local batch = self.select(native.rows(self.stream, iteration))
  self.iteration = iteration
  return batch, iteration
end

---@param ... any what a `for` passes
---@return any, integer?
function Batches:__call(...)
  if self.has_ended and select("#", ...) == 2 then
    log.warn({}, "this loop is empty, as its sgbl.batches is used up; for more, set epochs")
  end
  return self:next()
end

---@return string
function Batches:__tostring()
  local format = "batches of %d from %d rows (%d of %d given)"
  return format:format(self.batch_size, self.rows, self.iteration, self.iterations)
end

---The position, as a small plain table. It does not hold `iterations`, so a run can be extended.
---```lua
---local state = sgbl.batches(10, { seed = 1 }):state()
---```
---@return table
function Batches:state()
  check.argument("Batches:state", "self", self, is_batches)
  local seed, settings = seeds.copy(self.seed), join(self.settings)
  return { iteration = self.iteration, seed = seed, settings = settings }
end

---Goes to a state, whose seed it takes over. Rows, batch size and weights must be the same.
---```lua
---local first = sgbl.batches(10, { batch_size = 4, iterations = 1, seed = 1 })
---first:next()
---local longer = sgbl.batches(10, { batch_size = 4, iterations = 9, seed = 1 })
---longer:restore(first:state())
---```
---@param state table
---@return sgbl.Batches self
function Batches:restore(state)
  local caller = "Batches:restore"
  check.argument(caller, "self", self, is_batches)
  check.argument(caller, "state", state, is_state)
  local differences = identity.differences(state.settings, self.settings)
  if differences then
    check.fail(caller, "the state is from other batches: %s", differences)
  end
  self.seed = seeds.copy(state.seed)
  native.set_seed(self.stream, self.seed or 0)
  self.iteration, self.has_ended = math.tointeger(state.iteration) or 0, false
  return self
end

---@param name string
---@param value any
---@return sgbl.Array
local function as_array(name, value)
  return coerce(check.argument(CALLER, name, value, check.array))
end

---@param data table<string, any>
---@return integer rows
---@return fun(rows: sgbl.Array): table select
local function named_source(data)
  local names, columns = {}, {}
  for name in pairs(data) do
    names[#names + 1] = check.argument(CALLER, "a name in data", name, check.string)
  end
  table.sort(names)
  for _, name in ipairs(names) do
    columns[name] = as_array("data." .. name, data[name])
    local rows, expected = columns[name].rows, columns[names[1]].rows
    if rows ~= expected then
      check.fail(CALLER, "data.%s has %d rows but data.%s has %d", name, rows, names[1], expected)
    end
  end
  return columns[names[1]].rows,
    function(rows)
      local batch = {}
      for name, array in pairs(columns) do
        batch[name] = array:take(rows)
      end
      return batch
    end
end

---@param data any
---@return integer rows
---@return fun(rows: sgbl.Array): any select
local function source_of(data)
  if type(data) == "number" then
    return check.argument(CALLER, "the row count", data, row_count),
      function(rows)
        return rows
      end
  elseif type(data) == "table" and not check.array.accepts(data) then
    return named_source(data)
  end
  local array = as_array("data", data)
  return array.rows, function(rows)
    return array:take(rows)
  end
end

---@class sgbl
local sgbl = {}

---Minibatches of an array, of a table of named arrays with equal rows, or of the row numbers up to
---a count. In a `for` it gives each batch and its number. An epoch holds every row once.
---```lua
---local X = sgbl.rng(1):normal(10, 3)
---for batch, iteration in sgbl.batches(X, { batch_size = 4, epochs = 2, seed = 1 }) do
---  print(iteration, batch.rows)
---end
---```
---@param data sgbl.Array|table|integer batches keep its storage; a plain list counts as doubles
---@param options? sgbl.BatchOptions
---@return sgbl.Batches
function sgbl.batches(data, options)
  local chosen = check.options(CALLER, options, RULES)
  if chosen.row_weights and not chosen.shuffle then
    check.fail(CALLER, "row_weights draws rows at random, so it cannot go with shuffle = false")
  end
  local rows, select_rows = source_of(data)
  local stream, size, per_epoch =
    native.batches(rows, chosen.batch_size, chosen.shuffle, chosen.drop_last, chosen.row_weights)
  local seed = chosen.shuffle and seeds.copy(seeds.resolve(CALLER, chosen.seed)) or nil
  native.set_seed(stream, seed or 0)

  return setmetatable({
    rows = rows,
    batch_size = size,
    per_epoch = per_epoch,
    iterations = chosen.iterations or (chosen.epochs or 1) * per_epoch,
    iteration = 0,
    seed = seed,
    stream = stream,
    select = select_rows,
    settings = identity.of(CALLER, {
      rows = rows,
      batch_size = size,
      shuffle = chosen.shuffle,
      drop_last = chosen.drop_last,
      row_weights = chosen.row_weights and as_array("row_weights", chosen.row_weights),
    }),
  }, Batches)
end

return sgbl
