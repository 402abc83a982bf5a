---The first position of each word.
---@param list? string[]
---@return table<string, integer>
return function(list)
  local found = {}
  for position, word in ipairs(list or {}) do
    found[word] = found[word] or position
  end
  return found
end
