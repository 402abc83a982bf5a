-- Columns of text for tests, made from and turned into lists of words. "?" is a missing value.
local positions = require("sgbl.base.positions")
local sorted_keys = require("sgbl.base.sorted_keys")

local text_columns = {}

-- The levels are those of a file with these rows, unless they are given.
function text_columns.of(name, words, levels)
  local present = positions(words)
  present["?"] = nil
  levels = levels or sorted_keys(present)
  local code_of, column = positions(levels), sgbl.zeros(#words)
  for row, word in ipairs(words) do
    column[row] = code_of[word] or 0 / 0
  end
  return column:set_labels({ names = { name }, levels = { [name] = levels } })
end

function text_columns.words(column)
  local words, levels = {}, column:levels()
  for row, code in ipairs(column) do
    words[row] = code == code and levels[code] or "?"
  end
  return words
end

return text_columns
