---Reads and writes CmdStan's output files.
local array = require("sgbl.array")
local blame = require("sgbl.files.blame")
local blocks = require("sgbl.draws.blocks")
local check = require("sgbl.check")
local fs = require("sgbl.native.fs")
local new_draws = require("sgbl.draws.class").new

local stan_csv = {}

local STAN_NAMES = {
  log_density = "lp__",
  acceptance = "accept_stat__",
  step_size = "stepsize__",
  tree_depth = "treedepth__",
  leapfrog_steps = "n_leapfrog__",
  divergent = "divergent__",
  energy = "energy__",
  weight = "weight__",
}
local OUR_NAMES = {}
for ours, theirs in pairs(STAN_NAMES) do
  OUR_NAMES[theirs] = ours
end

local SETTINGS = [[
# method = sample
# num_samples = %d
# num_warmup = 0
# save_warmup = 0
# thin = 1
# num_chains = %d
# id = %d]]

local SPECIAL_NUMBERS =
  { nan = 0 / 0, ["-nan"] = 0 / 0, inf = math.huge, ["+inf"] = math.huge, ["-inf"] = -math.huge }

---@param path string
---@param chain integer
---@return string
local function chain_path(path, chain)
  local unzipped = path:gsub("%.gz$", "")
  local stem = unzipped:match("^(.*[^/])%.[^./]*$") or unzipped
  return ("%s_%d%s"):format(stem, chain, path:sub(#stem + 1))
end

---@param name string such as "L[2,1]"
---@return string such as "L.2.1"
local function stan_name(name)
  local base, indices = name:match("^(.*)%[([%d,]+)%]$")
  if not (base or name):find("^%a[%w_]*$") or name:find("__$") then
    check.fail("sgbl.save", 'Stan cannot have the name "%s"; save as .npz instead', name)
  end
  return base and base .. "." .. indices:gsub(",", ".") or name
end

---@param draws sgbl.Draws
---@return string header
---@return sgbl.Array rows
local function table_of(draws)
  local names, parts = {}, { draws.statistics }
  for index, name in ipairs(draws.statistics and draws.statistics.names or {}) do
    names[index] = STAN_NAMES[name] or stan_name(name) .. "__"
  end
  if draws.weights then
    names[#names + 1], parts[#parts + 1] = STAN_NAMES.weight, draws.weights:as_column()
  end
  local order = blocks.order(draws.names, true)
  for _, column in ipairs(order) do
    names[#names + 1] = stan_name(draws.names[column])
  end
  parts[#parts + 1] = draws:matrix():columns(order)
  return table.concat(names, ","), array.concat(parts, { over = "columns" })
end

---@param path string
---@param draws sgbl.Draws
function stan_csv.save(path, draws)
  local header, rows = table_of(draws)
  if draws.combination then
    local text = "%s: Stan CSV holds only the draws; .npz also keeps .combination and .shard_draws"
    require("sgbl.log").info(text, path)
  end
  local done = 0
  for chain, length in ipairs(draws.lengths) do
    local lines = { SETTINGS:format(length, draws.chains, chain), header }
    for row = done + 1, done + length do
      local cells = rows[row]:totable()
      for column, value in ipairs(cells) do
        cells[column] = value == value and ("%.17g"):format(value) or "nan"
      end
      lines[#lines + 1] = table.concat(cells, ",")
    end
    fs.write_atomically(
      draws.chains == 1 and path or chain_path(path, chain),
      table.concat(lines, "\n") .. "\n"
    )
    done = done + length
  end
end

---@param line string
---@return string[]
local function split(line)
  local cells = {}
  for cell in (line .. ","):gmatch("([^,]*),") do
    local first = cell:find("%S")
    cell = first and cell:match("^.*%S", first) or ""
    cells[#cells + 1] = cell:match('^"(.*)"$') or cell
  end
  return cells
end

---@param place string the file and line
---@param line string
---@param header string[]
---@return number[]
local function parse_row(place, line, header)
  local cells, row = split(line), {}
  if #cells ~= #header then
    check.fail("sgbl.load", "%s: expected %d values, got %d", place, #header, #cells)
  end
  for column, cell in ipairs(cells) do
    row[column] = tonumber(cell)
      or SPECIAL_NUMBERS[cell:lower()]
      or check.fail(
        "sgbl.load",
        "%s: expected a number for %s, got %s",
        place,
        header[column],
        check.describe(cell)
      )
  end
  return row
end

---@param place string
---@param line string
---@return string[]
local function parse_header(place, line)
  local header = split(line)
  for column, name in ipairs(header) do
    if not name:find("^%a[%w_.:]*$") then
      check.fail(
        "sgbl.load",
        "%s: expected Stan's names, parted by commas, got %s in column %d",
        place,
        check.describe(name),
        column
      )
    end
  end
  return header
end

---@param path string
---@param settings table<string, string>
---@return integer
local function warmup_rows(path, settings)
  if settings.save_warmup ~= "1" and settings.save_warmup ~= "true" then
    return 0
  end
  local steps, thin = tonumber(settings.num_warmup or 0), tonumber(settings.thin or 1)
  if not (check.size.accepts(steps) and check.count.accepts(thin)) then
    check.fail("sgbl.load", "%s: num_warmup and thin do not tell which rows are warm-up", path)
  end
  return math.ceil(steps / thin)
end

---@param path string
---@return { header: string[], values: sgbl.Array, settings: table<string, string> }
local function read_chain(path)
  local header, rows, settings, number = nil, {}, {}, 0
  for line in (fs.read_text(path) .. "\n"):gmatch("([^\n]*)\n") do
    number = number + 1
    local place, key, value =
      ("%s:%d"):format(path, number), line:match("^#%s*([%w_]+)%s*=%s*([%w_]+)")
    -- A spreadsheet's "#N/A" at the start of a row is no comment.
    local is_comment = line:find("^#") and not (header and line:find("^#[^%s,]+,"))
    if key then
      settings[key] = value
    elseif not is_comment and line:find("[^%s,]") then
      rows[#rows + 1] = header and parse_row(place, line, header)
      header = header or parse_header(place, line)
    end
  end
  local warmup = warmup_rows(path, settings)
  if #rows <= warmup then
    check.fail("sgbl.load", "%s: there are no draws after warm-up", path)
  end
  return { header = header, values = array.matrix(rows):slice(warmup + 1), settings = settings }
end

---The file itself, or else its numbered chains. Their count comes from the first, if it tells,
---since files of an earlier run with more chains may lie beside them.
---@param path string
---@return table[]
local function read_chains(path)
  local is_numbered = fs.exists(chain_path(path, 1))
  if is_numbered and fs.exists(path) then
    check.fail(
      "sgbl.load",
      'both "%s" and "%s" exist; remove the one from another run',
      path,
      chain_path(path, 1)
    )
  elseif not is_numbered then
    return { read_chain(path) }
  end
  local chains = { read_chain(chain_path(path, 1)) }
  local stated = tonumber(chains[1].settings.num_chains) or 1
  while #chains < stated or stated == 1 and fs.exists(chain_path(path, #chains + 1)) do
    local next_path = chain_path(path, #chains + 1)
    chains[#chains + 1] = read_chain(next_path)
    if table.concat(chains[#chains].header, ",") ~= table.concat(chains[1].header, ",") then
      check.fail("sgbl.load", "%s: its columns are not those of the first chain", next_path)
    end
  end
  return chains
end

---@param name string such as "L.2.1"
---@return string such as "L[2,1]"
function stan_csv.our_name(name)
  local base, indices = name:match("^([^.]+)%.([%d.]+)$")
  return base and ("%s[%s]"):format(base, (indices:gsub("%.", ","))) or name
end

---@param header string[]
---@return string[] names as sgbl has them
---@return string[] quantities
---@return string[] statistics
local function sort_header(header)
  local names, quantities, statistics = {}, {}, {}
  for column, name in ipairs(header) do
    local statistic = name:match("^(.*)__$")
    names[column] = stan_csv.our_name(name)
    if name ~= STAN_NAMES.weight then
      table.insert(statistic and statistics or quantities, names[column])
    end
  end
  return names, quantities, statistics
end

---@param chains table[]
---@return sgbl.Draws
local function draws_of(chains)
  local matrices, parts = {}, { lengths = {}, names = {} }
  for index, chain in ipairs(chains) do
    matrices[index], parts.lengths[index] = chain.values, chain.values.rows
  end
  local names, quantities, statistics = sort_header(chains[1].header)
  local all = array.concat(matrices):set_labels({ names = names })
  for index, column in ipairs(blocks.order(quantities)) do
    parts.names[index] = quantities[column]
  end
  parts.values = all:columns(parts.names)
  parts.weights = #names > #quantities + #statistics
      and all:column(STAN_NAMES.weight):set_labels({})
    or nil
  local noted = #statistics > 0 and all:columns(statistics) or nil
  for index, name in ipairs(statistics) do
    statistics[index] = OUR_NAMES[name] or name:sub(1, -3)
    if name == STAN_NAMES.divergent then
      parts.divergences = all:column(name):count_nonzero()
    end
  end
  parts.statistics = noted and noted:set_labels({ names = statistics })
  return new_draws("sgbl.load", parts)
end

---@param path string
---@return sgbl.Draws
function stan_csv.load(path)
  return blame("sgbl.load", path, "draws", draws_of, read_chains(path))
end

return stan_csv
