---What other libraries call things.
local check = require("sgbl.check")

local counterparts = {}

---Functions and constants.
---@type table<string, string>
counterparts.names = {
  False = "false",
  None = "nil",
  True = "true",
  arange = "sgbl.range(n)",
  array = "sgbl.vector{ 1, 2 } or sgbl.matrix{ { 1, 2 }, { 3, 4 } }",
  hist = "sgbl.plot.histogram(x)",
  hstack = 'sgbl.concat({ A, B }, { over = "columns" })',
  imshow = "sgbl.plot.heatmap(A) or sgbl.plot.images(A)",
  len = "#x",
  np = "sgbl, which has the arrays",
  pd = "sgbl.load(path), which gives a matrix with names and levels",
  rand = "sgbl.rng(seed):uniform(rows, cols)",
  randn = "sgbl.rng(seed):normal(rows, cols)",
  random = "sgbl.rng(seed)",
  read_csv = "sgbl.load(path)",
  str = "tostring(x)",
  vstack = "sgbl.concat{ A, B }",
}

---Those that are also members of NumPy's arrays or of pandas' tables.
local OF_ARRAYS = {
  T = "A:t()",
  astype = 'A:to("float")',
  clip = "A:clamp(low, high)",
  corr = "A:correlation()",
  cov = "A:covariance()",
  describe = "A:summary()",
  det = "A:log_det()",
  dtype = "A.storage",
  head = "A:slice(1, 5)",
  inv = "A:inverse()",
  lstsq = "A:least_squares(b)",
  ndim = "A.rank",
  size = "A.shape",
  std = "A:sd()",
  tail = "A:slice(-5)",
  tolist = "A:totable()",
  transpose = "A:t()",
}
for name, advice in pairs(OF_ARRAYS) do
  counterparts.names[name] = advice
end

---What stands for `.shape`, by the type.
local SHAPES = {
  ["sgbl.Corpus"] = "corpus.rows and corpus.cols",
  ["sgbl.Dataset"] = "data.train.shape",
  ["sgbl.Draws"] = "draws.chains, draws.count or draws:matrix().shape",
  ["sgbl.Model"] = "model.rows or model.dimension",
  ["sgbl.Rbm"] = "rbm.weights.shape",
}

---@param object any
---@param key string a field that it lacks
---@return string? advice
function counterparts.for_member(object, key)
  if not check.is_array(object) then
    return key == "shape" and SHAPES[check.describe(object)] or nil
  end
  for _, name in ipairs(object.names or {}) do
    if name == key then
      return ("A:column(%q)"):format(key)
    end
  end
  return OF_ARRAYS[key]
end

return counterparts
