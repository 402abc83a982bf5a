---Puts the laws that a likelihood applied in the shape of its rows, and draws from them.
local array = require("sgbl.array")
local check = require("sgbl.check")
local laws = require("sgbl.native.laws")
local levels = require("sgbl.array.levels")

local placed_uses = {}

---What one statement did, in all its turns. It has a value for each of some rows.
---@class (private) sgbl.PlacedUse
---@field parts sgbl.LawUse[]
---@field outcome sgbl.Array with a row for each value
---@field value sgbl.Array a vector
---@field rows? sgbl.Array
---@field is_joint? boolean its parts are several responses of the same rows

local BY_ROW = { over = "columns" }

---@param value any
---@return sgbl.Array
local function as_numbers(value)
  if type(value) == "number" then
    return array.vector({ value })
  end
  local numbers = check.is_array(value) and levels.bare(value):to("double") or array.array(value)
  numbers:set_labels({})
  return numbers.cols == 1 and numbers:flatten() or numbers
end

---@param use sgbl.LawUse
---@param field "outcome"|"high"
---@return sgbl.Array outcome with a row for each value of the use
function placed_uses.outcome_of(use, field)
  local outcome = as_numbers(use[field])
  if type(use.value) == "number" then
    return #outcome > 1 and outcome:flatten():as_column():t() or outcome
  elseif #outcome == 1 and #use.value > 1 then
    return outcome:take(array.ones(#use.value))
  end
  return outcome
end

---Missing values, which the likelihood must have skipped, count for nothing.
---@param use sgbl.LawUse
---@return sgbl.Array
local function value_of(use)
  local value = as_numbers(use.value)
  value = array.where(value:isnan(), 0, value)
  return value.is_vector and value or value:sum(BY_ROW)
end

---@param parts sgbl.LawUse[]
---@return sgbl.PlacedUse?
local function stacked(parts)
  local outcomes, values = {}, {}
  for index, use in ipairs(parts) do
    outcomes[index], values[index] = placed_uses.outcome_of(use, "outcome"), value_of(use)
    if #outcomes[index] ~= #values[index] or outcomes[index].cols ~= outcomes[1].cols then
      return nil
    end
  end
  local rows = #parts == 1 and parts[1].rows or nil
  local value = array.concat(values)
  rows = rows and #rows == #value and rows or nil
  return { parts = parts, outcome = array.concat(outcomes), value = value, rows = rows }
end

---@param list sgbl.PlacedUse[] with equal numbers of rows
---@return sgbl.PlacedUse
function placed_uses.joint(list)
  local parts, outcomes, value = {}, {}, 0 ---@type sgbl.LawUse[], sgbl.Array[], any
  for index, use in ipairs(list) do
    parts[index], outcomes[index], value = use.parts[1], use.outcome, value + use.value
  end
  return { parts = parts, outcome = array.concat(outcomes, BY_ROW), value = value, is_joint = true }
end

---@param uses sgbl.LawUse[]
---@return sgbl.PlacedUse[]
function placed_uses.of(uses)
  local statements, by_key, placed = {}, {}, {}
  for _, use in ipairs(uses) do
    local key = not use.rows and use.statement or use
    by_key[key] = by_key[key] or {}
    by_key[key][#by_key[key] + 1] = use
    statements[#statements + 1] = #by_key[key] == 1 and by_key[key] or nil
  end
  for _, parts in ipairs(statements) do
    placed[#placed + 1] = stacked(parts)
  end
  return placed
end

---@param law any
---@param rng sgbl.Rng
---@param count? integer
---@return sgbl.Array
local function sample(law, rng, count)
  if type(law) == "userdata" then
    return as_numbers(laws.sample(law, rng, count))
  end
  return as_numbers(law:draw(function(part, own_count)
    return laws.sample(part, rng, own_count)
  end, count))
end

---A law's parameters may be the same for all rows, or for all columns.
---@param use sgbl.LawUse
---@param rng sgbl.Rng
---@return sgbl.Array
local function draw_part(use, rng)
  local like, first = placed_uses.outcome_of(use, "outcome"), sample(use.law, rng)
  local size = first.rows * first.cols
  local times = like.rows * like.cols // size
  if times > 1 and size > 1 and size == like.rows and size ~= like.cols then
    local columns = { first }
    for index = 2, times do
      columns[index] = sample(use.law, rng)
    end
    return array.concat(columns, BY_ROW)
  end
  local all = times > 1 and sample(use.law, rng, times) or first
  return like.is_vector and all:flatten() or all:reshape(like.rows, like.cols)
end

---@param use sgbl.PlacedUse
---@param rng sgbl.Rng
---@return sgbl.Array replicate in the shape of the outcome, with its gaps
function placed_uses.draw(use, rng)
  local draws = {}
  for index, part in ipairs(use.parts) do
    draws[index] = draw_part(part, rng)
  end
  return array.where(
    use.outcome:isnan(),
    0 / 0,
    array.concat(draws, use.is_joint and BY_ROW or nil)
  )
end

return placed_uses
