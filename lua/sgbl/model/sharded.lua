---Models whose `data` is a function, so that no process needs more rows than those of its shards.
local check = require("sgbl.check")
local class = require("sgbl.model.class")
local in_group_order = require("sgbl.model.in_group_order")
local interrupt = require("sgbl.native.interrupt")
local moments = require("sgbl.coding.moments")
local replaced = require("sgbl.model.replaced")
local shard_rows = require("sgbl.model.shard_rows")
local split = require("sgbl.model.split")
local strict = require("sgbl.base.strict")

---A model whose `data` is a `function(j, m)`. The drivers of `sgbl.distributed` take it in place of
---a model. Once a shard has been made, it also has that shard's fields and methods that need no
---rows, such as `names`, `constrain` and `predict`.
---@class sgbl.ShardedModel
---@field package caller string
---@field package data fun(j: integer, m: integer): any
---@field package recipe sgbl.ModelRecipe
---@field package held table<integer, sgbl.ShardRows> by number, shards that were read and not built
---@field package scales table<integer, table> by the number of shards, the moments of all rows
---@field package latest? sgbl.Model
---@field package latest_count? integer of the shards, when one was last built
---@field package whole? sgbl.Model of all the rows, if its generated values need them
local ShardedModel = { __name = "sgbl.ShardedModel" }

---How a model is made of its data. If a default follows the data's scale, `measure` gives moments
---by name, and `build` gets those of all shards' rows. Without them it takes fixed defaults.
---@class (private) sgbl.ModelRecipe
---@field read? fun(data: any): any
---@field measure? fun(rows: any): table<string, sgbl.ColumnMoments>
---@field build fun(rows: any, scales?: table<string, sgbl.ColumnMoments>): sgbl.Model
---@field columns? fun(data: any): table<string, any>, integer named arrays, and their rows. With
---`stack`, which joins several such, it lets rows move between the shards of a model with groups
---@field stack? fun(parts: any[]): any
---@field report? fun(parts: any[]): sgbl.Model of every shard's rows, with generated values that
---the shards lack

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
  coding = true,
  reading = true,
  predictors = true,
}

local USUAL_METHODS =
  { constrain = true, unconstrain = true, unpack = true, log_prior = true, predict = true }
local NO_SHARD = "the model's `data` is a function: load a shard by model:shard(j, m) first"

local NEEDS_ALL_SHARDS = ". Every shard is read once, since the default priors follow the scale of "
  .. "all the rows; give prior_sd, and any intercept_sd and sigma_scale, to read only one"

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
strict.guard(ShardedModel)

---@return string
function ShardedModel:__tostring()
  local known = self.latest and class.meaning(self.latest).parameters
  return "sgbl.ShardedModel: " .. (known or "no shard has been loaded")
end

---@param model sgbl.ShardedModel
---@param j integer a shard that the user did not ask for
---@param m integer
---@return table
local function measure_other(model, j, m)
  local ok, result = pcall(sharded.measure, model, j, m)
  if not ok and type(result) == "string" and not interrupt.pending() then
    error(result .. NEEDS_ALL_SHARDS, 0)
  end
  return ok and result or error(result, 0)
end

---Calls the model's `data(j, m)`, and returns the model of those rows under the whole prior. If
---that follows the data's scale, the first call reads every shard once, one after another.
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
  if self.recipe.measure and not self.scales[m] then
    local all = {}
    for other = 1, m do
      all[other] = other == j and sharded.measure(self, j, m) or measure_other(self, other, m)
      self.held[other] = other == j and self.held[j] or nil
    end
    sharded.pool(self, m, all)
  end
  return sharded.build(self, j, m)
end

---@param model sgbl.ShardedModel
---@param m integer
---@return sgbl.Model
local function with_all_rows(model, m)
  local parts = {}
  for j = 1, model.whole and 0 or m do
    parts[j] = model.data(j, m)
  end
  model.whole = model.whole or model.recipe.report(parts)
  return model.whole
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
  elseif model.recipe.report then
    return with_all_rows(model, count or model.latest_count)
  end
  return model.latest or model:shard(require("sgbl.cluster").rank % count + 1, count)
end

---@param recipe sgbl.ModelRecipe
---@param rows any
---@param scales? table<string, sgbl.ColumnMoments>
---@return sgbl.Model
local function build(recipe, rows, scales)
  local model = recipe.build(rows, recipe.measure and scales)
  model.kind.with_fixed_defaults = recipe.measure and function()
    return recipe.build(rows)
  end
  return model
end

---The moments of a shard, if its prior needs any. Its rows are held until it is built.
---@param model sgbl.ShardedModel
---@param j integer
---@param m integer
---@return table<string, sgbl.ColumnMoments>
function sharded.measure(model, j, m)
  if not model.recipe.measure then
    return {}
  end
  model.held[j] = shard_rows.read(model.caller, model.data, model.recipe, j, m)
  return model.recipe.measure(model.held[j].rows)
