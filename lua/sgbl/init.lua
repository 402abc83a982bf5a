---The table `sgbl`. Arrays are ready at once; every other module loads on first use.
local runtime = require("sgbl.native.runtime")

---@class sgbl
---@field version string such as "0.1.0"
local sgbl = { version = runtime.version, threads = runtime.threads, clock = runtime.clock }

---Names that stand for a whole module: `sgbl.plot` is `require("sgbl.plot")`.
local MODULES = {
  "cluster",
  "combine",
  "datasets",
  "dbm",
  "dbn",
  "dist",
  "distributed",
  "family",
  "fs",
  "mcmc",
  "messages",
  "models",
  "optim",
  "parallel",
  "plot",
  "rbm",
  "sequences",
  "variational",
}

---Names that stand for one function of a module.
local FUNCTIONS = {
  ["sgbl.array.axes"] = { "full", "stack" },
  ["sgbl.batches"] = { "batches" },
  ["sgbl.calibrate"] = { "calibrate" },
  ["sgbl.checking.compare"] = { "compare" },
  ["sgbl.coding"] = { "coding" },
  ["sgbl.corpus"] = { "corpus" },
  ["sgbl.draws"] = { "draws" },
  ["sgbl.error_info"] = { "error_info" },
  ["sgbl.files"] = { "load", "save", "file_rows" },
  ["sgbl.find_mode"] = { "find_mode" },
  ["sgbl.flow"] = { "branch", "repeat_while", "scan" },
  ["sgbl.flow.ode"] = { "ode" },
  ["sgbl.groups"] = {
    "group_codes",
    "ungroup",
    "split",
    "pad",
    "sum_by",
    "mean_by",
    "logsumexp_by",
  },
  ["sgbl.help"] = { "help", "apropos" },
  ["sgbl.loop"] = { "loop" },
  ["sgbl.model"] = {
    "model",
    "real",
    "positive",
    "bounded",
    "array_of",
    "ordered",
    "positive_ordered",
    "sum_to_zero",
    "simplex",
    "correlation_cholesky",
    "correlation_matrix",
    "covariance_matrix",
  },
  ["sgbl.progress"] = { "progress" },
  ["sgbl.ratings"] = { "ratings" },
  ["sgbl.rng"] = { "rng" },
  ["sgbl.sample"] = { "sample" },
  ["sgbl.stan"] = { "stan" },
  ["sgbl.scripting"] = { "fingerprint", "is_array", "merge", "uninterrupted" },
}

---@type table<string, fun(): any>
local loaders = {}
for _, name in ipairs(MODULES) do
  loaders[name] = function()
    return (require("sgbl." .. name))
  end
end
for module, names in pairs(FUNCTIONS) do
  for _, name in ipairs(names) do
    loaders[name] = function()
      return require(module)[name]
    end
  end
end

for name, value in pairs(require("sgbl.array")) do
  sgbl[name] = value
end

local lazy = {}

---@param name string
---@return any
function lazy:__index(name)
  local value = loaders[name] and loaders[name]()
  if value ~= nil then
    self[name] = value
  end
  return value
end

---Loads everything, so that listing and completion see every name.
---@return function, table
function lazy:__pairs()
  for name in pairs(loaders) do
    lazy.__index(self, name)
  end
  return next, self
end

return setmetatable(sgbl, lazy)
