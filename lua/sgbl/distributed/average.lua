---The mean of a server's arrays over the late part of a run, kept in two halves so that a drift
---shows.
local deep_copy = require("sgbl.base.deep_copy")

---@class (private) sgbl.LateAverage: sgbl.Stateful
---@field from number the iteration at which it starts
---@field middle number
---@field last integer the latest iteration that it holds
---@field halves { sum: sgbl.Shared?, count: integer }[]
local LateAverage = {}
LateAverage.__index = LateAverage

---@param iterations integer
---@param share number of them, at the end
---@return sgbl.LateAverage
function LateAverage.new(iterations, share)
  return setmetatable({
    from = iterations * (1 - share),
    middle = iterations * (1 - share / 2),
    last = 0,
    halves = { { count = 0 }, { count = 0 } },
  }, LateAverage)
end

---@param iteration integer
---@param shared sgbl.Shared
function LateAverage:add(iteration, shared)
  if iteration <= self.from then
    return
  end
  local half = self.halves[iteration > self.middle and 2 or 1]
  for name, values in pairs(half.sum or {}) do
    values:add_scaled(1, shared[name])
  end
  half.sum, half.count, self.last = half.sum or deep_copy(shared), half.count + 1, iteration
end

---@param which? integer one of the halves (default both)
---@return sgbl.Shared? mean nil if it holds nothing
function LateAverage:mean(which)
  local sum, count = nil, 0
  for index, half in ipairs(self.halves) do
    if half.sum and index == (which or index) then
      for name, values in pairs(sum or {}) do
        values:add_scaled(1, half.sum[name])
      end
      sum, count = sum or deep_copy(half.sum), count + half.count
    end
  end
  for _, values in pairs(sum or {}) do
    values:scale(1 / count)
  end
  return sum
end

---@return table
function LateAverage:state()
  local state = { last = self.last, halves = {} }
  for index, half in ipairs(self.halves) do
    state.halves[index] = { sum = half.sum and deep_copy(half.sum), count = half.count }
  end
  return state
end

---A run that has been made longer drops a sum that lies wholly before its own start.
---@param state table
function LateAverage:restore(state)
  if state.last > self.from then
    self.last, self.halves = state.last, state.halves
  end
end

return LateAverage
