---Turns what was typed into a function that returns the values to print.
local keep_locals = require("sgbl.prompt.locals")
local tokenize = require("sgbl.prompt.tokens")
local workspace = require("sgbl.prompt.workspace")

---A pending close rules out a tail call, which would hide the user's line from error messages.
local RETURN = "local no_tail_call <close> = nil return "

---Blank lines give a statement its place in the input. They cost time, so past this many the rest
---go into the name: line 2003 is "stdin+2000:3".
local MOST_BLANK_LINES = 1000

---The code with `return` before its last statement, as for `x = 2; x + 1`.
---@param code string
---@param tokens sgbl.prompt.Token[]
---@return string?
local function returning_last(code, tokens)
  for position = #tokens - 1, 1, -1 do
    local token = tokens[position]
    if token.text == ";" and token.depth == 0 then
      return code:sub(1, token.last) .. RETURN .. code:sub(token.last + 1)
    end
  end
  return nil
end

---@class sgbl.prompt.Compiled
---@field run_typed? function
---@field silent? boolean it ends in a semicolon
---@field problem? string why there is nothing to run
---@field unfinished? boolean more lines may mend it

---@param code string
---@param lines_before integer
---@return sgbl.prompt.Compiled
return function(code, lines_before)
  local blanks = lines_before % MOST_BLANK_LINES
  local name = blanks == lines_before and "=stdin" or ("=stdin+%d"):format(lines_before - blanks)
  ---@param text string
  ---@return function?, string?
  local function try(text)
    return load(("\n"):rep(blanks) .. text .. "\n", name, "t", workspace.environment)
  end

  local is_expression, expression_problem = try(RETURN .. code)
  local is_statement, problem = try(code)
  ---@cast expression_problem string
  ---@cast problem string
  if not is_expression and not is_statement then
    if problem:find("<eof>$") or expression_problem:find("<eof>$") then
      return {
        problem = problem:find("<eof>$") and problem or expression_problem,
        unfinished = true,
      }
    end
  end

  local tokens = tokenize(code)
  local silent = #tokens > 0 and tokens[#tokens].text == ";"
  if is_expression then
    return { run_typed = is_expression, silent = silent }
  end
  local with_result = returning_last(code, tokens)
  local valid = (with_result and try(with_result) and with_result) or (is_statement and code)
  if valid then
    local run, reason = try(keep_locals(valid))
    return { run_typed = run, silent = silent, problem = reason }
  end
  -- Of the two readings, blame the one that got further.
  local fails_at_once = problem:find("symbol near '" .. tokens[1].text .. "'", 1, true)
  return { problem = fails_at_once and expression_problem or problem }
end
