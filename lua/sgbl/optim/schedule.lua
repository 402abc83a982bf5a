---Turns the `schedule` option into a function from the step (1 for the first) to a multiplier.
local check = require("sgbl.check")
local join = require("sgbl.base.join")

---@class sgbl.Schedule
---@field [1] "constant"|"linear"|"cosine"|"exponential"|"polynomial"
---@field iterations? integer steps in all, warm-up included; "constant" needs none
---@field final? number multiplier once those are done (default 0; 0.01 for "exponential")
---@field power? number for "polynomial" (default 2)
---@field warmup? integer steps over which the multiplier first rises to 1 (default 0)

---The multiplier when a share `done` of the decay lies behind.
---@type table<string, fun(done: number, options: table): number>
local SHAPES = {}

function SHAPES.constant()
  return 1
end

function SHAPES.linear(done, options)
  return options.final + (1 - options.final) * (1 - done)
end

function SHAPES.cosine(done, options)
  return SHAPES.linear((1 - math.cos(math.pi * done)) / 2, options)
end

function SHAPES.exponential(done, options)
  return options.final ^ done
end

function SHAPES.polynomial(done, options)
  return options.final + (1 - options.final) * (1 - done) ^ options.power
end

local KIND = check.one_of("constant", "linear", "cosine", "exponential", "polynomial")

---@param kind string
---@return table<string, sgbl.OptionRule>
local function option_rules(kind)
  local rules = {
    iterations = { check.size, required = kind ~= "constant" },
    warmup = { check.size, default = 0 },
  }
  if kind == "exponential" then
    rules.final = { check.positive, default = 0.01 }
  elseif kind ~= "constant" then
    rules.final = { check.nonnegative, default = 0 }
  end
  if kind == "polynomial" then
    rules.power = { check.positive, default = 2 }
  end
  return rules
end

---@param caller string
---@param spec string|sgbl.Schedule|fun(step: integer): number
---@return fun(step: integer): number
return function(caller, spec)
  if type(spec) == "function" then
    return spec
  end
  local given = type(spec) == "table" and join(spec) or { spec }
  local kind = check.argument(caller, "the schedule's name", given[1], KIND)
  given[1] = nil
  local options = check.options(("%s: %s schedule"):format(caller, kind), given, option_rules(kind))
  local shape, warmup = SHAPES[kind], options.warmup
  local iterations = options.iterations or math.huge
  if warmup > iterations then
    check.fail(caller, "the schedule's warmup (%d) exceeds its iterations (%d)", warmup, iterations)
  end

  return function(step)
    if step <= warmup then
      return step / warmup
    end
    return shape(step > iterations and 1 or (step - 1 - warmup) / (iterations - warmup), options)
  end
end
