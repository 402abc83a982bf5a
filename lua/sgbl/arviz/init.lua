---Draws as the groups of ArviZ's tree, for NetCDF files and for Python.
local Group = require("sgbl.arviz.group")
local array = require("sgbl.array")
local blocks = require("sgbl.draws.blocks")
local check = require("sgbl.check")
local draws_class = require("sgbl.draws.class")
local log = require("sgbl.log")
local pick = require("sgbl.draws.pick")
local provenance = require("sgbl.model.provenance")
local runtime = require("sgbl.native.runtime")
local standing = require("sgbl.draws.standing")
local subject = require("sgbl.checking.subject")

---In each of the likelihood and the replicates, which is 1 GiB.
local MOST_POINTWISE = 1 << 27

---ArviZ's name and type for our statistics.
local STATISTICS = {
  log_density = { "lp" },
  acceptance = { "acceptance_rate" },
  divergent = { "diverging", "bool" },
  leapfrog_steps = { "n_steps", "int" },
  tree_depth = { "tree_depth", "int" },
}

---@class (private) sgbl.ArvizExport
---@field draws sgbl.Draws
---@field picks sgbl.Array the draws that go out, chain after chain
---@field chain sgbl.ArvizAxis
---@field draw sgbl.ArvizAxis
---@field attributes string[][]
---@field groups sgbl.ArvizGroup[]

---ArviZ knows neither weights nor chains of unequal length.
---@param caller string
---@param draws sgbl.Draws
---@return sgbl.Array
local function even_picks(caller, draws)
  local length, picks, before = array.vector(draws.lengths):min(), {}, 0
  if length == 0 then
    check.fail(caller, "a chain has no draws: it has not got past warm-up")
  elseif length * draws.chains < draws.count then
    log.info("%s: ArviZ needs chains of one length, so each gives %d draws", caller, length)
  end
  for chain, own in ipairs(draws.lengths) do
    local totals = draws.weights and pick.chain(caller, draws, draws.weights, chain):cumsum()
    picks[chain] = pick.even_places(totals or array.range(own), length, 0.5) + before
    before = before + own
  end
  return array.concat(picks)
end

