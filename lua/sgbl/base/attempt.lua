---`pcall` for code that takes a failure as an answer, such as "this matrix is singular". A lack of
---memory and Ctrl-C say nothing about the arguments, so they are raised again.

local NO_ANSWERS = { "out of memory", "not enough memory", "interrupted" }

---@param action function
---@param ... any
---@return boolean succeeded
---@return any result the first one, or the error
return function(action, ...)
  local succeeded, result = pcall(action, ...)
  if not succeeded and type(result) == "string" then
    for _, words in ipairs(NO_ANSWERS) do
      if result:find(words, 1, true) then
        error(result, 0)
      end
    end
  end
  return succeeded, result
end
