---Warns when a second file gives a column's texts other codes than the file before it did. A model
---of the first would take the new rows for those of other groups, and no later check could tell.
local log = require("sgbl.log")
local positions = require("sgbl.base.positions")

local recoding = {}

local RECODED = '%s: "%s" in column "%s" has the code %d, but %d in %s. If the files are for one '
  .. 'model, give the first one\'s as option "levels"'

---The latest file that drew no warning.
---@type { path: string?, levels: table<string, string[]> }
local earlier = { levels = {} }

---@param levels string[]
---@param before string[]
---@return string? text the first whose code differs
---@return integer? code
---@return integer? code_before
local function first_recoded(levels, before)
  local codes_before = positions(before)
  for code, text in ipairs(levels) do
    if (codes_before[text] or code) ~= code then
      return text, code, codes_before[text]
    end
  end
  return nil
end

---@param path string
---@param names string[] of the columns
---@param levels table<string, string[]> by name, as they were read
---@param fixed table<string, string[]> those that the user gave
function recoding.check(path, names, levels, fixed)
  for _, name in ipairs(path ~= earlier.path and names or {}) do
    if levels[name] and earlier.levels[name] and not fixed[name] then
      local text, code, code_before = first_recoded(levels[name], earlier.levels[name])
      if text then
        log.warn({}, RECODED, path, text, name, code, code_before, earlier.path)
        return
      end
    end
  end
  if next(levels) then
    earlier = { path = path, levels = levels }
  end
end

---For a reader that matches the texts of two files itself.
function recoding.forget()
  earlier = { levels = {} }
end

return recoding
