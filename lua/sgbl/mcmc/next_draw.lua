---The first step after `done` at which a chain records a draw.
---@param done integer
---@param warmup integer
---@param thin integer
---@return integer
return function(done, warmup, thin)
  return warmup + (math.max(done - warmup, 0) // thin + 1) * thin
end
