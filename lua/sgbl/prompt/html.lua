---Values as a notebook shows them.
local array_text = require("sgbl.array.text")
local check = require("sgbl.check")

local ESCAPES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }

---A table as it is printed. A class gives one through its metamethod `__as_cells`.
---@class (private) sgbl.PrintedCells
---@field rows string[][]
---@field has_header boolean
---@field has_row_names boolean
---@field notes string[] lines below it

---@param tag string
---@param text string
---@return string
local function element(tag, text)
  return ("<%s>%s</%s>"):format(tag, text:match("^ *(.-) *$"):gsub('[&<>"]', ESCAPES), tag)
end

---@param value any
---@return string? html nil for what is best shown as text
return function(value)
  local class = debug.getmetatable(value) or {}
  local as_cells = check.is_array(value) and array_text.cells or rawget(class, "__as_cells")
  local cells = as_cells and as_cells(value) ---@type sgbl.PrintedCells?
  if not cells then
    return nil
  end
  -- These classes keep MathJax from reading a dollar sign in the user's text.
  local parts = { '<div class="tex2jax_ignore mathjax_ignore"><table>' }
  for position, row in ipairs(cells.rows) do
    local is_header = position == 1 and cells.has_header
    parts[#parts + 1] = is_header and "<thead><tr>" or "<tr>"
    for column, cell in ipairs(row) do
      local is_label = is_header or column == 1 and cells.has_row_names
      parts[#parts + 1] = element(is_label and "th" or "td", cell)
    end
    parts[#parts + 1] = is_header and "</tr></thead>" or "</tr>"
  end
  parts[#parts + 1] = "</table>"
  for _, note in ipairs(cells.notes) do
    parts[#parts + 1] = element("p", note)
  end
  return table.concat(parts) .. "</div>"
end
