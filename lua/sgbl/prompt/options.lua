---Finds the options that may be named at the cursor, from the help of the call that it stands in.
local tokenize = require("sgbl.prompt.tokens")

local OPENERS = { ["("] = true, ["{"] = true, ["["] = true }
local CLOSERS = { [")"] = true, ["}"] = true, ["]"] = true }

---These options name a function and give its own, as in `optimizer = { "sgd", momentum = 0.9 }`.
local MODULE_OF = { optimizer = "optim", sampler = "mcmc", combiner = "combine" }

---A bracket that is open at the cursor.
---@class (private) sgbl.prompt.Bracket
---@field position integer among the tokens
---@field commas integer so far
---@field given table<string, boolean> the keys so far

---@param tokens sgbl.prompt.Token[]
---@return sgbl.prompt.Bracket[] from the outermost
local function open_brackets(tokens)
  local open = {}
  for position, token in ipairs(tokens) do
    local inner = open[#open]
    if OPENERS[token.text] then
      open[#open + 1] = { position = position, commas = 0, given = {} }
    elseif CLOSERS[token.text] then
      open[#open] = nil
    elseif inner and token.depth == tokens[inner.position].depth then
      inner.commas = inner.commas + (token.text == "," and 1 or 0)
      inner.given[tokens[position - 1].text] = token.text == "=" or nil
    end
  end
  return open
end

---@param fields sgbl.help.Item[]
---@param name string
---@return string type
local function type_of(fields, name)
  for _, field in ipairs(fields) do
    if field.name == name then
      return field.type
    end
  end
  return ""
end

---The type of the table that the innermost of the brackets opens.
---@param code string
---@param tokens sgbl.prompt.Token[]
---@param open sgbl.prompt.Bracket[]
---@param topic_of fun(code: string): sgbl.help.Topic? of the function that the code ends with
---@return string
local function expected_type(code, tokens, open, topic_of)
  local brace, outer = table.remove(open), open[#open]
  local before = tokens[brace.position - 1] or { text = "" }
  local in_table = outer and tokens[outer.position].text == "{"
  if in_table and before.text == "=" then
    local key, first = tokens[brace.position - 2].text, tokens[brace.position + 1]
    local method = MODULE_OF[key] and first and first.text:match("^[\"']([%w_]+)")
    if method then
      local topic = topic_of(("sgbl.%s.%s"):format(MODULE_OF[key], method))
      local parameters = topic and topic.comment and topic.comment.parameters or {}
      return parameters[1] and parameters[#parameters].type or ""
    end
    local owner = expected_type(code, tokens, open, topic_of)
    return type_of(require("sgbl.help.index").fields_in(owner, true), key)
  end
  local is_argument = outer and not in_table and (before.text == "(" or before.text == ",")
  local call = is_argument and outer or { position = brace.position, commas = 0 }
  local topic = topic_of(code:sub(1, tokens[call.position].first - 1))
  local parameter = topic and topic.comment and topic.comment.parameters[call.commas + 1]
  return parameter and parameter.type or ""
end

---@param code string up to the word at the cursor
---@param topic_of fun(code: string): sgbl.help.Topic?
---@return table<string, boolean> names empty where no option can stand
return function(code, topic_of)
  local tokens, names = tokenize(code), {}
  local open = open_brackets(tokens)
  local brace, last = open[#open], tokens[#tokens]
  if not brace or tokens[brace.position].text ~= "{" or not last.text:find("^[{,;]$") then
    return names
  end
  local expected = expected_type(code, tokens, open, topic_of)
  for _, field in ipairs(require("sgbl.help.index").fields_in(expected, true)) do
    names[field.name] = not brace.given[field.name] or nil
  end
  return names
end
