---Models whose `data` is a function, so that no process needs more rows than those of its shards.
local check = require("sgbl.check")
local class = require("sgbl.model.class")
local level_watch = require("sgbl.files.level_watch")
local split = require("sgbl.model.split")

---A model whose `data` is a `function(j, m)`. The drivers of `sgbl.distributed` take it in place of
---a model. Once a shard has been made, it also has that shard's fields and methods that need no
---rows, such as `names`, `constrain` and `predict`.
---@class sgbl.ShardedModel
---@field package load fun(j: integer, m: integer): sgbl.Model
---@field package latest? sgbl.Model
local ShardedModel = { __name = "sgbl.ShardedModel" }

local sharded = { rule = check.instance_of(ShardedModel) }

---For a caller that needs no rows, and passes the model through `stand_in`.
sharded.any_rule = check.either(class.rule, sharded.rule)

local NEEDS_NO_ROWS = {
  dimension = true,
  names = true,
  output_names = true,
  blocks = true,
  output_blocks = true,
  storage = true,
  log_prior = true,
  constrain = true,
  unconstrain = true,
  unpack = true,
}

local USUAL_METHODS =
  { constrain = true, unconstrain = true, unpack = true, log_prior = true, predict = true }
local NO_SHARD = "the model's `data` is a function: load a shard by model:shard(j, m) first"

local DATA = check.either(check.table, check.array)
local COLUMNS = check.rule("a table with X and y", check.table.accepts)

---@param key any
---@return any
function ShardedModel:__index(key)
  local shard = rawget(self, "latest")
  if not shard and USUAL_METHODS[key] then
    return function()
      check.fail("ShardedModel:" .. key, NO_SHARD)
    end
  elseif not (shard and (NEEDS_NO_ROWS[key] or (shard.kind.methods or {})[key])) then
    return ShardedModel[key]
  elseif type(shard[key]) ~= "function" then
    return shard[key]
  end
  return function(_, ...)
    return shard[key](shard, ...)
  end
end

---@return string
function ShardedModel:__tostring()
  local known = self.latest and class.meaning(self.latest).parameters
  return "sgbl.ShardedModel: " .. (known or "no shard has been loaded")
end

---Calls the model's `data(j, m)`, and returns the model of those rows under the whole prior.
---```lua
---local model = sgbl.models.logistic_regression({
---  data = function(j) return { X = { { j }, { -j } }, y = { 1, 0 } } end,
---})
---print(model:shard(2, 3))
---```
---@param j integer
---@param m integer the number of shards
---@return sgbl.Model
function ShardedModel:shard(j, m)
  local caller = "ShardedModel:shard"
  check.argument(caller, "self", self, sharded.rule)
  m = check.argument(caller, "the number of shards", m, split.count_rule)
  j = check.argument(caller, "the shard's number", j, check.integer_from(1, m))
  self.latest = self.load(j, m)
  return self.latest
end

---A model with the right parameters, prior and methods, though maybe few of the rows.
---@param caller string
---@param model any passed by `any_rule`
---@param count? integer of the shards, so that one of this rank's can be loaded if none has been
---@return sgbl.Model
function sharded.stand_in(caller, model, count)
  if not sharded.rule.accepts(model) then
    return model
  elseif not (model.latest or count) then
    check.fail(caller, NO_SHARD)
  end
  return model.latest or model:shard(require("sgbl.cluster").rank % count + 1, count)
end

---@param words string[]
---@return string
local function listed(words)
  local quoted = {}
  for position, word in ipairs(words) do
    quoted[position] = ("%q"):format(word)
  end
  return table.concat(quoted, ", ")
end

---Files that are read one by one code their text columns one by one, so equal codes may differ.
---@param data any
---@return table<string, string>
local function meaning_of(data)
  local meaning = {}
  for name, values in pairs(check.is_array(data) and { data = data } or data) do
    local labels = check.is_array(values) and values:labels() or {}
    if labels.names and not values.is_vector then
      meaning[("the columns of %s"):format(name)] = listed(labels.names)
    end
    for column, levels in pairs(labels.levels or {}) do
      meaning[('the levels of "%s" in %s'):format(column, name)] = listed(levels)
    end
  end
  return meaning
end

---@param caller string
---@param data fun(j: integer, m: integer): any
---@param build fun(data: any): sgbl.Model
---@return any model an sgbl.ShardedModel
function sharded.new(caller, data, build)
  local function load(j, m)
    local name = ("data(%d, %d)"):format(j, m)
    local given, read_levels = level_watch.during(data, j, m)
    local rows = check.argument(caller, "the result of " .. name, given, DATA)
    local is_built, model = pcall(build, rows)
    if not is_built then
      error(("%s (with the rows of %s)"):format(model, name), 0)
    end
    model.kind.meaning, model.kind.read_levels = meaning_of(rows), {}
    for column, levels in pairs(read_levels) do
      model.kind.read_levels[column] = listed(levels)
    end
    return model
  end
  return setmetatable({ load = load }, ShardedModel)
end

---For a built-in model that takes the options `X` and `y`, or `data` to give them shard by shard.
---@param caller string
---@param options table checked
---@param build fun(X: any, y: any): sgbl.Model
---@return any model
function sharded.from_columns(caller, options, build)
  if not options.data then
    local X = check.argument(caller, 'option "X"', options.X, check.array)
    return build(X, check.argument(caller, 'option "y"', options.y, check.array))
  elseif options.X or options.y then
    check.fail(caller, "give either `data`, or `X` and `y`")
  end
  return sharded.new(caller, options.data, function(data)
    check.argument(caller, "the data", data, COLUMNS)
    local X = check.argument(caller, "X", data.X, check.array)
    return build(X, check.argument(caller, "y", data.y, check.array))
  end)
end

return sharded
