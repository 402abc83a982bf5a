---Advice for Lua's own errors, which know nothing of sgbl or of the habits of Python, R and Julia.
local check = require("sgbl.check")
local counterparts = require("sgbl.prompt.counterparts")
local sorted_keys = require("sgbl.base.sorted_keys")
local spelling = require("sgbl.base.spelling")
local tokenize = require("sgbl.prompt.tokens")
local workspace = require("sgbl.prompt.workspace")

local hints = {}

local MOST_SUGGESTIONS = 3

---@param name string
---@return string?
local function column_named(name)
  local variables = workspace.variables()
  for _, variable in ipairs(sorted_keys(variables)) do
    local value = variables[variable]
    for _, column in ipairs(check.is_array(value) and value.names or {}) do
      if column == name then
        return ("%s:column(%q)"):format(variable, name)
      end
    end
  end
  return nil
end

---The public functions that have this name, or one that is spelled much like it.
---@param name string
---@return string?
local function functions_named(name)
  local by_short_name = {}
  for _, topic in ipairs(require("sgbl.help.catalog").topics) do
    local short_name = topic.name:match("^sgbl.*%.([%w_]+)$") or topic.name:match(":([%w_]+)$")
    if short_name then
      by_short_name[short_name] = by_short_name[short_name] or {}
      table.insert(by_short_name[short_name], topic.name)
    end
  end
  local nearest = #name > 3 and spelling.hint(name, by_short_name):match('did you mean "(.*)"')
  local found = by_short_name[name] or by_short_name[nearest]
  return found and table.concat(found, " or ", 1, math.min(#found, MOST_SUGGESTIONS)) or nil
end

---A line to add to the message of an error at run time, or "".
---@param message string
---@return string
function hints.for_error(message)
  local module = message:match("^[^\n]*attempt to call a table value %(field '([%w_]+)'%)")
  if module and type(rawget(require("sgbl"), module)) == "table" then
    return ("\nhint: sgbl.%s is a module; ?%s lists its functions"):format(module, module)
  end
  if message:find("^[^\n]*bitwise operation on a nil value %(global") then
    return '\nhint: a formula goes in quotes, as in "y ~ x"'
  end
  local action, name = message:match("^[^\n]*attempt to (%a+)[%a ]* a nil value %(%a+ '([%w_]+)'%)")
  if not name then
    return ""
  end
  local advice = column_named(name)
    or counterparts.names[name]
    or action == "call" and functions_named(name)
  return advice and "\nhint: try " .. advice or ""
end

---Patterns for the tokens of a statement, joined by spaces and with "S" for each string, and what
---Lua has instead. The first that matches counts.
local HABITS = {
  { "^ ([%w_ .:]+) %? [? ]*$", "help is ?%1" },
  { "^ import ", "there is nothing to import: sgbl is loaded, and help() lists it" },
  { "^ def ", "a function is function f(x) return x + 1 end" },
  { " lambda [%w_ ,]*: ", "a function is function(x) return x + 1 end" },
  { " for .* in range %( ", "a loop is for i = 1, n do ... end" },
  { " elif ", "Lua writes elif as elseif" },
  { " ([%w_]+) ([-+*/]) = ", "Lua has no %2=; write %1 = %1 %2 ..." },
  { " %] ([-+*/]) = ", "Lua has no %1=; write x[i] = x[i] %1 ..." },
  { " ! = ", "Lua writes != as ~=, and arrays have a:ne(b)" },
  { " %* %* ", "Lua writes ** as ^" },
  { " @ ", "the matrix product is A * B" },
  { " %% %* %% ", "the matrix product is A * B" },
  { " ([%w_]+) %$ ([%w_]+) ", 'a column is %1:column("%2"), and a field %1.%2' },
  { " %[ [-%d ]*: [^%a_]", "rows are A:slice(first, last), and a column A:column(j)" },
  { " [=(,] %[ ", "lists have braces, as in sgbl.vector{ 1, 2 }" },
  { " [{,] S : ", "a field of a table is { name = 1 }" },
  { "^ # ", "a comment starts with --" },
  { " : $", "a block ends with end, as in: if x > 0 then ... end" },
}

---@param code string
---@return string
local function outline_of(code)
  local words = {}
  for position, token in ipairs(tokenize(code)) do
    words[position] = (token.text:find("^[\"']") or token.text:find("^%[=*%[")) and "S"
      or token.text
  end
  return " " .. table.concat(words, " ") .. " "
end

---A line to add to a syntax error in this code, or "".
---@param problem string
---@param code string
---@return string
function hints.for_syntax(problem, code)
  if problem:find("']' expected near ','", 1, true) then
    return "\nhint: an element is A[i][j], and a column A:column(j)"
  end
  local outline = outline_of(code)
  for _, habit in ipairs(HABITS) do
    local found = { outline:match(habit[1]) }
    if found[1] then
      return "\nhint: "
        .. habit[2]:gsub("%%(%d)", function(digit)
          return (found[tonumber(digit)]:gsub(" ", ""))
        end)
    end
  end
  local key = problem:find("'%)' expected.* near '='")
    and outline:gsub("%b{}", ""):match("[(,] ([%w_]+) = [^=]")
  return key and ("\nhint: options go in a table, as in f(x, { %s = ... })"):format(key) or ""
end

---Advice on code that Lua takes in another sense than was meant, or nil.
---@param code string
---@return string?
function hints.for_misreading(code)
  return code:find("^%s*[%a_][%w_]*%s*<%- ") and "hint: Lua assigns by =, and reads <- as < -"
    or nil
end

---Advice on code that gave nil without an error, or nil.
---@param code string
---@return string?
function hints.for_nil(code)
  local outline = outline_of(code)
  if outline:find(" %[ 0 %] $") then
    return "hint: indices start at 1"
  elseif outline:find(" %[ %- 1 %] $") then
    return "hint: the last item of a list is x[#x]"
  elseif outline:find(" %. shape $") then
    return "hint: only arrays have .shape; a list has #x, and sgbl.matrix(x) is an array"
  end
  return nil
end

return hints
