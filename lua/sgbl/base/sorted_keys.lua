---The string keys of a table, in order.
---@param map table
---@return string[]
return function(map)
  local keys = {}
  for key in pairs(map) do
    if type(key) == "string" then
      table.insert(keys, key)
    end
  end
  table.sort(keys)
  return keys
end
