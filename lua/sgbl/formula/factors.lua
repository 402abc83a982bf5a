---The values that a formula's variables have, and R's factors among them.
local arrays = require("sgbl.array")
local compose = require("sgbl.native.compose")
local levels = require("sgbl.array.levels")
local syntax = require("sgbl.formula.syntax")

local factors = {}

---@class (private) sgbl.Variable
---@field values any numbers, or the codes of `levels`; one number stands for every row
---@field levels? string[]
---@field is_logical? boolean
---@field is_ordered? boolean a factor with polynomial contrasts
---@field is_alphabetical? boolean nobody chose the order of the levels
---@field suffixes? string[] for the names of a matrix's columns
---@field is_list? boolean from c() or a range, so that its values are no rows

---The plain letters of U+00C0 to U+00FF, which repeat after 32.
local UNACCENTED = "aaaaaaaceeeeiiiidnooooo*ouuuuyzs"

---As R sorts text in an English locale: marks, then digits, then letters, whatever their case.
---@param text string
---@return string
local function sort_key(text)
  local plain = text:gsub("\195([\128-\191])", function(byte)
    local place = (byte:byte() - 128) % 32 + 1
    return UNACCENTED:sub(place, place)
  end)
  local swapped = text:gsub("[A-Za-z]", function(letter)
    return string.char(letter:byte() ~ 32)
  end)
  plain = plain:lower():gsub("[ -/:-@[-`{-~]", function(mark)
    return "\2" .. (mark == "_" and "!" or mark)
  end)
  return plain .. "\1" .. swapped
end

---@param list string[]
---@return string[] copy in R's order
function factors.sorted(list)
  local keys, copy = {}, {}
  for position, text in ipairs(list) do
    copy[position], keys[text] = text, sort_key(text)
  end
  table.sort(copy, function(a, b)
    return keys[a] < keys[b]
  end)
  return copy
end

---Two levels that may be one, typed in two ways.
---@param list string[]
---@return string? first
---@return string? second
function factors.look_alikes(list)
  local by_key = {}
  for _, text in ipairs(list) do
    local key = compose(text):gsub("\u{A0}", ""):gsub("%s", ""):gsub("%.$", ""):lower()
    if by_key[key] then
      return by_key[key], text
    end
    by_key[key] = text
  end
  return nil
end

---@param values sgbl.Array
---@return sgbl.Array distinct ascending, without NaN
---@return sgbl.Array codes NaN where a value is missing
function factors.distinct(values)
  local distinct, code_of = values:take(~values:isnan()):unique(), {}
  for code, number in ipairs(distinct) do
    code_of[number] = code
  end
  return distinct, levels.from_numbers(values, code_of)
end

---The same texts under other levels. One that those lack becomes missing.
---@param factor sgbl.Variable
---@param list string[]
---@return sgbl.Variable
function factors.with_levels(factor, list)
  local codes = levels.from_texts(factor.values, factor.levels, list)
  return { values = codes, levels = list, is_ordered = factor.is_ordered }
end

---@param variable sgbl.Variable a vector
---@return sgbl.Variable factor
function factors.of(variable)
  if variable.levels then
    return variable
  elseif variable.is_logical then
    return { values = variable.values + 1, levels = { "FALSE", "TRUE" } }
  end
  local distinct, codes = factors.distinct(variable.values)
  local texts, list = {}, {}
  for code, number in ipairs(distinct) do
    texts[code] = syntax.number_text(number)
    list[#list + 1] = texts[code] ~= texts[code - 1] and texts[code] or nil
  end
  return factors.with_levels({ values = codes, levels = texts }, list)
end

---@param factor sgbl.Variable
---@return sgbl.Variable factor without the levels that no row has
function factors.used(factor)
  local list = {}
  for position, code in ipairs(factor.values:take(~factor.values:isnan()):unique()) do
    list[position] = factor.levels[code]
  end
  local used = factors.with_levels(factor, list)
  used.is_alphabetical = factor.is_alphabetical
  return used
end

---The combinations that occur, with the first factor's levels changing slowest.
---@param parts sgbl.Variable[] factors
---@param separator string
---@return sgbl.Variable
function factors.crossed(parts, separator)
  local whole = parts[1]
  for position = 2, #parts do
    local part, list = parts[position], {}
    local count = #part.levels
    local pairs_seen, codes = factors.distinct((whole.values - 1) * count + part.values - 1)
    for code, pair in ipairs(pairs_seen) do
      list[code] = whole.levels[pair // count + 1] .. separator .. part.levels[pair % count + 1]
    end
    whole = { values = codes, levels = list }
  end
  return whole
end

---The constants of the recurrence that makes polynomials orthonormal over x.
---@param x sgbl.Array without NaN
---@param degree integer below the number of distinct values
---@return { centers: number[], norms: number[] }
function factors.fit_polynomials(x, degree)
  local centers, norms = {}, { math.sqrt(#x) }
  local before, current = 0, arrays.ones(#x) / norms[1] ---@type any, sgbl.Array
  for order = 1, degree do
    centers[order] = x:dot(current ^ 2)
    local following = (x - centers[order]):emul(current) - norms[order] * before
    norms[order + 1] = following:norm()
    before, current = current, following / norms[order + 1]
  end
  return { centers = centers, norms = norms }
end

---@param x sgbl.Array
---@param fit { centers: number[], norms: number[] }
---@return sgbl.Array columns one for each degree from 1
function factors.polynomials(x, fit)
  local columns = arrays.zeros(#x, #fit.centers)
  local before, current = 0, arrays.ones(#x) / fit.norms[1] ---@type any, sgbl.Array
  for order, center in ipairs(fit.centers) do
    local following = (x - center):emul(current) - fit.norms[order] * before
    before, current = current, following / fit.norms[order + 1]
    columns:set_column(order, current)
  end
  return columns
end

return factors
