---Operations on columns of text in a model. Text is always data, so the arrays themselves do them,
---once, and only their results reach the tape.
local arrays = require("sgbl.array")
local tape = require("sgbl.trace.tape")

local Array = require("sgbl.native.array").metatable

local text_columns = {}

---Each row of their result follows from that row of their arguments.
local BY_ROW = { where = arrays.where }
for name in ("eq ne isnan isfinite codes take flatten as_column"):gmatch("%S+") do
  BY_ROW[name] = Array[name]
end

---@param name string
---@param ... any
---@return boolean
function text_columns.applies(name, ...)
  if not BY_ROW[name] then
    return false
  end
  local any_text = name == "codes"
  for position, value in pairs({ ... }) do
    local is_selected_from = name == "take" and position == 1
    if tape.is_symbol(value) and (not value.is_constant or is_selected_from and value.by_row) then
      return false
    end
    any_text = any_text or tape.text_of(value) ~= nil
  end
  return any_text
end

---@param name string
---@param ... any
---@return any
function text_columns.apply(name, ...)
  local arguments, by_row = table.pack(...), false
  for position = 1, arguments.n do
    local value = arguments[position]
    if tape.is_symbol(value) then
      tape.check_live(value)
      arguments[position], by_row = tape.value(value), by_row or value.by_row
    end
  end
  local result = BY_ROW[name](table.unpack(arguments, 1, arguments.n))
  return by_row and tape.constant(result, true) or result
end

return text_columns
