---The part of a formula's model that all rows share: the coefficients of one linear predictor.
local arrays = require("sgbl.array")
local declare = require("sgbl.model")
local design = require("sgbl.formula.design")

---A piece of a formula's model. Its parameters are standardized, under the names and in the shapes
---of what it reports.
---@class (private) sgbl.FormulaPart
---@field parameters { name: string, declared: sgbl.Parameter }[]
---@field log_prior fun(p: table, leaves_effects?: boolean): any[]
---@field report fun(p: table, values: table) writes its parameters in the data's units
---@field restore fun(values: table, p: table) the reverse
---@field value fun(p: table): any, any what the likelihood needs
---@field on_basis? fun(p: table): any the coefficients that default priors are on

local AT_CENTERS = "at the predictors' centers"

---A prior and the coefficients that have it.
---@class (private) sgbl.PriorUse
---@field law sgbl.Distribution
---@field on "basis"|"design"|"means" the coefficients of either, or the prediction at the means
---@field columns integer[]

---@param layout sgbl.FormulaLayout
---@param defaults sgbl.DefaultPriors
---@param book sgbl.PriorBook
---@param predictor sgbl.PredictorNames
---@return sgbl.PriorUse[] uses of the thresholds' prior, and of those that were given
---@return integer[] others the columns that are left to the defaults
local function choose_priors(layout, defaults, book, predictor)
  local uses, by_law, others, basis, scaling = {}, {}, {}, layout.basis, defaults.scaling
  local shares = basis.T:abs():sum({ over = "columns" })
  for col, name in ipairs(predictor.coefficients) do
    local default = defaults:of_column(col)
    local is_intercept = basis.names[col] == design.INTERCEPT
    local keys, on = { name, "b" }, "design"
    if is_intercept and not book:find({ name }) then
      keys, on = { predictor.intercept, "Intercept" }, "means"
    end
    local is_moved = shares[col] > 1 + 1e-9 or scaling.is_level[col] == 1 and scaling.centers:any()
    local prior = book:choose(keys, "real", default, is_moved and AT_CENTERS or nil)
    local key = on .. prior.name .. table.concat(prior.numbers, " ")
    if is_intercept and layout.has_thresholds then
      uses[#uses + 1] = { law = prior.law, on = prior.is_given and on or "basis" }
    elseif not prior.is_given then
      others[#others + 1] = col
    elseif by_law[key] then
      table.insert(by_law[key].columns, col)
    else
      by_law[key] = { law = prior.law, on = on, columns = { col } }
      uses[#uses + 1] = by_law[key]
    end
  end
  return uses, others
end

---The thresholds of ranks take the intercept's place and name. The basis keeps its column, with a
---coefficient that is not free, since the other columns are centered by it.
---@param layout sgbl.FormulaLayout
---@param defaults sgbl.DefaultPriors
---@param book sgbl.PriorBook
---@param predictor sgbl.PredictorNames
---@param earlier sgbl.FormulaPart[] of the other classes so far
---@return sgbl.FormulaPart part whose value is the basis's coefficients, and any thresholds
return function(layout, defaults, book, predictor, earlier)
  local names, T, part = predictor.coefficients, layout.basis.T, { parameters = {} }
  local thresholds = layout.has_thresholds and names[1]
  local first = thresholds and 2 or 1
  local uses, others = choose_priors(layout, defaults, book, predictor)
  -- The last of the predictors that share a law adds its density.
  local sharing, scaling =
    table.move(earlier, #earlier + 2 - defaults.together, #earlier, 1, {}), defaults.scaling
  local density = (#earlier + 1) % defaults.together == 0 and others[1] and defaults:density(others)
  local means = layout.basis.W:mean({ over = "rows" })
  for col, name in ipairs(names) do
    local declared = col < first and declare.ordered(#layout.response.levels - 1) or declare.real()
    part.parameters[col] = { name = name, declared = declared }
  end

  ---@param values table
  ---@return any vector with 0 for the thresholds
  local function gathered(values)
    local list = { 0 }
    for col = first, #names do
      list[col] = values[names[col]]
    end
    return arrays.vector(list)
  end

  ---@param p table
  ---@return any u that the default priors are on
  ---@return any c the basis's coefficients
  local function coefficients_of(p)
    local u = scaling.origin + scaling.scale * gathered(p)
    return u, u - scaling.is_level * u:dot(scaling.centers)
  end

  function part.value(p)
    return select(2, coefficients_of(p)), thresholds and p[thresholds]
  end

  part.on_basis = coefficients_of

  function part.log_prior(p)
    local u, c = coefficients_of(p)
    local list = { u }
    for _, other in ipairs(density and sharing or {}) do
      list[#list + 1] = other.on_basis(p)
    end
    local terms = { density and density(list) or nil }
    for _, use in ipairs(uses) do
      if use.law then
        local x = use.on == "basis" and u or use.on == "design" and T * c
        x = x and x:take(use.columns or { 1 }) or c:dot(means)
        -- Thresholds are measured from what would be the intercept.
        x = use.columns and x or p[thresholds] - (use.on == "means" and x or x[1])
        terms[#terms + 1] = use.law:log_pdf(x)
      end
    end
    return terms
  end

  function part.report(p, values)
    local beta = T * part.value(p)
    for col, name in ipairs(names) do
      values[name] = col < first and p[name] - beta[1] or beta[col]
    end
  end

  local forward, inverse
  function part.restore(values, p)
    if not forward then
      local S = scaling.scale:to("double")
      forward = T * (S - scaling.is_level:outer(S:t() * scaling.centers))
      -- Columns in very different units would pass for a singular matrix.
      local sizes = forward:abs():max({ over = "columns" })
      inverse = forward:ediv(sizes:as_column()):inverse():ediv(sizes)
    end
    local beta, at_zero = gathered(values), T * scaling.origin
    local z = inverse * (beta - at_zero)
    if thresholds then
      local shift = -z[1] / inverse:get(1, 1)
      z, p[thresholds] = z + shift * inverse:column(1), values[thresholds] + shift
    end
    for col = first, #names do
      p[names[col]] = z[col]
    end
  end
  return part
end
