---Gives symbols the methods and operators of arrays. Returns all the operations by name.
local building = require("sgbl.trace.building")
local elementwise = require("sgbl.trace.elementwise")
local indexing = require("sgbl.trace.indexing")
local matrices = require("sgbl.trace.matrices")
local reductions = require("sgbl.trace.reductions")
local tape = require("sgbl.trace.tape")
local text_columns = require("sgbl.trace.text_columns")

local Array = require("sgbl.native.array").metatable
local Symbol = tape.Symbol

---@type table<string, function>
local operations = { vector = building.vector, matrix = building.matrix, concat = building.concat }
for _, group in ipairs({ elementwise.operations, indexing, reductions, matrices.operations }) do
  for name, operation in pairs(group) do
    operations[name] = operation
  end
end

local CHANGES = { assign = 1, fill = 1, set = 1, set_column = 1, scale = 1, add_scaled = 1 }

local function refuse_change()
  tape.fail(
    "arrays cannot be changed in place in a model: collect the values in a Lua list, and pass it "
      .. "to sgbl.vector or sgbl.matrix"
  )
end

---Arrays forward here any call that meets a symbol.
---@param name string
---@param ... any
---@return any ...
function Symbol.__sgbl_apply(name, ...)
  if not tape.current() then
    tape.fail("a symbolic value was kept from one trace and used outside it")
  elseif CHANGES[name] then
    refuse_change()
  elseif text_columns.applies(name, ...) then
    return text_columns.apply(name, ...)
  elseif not operations[name] then
    tape.fail("%s is not available on symbolic values", name)
  end
  return operations[name](...)
end

---@param name string
---@return function
local function forward(name)
  return function(...)
    return Symbol.__sgbl_apply(name, ...)
  end
end

local methods = {}
for name, member in pairs(Array) do
  if type(member) == "function" and not name:find("^__") then
    methods[name] = forward(name)
  end
end
for name in ("add sub mul div pow mod idiv unm band bor bnot"):gmatch("%S+") do
  Symbol["__" .. name] = forward(name)
end

---The labels of data are the same in every batch.
for _, name in ipairs({ "levels", "labels" }) do
  methods[name] = function(self, ...)
    return self.source and self.source[name](self.source, ...) or nil
  end
end

---@param self sgbl.Value
---@return integer
function Symbol.__len(self)
  return building.lift_array(self).by_row and tape.refuse_rows("count") or self.height
end

---@type table<string, fun(self: sgbl.Value): any>
local FIELDS = {
  rows = Symbol.__len,
  cols = function(self)
    return self.width
  end,
  is_vector = function(self)
    return self.rank == 1
  end,
  storage = function(self)
    return self.source and self.source.storage or "double"
  end,
  names = function(self)
    return self.source and self.source.names or nil
  end,
}

---@param self sgbl.Value
---@param key any
---@return any
function Symbol.__index(self, key)
  if type(key) == "string" then
    return methods[key] or FIELDS[key] and FIELDS[key](self)
  elseif type(key) ~= "number" then
    return indexing.take(self, key)
  elseif key == self.height + 1 and self.rank > 0 and not self.by_row then
    return nil -- ipairs stops here
  end
  return indexing.at(self, key)
end

Symbol.__newindex = refuse_change

---@param self sgbl.Value
---@return string
function Symbol.__tostring(self)
  return "sgbl.Symbol: " .. tape.describe(self)
end

---The numbers behind two scalars, which only an eager recording knows.
---@param a any
---@param b any
---@return number
---@return number
local function compared_values(a, b)
  if not (tape.current() and tape.current().is_eager) then
    tape.fail(
      "a symbolic value cannot be compared, because the function is recorded only once: use "
        .. "sgbl.where(x:lt(y), a, b), or give `trace = false` to record it anew at each call"
    )
  end
  return tape.value(building.lift_rank(a, 0)), tape.value(building.lift_rank(b, 0))
end

---@param a any
---@param b any
---@return boolean
function Symbol.__lt(a, b)
  a, b = compared_values(a, b)
  return a < b
end

---@param a any
---@param b any
---@return boolean
function Symbol.__le(a, b)
  a, b = compared_values(a, b)
  return a <= b
end

---Lua calls this only when both sides are tables. Arrays are equal only to themselves.
---@param a any
---@param b any
---@return boolean
function Symbol.__eq(a, b)
  if not (tape.is_symbol(a) and tape.is_symbol(b) and a.rank == 0 and b.rank == 0) then
    return false
  end
  a, b = compared_values(a, b)
  return a == b
end

return operations
