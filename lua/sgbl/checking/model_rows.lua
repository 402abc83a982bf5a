---The rows of a model that is in memory.
local array = require("sgbl.array")
local class = require("sgbl.model.class")
local derived = require("sgbl.native.derived")
local join = require("sgbl.base.join")
local native = require("sgbl.native.pointwise")
local new_rng = require("sgbl.rng").rng
local outcomes = require("sgbl.checking.outcomes")
local responses = require("sgbl.checking.responses")
local seeds = require("sgbl.seeds")

---Where the rows of some draws come from. Points are unconstrained, one in each row of a matrix,
---and `probes` are three of them. The results of `response` and `replicates` are nil if no law is
---known.
---@class (private) sgbl.RowSource
---@field count integer
---@field model? sgbl.Model with the right parameters
---@field whole? sgbl.Model with these very rows
---@field power number of the likelihood
---@field terms fun(self, points: sgbl.Array, rows: sgbl.Array): sgbl.Array
---@field log_densities fun(self, points: sgbl.Array): sgbl.Array of the posterior
---@field response fun(self, probes: sgbl.Array, rows: sgbl.Array): sgbl.Response?
---@field replicates fun(self, probes: any, points: any, rows: any, seed: sgbl.Seed): sgbl.Array?
---@field without fun(self, rows: sgbl.Array): any, table? a model or nil, and options to sample it
---@field column fun(self, name: string): any

---@class (private) sgbl.ModelRows: sgbl.RowSource
---@field caller string
---@field model sgbl.Model
---@field base sgbl.Model
---@field base_rows? sgbl.Array
---@field handle? userdata
---@field ignores_rows? boolean
---@field of_all? sgbl.Outcomes|false kept if the model cannot run on some rows
local ModelRows = {}
ModelRows.__index = ModelRows

local ROWS_AT_ONCE = 1 << 13

---@param rows sgbl.Array
---@return sgbl.Array
function ModelRows:in_base(rows)
  return self.base_rows and self.base_rows:take(rows) or rows
end

---@param points sgbl.Array
---@param base_rows sgbl.Array
---@return sgbl.Array
function ModelRows:base_terms(points, base_rows)
  self.handle = self.handle or native.terms(self.model)
  local terms, shift =
    native.at(self.handle, points, base_rows), class.kind_of(self.model).row_constant
  return shift and terms + shift or terms
end

---@param points sgbl.Array
---@return sgbl.Array
function ModelRows:log_densities(points)
  local shift = class.kind_of(self.model).row_constant or 0
  return require("sgbl.native.importance").log_densities(self.model, points) + shift * self.count
end

---@param points sgbl.Array
---@param rows sgbl.Array
---@return sgbl.Array
function ModelRows:terms(points, rows)
  local terms = self:base_terms(points, self:in_base(rows))
  return self.power == 1 and terms or terms * self.power
end

---@return integer
function ModelRows:base_count()
  return self.base_rows and self.base.rows or self.count
end

---@param probes sgbl.Array
---@param rows sgbl.Array
---@return sgbl.Outcomes?
---@return sgbl.Array? places of the rows among its own, unless they are all
function ModelRows:outcomes(probes, rows)
  local function find(some, given)
    return outcomes.find(self.base, given, probes, self:base_terms(probes, some))
  end
  rows = self:in_base(rows)
  if not class.kind_of(self.base).uses_at then
    return nil
  elseif not self.ignores_rows then
    return find(rows, rows)
  elseif self.of_all == nil then
    self.of_all = find(array.range(self:base_count())) or false
  end
  return self.of_all or nil, rows
end

---@param regression table of the model's kind
---@param values sgbl.Array
---@return sgbl.Response
local function of_regression(regression, values)
  local target, name = regression.coding.target, regression.name
  local is_class = name == "logistic_regression" or name == "softmax_regression"
  return {
    name = target and target.names[1] or "y",
    values = values,
    levels = target and target.levels[target.names[1]],
    first_code = name == "logistic_regression" and 0 or 1,
    is_discrete = is_class or name == "poisson_regression",
    is_class = is_class,
    can_replicate = true,
  }
end

---@param probes sgbl.Array
---@param rows sgbl.Array
---@return sgbl.Response?
function ModelRows:response(probes, rows)
  local kind, observed = class.kind_of(self.model), native.of_regression(self.model)
  if observed then
    local values = native.at(observed, probes:slice(1, 1), self:in_base(rows))
    return of_regression(kind.regression, values:flatten())
  end
  local parts = {}
  for first = 1, #rows, ROWS_AT_ONCE do
    local found, places =
      self:outcomes(probes, rows:slice(first, math.min(#rows, first + ROWS_AT_ONCE - 1)))
    if not found then
      return nil
    end
    local own = places and responses.take(found.response, places) or found.response
    parts[#parts + 1] = responses.trim(own)
    if #rows > ROWS_AT_ONCE then
      collectgarbage()
    end
  end
  local response = join(responses.join(parts), kind.response or {})
  if response.levels and #response.levels == 2 and response.values:min() == 0 then
    response.first_code = 0
  end
  return response
end

---@param probes sgbl.Array
---@param points sgbl.Array
---@param rows sgbl.Array
---@param seed sgbl.Seed
---@return sgbl.Array?
function ModelRows:replicates(probes, points, rows, seed)
  local _, of_family = native.of_regression(self.model)
  if of_family then
    return native.at(of_family, points, self:in_base(rows), seed)
  end
  local found, places = self:outcomes(probes, rows)
  if not (found and found.response.can_replicate) then
    return nil
  end
  local replicates = array.zeros(points.rows, #rows * found.response.values.cols)
  for point = 1, points.rows do
    local rng = new_rng(seeds.child(seed, "replicates", point))
    local all = outcomes.replicate(found, points[point], rng)
    replicates[point] = (places and all:take(places) or all):flatten()
  end
  return replicates
end

---A traced model keeps its groups, and with them its quicker samplers.
---@param rows sgbl.Array
---@return sgbl.Model
function ModelRows:without(rows)
  local model, handle = self.model, native.without(self.model, rows)
  local kind = require("sgbl.model.deriving").kind_from(model)
  if handle then
    return class.wrap(handle, { label = kind.label })
  elseif #rows == self.count then
    return model:with_likelihood_power(0)
  end
  local is_kept = array.ones(self.count)
  is_kept[rows] = 0
  return class.wrap(derived.shard(model, is_kept:find()), kind)
end

---@param name string
---@return any
function ModelRows:column(name)
  local column = class.kind_of(self.model).column
  local values = column and column(name)
  return values and self.base_rows and array.array(values):take(self.base_rows) or values
end

local model_rows = { class = ModelRows }

---@param caller string
---@param model sgbl.Model
---@return sgbl.ModelRows
function model_rows.new(caller, model)
  local kind = class.kind_of(model)
  model = not kind.base and kind.with_whole_rows and kind.with_whole_rows(model) or model
  local self = { caller = caller, model = model, whole = model, count = model.rows }
  self.base, self.ignores_rows = kind.base or model, kind.ignores_rows
  self.power, self.base_rows = native.origin(model)
  return setmetatable(self, ModelRows)
end

return model_rows
