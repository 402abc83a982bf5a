---Makes draws of the files that CmdStan, RStan or sgbl wrote for one run.
local array = require("sgbl.array")
local blame = require("sgbl.files.blame")
local blocks = require("sgbl.draws.blocks")
local check = require("sgbl.check")
local comments = require("sgbl.draws.stan_csv.comments")
local errors = require("sgbl.errors")
local fs = require("sgbl.native.fs")
local join = require("sgbl.base.join")
local names = require("sgbl.draws.stan_csv.names")
local new_draws = require("sgbl.draws.class").new
local read_chain = require("sgbl.draws.stan_csv.chain")

local OUR_STATISTICS = {}
for ours, theirs in pairs(names.STATISTICS) do
  OUR_STATISTICS[theirs] = ours
end

---@param path string
---@param chain sgbl.StanChain
---@param first sgbl.StanChain
local function check_same_run(path, chain, first)
  if table.concat(chain.header, ",") ~= table.concat(first.header, ",") then
    errors.raise("format", "sgbl.load", "%s: its columns are not those of the first chain", path)
  elseif chain.method ~= first.method or chain.settings.model ~= first.settings.model then
    errors.raise("format", "sgbl.load", "%s: it is from another run than the first chain", path)
  end
end

---The file itself, or else its numbered chains. Their count comes from the first, if it tells,
---since files of an earlier run with more chains may lie beside them.
---@param path string
---@param encoding? string
---@return sgbl.StanChain[]
local function read_chains(path, encoding)
  local first_path = names.chain_path(path, 1)
  if not fs.exists(first_path) then
    return { read_chain(path, encoding) }
  elseif fs.exists(path) then
    local problem = 'both "%s" and "%s" exist; remove the one from another run'
    check.fail("sgbl.load", problem, path, first_path)
  end
  local chains = { read_chain(first_path, encoding) }
  local stated = tonumber(chains[1].settings.num_chains) or 1
  while #chains < stated or stated == 1 and fs.exists(names.chain_path(path, #chains + 1)) do
    local next_path = names.chain_path(path, #chains + 1)
    chains[#chains + 1] = read_chain(next_path, encoding)
    check_same_run(next_path, chains[#chains], chains[1])
  end
  return chains
end

---@param path string
---@param chains sgbl.StanChain[]
---@return sgbl.Draws
local function draws_of(path, chains)
  local method = chains[1].method
  local matrices, parts =
    {}, { lengths = {}, names = {}, method = method ~= "sample" and method or nil }
  for index, chain in ipairs(chains) do
    matrices[index], parts.lengths[index] = chain.values, chain.values.rows
  end
  local all = #matrices == 1 and matrices[1] or array.concat(matrices)

  local quantities, quantity_columns, statistics, statistic_columns = {}, {}, {}, {}
  for column, name in ipairs(chains[1].header) do
    if not name:find("__$") then
      table.insert(quantities, names.ours(name))
      table.insert(quantity_columns, column)
    elseif name == names.WEIGHT then
      parts.weights = all:column(column)
    -- Where there is no log density, the format asks for a column of zeros.
    elseif name ~= names.STATISTICS.log_density or all:column(column):count_nonzero() > 0 then
      table.insert(statistics, OUR_STATISTICS[name] or name:sub(1, -3))
      table.insert(statistic_columns, column)
    end
    if name == names.STATISTICS.divergent then
      parts.divergences = all:column(column):count_nonzero()
    end
  end

  local topics, columns = chains[1].topics, {}
  local own_names = topics.names and comments.decode(path, topics.names) or quantities
  if not check.strings.accepts(own_names) or #own_names ~= #quantities then
    errors.raise("format", "sgbl.load", "%s: its columns are not those that sgbl saved", path)
  end
  quantities = own_names
  for index, quantity in ipairs(blocks.order(quantities)) do
    parts.names[index], columns[index] = quantities[quantity], quantity_columns[quantity]
  end
  parts.values = all:columns(columns):set_labels({ names = parts.names })
  if #statistics > 0 then
    parts.statistics = all:columns(statistic_columns):set_labels({ names = statistics })
  end
  parts.fitted_on = topics.fitted_on and comments.decode(path, topics.fitted_on)
  return new_draws(
    "sgbl.load",
    join(topics.notes and comments.decode(path, topics.notes) or {}, parts)
  )
end

---@param path string
---@param encoding? string
---@return sgbl.Draws
return function(path, encoding)
  return blame("sgbl.load", path, "draws", draws_of, path, read_chains(path, encoding))
end
