---A gnuplot script being written.
---@class sgbl.plot.Script
---@field lines string[]
---@field blocks integer
local Script = {}
Script.__index = Script

---@return sgbl.plot.Script
function Script.new()
  return setmetatable({ lines = {}, blocks = 0 }, Script)
end

---A number that gnuplot reads exactly, and never as an integer that could overflow.
---@param value number
---@return string
function Script.number(value)
  return ("%.17e"):format(value)
end

---@param format string
---@param ... any
function Script:add(format, ...)
  self.lines[#self.lines + 1] = format:format(...)
end

---Sends rows of numbers. An empty row breaks a line.
---@param rows string[]
---@return string name
function Script:data(rows)
  self.blocks = self.blocks + 1
  local name = "$data" .. self.blocks
  self:add("%s << END\n%s\nEND", name, table.concat(rows, "\n"))
  return name
end

---@return string
function Script:text()
  return table.concat(self.lines, "\n")
end

return Script
