---Makes the top-level locals of a piece of code global, so that they last until the next line.
local tokenize = require("sgbl.prompt.tokens")

---Rewrites the `local` at `start` as an assignment, by changing the texts of its tokens.
---@param tokens sgbl.prompt.Token[]
---@param start integer
local function make_global(tokens, start)
  ---@param position integer
  ---@return string?
  local function text_at(position)
    return tokens[position] and tokens[position].text
  end
  if text_at(start + 1) == "function" then
    tokens[start].text = ""
    return
  end

  local last, dropped = start - 1, { start }
  repeat
    last = last + 2
    if text_at(last + 1) == "<" then
      if text_at(last + 2) == "close" then
        return -- it has to be closed when its chunk ends
      end
      table.move({ last + 1, last + 2, last + 3 }, 1, 3, #dropped + 1, dropped)
      last = last + 3
    end
  until text_at(last + 1) ~= ","

  for _, position in ipairs(dropped) do
    tokens[position].text = ""
  end
  if text_at(last + 1) ~= "=" then
    tokens[last].text = tokens[last].text .. " = nil;"
  end
end

---@param code string valid Lua
---@return string code with the same line numbers
return function(code)
  local tokens = tokenize(code)
  local pieces, copied = {}, 0
  for position, token in ipairs(tokens) do
    if token.depth == 0 and token.text == "local" then
      make_global(tokens, position)
    end
    table.insert(pieces, code:sub(copied + 1, token.first - 1) .. token.text)
    copied = token.last
  end
  return table.concat(pieces)
end
