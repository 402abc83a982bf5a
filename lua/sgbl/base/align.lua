---Pads the cells of a table into lines: the first column to the left, and the others to the right.

---@param cells string[][]
---@return string[]
return function(cells)
  local widths, lines = {}, {}
  for _, line in ipairs(cells) do
    for column, cell in ipairs(line) do
      widths[column] = math.max(widths[column] or 0, utf8.len(cell) or #cell)
    end
  end
  for row, line in ipairs(cells) do
    for column, cell in ipairs(line) do
      local padding = (" "):rep(widths[column] - (utf8.len(cell) or #cell))
      line[column] = column == 1 and cell .. padding or padding .. cell
    end
    lines[row] = table.concat(line, "  ")
  end
  return lines
end
