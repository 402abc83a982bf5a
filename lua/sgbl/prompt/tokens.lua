---Splits Lua code into tokens, as far as the prompt needs them. It accepts unfinished code.

---@class sgbl.prompt.Token
---@field text string
---@field first integer
---@field last integer
---@field depth integer blocks that are open after it

local NESTING = { ["do"] = 1, ["if"] = 1, ["function"] = 1, ["repeat"] = 1 }
NESTING["end"], NESTING["until"] = -1, -1

---Where the long bracket that opens at `position` closes.
---@param code string
---@param position integer
---@return integer?
local function end_of_long_bracket(code, position)
  local equals, inside = code:match("^%[(=*)%[()", position)
  return (select(2, code:find("]" .. equals .. "]", inside, true)))
end

---@param code string
---@param position integer of the opening quote
---@return integer?
local function end_of_quote(code, position)
  local stops = "[\\" .. code:sub(position, position) .. "]"
  local found = code:find(stops, position + 1)
  while found and code:sub(found, found) == "\\" do
    found = code:find(stops, found + 2)
  end
  return found
end

---@param code string
---@param first integer
---@return "word"|"string"|"comment"|"symbol" kind, integer? last
local function read_token(code, first)
  if code:find("^%-%-%[=*%[", first) then
    return "comment", end_of_long_bracket(code, first + 2)
  elseif code:find("^%-%-", first) then
    return "comment", (select(2, code:find("^[^\r\n]*", first)))
  elseif code:find("^%[=*%[", first) then
    return "string", end_of_long_bracket(code, first)
  elseif code:find("^[\"']", first) then
    return "string", end_of_quote(code, first)
  elseif code:find("^[%w_]", first) then
    return "word", (select(2, code:find("^[%w_]+", first)))
  end
  return "symbol", first
end

---@param code string
---@return sgbl.prompt.Token[] tokens without the comments
return function(code)
  local tokens, depth, first = {}, 0, code:find("%S")
  while first do
    local kind, last = read_token(code, first)
    last = last or #code
    if kind ~= "comment" then
      local text = code:sub(first, last)
      depth = depth + (NESTING[text] or 0)
      table.insert(tokens, { text = text, first = first, last = last, depth = depth })
    end
    first = code:find("%S", last + 1)
  end
  return tokens
end
