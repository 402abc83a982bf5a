---`Rbm:sample`.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local check = require("sgbl.check")
local fill_in = require("sgbl.rbm.clamping")
local holes = require("sgbl.rbm.holes")
local holding = require("sgbl.rbm.holding")
local in_turn = require("sgbl.array.in_turn")
local model = require("sgbl.rbm.model")
local sampling = require("sgbl.rbm.sampling")
local seeds = require("sgbl.seeds")

---@class sgbl.RbmSampleOptions
---@field count? integer (default: the rows of `init`, or 100)
---@field gibbs_steps? integer sweeps of plain chains, which may not mix (default: true samples)
---@field init? sgbl.Array|number[][] 1 row or `count`: held values, or starts (default: none).
---A NaN there is drawn, and without `clamp` the other values are then held
---@field clamp? sgbl.Array|number[][] 1 row or `count`; 1 holds a unit at `init` (default: none)
---@field hold? table<integer, number> values of hidden units, as in `{ [7] = 1 }` (default: none)
---@field temperature? number divides the energy (default 1)
---@field seed? sgbl.Seed (default: drawn and logged)

local RULES = {
  count = { check.integer_from(0, 2147483647) },
  gibbs_steps = { check.size },
  init = { check.array },
  clamp = { check.array },
  hold = { check.table },
  temperature = { check.positive, default = 1 },
  seed = { check.seed },
}

---What is missing from `init` cannot be held. With no `clamp`, all the rest is.
---@param caller string
---@param own sgbl.RbmModel
---@param chosen table changed in place
local function free_the_holes(caller, own, chosen)
  local init, clamp = chosen.init:to("double"), chosen.clamp
  local is_known = (~init:isnan()):to("double")
  if not clamp then
    chosen.clamp = is_known
  elseif clamp.rows == init.rows or math.min(clamp.rows, init.rows) == 1 then
    chosen.clamp = is_known:emul(clamp:to("double"))
  end
  chosen.init = holes.stand_ins(caller, own, init)
end

---@param caller string
---@param own sgbl.RbmModel
---@param options any
---@return sgbl.Array
return function(caller, own, options)
  local chosen = check.options(caller, options, RULES)
  chosen.init = chosen.init and model.rows(caller, "init", own, chosen.init)
  local flags = { visible = own.visible, names = own.names, levels = {}, visible_units = "binary" }
  chosen.clamp = chosen.clamp and model.rows(caller, "clamp", flags, chosen.clamp)
  if chosen.init and holes.are_in(chosen.init) then
    free_the_holes(caller, own, chosen)
  end
  own = chosen.hold and holding(caller, own, chosen.hold) or own
  chosen.sweeps = chosen.gibbs_steps
  chosen.seed = seeds.child(seeds.resolve(caller, chosen.seed), "sample")
  local count = chosen.count or chosen.init and chosen.init.rows or 100
  local samples = arrays.zeros(count, own.visible)
  -- With no sweeps, this checks the options and gives each row its start.
  call(caller, "gibbs", own, samples, chosen)
  if chosen.gibbs_steps or count == 0 then
    return samples
  end

  local models, seed = sampling.models_at(own, chosen.temperature), seeds.child(chosen.seed, "true")
  if not chosen.clamp then
    return samples:assign(sampling.draw(caller, models, count, { seed = seed, data = chosen.init }))
  end
  local held = in_turn(chosen.clamp:ne(0), count):to("double")
  fill_in({ caller = caller, models = models, samples = samples, held = held, seed = seed })
  return samples
end
