---Where loaded rows stood in their file, which may also have had empty rows or totals among them.
---This is kept beside the data and not in them, so that it does not reach a fit.
local array = require("sgbl.array")

local row_numbers = {}

---By row, how many more rows the file has above it and the later ones.
---@alias sgbl.RowShifts table<integer, integer>

---@type table<any, sgbl.RowShifts>
local shifts_of = setmetatable({}, { __mode = "k" })

---@param loaded any
---@param shifts sgbl.RowShifts
function row_numbers.note(loaded, shifts)
  shifts_of[loaded] = next(shifts) and shifts or nil
end

---@param loaded any as `sgbl.load` gave it
---@return sgbl.Array? numbers of its rows, from 1 below the header; nil if they are 1, 2, ...
function row_numbers.of(loaded)
  local shifts = shifts_of[loaded]
  if not shifts then
    return nil
  end
  local numbers, shift = array.zeros(loaded.rows or #loaded), 0
  for row = 1, #numbers do
    shift = shifts[row] or shift
    numbers[row] = row + shift
  end
  return numbers
end

return row_numbers
