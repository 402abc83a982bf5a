---A few evenly spaced draws of a chain whose length is not known: whenever there are too many,
---every other one goes, and the spacing doubles.
local arrays = require("sgbl.array")

---@class (private) sgbl.KeptDraws
---@field most integer
---@field spacing integer
---@field seen integer
---@field points sgbl.Array[] never written to
---@field weights number[]
local Kept = {}
Kept.__index = Kept

---@param list any[]
---@return any[]
local function even_ones(list)
  local kept = {}
  for i = 1, #list // 2 do
    kept[i] = list[2 * i]
  end
  return kept
end

---@param x sgbl.Array
---@param weight number
function Kept:offer(x, weight)
  self.seen = self.seen + 1
  if self.seen % self.spacing ~= 0 then
    return
  end
  table.insert(self.points, x:to("float"))
  table.insert(self.weights, weight)
  if #self.points > self.most then
    self.points, self.weights = even_ones(self.points), even_ones(self.weights)
    self.spacing = 2 * self.spacing
  end
end

---@return sgbl.Array
function Kept:matrix()
  local matrix = arrays.zeros(#self.points, #self.points[1], { storage = "float" })
  for row, x in ipairs(self.points) do
    matrix[row] = x
  end
  return matrix
end

---@return table
function Kept:state()
  local points = table.move(self.points, 1, #self.points, 1, {})
  return {
    spacing = self.spacing,
    seen = self.seen,
    points = points,
    weights = arrays.vector(self.weights),
  }
end

---@param state table
function Kept:restore(state)
  self.spacing, self.seen = state.spacing, state.seen
  self.points, self.weights = state.points, state.weights:totable()
end

---@param most integer
---@return sgbl.KeptDraws
return function(most)
  return setmetatable({ most = most, spacing = 1, seen = 0, points = {}, weights = {} }, Kept)
end
