---Makes an ordinary traced model of a layout.
local arrays = require("sgbl.array")
local basis = require("sgbl.formula.basis")
local check = require("sgbl.check")
local coefficients = require("sgbl.formula.coefficients")
local declare = require("sgbl.model")
local default_priors = require("sgbl.formula.defaults")
local define = require("sgbl.model.definition")
local design = require("sgbl.formula.design")
local effects = require("sgbl.formula.effects")
local families = require("sgbl.formula.families")
local join = require("sgbl.base.join")
local linear = require("sgbl.formula.linear")
local names = require("sgbl.formula.names")
local nesting = require("sgbl.formula.nesting")
local priors = require("sgbl.formula.priors")
local response = require("sgbl.formula.response")
local scaling_of = require("sgbl.formula.scaling")

local model = {}

---@param name "sigma"|"nu"|"shape"
---@param of sgbl.ResponseScale
---@param book sgbl.PriorBook
---@return sgbl.FormulaPart
local function family_parameter(name, of, book)
  local default = name == "sigma" and priors.law("half_student_t", 3, 2.5 * of.noise)
    or name == "nu" and priors.law("gamma", 2, 0.1)
    or priors.law("log_normal", 1, 3)
  local law = book:choose({ name }, "positive", default).law --[[@as sgbl.Distribution]]
  local unit = name == "sigma" and of.noise * of.unit / of.size or 1
  local declared = name == "nu" and declare.bounded(1, math.huge) or declare.positive()
  local part = { parameters = { { name = name, declared = declared } } }
  function part.value(p)
    return unit * p[name]
  end
  function part.log_prior(p)
    return { law:log_pdf(part.value(p)) }
  end
  function part.report(p, values)
    values[name] = part.value(p)
  end
  function part.restore(values, p)
    p[name] = values[name] / unit
  end
  return part
end

