---The methods that every model has, whatever computes its density.
local check = require("sgbl.check")
local native = require("sgbl.native.model")
local seeds = require("sgbl.seeds")

---A named part of a flat vector: a scalar (rank 0), a vector (1) or a matrix stored by row (2).
---@class sgbl.Block
---@field name string
---@field rank integer
---@field rows integer
---@field cols integer
---@field offset? integer values that come before it

---@class sgbl.Model
---@field dimension integer length of the flat, unconstrained vector x
---@field rows integer rows of data; 0 if the likelihood cannot be split
---@field names string[] one for each value of x
---@field output_names string[] one for each constrained or generated value
---@field blocks sgbl.Block[] the parts of x
---@field output_blocks sgbl.Block[] the constrained parameters, then the generated values
---@field storage "double"|"float"
---@field needs_main_thread boolean whether it calls Lua, so that its chains run one by one
---@field handle userdata
---@field package kind sgbl.ModelKind
local Model = { __name = "sgbl.Model" }

---What a kind of model adds to its handle.
---@class sgbl.ModelKind
---@field label string such as "logistic regression"
---@field unconstrain? fun(values: table): table the unconstrained values, by name
---@field methods? table<string, function>
---@field init_radius? number

local class = {}

local is_model = check.instance_of(Model)

---The names of a large model are many, so they are made on first use.
---@param key any
---@return any
function Model:__index(key)
  if key == "names" or key == "output_names" then
    self[key] = native.names(self, key == "output_names")
    return self[key]
  end
  local methods = rawget(self, "kind").methods
  return Model[key] or methods and methods[key]
end

---@return string
function Model:__tostring()
  local parts = {}
  for i, block in ipairs(self.output_blocks) do
    local sizes = { "", ("[%d]"):format(block.rows), ("[%d,%d]"):format(block.rows, block.cols) }
    parts[i] = block.name .. sizes[block.rank + 1]
  end
  local rows = self.rows > 0 and (", %d rows"):format(self.rows) or ""
  local text = "sgbl.Model (%s): %s; dimension %d%s"
  return text:format(self.kind.label, table.concat(parts, ", "), self.dimension, rows)
end

---The log prior at x, with the log Jacobian of the constraints, and its gradient.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(model:log_prior(model:init({ seed = 1 })))
---```
---@param x sgbl.Array flat and unconstrained
---@return number value
---@return sgbl.Array gradient
function Model:log_prior(x)
  return native.log_prior(self, x)
end

---The plain sum of the log likelihood over some rows, and its gradient.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(model:log_likelihood(model:init({ seed = 1 }), { 2 }))
---```
---@param x sgbl.Array flat and unconstrained
---@param rows? sgbl.Array|integer[] row numbers (default all)
---@return number value
---@return sgbl.Array gradient
function Model:log_likelihood(x, rows)
  return native.log_likelihood(self, x, rows)
end

---The log prior plus N/n times the log likelihood of n rows out of N, and its gradient.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---local value, gradient = model:log_density(model:init({ seed = 1 }))
---```
---@param x sgbl.Array flat and unconstrained
---@param rows? sgbl.Array|integer[] row numbers (default all)
---@return number value
---@return sgbl.Array gradient
function Model:log_density(x, rows)
  return native.log_density(self, x, rows)
end

---The constrained parameters and the generated values at x, by name.
---```lua
---local model = sgbl.model({ parameters = { sigma = sgbl.positive() } })
---print(model:constrain({ 0 }).sigma)
---```
---@param x sgbl.Array flat and unconstrained
---@return table<string, number|sgbl.Array>
function Model:constrain(x)
  return native.constrain(self, x)
end

---Views of the parts of x by name, still unconstrained. A scalar is a vector of one value.
---```lua
---local model = sgbl.model({ parameters = { W = sgbl.real(2, 3) } })
---print(model:unpack(model:init({ seed = 1 })).W)
---```
---@param x sgbl.Array
---@return table<string, sgbl.Array>
function Model:unpack(x)
  return native.unpack(self, x)
end

---@class sgbl.InitOptions
---@field seed? sgbl.Seed
---@field radius? number each value is uniform within this of 0 (default 2)

local INIT_OPTIONS = { seed = { check.seed }, radius = { check.nonnegative, default = 2 } }
local INIT_ATTEMPTS = 100

---A random x at which the log density and its gradient are finite. If there is none in 100 tries,
---the error names the parameter or row at fault.
---```lua
---local model = sgbl.model({ parameters = { mu = sgbl.real(3) } })
---print(model:init({ seed = 1 }))
---```
---@param options? sgbl.InitOptions
---@return sgbl.Array x
function Model:init(options)
  check.argument("Model:init", "self", self, is_model)
  local checked = check.options("Model:init", options, INIT_OPTIONS)
  local seed = seeds.resolve("Model:init", checked.seed)
  local fault
  for attempt = 1, INIT_ATTEMPTS do
    -- Later tries come closer to 0, where unscaled predictors do not overflow.
    local x = native.random_point(self, seed, attempt, checked.radius * 0.9 ^ (attempt - 1))
    local found = native.find_fault(self, x)
    if not found then
      return x
    end
    fault = fault or found
  end
  return check.fail("Model:init", "no usable start in %d tries: %s", INIT_ATTEMPTS, fault)
end

---@param handle userdata
---@param kind sgbl.ModelKind
---@return sgbl.Model
function class.wrap(handle, kind)
  local model = native.describe(handle)
  model.handle, model.kind = handle, kind
  return setmetatable(model, Model)
end

---The rule for an argument that is a model.
class.rule = is_model

return class
