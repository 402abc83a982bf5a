---Tells which text columns a function read from files. Arithmetic on their codes drops the levels,
---so its result cannot tell.
local level_watch = {}

---A column with more levels is taken for names of rows, which differ between files by design.
local MOST_LEVELS = 50

---@type table<string, string[]>?
local seen

---@param levels_by_name table<string, string[]> of a file that has just been read
function level_watch.note(levels_by_name)
  for name, levels in pairs(levels_by_name) do
    if seen and #levels <= MOST_LEVELS then
      seen[name] = levels
    end
  end
end

---@param action function
---@param ... any
---@return any result
---@return table<string, string[]> levels by the column's name
function level_watch.during(action, ...)
  local outer, own = seen, {}
  local _ <close> = setmetatable({}, {
    __close = function()
      seen = outer
    end,
  })
  seen = own
  return action(...), own
end

return level_watch
