---sgbl.coding.
local check = require("sgbl.check")
local class = require("sgbl.coding.class")
local labels = require("sgbl.array.labels")
local match = require("sgbl.coding.match")

local CALLER = "sgbl.coding"

---@class sgbl.CodingOptions
---@field columns? (string|integer)[] names or positions (default: all but the target)
---@field target? string|integer the column to predict, with a coding of its own (default none)

local RULES = {
  columns = { check.array },
  target = { check.either(check.string, check.count) },
}

---@class sgbl
local sgbl = {}

---Remembers the columns of a table: their names, the levels of their text, and how their file was
---read. Regressions, nets and mixtures keep one by themselves.
---```lua
---local homes = { area = { 60, 95 }, town = { "Bergen", "Lund" }, price = { 210, 330 } }
---local coding = sgbl.coding(homes, { target = "price" })
---print(coding:indicators({ { town = "Lund", area = 80 } }), coding.target:match(homes))
---```
---@param data sgbl.Array|table an array, a list of rows or records, or a table of columns
---@param options? sgbl.CodingOptions
---@return sgbl.Coding
function sgbl.coding(data, options)
  local X, chosen = match.to_array(CALLER, "the data", data), check.options(CALLER, options, RULES)
  local whole = class.of(X)
  if not (chosen.columns or chosen.target) then
    return whole
  end
  local names = whole.names or match.numbered(X.cols)

  ---@param places integer[]
  ---@return sgbl.Coding
  local function part(places)
    local state = { cols = #places, names = {}, levels = {} }
    state.width, state.reading = whole.width, whole.reading
    for col, place in ipairs(places) do
      state.names[col], state.levels[names[place]] = names[place], whole.levels[names[place]]
    end
    return class.from_state(CALLER, state)
  end

  local target = chosen.target and labels.position(CALLER, X, chosen.target)
  local places = chosen.columns and labels.positions(CALLER, X, chosen.columns) or {}
  for place = 1, chosen.columns and 0 or X.cols do
    places[#places + 1] = place ~= target and place or nil
  end
  local coding = part(places)
  coding.target = target and part({ target })
  return coding
end

return sgbl