---@param draws sgbl.Draws
---@return string[][]
local function attributes_of(draws)
  local flaw = standing.flaw((draws_class.contents(draws)))
  local attributes = {
    { "inference_library", "sgbl" },
    { "inference_library_version", runtime.version },
    { "sample_dims", "chain", "draw" },
  }
  attributes[#attributes + 1] = draws.method and { "method", draws.method } or nil
  attributes[#attributes + 1] = flaw and { "uncorrected", flaw.cause } or nil
  attributes[#attributes + 1] = draws.warnings[1] and { "warnings", table.unpack(draws.warnings) }
    or nil
  return attributes
end

---@param export sgbl.ArvizExport
---@param name string
---@return sgbl.ArvizGroup
local function add_group_of_draws(export, name)
  local group = Group.new(name, export.attributes)
  group:dimension(export.chain)
  group:dimension(export.draw)
  table.insert(export.groups, group)
  return group
end

---@param export sgbl.ArvizExport
---@param block sgbl.NamedBlock
---@param by_levels table<string[], sgbl.ArvizAxis> so that parameters of one factor share its axis
---@return sgbl.ArvizAxis[]? axes nil if the block lacks elements
local function axes_of(export, block, by_levels)
  local axes, size, fitted_on = { export.chain, export.draw }, 1, export.draws.fitted_on
  if block.labels then
    local factor = block.name:gsub("^r_", "")
    axes[3] = { name = factor, labels = block.labels[1] }
    axes[4] = { name = factor .. "__coefficient", labels = block.labels[2] }
    return #block.labels[1] * #block.labels[2] == #block.columns and axes or nil
  end
  for position, length in ipairs(block.shape) do
    local levels = position == 1 and provenance.levels_of(fitted_on, block.name)
    if fitted_on and levels and #levels == length then
      by_levels[levels] = by_levels[levels]
        or { name = fitted_on.indexed[block.name], labels = levels }
    end
    local name = ("%s_dim_%d"):format(block.name, position - 1)
    axes[position + 2] = by_levels[levels] or Group.numbered(name, length)
    size = size * length
  end
  return size == #block.columns and axes or nil
end

---@param export sgbl.ArvizExport
local function add_posterior(export)
  local draws, group, by_levels = export.draws, add_group_of_draws(export, "posterior"), {}
  local values, list, names = draws:matrix():take(export.picks), blocks.of(draws.names), {}
  for position, block in ipairs(list) do
    names[position] = group:claim(block.name)
  end
  for position, block in ipairs(list) do
    local axes = axes_of(export, block, by_levels)
    if axes then
      group:add(names[position], axes, values:columns(block.columns))
    end
    for _, column in ipairs(axes and {} or block.columns) do
      local name = group:claim(draws.names[column])
      group:add(name, { export.chain, export.draw }, values:column(column))
    end
  end
end

---@param export sgbl.ArvizExport
---@param statistics sgbl.Array
local function add_statistics(export, statistics)
  local group = add_group_of_draws(export, "sample_stats")
  for column, name in ipairs(statistics.names or {}) do
    local theirs, values =
      STATISTICS[name] or { name }, statistics:column(column):take(export.picks)
    local value_type = values:isfinite():all() and theirs[2] or nil
    group:add(group:claim(theirs[1]), { export.chain, export.draw }, values, value_type)
  end
end

---The likelihood, the observed values and their replicates, under one name.
---@param export sgbl.ArvizExport
---@param rows sgbl.Subject
---@param seed sgbl.Seed
local function add_rows(export, rows, seed)
  local response = rows:response()
  local name = response and response.name or "y"
  local row = { name = "row", labels = rows.row_numbers or array.range(rows.count) }
  local likelihood = add_group_of_draws(export, "log_likelihood")
  local sampled = { export.chain, export.draw, row }
  likelihood:add(likelihood:claim(name), sampled, rows:log_likelihood(nil, export.picks))
  if not response then
    return
  end

  local part = not response.values.is_vector
    and Group.numbered(name .. "_dim_1", response.values.cols)
  local attributes = { response.levels and { "levels", table.unpack(response.levels) } }
  local function add(group, axes, values)
    axes[#axes + 1] = part or nil
    local is_whole = response.is_discrete and values:isfinite():all()
    group:add(group:claim(name), axes, values, is_whole and "int" or "double").attributes =
      attributes
  end
  if response.can_replicate then
    local replicates = rows:replicates(nil, export.picks, seed)
    add(add_group_of_draws(export, "posterior_predictive"), sampled, replicates)
  end
  local observed = Group.new("observed_data", table.move(export.attributes, 1, 2, 1, {}))
  add(observed, { row }, response.values:codes())
  table.insert(export.groups, observed)
end

---@param caller string
---@param draws sgbl.Draws
---@param options? { pointwise: boolean?, model: any, seed: sgbl.Seed? }
---@return sgbl.ArvizGroup[]
return function(caller, draws, options)
  check.argument(caller, "value", draws, draws_class.rule)
  options = options or {}
  if draws_class.contents(draws).running then
    check.fail(caller, "the draws were not kept; there are only mean, sd and summary")
  end
  local picks = even_picks(caller, draws)
  local export = {
    draws = draws,
    picks = picks,
    chain = Group.numbered("chain", draws.chains),
    draw = Group.numbered("draw", #picks // draws.chains),
    attributes = attributes_of(draws),
    groups = {},
  }
  add_posterior(export)
  if draws.statistics then
    add_statistics(export, draws.statistics)
  end
  if options.pointwise == false then
    return export.groups
  end

  local rows, reason = subject.find(caller, draws, { model = options.model })
  if rows and not options.pointwise and rows.count * #picks > MOST_POINTWISE then
    local size = rows.count * #picks * 16 / (1 << 30)
    rows, reason = nil, ("they would take %.1f GiB; pointwise = true writes them"):format(size)
  end
  if rows then
    add_rows(export, rows, options.seed or draws.seed or 1)
  elseif options.pointwise then
    check.fail(caller, "%s", reason)
  else
    log.info("%s: the likelihood and replicates of the rows are left out: %s", caller, reason)
  end
  return export.groups
end
