---A new table with the fields of all those given. Later ones win.
---@param ... table
---@return table
return function(...)
  local joined = {}
  for _, part in ipairs({ ... }) do
    for key, value in pairs(part) do
      joined[key] = value
    end
  end
  return joined
end
