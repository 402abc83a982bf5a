---Writes draws as CmdStan does, with all that CmdStanPy and ArviZ look for.
local array = require("sgbl.array")
local check = require("sgbl.check")
local checksum = require("sgbl.native.checksum")
local comments = require("sgbl.draws.stan_csv.comments")
local errors = require("sgbl.errors")
local fs = require("sgbl.native.fs")
local log = require("sgbl.log")
local names = require("sgbl.draws.stan_csv.names")
local native = require("sgbl.native.stan_csv")

---Only sgbl starts a file so: Stan starts with its version. CmdStanPy refuses a num_warmup of 0.
local OPENING = [[
# method = sample
# num_samples = %d
# num_warmup = %d
# save_warmup = 0
# thin = 1
# num_chains = %d
# id = %d
]]
local OPENING_PATTERN = "^" .. OPENING:gsub("%%d", "(%%d+)")
local _, OPENING_LINES = OPENING:gsub("\n", "")

---The checksum tells the chains of one save from those of another. Draws keep no mass matrix or
---max_depth, but CmdStanPy counts divergences only in a file that has both.
local SETTINGS = [[
# model = sgbl_%08x
# algorithm = %s
# metric = diag_e
# max_depth = 10
]]
local ADAPTATION = [[
# Adaptation terminated
# Step size = %.17g
# Diagonal elements of inverse mass matrix:
# nan
]]
local NOTES = { "warnings", "is_diagnosed", "method", "correction", "pareto_k", "bias" }
local CLOSING = "#  Elapsed Time: not recorded\n# \n"

---@param draws sgbl.Draws
---@return string header
---@return sgbl.Array rows
---@return string[]? own_names of the values' columns, if the header does not tell them
local function table_of(draws)
  local header, parts = {}, { draws.statistics }
  for index, name in ipairs(draws.statistics and draws.statistics.names or {}) do
    header[index] = names.STATISTICS[name] or names.legal(name) .. "__"
  end
  if not ("," .. table.concat(header, ",")):find(",lp__") then
    table.insert(header, 1, names.STATISTICS.log_density)
    table.insert(parts, 1, array.zeros(draws.count, 1))
  end
  if draws.weights then
    header[#header + 1], parts[#parts + 1] = names.WEIGHT, draws.weights:as_column()
  end
  local order, theirs = names.theirs(draws.names)
  local ours, is_renamed = {}, false
  for place, column in ipairs(order) do
    header[#header + 1], ours[place] = theirs[place], draws.names[column]
    is_renamed = is_renamed or names.ours(theirs[place]) ~= ours[place]
  end
  parts[#parts + 1] = draws:matrix():columns(order)
  return table.concat(header, ","),
    array.concat(parts, { over = "columns" }),
    is_renamed and ours or nil
end

---Whether sgbl wrote the file as that chain of several, or with no `chain` as the only one.
---@param path string
---@param chain? integer
---@return boolean
local function is_earlier_save(path, chain)
  if not fs.exists(path) or fs.is_directory(path) then
    return false
  end
  local opening = ""
  -- Any bytes are Latin-1, so another's file in another encoding is no error.
  native.read({ path = path, encoding = "latin1" }, function(line, number)
    opening = opening .. line .. "\n"
    return number < OPENING_LINES and line:find("^#") ~= nil
  end)
  local _, _, count, id = opening:match(OPENING_PATTERN)
  return tonumber(id) == (chain or 1) and (count == "1") == (chain == nil)
end

---The files of an earlier save under this name that the new one will not replace.
---@param path string
---@param chains integer
---@return string[]
local function stale_files(path, chains)
  local stale = { chains > 1 and is_earlier_save(path) and path or nil }
  local folder = path:match("^.*/") or ""
  for _, file in ipairs(fs.is_directory(folder .. ".") and fs.list(folder .. ".") or {}) do
    local chain, other = math.tointeger(tonumber(file:match(".*_(%d+)"))), folder .. file
    if chain and chain > 0 and other == names.chain_path(path, chain) then
      local is_replaced, is_ours = chains > 1 and chain <= chains, is_earlier_save(other, chain)
      if is_replaced and not is_ours then
        local problem = "chain %d would replace %s, which no earlier save to %s wrote; "
          .. "remove it or choose another name"
        check.fail("sgbl.save", problem, chain, other, path)
      end
      stale[#stale + 1] = is_ours and not is_replaced and other or nil
    end
  end
  return stale
end

---@param row sgbl.Array
---@return string
local function line_of(row)
  local cells = row:totable()
  for column, value in ipairs(cells) do
    cells[column] = value == value and ("%.17g"):format(value) or "nan"
  end
  return table.concat(cells, ",") .. "\n"
end

---@param draws sgbl.Draws
---@return string
local function comments_on(draws)
  local text = draws.fitted_on and comments.encode("fitted_on", draws.fitted_on) or ""
  if not (draws.correction or draws.warnings[1]) then
    return text
  end
  local parts, notes = require("sgbl.draws.class").contents(draws), {}
  for _, name in ipairs(NOTES) do
    notes[name] = parts[name]
  end
  return text .. comments.encode("notes", notes)
end

---@param path string
---@param draws sgbl.Draws
return function(path, draws)
  local header, rows, own_names = table_of(draws)
  local stale = stale_files(path, draws.chains)
  if draws.combination then
    log.info(
      "%s: Stan CSV holds only the draws; .npz also keeps .combination and .shard_draws",
      path
    )
  end
  local is_nuts = header:find("^lp__,accept_stat__,stepsize__,treedepth__,")
  local settings = SETTINGS:format(checksum(rows), is_nuts and "hmc" or "fixed_param")
  local closing = CLOSING
    .. comments_on(draws)
    .. (own_names and comments.encode("names", own_names) or "")
  local done = 0
  for chain, length in ipairs(draws.lengths) do
    local lines = { OPENING:format(length, 1, draws.chains, chain), settings, header, "\n" }
    if is_nuts and length > 0 then
      table.insert(lines, ADAPTATION:format(draws.statistics:column("step_size")[done + 1]))
    end
    for row = done + 1, done + length do
      lines[#lines + 1] = line_of(rows[row])
    end
    local file = draws.chains == 1 and path or names.chain_path(path, chain)
    fs.write_atomically(file, table.concat(lines) .. closing)
    done = done + length
  end
  for _, file in ipairs(stale) do
    local is_removed, problem = os.remove(file)
    if not is_removed then
      errors.raise("io", "sgbl.save", "cannot remove the chain of an earlier save: %s", problem)
    end
  end
end
