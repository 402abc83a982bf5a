---One group of an ArviZ tree while it is built: variables over named dimensions.
local array = require("sgbl.array")

---@class (private) sgbl.ArvizVariable
---@field name string
---@field type "double"|"int"|"bool"|"text"
---@field dimensions string[]
---@field shape integer[]
---@field values sgbl.Array|string[] by row
---@field attributes? string[][] each is a name and its texts

---@class (private) sgbl.ArvizAxis
---@field name string
---@field labels sgbl.Array|string[]

---A variable whose one dimension has its own name holds that dimension's labels.
---@class (private) sgbl.ArvizGroup
---@field name string
---@field variables sgbl.ArvizVariable[]
---@field attributes string[][]
---@field private is_taken table<string, boolean> by name
---@field private dimension_of table<sgbl.ArvizAxis, string>
local Group = {}
Group.__index = Group

---@param name string
---@param attributes string[][]
---@return sgbl.ArvizGroup
function Group.new(name, attributes)
  local group = { name = name, attributes = attributes, variables = {} }
  group.is_taken, group.dimension_of = {}, {}
  return setmetatable(group, Group)
end

---Takes the nearest free name that NetCDF allows.
---@param wanted string
---@return string
function Group:claim(wanted)
  local name = wanted:gsub("[/%c]", "_"):gsub("^[^%w_\x80-\xFF]", "_%0"):gsub(" $", "_")
  name = name:sub(1, (utf8.offset(name, 60) or 0) - 1):gsub("^$", "_")
  local free, count = name, 1
  while self.is_taken[free] do
    count = count + 1
    free = ("%s_%d"):format(name, count)
  end
  self.is_taken[free] = true
  return free
end

---@param axis sgbl.ArvizAxis the same table gives the same dimension
---@return string name
function Group:dimension(axis)
  if not self.dimension_of[axis] then
    local name = self:claim(axis.name)
    self.dimension_of[axis] = name
    table.insert(self.variables, {
      name = name,
      type = type(axis.labels) == "table" and "text" or "int",
      dimensions = { name },
      shape = { #axis.labels },
      values = axis.labels,
    })
  end
  return self.dimension_of[axis]
end

---@param name string from `claim`
---@param axes sgbl.ArvizAxis[]
---@param values sgbl.Array
---@param value_type? "double"|"int"|"bool"
---@return sgbl.ArvizVariable
function Group:add(name, axes, values, value_type)
  local variable =
    { name = name, type = value_type or "double", values = values, dimensions = {}, shape = {} }
  for position, axis in ipairs(axes) do
    variable.dimensions[position], variable.shape[position] = self:dimension(axis), #axis.labels
  end
  table.insert(self.variables, variable)
  return variable
end

---An axis with the labels that ArviZ gives by itself, which count from 0.
---@param name string
---@param size integer
---@return sgbl.ArvizAxis
function Group.numbered(name, size)
  return { name = name, labels = array.range(size) - 1 }
end

return Group
