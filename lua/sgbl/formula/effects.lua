---The part of a formula's model that varies by group: the effects of one grouping on one linear
---predictor, with their sds and correlations.
---
---The sampler's effects w have sds of 1 and the correlations as their prior, and are multiplied by
---the sds. The recentering of groups follows that form best, from an sd of 0 to one that dwarfs the
---noise: each parameter acts on the prior or on the rows, and the two kinds never on the same side.
local arrays = require("sgbl.array")
local axes = require("sgbl.array.axes")
local declare = require("sgbl.model")
local dist = require("sgbl.dist")
local moments = require("sgbl.coding.moments")
local priors = require("sgbl.formula.priors")

local effects = {}

local SD_DEGREES, SD_SCALE = 3, 2.5

---An eta of 2 keeps correlations away from the ends of their range, where samplers are slow, but it
---pulls on those that are high. A pair is recentered exactly, and so can do without.
local PAIR_ETA, LKJ_ETA = 1, 2

---The correlated effects of one term. Its parameters are scales in `units`, and partial
---correlations, which are free of each other.
---@class (private) sgbl.EffectBlock
---@field columns integer[] among the grouping's
---@field sds string[]
---@field correlations string[][] by row, those before the diagonal
---@field units sgbl.Array
---@field to_design sgbl.Array takes standardized effects to those of the design's columns
---@field laws sgbl.Distribution[] of the sds
---@field eta number of the LKJ law

---@param block sgbl.EffectBlock
---@param p table
---@return any factor lower triangular, of the covariance of w
local function factor_of(block, p)
  local rows = {}
  for i = 1, #block.sds do
    local row, rest = {}, 1
    for j, name in ipairs(block.correlations[i]) do
      row[j], rest = rest * p[name], rest * arrays.sqrt((1 - p[name]) * (1 + p[name]))
    end
    for j = i, #block.sds do
      row[j] = j == i and rest or 0
    end
    rows[i] = row
  end
  return arrays.matrix(rows)
end

---@param names string[]
---@param p table
---@return any vector
local function gathered(names, p)
  local list = {}
  for position, name in ipairs(names) do
    list[position] = p[name]
  end
  return arrays.vector(list)
end

