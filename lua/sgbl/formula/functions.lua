---The functions that a formula may call. Each lists its `arguments`, and its `apply` takes the
---call, whose methods give them.
local arrays = require("sgbl.array")
local factors = require("sgbl.formula.factors")
local join = require("sgbl.base.join")
local levels = require("sgbl.array.levels")
local syntax = require("sgbl.formula.syntax")

---@type table<string, { arguments: string[], apply: fun(call: sgbl.FormulaCall): sgbl.Variable }>
local functions = {}

local NAN, HIGHEST_DEGREE = 0 / 0, 25

---@param names string separated by spaces
---@param arguments string[]
---@param apply fun(call: sgbl.FormulaCall): sgbl.Variable
local function define(names, arguments, apply)
  for name in names:gmatch("%S+") do
    functions[name] = { arguments = arguments, apply = apply }
  end
end

local MAPS = { ceiling = "ceil", qlogis = "logit", plogis = "sigmoid", inv_logit = "sigmoid" }
for name in ("abs sign floor sqrt exp expm1 log1p logit sin cos tan tanh"):gmatch("%S+") do
  MAPS[name] = name
end
for name in ("asin acos atan sinh cosh asinh acosh atanh"):gmatch("%S+") do
  MAPS[name] = name
end
for name, own in pairs(MAPS) do
  define(name, { "x" }, function(call)
    return { values = arrays[own](call:numbers("x")) }
  end)
end

define("log log2 log10", { "x", "base" }, function(call)
  local base = call:number("base", tonumber(call.name:sub(4)))
  return { values = arrays.log(call:numbers("x")) / (base and math.log(base) or 1) }
end)

define("round", { "x", "digits" }, function(call)
  local unit = 10 ^ call:number("digits", 0)
  local scaled = call:numbers("x") * unit
  local is_tie = (scaled % 1):eq(0.5) -- R takes those to the even side
  return { values = arrays.where(is_tie, 2 * (scaled / 2):round(), scaled:round()) / unit }
end)

define("pmin pmax", { "x", "y" }, function(call)
  local choose = call.name == "pmin" and arrays.minimum or arrays.maximum
  return { values = choose(call:numbers("x"), call:numbers("y")) }
end)

define("I", { "x" }, function(call)
  return call:value("x")
end)

define("as.numeric as.double as.integer", { "x" }, function(call)
  local x = call:value("x")
  if x.levels then
    call:fail("text has no numbers: compare it, as in I(x == %q)", x.levels[1] or "")
  end
  local values = call:numbers("x")
  return {
    values = call.name == "as.integer" and values:sign():emul(values:abs():floor()) or values,
  }
end)

define("is.na", { "x" }, function(call)
  return { values = call:column("x").values:isnan() + 0, is_logical = true }
end)

define("ifelse", { "test", "yes", "no" }, function(call)
  local test, yes, no = call:numbers("test"), call:column("yes"), call:column("no")
  if not (yes.levels or no.levels) then
    local is_logical = yes.is_logical and no.is_logical
    return { values = arrays.where(test, yes.values, no.values), is_logical = is_logical }
  end
  yes, no = factors.of(yes), factors.of(no)
  local list = factors.sorted(levels.extended(yes.levels, no.levels))
  yes, no = factors.with_levels(yes, list), factors.with_levels(no, list)
  return {
    values = arrays.where(test, yes.values, no.values),
    levels = list,
    is_alphabetical = true,
  }
end)

---@param values sgbl.Array
---@return sgbl.Array
local function known(values)
  return values:take(~values:isnan())
end

for name, method in pairs({ mean = "mean", sd = "sd", var = "variance", median = "median" }) do
  define(name, { "x", "na.rm" }, function(call)
    return {
      values = call:remember(function()
        local values = known(call:numbers("x"))
        return #values > 0 and values[method](values) or NAN
      end),
    }
  end)
end

define("min max", { "x", "na.rm" }, function(call)
  if not call.node.keywords[2] and call.node[2] then
    call:fail("use p%s() to compare values row by row", call.name)
  end
  return {
    values = call:remember(function()
      local values = known(call:numbers("x"))
      return #values > 0 and values[call.name](values) or NAN
    end),
  }
end)

