---The names that brms gives to parameters.
local names = {}

local SPELLED = { ["+"] = "P", ["-"] = "M", ["*"] = "MU", ["/"] = "D", ["^"] = "E", ["="] = "EQ" }

---@param list string[]
---@return string[] copy in which a repeat has a number, as "ab_2"
function names.distinct(list)
  local is_taken, is_seen, result = {}, {}, {}
  for _, name in ipairs(list) do
    is_taken[name] = true
  end
  for position, name in ipairs(list) do
    local own, number = name, 1
    while is_seen[name] and is_taken[own] do
      number = number + 1
      own = name .. "_" .. number
    end
    result[position], is_taken[own], is_seen[name] = own, true, true
  end
  return result
end

---@param text string such as "I(x^2)"
---@return string name such as "IxE2"
function names.plain(text)
  return (text:gsub("[%s()%[%],\"'`?]", ""):gsub("[-+*/^=]", SPELLED))
end

---@param texts string[]
---@return string[]
function names.of(texts)
  local list = {}
  for position, text in ipairs(texts) do
    list[position] = names.plain(text)
  end
  return names.distinct(list)
end

---@class (private) sgbl.EffectNames
---@field name string such as "r_county"
---@field blocks { columns: integer[], sds: string[], correlations: string[][] }[] correlated ones

---@class (private) sgbl.PredictorNames
---@field coefficients string[] one for each column of the design
---@field intercept string for its prior at the predictors' means
---@field effects sgbl.EffectNames[] one for each grouping

---@param grouping sgbl.Grouping
---@param category? string
---@return sgbl.EffectNames
local function of_effects(grouping, category)
  local group, prefix = grouping.name, category and category .. "_" or ""
  local named = { name = "r_" .. group .. (category and "__" .. category or ""), blocks = {} }
  for number, columns in ipairs(grouping.correlated) do
    local block = { columns = columns, sds = {}, correlations = {} }
    for i, col in ipairs(columns) do
      local own = prefix .. grouping.effects[col]
      block.sds[i], block.correlations[i] = ("sd_%s__%s"):format(group, own), {}
      for j = 1, i - 1 do
        local other = prefix .. grouping.effects[columns[j]]
        block.correlations[i][j] = ("cor_%s__%s__%s"):format(group, other, own)
      end
    end
    named.blocks[number] = block
  end
  return named
end

---@param columns string[] of the design
---@param groupings sgbl.Grouping[]
---@param categories? string[] each but the first has a linear predictor of its own
---@return sgbl.PredictorNames[]
function names.of_predictors(columns, groupings, categories)
  local predictors, plain = {}, categories and names.of(categories)
  for number = 1, plain and #plain - 1 or 1 do
    local category = plain and "mu" .. plain[number + 1]
    local own = { coefficients = names.of(columns), effects = {} }
    own.intercept = category and "Intercept_" .. category or "Intercept"
    for col, name in ipairs(own.coefficients) do
      own.coefficients[col] = (category and "b_" .. category .. "_" or "b_") .. name
    end
    for place, grouping in ipairs(groupings) do
      own.effects[place] = of_effects(grouping, category)
    end
    predictors[number] = own
  end
  return predictors
end

return names