---Centering changes what the sds and correlations mean, so it is done only under their defaults.
---@param layout sgbl.FormulaLayout
---@param number integer of the grouping
---@param book sgbl.PriorBook
---@return { W: sgbl.Array, T: sgbl.Array }
local function basis_of_grouping(layout, number, book)
  local grouping = layout.groupings[number]
  local keys = { "sd_" .. grouping.name, "sd", "cor_" .. grouping.name, "cor" }
  for _, predictor in ipairs(layout.predictors) do
    for _, block in ipairs(predictor.effects[number].blocks) do
      table.move(block.sds, 1, #block.sds, #keys + 1, keys)
    end
  end
  local is_given = false
  for _, key in ipairs(keys) do
    is_given = is_given or book.given[key] ~= nil
  end
  local T, parts, done = arrays.eye(#grouping.effects), {}, 0
  for place, term in ipairs(grouping.terms) do
    local own = basis.of(layout.frame, grouping.blocks[place], is_given or not term.is_correlated)
    for row = 1, own.W.cols do
      T[done + row]:slice(done + 1, done + own.W.cols):assign(own.T[row])
    end
    parts[place], done = own.W, done + own.W.cols
  end
  return { W = arrays.concat(parts, { over = "columns" }), T = T }
end

---@class (private) sgbl.FormulaParts
---@field all sgbl.FormulaPart[]
---@field predictors { shared?: sgbl.FormulaPart, effects: sgbl.FormulaPart[] }[]
---@field of_family table<string, sgbl.FormulaPart>
---@field is_absorbed table<integer, boolean> by grouping, whether a nested one includes its effects

---@param layout sgbl.FormulaLayout
---@param book sgbl.PriorBook
---@param data table<string, sgbl.Array?> gets the predictors' columns
---@return sgbl.FormulaParts
local function parts_of(layout, book, data)
  local source, own = layout.source, layout.basis
  local parts = { all = {}, predictors = {}, of_family = {}, is_absorbed = {} }
  local function keep(part)
    table.insert(parts.all, part)
    return part
  end
  data.X = own.W.cols > 0 and own.W or nil
  data.offset = design.offset(layout.frame, layout.formula.offsets)
  local offset, has_level = data.offset or 0, own.level[1] ~= nil
  local scale = response.scale(layout.response, source.family, source.link, offset, has_level)
  local defaults = data.X and default_priors.of(layout, scaling_of(book.caller, own, scale), book)
  local shared = {}
  for place, named in ipairs(layout.predictors) do
    shared[place] = defaults and keep(coefficients(layout, defaults, book, named, shared))
    parts.predictors[place] = { shared = shared[place], effects = {} }
  end
  for number, grouping in ipairs(layout.groupings) do
    local of_grouping = basis_of_grouping(layout, number, book)
    linear.add_grouping(data, number, grouping.codes, of_grouping.W)
    for place, named in ipairs(layout.predictors) do
      local part = effects.part(grouping, named.effects[number], of_grouping, scale, book)
      parts.predictors[place].effects[number] = keep(part)
    end
  end
  for _, nest in ipairs(nesting.find(layout)) do
    for _, predictor in ipairs(parts.predictors) do
      local all = predictor.effects
      nesting.apply(all[nest.child], all[nest.parent], nest.parents, scale.unit)
    end
    parts.is_absorbed[nest.parent or 0] = true
  end
  for _, name in ipairs(families.by_name[source.family].parameters) do
    parts.of_family[name] = keep(family_parameter(name, scale, book))
  end
  return parts
end

---@param source sgbl.FormulaSource
---@param parts sgbl.FormulaParts
---@param has table<string, any> the data's columns
---@return fun(p: table, d: table): any
local function likelihood_of(source, parts, has)
  local family = families.by_name[source.family]
  return function(p, d)
    local given, etas = { link = source.link, trials = has.trials and d.trials }, {}
    for name, part in pairs(parts.of_family) do
      given[name] = part.value(p)
    end
    for place, predictor in ipairs(parts.predictors) do
      local shared, by_grouping = nil, {}
      if predictor.shared then
        shared, given.thresholds = predictor.shared.value(p)
      end
      for number, part in ipairs(predictor.effects) do
        by_grouping[number] = parts.is_absorbed[number] and {} or part.value(p)
      end
      etas[place] = linear.predictor(d, has, shared, by_grouping)
    end
    local law = family.law(family.outcome == "category" and etas or etas[1], given)
    return response.log_likelihood(law, d, has)
  end
end

---@param data table<string, sgbl.Array>
---@param read sgbl.FormulaResponse
---@return table<string, sgbl.Array> copy with that response
local function with_response(data, read)
  local columns = { y = not read.low and read.y or nil, low = read.low, high = read.high }
  return join(data, columns, { trials = read.trials, weights = read.weights })
end

---@param caller string
---@param parts sgbl.FormulaPart[]
---@return table options of the model, but for its likelihood
local function parameters_of(caller, parts)
  local declared, order, last = {}, {}, {}
  for _, part in ipairs(parts) do
    for _, parameter in ipairs(part.parameters) do
      if declared[parameter.name] then
        check.fail(caller, "two parameters would be named %s: rename a column", parameter.name)
      end
      declared[parameter.name] = parameter.declared
      table.insert(parameter.declared.rank == 2 and last or order, parameter.name)
    end
  end
  ---@param method "report"|"restore"
  ---@return fun(from: table): table
  local function by_all(method)
    return function(from)
      local to = {}
      for _, part in ipairs(parts) do
        part[method](from, to)
      end
      return to
    end
  end
  order = table.move(last, 1, #last, #order + 1, order)
  return {
    parameters = declared,
    trace = true,
    reporting = { order = order, report = by_all("report"), restore = by_all("restore") },
    log_prior = function(p)
      local terms = {}
      for number, part in ipairs(parts) do
        terms[number] = part.log_prior(p)
      end
      return terms
    end,
  }
end

---@param layout sgbl.FormulaLayout
---@return table<string, string[][]> by parameter, the names of its rows and of its columns
local function axes_of(layout)
  local axes = {}
  for number, grouping in ipairs(layout.groupings) do
    local shown = {}
    for code, level in ipairs(grouping.levels) do
      shown[code] = level:gsub(design.SEPARATOR, "_")
    end
    for _, predictor in ipairs(layout.predictors) do
      axes[predictor.effects[number].name] = { names.distinct(shown), grouping.effects }
    end
  end
  return axes
end

---@param caller string
---@param layout sgbl.FormulaLayout
---@return fun(read: sgbl.FormulaResponse): sgbl.Model make the model of a response, under the
---priors that the layout's own one gave
---@return table<string, string> priors
function model.maker(caller, layout)
  local book, predictors = priors.book(caller, layout.source.priors), {}
  local parts = parts_of(layout, book, predictors)
  local chosen, options = book:finish(), parameters_of(caller, parts.all)
  options.reporting.axes = axes_of(layout)
  return function(read)
    local data = with_response(predictors, read)
    local likelihood = likelihood_of(layout.source, parts, data)
    return define(join(options, { data = data, log_likelihood = likelihood }))
  end,
    chosen
end

return model