define("scale", { "x", "center", "scale" }, function(call)
  local x = call:numbers("x")
  local fit = call:remember(function()
    local values = known(x)
    local function chosen(name, when_true, when_false)
      local number = call:number(name, 1)
      if call.bound[name] and not call:value(name).is_logical then
        return number
      end
      return number == 1 and when_true or when_false
    end
    local center = chosen("center", values:mean(), 0)
    local spread = (values - center):norm() / math.sqrt(math.max(#values - 1, 1))
    return { center = center, scale = chosen("scale", spread, 1) }
  end)
  return { values = (x - fit.center) / fit.scale }
end)

define("poly", { "x", "degree", "raw" }, function(call)
  local x, degree, suffixes = call:numbers("x"), math.tointeger(call:number("degree", 1)), {}
  if not degree or degree < 1 or degree > HIGHEST_DEGREE then
    call:fail("the degree must be a whole number from 1 to %d", HIGHEST_DEGREE)
  end
  for order = 1, degree do
    suffixes[order] = degree > 1 and tostring(order) or ""
  end
  if call:number("raw", 0) ~= 0 then
    return { values = x:as_column() ^ arrays.range(degree):reshape(1, degree), suffixes = suffixes }
  end
  local fit = call:remember(function()
    if #known(x):unique() <= degree then
      call:fail("the degree must be below the number of different values")
    end
    return factors.fit_polynomials(known(x), degree --[[@as integer]])
  end)
  return { values = factors.polynomials(x, fit), suffixes = suffixes }
end)

---@param call sgbl.FormulaCall
---@param factor sgbl.Variable
---@return sgbl.Variable
local function relabeled(call, factor)
  local labels = call:texts("labels")
  if labels and #labels ~= #factor.levels then
    call:fail("there are %d labels for %d levels", #labels, #factor.levels)
  end
  return labels and join(factor, { levels = labels }) or factor
end

define("factor as.factor ordered as.ordered", { "x", "levels", "labels", "ordered" }, function(call)
  local factor, list = factors.of(call:column("x")), call:texts("levels")
  if call.bound.labels then
    -- Labels go by position, so new rows need the fit's levels.
    list = list or call:remember(function()
      return factors.used(factor).levels
    end)
  end
  local chosen = list and factors.with_levels(factor, list) or factor
  local row = levels.first_lost(factor.values, chosen.values)
  if row then
    call:fail(
      "row %d has %q, which is not among the levels",
      row,
      factor.levels[factor.values[row]]
    )
  end
  local is_ordered = call:number("ordered", call.name:find("ordered") and 1 or 0) ~= 0
  return join(relabeled(call, chosen), { is_ordered = is_ordered })
end)

define("relevel", { "x", "ref" }, function(call)
  local factor = factors.of(call:column("x"))
  local first = call:remember(function()
    local ref = call:column("ref")
    local text = ref.levels and ref.levels[1] or factor.levels[call:number("ref")]
    if not levels.codes_in(factor.levels)[text] then
      call:fail("ref is none of the levels")
    end
    return text
  end)
  return factors.with_levels(factor, levels.extended({ first }, factor.levels))
end)

define("interaction", { "x", "y", "z" }, function(call)
  local parts = { factors.of(call:column("x")), factors.of(call:column("y")) }
  parts[3] = call.bound.z and factors.of(call:column("z"))
  local crossed = factors.crossed(parts, ".")
  -- R has the first factor change fastest.
  local place, place_of = 0, {}
  for position = #parts, 1, -1 do
    place = place * #parts[position].levels + parts[position].values
  end
  for row, code in ipairs(crossed.values) do
    place_of[crossed.levels[code] or ""] = place[row]
  end
  local list = table.move(crossed.levels, 1, #crossed.levels, 1, {})
  table.sort(list, function(a, b)
    return place_of[a] < place_of[b]
  end)
  return factors.with_levels(crossed, list)
end)

define("cut", { "x", "breaks", "labels", "include.lowest", "right" }, function(call)
  local x, breaks = call:numbers("x"), call:value("breaks")
  if not breaks.is_list or breaks.levels or #breaks.values < 2 then
    call:fail("give the breaks as numbers, as in c(0, 18, 65, Inf)")
  end
  local edges, closes_right = breaks.values:sort(), call:number("right", 1) ~= 0
  local closes_ends, list, codes = call:number("include.lowest", 0) ~= 0, {}, x * NAN
  local digits = 3
  local function edge_text(edge)
    return (
      ("%." .. digits .. "g"):format(edge):gsub("^inf", " Inf"):gsub("inf", "Inf"):gsub(",", ".")
    )
  end
  for bin = 2, #edges do
    while digits < 17 and edge_text(edges[bin - 1]) == edge_text(edges[bin]) do
      digits = digits + 1
    end
  end
  for bin = 1, #edges - 1 do
    local low, high = edges[bin], edges[bin + 1]
    local has_low = not closes_right or closes_ends and bin == 1
    local has_high = closes_right or closes_ends and bin == #edges - 1
    local is_inside = (has_low and x:ge(low) or x:gt(low)) & (has_high and x:le(high) or x:lt(high))
    codes = arrays.where(is_inside, bin, codes)
    local ends = edge_text(low) .. "," .. edge_text(high)
    list[bin] = (has_low and "[" or "(") .. ends .. (has_high and "]" or ")")
  end
  local row = levels.first_lost(x, codes)
  if row then
    call:fail("row %d has %s, which is outside the breaks", row, syntax.number_text(x[row]))
  end
  return relabeled(call, { values = codes, levels = list })
end)

return functions
