---Groups column names such as "beta[1]" and "beta[2]" into the arrays that they came from.
local arrays = require("sgbl.array")
local provenance = require("sgbl.model.provenance")

local blocks = {}

local MOST_AXES = 8

---@class (private) sgbl.NamedBlock
---@field name string
---@field columns integer[] by row of the array
---@field shape integer[] the largest of each index; empty for a scalar
---@field indices table<integer, integer[]> by column
---@field labels? string[][] of a matrix's rows and columns, if its names are as "r[Oslo,slope]"

---@param name string
---@return string base
---@return integer[] indices
local function parse(name)
  local base, inside = name:match("^(.+)%[([%d,]+)%]$")
  local indices = {}
  for digits in (inside or ""):gmatch("%d+") do
    indices[#indices + 1] = tonumber(digits)
  end
  return base or name, indices
end

---The names of a matrix that has texts for indices. They count in order of appearance.
---@param names string[]
---@return table<integer, { base: string, indices: integer[], labels: string[][] }> by column
local function labeled_matrices(names)
  local found, matrices = {}, {}
  for column, name in ipairs(names) do
    local base, row, col = name:match("^([^[]+)%[(.*),([^,]*[^,%d][^,]*)%]$")
    if base then
      matrices[base] = matrices[base] or { labels = { {}, {} }, places = { {}, {} } }
      local own, indices = matrices[base], {}
      for axis, label in ipairs({ row, col }) do
        if not own.places[axis][label] then
          table.insert(own.labels[axis], label)
          own.places[axis][label] = #own.labels[axis]
        end
        indices[axis] = own.places[axis][label]
      end
      found[column] = { base = base, indices = indices, labels = own.labels }
    end
  end
  return found
end

---@param block sgbl.NamedBlock
---@param by_column? boolean the first index runs fastest, as in Stan
local function sort_columns(block, by_column)
  table.sort(block.columns, function(left, right)
    local a, b = block.indices[left], block.indices[right]
    for position = 1, #block.shape do
      local axis = by_column and #block.shape + 1 - position or position
      if a[axis] ~= b[axis] then
        return (a[axis] or 0) < (b[axis] or 0)
      end
    end
    return left < right
  end)
end

---@param names string[]
---@param by_column? boolean
---@return sgbl.NamedBlock[] in order of first appearance
---@return table<string, sgbl.NamedBlock> by name
function blocks.of(names, by_column)
  local list, by_name, labeled = {}, {}, labeled_matrices(names)
  for column, name in ipairs(names) do
    local base, indices = parse(name)
    local own = labeled[column] or {}
    base, indices = own.base or base, own.indices or indices
    if not by_name[base] then
      by_name[base] = { name = base, columns = {}, shape = {}, indices = {}, labels = own.labels }
      list[#list + 1] = by_name[base]
    end
    local block = by_name[base]
    block.columns[#block.columns + 1], block.indices[column] = column, indices
    for axis, index in ipairs(indices) do
      block.shape[axis] = math.max(block.shape[axis] or 0, index)
    end
  end
  for _, block in ipairs(list) do
    sort_columns(block, by_column)
  end
  return list, by_name
end

---Every column, block by block.
---@param names string[]
---@param by_column? boolean
---@return integer[]
function blocks.order(names, by_column)
  local order = {}
  for _, block in ipairs((blocks.of(names, by_column))) do
    table.move(block.columns, 1, #block.columns, #order + 1, order)
  end
  return order
end

---A block's part of one draw, in its own shape.
---@param block sgbl.NamedBlock
---@param draw sgbl.Array
---@param fitted_on? sgbl.FittedOn names its rows
---@return number|sgbl.Array
function blocks.value(block, draw, fitted_on)
  local shape = block.shape
  if #shape == 0 then
    return draw[block.columns[1]]
  end
  local values = draw:take(block.columns)
  local is_whole = #shape > 1 and #shape <= MOST_AXES and arrays.vector(shape):prod() == #values
  values = is_whole and values:reshape(shape) or values
  if is_whole and block.labels then
    return values:set_labels({ row_names = block.labels[1], names = block.labels[2] })
  end
  return provenance.name_rows(fitted_on, block.name, values)
end

return blocks
