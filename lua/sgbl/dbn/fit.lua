---`Dbn:fit`: greedy training, one layer after another.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local checkpoint = require("sgbl.loop.checkpoint")
local columns = require("sgbl.rbm.columns")
local fit_rbm = require("sgbl.rbm.fit")
local in_turn = require("sgbl.array.in_turn")
local join = require("sgbl.base.join")
local model = require("sgbl.rbm.model")
local new_rng = require("sgbl.rng").rng
local recipe = require("sgbl.rbm.recipe")
local seeds = require("sgbl.seeds")
local stack = require("sgbl.dbn.stack")
local strict = require("sgbl.base.strict")

---@class sgbl.DbnFitOptions: sgbl.RbmFitOptions
---@field layers? table<integer, sgbl.RbmFitOptions> options for single layers (default: none)
---@field first_layer? integer the layers below it stay as they are (default 1)
---@field draws_per_row? integer for an upper layer to train on (default 300,000 / rows, 1 to 50)
---@field on_step? fun(iteration: integer, rbm: sgbl.Rbm, layer: integer): boolean? false ends all
---@field checkpoint? string "run.npz" writes "run.layer1.npz" and so on (default: none)

---How the fit of a deep belief network went.
---@class sgbl.DbnFit
---@field layers table<integer, sgbl.RbmFit> for each layer that was trained
---@field method "greedy"
---@field iterations integer updates of all layers together
---@field seconds number
---@field stopped boolean whether `on_step` ended the fit
---@field seed sgbl.Seed
---@field warnings string[] of all layers
local DbnFit = { __name = "sgbl.DbnFit", __kind = "table" }
strict.guard(DbnFit)

