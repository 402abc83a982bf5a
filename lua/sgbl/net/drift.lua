---Notices a chain that was still on its way when its draws began, by the log loss of a few rows.
local arrays = require("sgbl.array")
local log = require("sgbl.log")

---@class (private) sgbl.NetDrift
---@field net sgbl.Net
---@field rows sgbl.Array
---@field losses number[] one for each draw
local Drift = {}
Drift.__index = Drift

local FEWEST_IN_THIRD, MOST_SDS, LEAST_FALL = 5, 3, 0.02

---@param x sgbl.Array
function Drift:observe(x)
  table.insert(self.losses, -self.net:log_likelihood(x, self.rows) / #self.rows)
end

---Compares the first third of the draws with the last.
---@param caller string
---@param warnings string[]
function Drift:warn(caller, warnings)
  local losses, third = arrays.vector(self.losses), #self.losses // 3
  if third < FEWEST_IN_THIRD then
    return
  end
  local early, late = losses:slice(1, third), losses:slice(#losses - third + 1, #losses)
  if early:mean() - late:mean() > math.max(MOST_SDS * late:sd(), LEAST_FALL) then
    local problem = "%s: the training loss still fell during the draws, from %.3g to %.3g; "
      .. "give a longer warmup, or init = net:fit()"
    log.warn(warnings, problem, caller, early:mean(), late:mean())
  end
end

---@return table
function Drift:state()
  return { losses = arrays.vector(self.losses) }
end

---@param state table
function Drift:restore(state)
  self.losses = state.losses:totable()
end

---@param net sgbl.Net
---@param rows sgbl.Array
---@return sgbl.NetDrift
return function(net, rows)
  return setmetatable({ net = net, rows = rows, losses = {} }, Drift)
end
