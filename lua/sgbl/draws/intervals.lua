---The plot of posterior intervals: a line for each value, with its median, 50% and 90%.
local array = require("sgbl.array")
local blocks = require("sgbl.draws.blocks")
local check = require("sgbl.check")
local join = require("sgbl.base.join")
local kinds = require("sgbl.plot.kinds")
local native = require("sgbl.native.diagnostics")
local pick = require("sgbl.draws.pick")
local plot = require("sgbl.plot")
local provenance = require("sgbl.model.provenance")

local RULES = {
  names = { check.any },
  probability = { check.proper_share, default = 0.9 },
  sort = { check.boolean },
}

local MOST_BY_DEFAULT, MOST_UNSORTED, MOST_NAMED, INCHES_A_LINE = 40, 20, 100, 0.21

---The small arrays, which are the effects that all rows share; or else the first values.
---@param draws sgbl.Draws
---@param values sgbl.Array
---@return integer[]
local function usual_columns(draws, values)
  local columns = {}
  for _, block in ipairs((blocks.of(draws.names))) do
    local fits = #block.columns <= MOST_UNSORTED and #columns + #block.columns <= MOST_BY_DEFAULT
    for _, column in ipairs(fits and block.name ~= "log_lik" and block.columns or {}) do
      columns[#columns + 1] = values:column(column):sd() > 0 and column or nil
    end
  end
  return columns[1] and columns or pick.moving_columns(values, MOST_BY_DEFAULT)
end

---@param draws sgbl.Draws
---@param name string
---@return string name with its level in place of a number
local function label_of(draws, name)
  local base, index = name:match("^(.+)%[(%d+)%]$")
  local level = base and (provenance.levels_of(draws.fitted_on, base) or {})[tonumber(index)]
  return level and ("%s[%s]"):format(base, level) or name
end

---The columns of a matrix, such as intercepts and slopes, stay apart.
---@param draws sgbl.Draws
---@param columns integer[]
---@param medians sgbl.Array
---@return sgbl.Array order from the bottom up
local function sorted(draws, columns, medians)
  local rank_of, count, ranks = {}, 0, array.zeros(#columns)
  for place, column in ipairs(columns) do
    local last_index = draws.names[column]:match(",([^,]*)%]$") or ""
    count = count + (rank_of[last_index] and 0 or 1)
    rank_of[last_index] = rank_of[last_index] or count
    ranks[place] = -rank_of[last_index]
  end
  local order = medians:argsort()
  return order:take(ranks:take(order):argsort())
end

---Gaps part the lines of one series.
---@param lows sgbl.Array
---@param highs sgbl.Array
---@param places sgbl.Array
---@return sgbl.Series
local function segments(lows, highs, places)
  local by_row = { over = "columns" }
  local thrice = array.range(0, 3 * #places - 1) // 3 + 1
  return {
    x = array.concat({ lows, highs, lows * (0 / 0) }, by_row):flatten(),
    y = places:take(thrice),
  }
end

---@param caller string
---@param draws sgbl.Draws
---@param values sgbl.Array
---@param given any
return function(caller, draws, values, given)
  local options, figure =
    check.options(caller, given, join(kinds.rules("lines"), RULES)), join(given or {})
  for name in pairs(RULES) do
    figure[name] = nil
  end
  local columns = options.names and pick.all_columns(caller, draws, options.names)
    or usual_columns(draws, values)
  if #columns == 0 then
    check.fail(caller, 'option "names" is empty')
  end
  local tail, inner = (1 - options.probability) / 2, math.min(0.5, options.probability)
  local levels = { tail, (1 - inner) / 2, 0.5, (1 + inner) / 2, 1 - tail }
  local quantiles = native.quantiles(values:columns(columns), levels, draws.weights)
  local is_sorted = options.sort
    or options.sort == nil and type(options.names) == "string" and #columns > MOST_UNSORTED
  local order, names, is_used =
    is_sorted and sorted(draws, columns, quantiles:column(3)) or array.range(#columns, 1, -1),
    {},
    {}
  for place = 1, #order do
    local label = label_of(draws, draws.names[columns[order[place]]])
    while is_used[label] do
      label = label .. " "
    end
    names[place], is_used[label] = label, true
  end
  quantiles = quantiles:take(order)
  local places, is_named = array.range(#names), #names <= MOST_NAMED
  places:set_labels(is_named and { names = { "value" }, levels = { value = names } } or {})
  local function at(level)
    return quantiles:column(level)
  end
  local series = {
    join(segments(at(1), at(5), places), { color = 1, width = 0.7 }),
    join(segments(at(2), at(4), places), { color = 1, width = is_named and 2.2 or 1 }),
    { x = at(3), y = places, style = "points", color = "#000000", size = is_named and 0.7 or 0.2 },
  }
  if at(1):lt(0):any() and at(5):gt(0):any() then
    table.insert(
      series,
      1,
      { x = { 0, 0 }, y = { 0.5, #names + 0.5 }, color = "#999999", width = 0.6, dash = "dashed" }
    )
  end
  local usual = {
    xlabel = ("median, with %g%% and %g%% intervals"):format(
      100 * inner,
      100 * options.probability
    ),
    ylabel = not is_named and "place in order" or nil,
    yrange = { 0.5, #names + 0.5 },
    size = { 6, is_named and math.max(2.5, 1 + INCHES_A_LINE * #names) or 5 },
  }
  plot.lines(series, join(usual, figure))
end
