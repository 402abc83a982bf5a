---Running moments of the user's functions of the position, for `track` in sgbl.sample.
local check = require("sgbl.check")
local moments = require("sgbl.draws.moments")

---@class (private) sgbl.Tracker
---@field functions table<string, function>
---@field moments table<string, sgbl.Moments[]> for each name, one a chain
local Tracker = {}
Tracker.__index = Tracker

local CALLER = "sgbl.sample"
local TRACKED_VALUE = check.either(check.rule("a number", math.type), check.array)

---@param samplers sgbl.Sampler[]
function Tracker:observe(samplers)
  for chain, sampler in ipairs(samplers) do
    local weight = (sampler.plan.decay or 0) > 0 and sampler.step_size or 1
    for name, observe in pairs(self.functions) do
      local what = ('the result of track["%s"]'):format(name)
      local value = check.argument(CALLER, what, observe(sampler.position), TRACKED_VALUE)
      self.moments[name][chain] =
        moments.add(CALLER, what, self.moments[name][chain], value, weight)
    end
  end
end

---`moments.add` replaces its arrays and never writes to them, so sharing them is safe.
---@return table
function Tracker:state()
  local state = {}
  for name, chains in pairs(self.moments) do
    state[name] = table.move(chains, 1, #chains, 1, {})
  end
  return state
end

---@param state table
function Tracker:restore(state)
  for name in pairs(self.functions) do
    if not state[name] then
      check.fail(CALLER, 'the checkpoint did not track "%s"', name)
    end
    self.moments[name] = state[name]
  end
end

---@return table<string, sgbl.Estimate>
function Tracker:estimates()
  local estimates = {}
  for name, chains in pairs(self.moments) do
    estimates[name] = chains[1] and moments.pool(chains)
  end
  return estimates
end

---@param functions table<string, function>
---@return sgbl.Tracker
return function(functions)
  local tracker = { functions = functions, moments = {} }
  for name, observe in pairs(functions) do
    check.argument(CALLER, "a name in track", name, check.string)
    check.argument(CALLER, "track." .. name, observe, check.callback)
    tracker.moments[name] = {}
  end
  return setmetatable(tracker, Tracker)
end
