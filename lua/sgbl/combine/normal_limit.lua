---A bound on how often a random split is warned of.
local FALSE_ALARMS = 0.01

---A normal score that the largest of so many seldom exceeds.
---@param tests integer
---@return number
return function(tests)
  return math.sqrt(2 * math.log(tests / FALSE_ALARMS))
end
