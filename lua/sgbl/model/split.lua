---The ways to split rows into shards: by their number, by sizes, or by lists of rows.
local array = require("sgbl.array")
local check = require("sgbl.check")
local coerce = require("sgbl.array.coerce")

local split = {}

---A number of shards of consecutive rows and nearly equal size; a list of their sizes; or a list
---with the row numbers of each shard.
---@alias sgbl.Split integer|integer[]|sgbl.Array|(integer[]|sgbl.Array)[]

local MOST_SHARDS = 100000
split.count_rule = check.integer_from(1, MOST_SHARDS)

---@param value any
---@return boolean
local function is_list_of_shards(value)
  local is_list = check.array.accepts(value) and (type(value) == "table" or value.is_vector)
  if not is_list or not split.count_rule.accepts(#value) then
    return false
  end
  local rule = type(value[1]) == "number" and check.count or check.array
  for j = 1, #value do
    if not rule.accepts(value[j]) then
      return false
    end
  end
  return true
end

split.rule = check.either(
  split.count_rule,
  check.rule("a list of the shards' sizes or of their row numbers", is_list_of_shards)
)

---@param shards sgbl.Split
---@return integer
function split.count(shards)
  return type(shards) == "number" and shards --[[@as integer]] or #shards
end

---@param caller string
---@param sizes any
---@param j integer
---@param rows integer
---@return integer before rows in earlier shards
local function rows_before(caller, sizes, j, rows)
  local before, total = 0, 0.0
  for shard = 1, #sizes do
    before = shard == j and total or before
    total = total + sizes[shard]
  end
  if total ~= rows then
    check.fail(caller, "the shards' sizes add up to %.0f, but the model has %d rows", total, rows)
  end
  return math.floor(before)
end

---The row numbers of shard j.
---@param caller string
---@param shards sgbl.Split
---@param j integer
---@param rows integer
---@return any
function split.rows(caller, shards, j, rows)
  if rows == 0 then
    check.fail(caller, "this model has no `data`, so it cannot be split into shards")
  elseif type(shards) == "number" then
    if shards > rows then
      check.fail(caller, "%d rows are too few for %d shards", rows, shards)
    end
    local before = (j - 1) * rows // shards
    return array.range(j * rows // shards - before) + before
  elseif type(shards[j]) == "number" then
    return array.range(shards[j]) + rows_before(caller, shards, j, rows)
  end
  return shards[j]
end

---Lists of rows must hold each row once, or the shards would not multiply to the posterior.
---@param caller string
---@param shards sgbl.Split
---@param rows integer
function split.check_partition(caller, shards, rows)
  if type(shards) == "number" or type(shards[1]) == "number" then
    return
  end
  local owners = array.zeros(rows)
  local row_number = check.integer_from(1, rows)
  for j = 1, #shards do
    local listed = coerce(shards[j])
    for position = 1, #listed do
      local row = listed[position]
      if not row_number.accepts(row) then
        check.argument(caller, "a row of shard " .. j, row, row_number)
      elseif owners[row] ~= 0 then
        check.fail(caller, "row %d is in shard %d and again in shard %d", row, owners[row], j)
      end
      owners[row] = j
    end
  end
  if owners:min() == 0 then
    check.fail(caller, "row %d is in no shard", owners:argmin())
  end
end

return split
