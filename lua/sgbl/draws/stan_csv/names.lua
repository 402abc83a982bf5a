---What Stan calls its columns, and the files of its chains.
local names = {}

names.STATISTICS = {
  log_density = "lp__",
  acceptance = "accept_stat__",
  step_size = "stepsize__",
  tree_depth = "treedepth__",
  leapfrog_steps = "n_leapfrog__",
  divergent = "divergent__",
  energy = "energy__",
}
names.WEIGHT = "weight__"

---@param name string such as "L.2.1"
---@return string such as "L[2,1]"
function names.ours(name)
  local base, indices = name:match("^([^.]+)%.([%d.]+)$")
  return base and ("%s[%s]"):format(base, (indices:gsub("%.", ","))) or name
end

---@param path string such as "fit.csv.gz"
---@param chain integer
---@return string such as "fit_2.csv.gz"
function names.chain_path(path, chain)
  local unzipped = path:gsub("%.gz$", "")
  local stem = unzipped:match("^(.*[^/])%.[^./]*$") or unzipped
  return ("%s_%d%s"):format(stem, chain, path:sub(#stem + 1))
end

return names
