---Gives a driver's result the fields that every one has about its loop.
---@generic T
---@param result T
---@param outcome { iterations: integer, seconds: number, stopped: boolean }
---@return T result
return function(result, outcome)
  local fields = result --[[@as table]]
  fields.iterations, fields.seconds = outcome.iterations, outcome.seconds
  fields.stopped = outcome.stopped
  return result
end