---@param block { sds: string[], correlations: string[][] }
---@param values table as they are reported
---@return sgbl.Array
function effects.covariance(block, values)
  local covariance = arrays.zeros(#block.sds, #block.sds)
  for i, sd in ipairs(block.sds) do
    covariance:set(i, i, values[sd] ^ 2)
    for j, name in ipairs(block.correlations[i]) do
      local entry = values[name] * values[sd] * values[block.sds[j]]
      covariance:set(i, j, entry):set(j, i, entry)
    end
  end
  return covariance
end

---A column of two values counts by their distance, as a rare indicator's sd would say too little.
---@param W sgbl.Array
---@return sgbl.Array
local function sizes_of(W)
  local of = moments.of(W:to("double"))
  local is_pair = moments.has_two_values(of) & of.max:gt(of.min)
  local sizes = (of.variance + of.mean ^ 2):sqrt()
  sizes = arrays.where(is_pair, arrays.maximum(sizes, of.max - of.min), sizes)
  return arrays.where(sizes:gt(0), sizes, 1)
end

---@param block sgbl.EffectBlock gets `laws` and `eta`
---@param book sgbl.PriorBook
---@param group string the grouping's name
---@param sizes sgbl.Array
local function choose_priors(block, book, group, sizes)
  local is_moved = block.to_design:ne(0):sum({ over = "columns" }):gt(1)
  block.laws = {}
  for i, name in ipairs(block.sds) do
    local default = priors.law("half_student_t", SD_DEGREES, SD_SCALE * sizes[i])
    local note = is_moved[i] == 1 and "at the predictors' centers" or nil
    block.laws[i] = book:choose({ name, "sd_" .. group, "sd" }, "positive", default, note).law
  end
  if #block.sds > 1 then
    local keys, note = { "cor_" .. group, "cor" }, is_moved:any() and "likewise" or nil
    local default = priors.law("lkj", #block.sds == 2 and PAIR_ETA or LKJ_ETA)
    block.eta = book:choose(keys, "correlation", default, note).numbers[1]
  end
end

---@param block sgbl.EffectBlock
---@param p table
---@param terms any[]
local function add_spread_priors(block, p, terms)
  local size = #block.sds
  for i, name in ipairs(block.sds) do
    terms[#terms + 1] = block.laws[i]:log_pdf(block.units[i] * p[name])
    for j, partial in ipairs(block.correlations[i]) do
      local shape = block.eta + (size - 1 - j) / 2 -- which makes the whole an LKJ law
      terms[#terms + 1] = dist.beta(shape, shape):log_pdf((p[partial] + 1) / 2)
    end
  end
end

---@param block sgbl.EffectBlock
---@param p table
---@param values table
local function report_spread(block, p, values)
  local factor = block.to_design * arrays.diag(gathered(block.sds, p)) * factor_of(block, p)
  local covariance = factor * factor:t()
  for i, name in ipairs(block.sds) do
    values[name] = arrays.sqrt(covariance[i][i])
    for j, correlation in ipairs(block.correlations[i]) do
      values[correlation] = covariance[i][j] / (values[name] * values[block.sds[j]])
    end
  end
end

---@param block sgbl.EffectBlock
---@param values table
---@param p table
---@param back sgbl.Array the inverse of `to_design`
local function restore_spread(block, values, p, back)
  local covariance = back * effects.covariance(block, values) * back:t()
  local factor = ((covariance + covariance:t()) / 2):cholesky()
  for i, row in ipairs(block.correlations) do
    p[block.sds[i]] = factor[i]:norm()
    for j, partial in ipairs(row) do
      p[partial] = factor:get(i, j) / factor[i]:slice(j):norm()
    end
  end
end

---@param grouping sgbl.Grouping
---@param named sgbl.EffectNames
---@param basis { W: sgbl.Array, T: sgbl.Array } of all its columns
---@param of sgbl.ResponseScale
---@param book sgbl.PriorBook
---@return sgbl.FormulaPart part whose value is a vector of effects for each column of the basis
function effects.part(grouping, named, basis, of, book)
  local part, blocks, sizes = { parameters = {} }, {}, sizes_of(basis.W) ^ -1
  local units, scales = of.unit * sizes, {}
  local to_design = basis.T:emul(units)
  local function add(name, declared)
    table.insert(part.parameters, { name = name, declared = declared })
  end
  for number, own in ipairs(named.blocks) do
    local columns = own.columns
    local block = { columns = columns, sds = own.sds, correlations = own.correlations }
    block.units, block.to_design = units:take(columns), to_design:take(columns):columns(columns)
    choose_priors(block, book, grouping.name, of.size * sizes:take(columns))
    blocks[number] = block
    for _, name in ipairs(own.sds) do
      add(name, declare.positive())
      table.insert(scales, name)
    end
  end
  for _, block in ipairs(blocks) do
    for _, row in ipairs(block.correlations) do
      for _, name in ipairs(row) do
        add(name, declare.bounded(-1, 1))
      end
    end
  end
  add(named.name, declare.real(#grouping.levels, #units))

  ---@param p table
  ---@return any[]
  local function columns_at(p)
    local values = {}
    for col, scale in ipairs(scales) do
      values[col] = units[col] * p[scale] * p[named.name]:column(col)
    end
    return values
  end
  part.value = columns_at

  function part.log_prior(p, leaves_effects)
    local terms = {}
    for _, block in ipairs(blocks) do
      add_spread_priors(block, p, terms)
      if not leaves_effects then
        local law = block.sds[2] and dist.multivariate_normal_cholesky(0, factor_of(block, p))
        terms[#terms + 1] = (law or dist.normal(0, 1)):log_pdf(p[named.name]:columns(block.columns))
      end
    end
    return terms
  end

  function part.report(p, values)
    for _, block in ipairs(blocks) do
      report_spread(block, p, values)
    end
    values[named.name] = axes.stack(columns_at(p), { over = 2 }) * basis.T:t()
  end

  function part.restore(values, p)
    local back = basis.T:inverse():ediv(units:as_column())
    for _, block in ipairs(blocks) do
      restore_spread(block, values, p, back:take(block.columns):columns(block.columns))
    end
    p[named.name] = (values[named.name] * back:t()):ediv(gathered(scales, p))
  end
  return part
end

return effects
