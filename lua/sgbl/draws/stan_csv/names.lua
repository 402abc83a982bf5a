---What Stan calls its columns, and the files of its chains.
local blocks = require("sgbl.draws.blocks")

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

---@param name string of a variable, such as "b_x:Solar.R"
---@return string that Stan allows, such as "b_x_Solar_R"
function names.legal(name)
  if name:gsub(":%d+", ""):find("^%a[%w_]*$") and not name:find("__$") then -- as a tuple's part is
    return name
  end
  name = name:gsub("[^%w_]", "_"):gsub("%f[_]_+$", "")
  return name:find("^%a") and name or "x" .. name
end

---An index that is a text becomes its number.
---@param list string[] ours
---@return integer[] order of those in a file
---@return string[] header in that order
function names.theirs(list)
  local all, by_name = blocks.of(list, true)
  local order, header, is_taken = {}, {}, {}
  for _, block in ipairs(all) do
    local stem = names.legal(block.name)
    local variable, number = stem, 1
    while stem ~= block.name and (by_name[variable] or is_taken[variable]) do
      number = number + 1
      variable = stem .. "_" .. number
    end
    is_taken[variable] = true
    for _, column in ipairs(block.columns) do
      order[#order + 1] = column
      header[#order] = table.concat({ variable, table.unpack(block.indices[column]) }, ".")
    end
  end
  return order, header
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
