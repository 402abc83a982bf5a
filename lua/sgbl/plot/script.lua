---A gnuplot script being written.
---@class sgbl.plot.Script
---@field lines string[]
---@field blocks integer
local Script = {}
Script.__index = Script

---gnuplot 6.0.5 cuts a command off after 2047 bytes, unless it is continued over several lines.
local BYTES_IN_LINE = 500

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
  for command in format:format(...):gmatch("[^\n]+") do
    for first = 1, #command, BYTES_IN_LINE do
      local last = first + BYTES_IN_LINE - 1
      self.lines[#self.lines + 1] = command:sub(first, last) .. (last < #command and "\\" or "")
    end
  end
end

---Sends rows of numbers. An empty row breaks a line.
---@param rows string[]
---@return string name
function Script:data(rows)
  self.blocks = self.blocks + 1
  local name = "$data" .. self.blocks
  self.lines[#self.lines + 1] = ("%s << END\n%s\nEND"):format(name, table.concat(rows, "\n"))
  return name
end

---@return string
function Script:text()
  return table.concat(self.lines, "\n")
end

return Script
