---The rows of a model whose `data` is a function: shard after shard, with one in memory at a time.
local array = require("sgbl.array")
local check = require("sgbl.check")
local join = require("sgbl.base.join")
local model_rows = require("sgbl.checking.model_rows")
local responses = require("sgbl.checking.responses")
local seeds = require("sgbl.seeds")
local sharded = require("sgbl.model.sharded")

---@class (private) sgbl.ShardedRows: sgbl.RowSource
---@field caller string
---@field source sgbl.ShardedModel
---@field ends integer[] the last row of each shard, and a 0 at 0
---@field loaded? { number: integer, rows: sgbl.ModelRows }
local ShardedRows = {}
ShardedRows.__index = ShardedRows

---So few rows are joined, which lets the effects of groups be integrated out.
local MOST_JOINED = 1 << 17

---@param j integer
---@return sgbl.ModelRows
function ShardedRows:shard(j)
  if not (self.loaded and self.loaded.number == j) then
    self.loaded = nil
    local rows = model_rows.new(self.caller, self.source:shard(j, #self.ends))
    self.loaded, self.model = { number = j, rows = rows }, rows.model
  end
  return self.loaded.rows
end

---Calls `action` with each shard's share of the rows, until it gives nil.
---@param rows sgbl.Array
---@param action fun(shard: sgbl.ModelRows, own: sgbl.Array, j: integer): any
---@return any[]? results
---@return sgbl.Array places of the rows among those of the results
function ShardedRows:each(rows, action)
  local results, order = {}, {}
  for j, last in ipairs(self.ends) do
    local places = (rows:gt(self.ends[j - 1]) & rows:le(last)):find()
    if #places > 0 then
      order[#order + 1] = places
      results[#order] = action(self:shard(j), rows:take(places) - self.ends[j - 1], j)
      if not results[#order] then
        return nil, places
      end
    end
  end
  return results, array.concat(order):argsort()
end

---@param parts? sgbl.Array[] with one or more columns for each row
---@param places sgbl.Array
---@return any
local function side_by_side(parts, places)
  if not parts then
    return nil
  end
  local all = array.concat(parts, { over = "columns" })
  local width = all.cols // #places
  local firsts = ((places - 1) * width):as_column()
  return all:columns((firsts + array.range(width):as_column():t()):flatten())
end

---@param points sgbl.Array
---@param rows sgbl.Array
---@return sgbl.Array
function ShardedRows:terms(points, rows)
  return side_by_side(self:each(rows, function(shard, own)
    return shard:terms(points, own)
  end))
end

---@param points sgbl.Array
---@return sgbl.Array
function ShardedRows:log_densities(points)
  local log_densities, total = require("sgbl.native.importance").log_densities, 0 ---@type any, any
  for j = 1, #self.ends do
    local shard = self:shard(j)
    local prior = j > 1 and log_densities(shard.model:with_likelihood_power(0), points) or 0
    total = total + shard:log_densities(points) - prior
  end
  return total
end

---@param probes sgbl.Array
---@param rows sgbl.Array
---@return sgbl.Response?
function ShardedRows:response(probes, rows)
  local parts, places = self:each(rows, function(shard, own)
    return shard:response(probes, own)
  end)
  return parts and responses.take(responses.join(parts), places)
end

---@param probes sgbl.Array
---@param points sgbl.Array
---@param rows sgbl.Array
---@param seed sgbl.Seed
---@return sgbl.Array?
function ShardedRows:replicates(probes, points, rows, seed)
  return side_by_side(self:each(rows, function(shard, own, j)
    return shard:replicates(probes, points, own, seeds.child(seed, "shard", j))
  end))
end

---@param data any what the user's function gave
---@param size integer its rows
---@param kept sgbl.Array
---@return any
local function keep_rows(data, size, kept)
  if check.is_array(data) then
    return data:take(kept)
  end
  local fewer = join(data)
  for name, column in pairs(data) do
    if check.is_array(column) and column.rows == size then
      fewer[name] = column:take(kept)
    elseif type(column) == "table" and #column == size then
      fewer[name] = {}
      for place, row in ipairs(kept:totable()) do
        fewer[name][place] = column[row]
      end
    end
  end
  return fewer
end

---@param rows sgbl.Array
---@return sgbl.ShardedModel
---@return table
function ShardedRows:without(rows)
  local is_kept, numbers, ends = array.ones(self.count), {}, self.ends
  is_kept[rows] = 0
  for j, last in ipairs(ends) do
    numbers[#numbers + 1] = is_kept:slice(ends[j - 1] + 1, last):any() and j or nil
  end
  local fewer = sharded.rearranged(self.source, #ends, #numbers, function(data, place)
    local j = numbers[place]
    local kept = is_kept:slice(ends[j - 1] + 1, ends[j]):find()
    return keep_rows(data(j, #ends), ends[j] - ends[j - 1], kept)
  end)
  return fewer, { shards = #numbers }
end

---@param name string
---@return sgbl.Array?
function ShardedRows:column(name)
  local parts = self:each(array.range(self.count), function(shard)
    return shard:column(name)
  end)
  return parts and array.concat(parts)
end

---@param caller string
---@param source sgbl.ShardedModel
---@param shards integer
---@return sgbl.RowSource
return function(caller, source, shards)
  local self = setmetatable({ caller = caller, source = source, power = 1 }, ShardedRows)
  self.ends = table.move(array.zeros(shards):totable(), 1, shards, 1, { [0] = 0 })
  for j = 1, shards do
    self.ends[j] = self.ends[j - 1] + self:shard(j).count
  end
  self.count = self.ends[shards]
  local whole = self.count <= MOST_JOINED and sharded.joined(source, shards)
  return whole and model_rows.new(caller, whole) or self
end