---@return string
function DbnFit:__tostring()
  local lines, level = {}, math.maxinteger
  for trained in pairs(self.layers) do
    level = math.min(level, trained)
  end
  while self.layers[level] do
    local text = tostring(self.layers[level]):gsub("\n", "\n  ")
    lines[#lines + 1] = ("layer %d: %s"):format(level, text)
    level = level + 1
  end
  return table.concat(lines, "\n")
end

---A layer would overfit a single draw of a small data set.
local WANTED_DRAWS, MOST_SAMPLES = 300000, 50

---Parts the options of the whole fit from those that go to every layer.
---@param caller string
---@param depth integer
---@param options any
---@return table whole
---@return table shared
local function split_options(caller, depth, options)
  local rules = {
    layers = { check.table, default = {} },
    first_layer = { check.integer_from(1, depth), default = 1 },
    draws_per_row = { check.count },
    checkpoint = { check.string },
    seed = { check.seed },
  }
  local whole, shared = {}, {}
  if options ~= nil then
    for name, value in pairs(check.argument(caller, "options", options, check.table)) do
      local part = recipe.rules[name] and not rules[name] and shared or whole
      part[name] = value
    end
  end
  -- The layers' options stand among the rules only so that a slip is told of them too.
  for name in pairs(recipe.rules) do
    rules[name] = rules[name] or { check.any }
  end
  whole = check.options(caller, whole, rules)
  for level, own in pairs(whole.layers) do
    check.argument(caller, 'a key of option "layers"', level, check.integer_from(1, depth))
    check.argument(caller, ("layers[%d]"):format(level), own, check.table)
    if own.seed ~= nil or own.checkpoint ~= nil then
      check.fail(caller, '"seed" and "checkpoint" are for the whole fit, not for layers[%d]', level)
    end
  end
  return whole, shared
end

---The options of one layer's fit, checked now so that no training is lost to a slip in them.
---@param caller string names the layer
---@param layers sgbl.Rbm[]
---@param level integer
---@param whole table
---@param shared table
---@param rows integer of the data; an epoch of an upper layer is as long as one of them
---@return table
local function plan_layer(caller, layers, level, whole, shared, rows)
  local plan, rbm = {}, layers[level]
  for _, source in ipairs({ shared, whole.layers[level] }) do
    if source.iterations or source.epochs then
      plan.iterations, plan.epochs = nil, nil
    end
    plan = join(plan, source)
  end
  local chosen = recipe.choose(caller, model.of(caller, rbm), rows, plan)
  plan.iterations, plan.epochs = chosen.iterations, nil
  plan.validation = plan.validation
    and stack.rows(caller, 'option "validation"', layers, plan.validation)
  plan.checkpoint = whole.checkpoint
    and ("%s.layer%d.npz"):format(whole.checkpoint:gsub("%.npz$", ""), level)
  return plan
end

---A checkpoint holds its layer's seed, which is that of the whole fit and two more parts.
---@param caller string
---@param path? string
---@param seed? sgbl.Seed
---@return sgbl.Seed
local function seed_of_fit(caller, path, seed)
  local record = seed == nil and path and checkpoint.read(caller, path)
  local stored = record and record.seed --[[@as any]]
  if type(stored) == "table" and #stored >= 3 then
    local parts = { table.unpack(stored, 1, #stored - 2) }
    return #parts == 1 and parts[1] or parts
  end
  return seeds.resolve(caller, seed)
end

---What an upper layer's rows are drawn from. A checkpoint is tied to this, since the draws
---themselves may differ on another processor.
---@param layers sgbl.Rbm[]
---@param level integer
---@param data sgbl.Array
---@param copies integer
---@param plan table
---@return table
local function origin_of(layers, level, data, copies, plan)
  local below = {}
  for lower = 1, level - 1 do
    below[lower] = { weights = layers[lower].weights, hidden_bias = layers[lower].hidden_bias }
  end
  return {
    data = { rows = data, layers = below, draws_per_row = copies },
    validation = plan.validation,
  }
end

---Draws what an upper layer trains on, and brings its validation rows and row weights into line.
---@param layers sgbl.Rbm[]
---@param level integer
---@param data sgbl.Array
---@param copies integer
---@param plan table changed in place
---@return sgbl.Array
local function lift(layers, level, data, copies, plan)
  local rng = new_rng(seeds.child(plan.seed, "draws"))
  if plan.validation then
    plan.validation = stack.draw_up(layers, level - 1, plan.validation, 1, rng:stream("validation"))
  end
  if plan.row_weights then
    plan.row_weights = in_turn(arrays.vector(plan.row_weights), copies * data.rows)
  end
  return stack.draw_up(layers, level - 1, data, copies, rng)
end

---@param caller string
---@param layers sgbl.Rbm[]
---@param given_data any
---@param options any
---@return sgbl.DbnFit
return function(caller, layers, given_data, options)
  local whole, shared = split_options(caller, #layers, options)
  local bottom = model.of(caller, layers[1])
  local data = model.rows(caller, "data", columns.as_if_adopted(bottom, given_data), given_data)
  model.independent_bias(caller, bottom, data)
  columns.adopt(bottom, given_data)
  local names, plans = {}, {}
  for level = whole.first_layer, #layers do
    names[level] = ("%s: layer %d"):format(caller, level)
    plans[level] = plan_layer(names[level], layers, level, whole, shared, data.rows)
    model.independent_bias(caller, bottom, data, plans[level].row_weights)
  end
  local copies = whole.draws_per_row
    or math.min(math.max(WANTED_DRAWS // data.rows, 1), MOST_SAMPLES)
  local seed = seed_of_fit(caller, plans[whole.first_layer].checkpoint, whole.seed)

  local result = { method = "greedy", layers = {}, seed = seed, warnings = {} }
  result.iterations, result.seconds, result.stopped = 0, 0, false
  for level = whole.first_layer, #layers do
    local plan = plans[level]
    local on_step = plan.on_step
    plan.seed = seeds.child(seed, "layer", level)
    plan.on_step = on_step
      and function(iteration, rbm)
        result.stopped = on_step(iteration, rbm, level) == false
        return not result.stopped
      end
    local origin = level > 1 and origin_of(layers, level, data, copies, plan) or nil
    local rows = level == 1 and data or lift(layers, level, data, copies, plan)
    local fit = fit_rbm(names[level], layers[level], rows, plan, origin)
    result.layers[level], result.seconds = fit, result.seconds + fit.seconds
    result.iterations = result.iterations + fit.iterations
    table.move(fit.warnings, 1, #fit.warnings, #result.warnings + 1, result.warnings)
    if result.stopped then
      break
    end
  end
  return setmetatable(result, DbnFit)
end