end

---Settles the prior of m shards.
---@param model sgbl.ShardedModel
---@param m integer
---@param all table<string, sgbl.ColumnMoments>[] what `measure` gave for each
function sharded.pool(model, m, all)
  local pooled = {}
  for _, of_shard in ipairs(all) do
    for name, part in pairs(of_shard) do
      local so_far = pooled[name]
      -- A shard with other columns is refused once it is built, with their names.
      local is_alike = so_far and #so_far.mean == #part.mean
      pooled[name] = is_alike and moments.pooled(so_far, part) or so_far or part
    end
  end
  model.scales[m] = pooled
end

---@param model sgbl.ShardedModel
---@param j integer
---@param m integer
---@param may_reorder? boolean whether nothing will ask for a row by its number
---@return sgbl.Model
function sharded.build(model, j, m, may_reorder)
  local size = collectgarbage("count")
  local held = model.held[j]
  local shard = held and held.count == m and held
    or shard_rows.read(model.caller, model.data, model.recipe, j, m)
  model.held[j], model.latest_count = nil, m
  local function build_rows()
    return m == 1 and model.recipe.report and model.recipe.report({ shard.rows })
      or shard_rows.blame(j, m, build, model.recipe, shard.rows, model.scales[m])
  end
  local columns = may_reorder and not model.recipe.report and model.recipe.columns
  local built = columns and in_group_order.build(shard, columns, build_rows) or build_rows()
  built.kind.meaning, built.kind.read_levels = shard.meaning, shard.read_levels
  built.kind.shard_of = { model = model, count = m }
  shard.rows, model.latest = nil, built
  shard_rows.drop_large_garbage(size)
  return built
end

---@param caller string
---@param data fun(j: integer, m: integer): any
---@param recipe sgbl.ModelRecipe|fun(data: any): sgbl.Model
---@return any model an sgbl.ShardedModel
function sharded.new(caller, data, recipe)
  recipe = type(recipe) == "table" and recipe or { build = recipe }
  local model = { caller = caller, data = data, recipe = recipe, held = {}, scales = {} }
  return setmetatable(model, ShardedModel)
end

---For a built-in model that takes the options `X` and `y`, or `data` to give them shard by shard.
---@param caller string
---@param options table checked
---@param recipe sgbl.ModelRecipe whose `read` takes a table with X and y
---@return any model
function sharded.from_columns(caller, options, recipe)
  local read_columns = assert(recipe.read)
  if not options.data then
    check.argument(caller, 'option "X"', options.X, check.array)
    check.argument(caller, 'option "y"', options.y, check.array)
    local rows = read_columns(options)
    local scales = recipe.measure and recipe.measure(rows)
    local model = build(recipe, rows, scales)
    class.kind_of(model).with_data = function(changed)
      local data = replaced(caller, { X = options.X, y = options.y }, changed)
      return build(recipe, read_columns(data), scales)
    end
    return model
  elseif options.X or options.y then
    check.fail(caller, "give either `data`, or `X` and `y`")
  end
  function recipe.read(data)
    return read_columns(check.argument(caller, "the data", data, COLUMNS))
  end
  return sharded.new(caller, options.data, recipe)
end

---@param model sgbl.ShardedModel
---@return integer? count of the shards, when one was last built
function sharded.latest_count(model)
  return rawget(model, "latest_count")
end

---The model of all the rows of m shards, or nil if its kind cannot join them.
---@param model sgbl.ShardedModel
---@param m integer
---@return sgbl.Model?
function sharded.joined(model, m)
  local parts, stack = {}, model.recipe.stack
  for j = 1, stack and m or 0 do
    parts[j] = model.data(j, m)
  end
  return stack and build(model.recipe, stack(parts), model.scales[m])
end

---A model with other shards, under the prior that m shards of this one have.
---@param model sgbl.ShardedModel
---@param m integer
---@param count integer of the new shards
---@param data_of fun(data: function, j: integer): any gets the model's own `data`
---@return any model
function sharded.rearranged(model, m, count, data_of)
  local other = sharded.new(model.caller, function(j)
    return data_of(model.data, j)
  end, model.recipe)
  other.scales[count] = model.scales[m]
  return other
end

---The same model with fixed defaults in place of those that follow the data, or nil if it has none.
---@param model any
---@return any model
function sharded.with_fixed_defaults(model)
  if sharded.rule.accepts(model) and model.recipe.measure then
    local recipe = { read = model.recipe.read, build = model.recipe.build }
    return sharded.new(model.caller, model.data, recipe)
  end
  local remake = class.rule.accepts(model) and rawget(model.kind, "with_fixed_defaults")
  return remake and remake() or nil
end

return sharded
