---Writes to and from columns of text, which go by the texts and never by the codes.
local check = require("sgbl.check")
local coerce = require("sgbl.array.coerce")
local join = require("sgbl.base.join")
local labels = require("sgbl.array.labels")
local levels = require("sgbl.array.levels")
local native = require("sgbl.native.array")

local writes = {}

local NEW_LEVEL = "column %s has no level %s, and a view cannot add one: write to the whole array"
local INTO_NUMBERS = "column %s holds text, which cannot be written among numbers: replace the "
  .. "whole column by set_column, or write its codes()"

---Sets what one column has among the `levels` or the `masks`.
---@param target sgbl.Array
---@param key "levels"|"masks"
---@param name string
---@param entry any
local function set_entry(target, key, name, entry)
  local entries = labels.of(target)[key] or {}
  if entries[name] ~= entry then
    entries = join(entries)
    entries[name] = entry
    labels.change(target, key, entries)
  end
end

---The codes in a column of the target for what is to be written there. New texts become levels.
---@param caller string
---@param target sgbl.Array
---@param position integer
---@param value string|number|sgbl.Array one, or a vector
---@return number|sgbl.Array
function writes.codes_for(caller, target, position, value)
  local list = labels.levels_at(target, position)
  local source, texts = nil, type(value) == "string" and { value } or nil
  if check.is_array(value) then
    source, texts = levels.first_text(value --[[@as sgbl.Array]])
  end
  if not list then
    if source then
      check.fail(caller, INTO_NUMBERS, check.describe(source))
    end
    return value --[[@as number]]
  end

  local name = labels.of(target).names[position]
  if not texts then
    levels.check_codes(caller, name, native.functions.concat({ value }), #list)
    return value --[[@as number]]
  elseif not native.is_view(target) then
    list = levels.extended(list, texts)
    set_entry(target, "levels", name, list)
  end
  if source then
    local lack = "is no level of the view that is written to"
    return levels.recode(caller, value --[[@as sgbl.Array]], list, lack)
  end
  local code = levels.codes_in(list)[value]
  if not code then
    check.fail(caller, NEW_LEVEL, check.describe(name), check.describe(value))
  end
  return code
end

---What to write across all the columns of the target, as plain numbers.
---@param caller string
---@param target sgbl.Array
---@param value any
---@return any
function writes.translated(caller, target, value)
  value = check.array.accepts(value) and coerce(value) or value
  local is_array = check.is_array(value)
  if not (is_array or type(value) == "number" or type(value) == "string") then
    return value
  elseif target.is_vector then
    local is_row = is_array and levels.first_text(value) and not labels.of(value).names
    if is_row or is_array and value.cols > 1 and levels.first_text(value) then
      check.fail(caller, "%s", levels.not_numbers(value))
    end
    return is_array and not value.is_vector and value or writes.codes_for(caller, target, 1, value)
  end

  value = is_array and value.is_vector and labels.row_as_table(value) or value
  if is_array and value.cols ~= target.cols and value.cols ~= 1 then
    check.fail(caller, "expected %d columns, got %d", target.cols, value.cols)
  end
  local codes = native.functions.zeros(is_array and value.rows or 1, target.cols)
  for position = 1, target.cols do
    local column = is_array and value:column(math.min(position, value.cols)) or value
    native.set_column(codes, position, writes.codes_for(caller, target, position, column))
  end
  return codes
end

---Lets a column that is about to be overwritten become text, numbers or a mask, as the value is.
---A view cannot, since the rest of its array stays as it was.
---@param target sgbl.Array
---@param position integer
---@param value any
---@param from integer the value's column
function writes.adopt(target, position, value, from)
  if native.is_view(target) then
    return
  end
  local is_array = check.is_array(value)
  local list = is_array and labels.levels_at(value, from) or nil
  local is_mask = is_array and labels.is_mask_at(value, from) or nil
  local own = labels.of(target)
  if list and not own.names then
    local names = {}
    for column = 1, target.cols do
      local is_alike = value.cols == target.cols
      names[column] = is_alike and labels.of(value).names[column] or "column" .. column
    end
    own = labels.of(labels.change(target, "names", names))
  end
  local name = own.names and own.names[position]
  if name and type(value) ~= "string" and not (list and labels.levels_at(target, position)) then
    set_entry(target, "levels", name, list)
  end
  if name and not target.is_vector then
    set_entry(target, "masks", name, is_mask)
  end
end

---`Array:set_column`.
---@param caller string
---@param target sgbl.Array
---@param position integer
---@param value any
---@return sgbl.Array target
function writes.column(caller, target, position, value)
  if check.is_array(value) and levels.first_text(value) and not labels.levels_at(value, 1) then
    check.fail(caller, "%s", levels.not_numbers(value))
  end
  local before = native.labels(target)
  local is_written, problem = pcall(function()
    writes.adopt(target, position, value, 1)
    native.set_column(target, position, writes.codes_for(caller, target, position, value))
  end)
  if not is_written then
    native.set_labels(target, before)
    error(problem, 0)
  end
  return target
end

return writes
