---Where plots and progress go when a notebook hosts sgbl.
local notebook = {}

---A PNG file with its width in the page's pixels, or a line of text, or neither for a blank.
---@class (private) sgbl.NotebookItem
---@field png? string
---@field width? integer
---@field text? string

---Set by the host. An item with a `place` replaces the one that was shown there.
---@type fun(item: sgbl.NotebookItem, place?: integer)?
notebook.show = nil

local places = 0

---@return integer place that nothing has been shown in
function notebook.new_place()
  places = places + 1
  return places
end

return notebook
