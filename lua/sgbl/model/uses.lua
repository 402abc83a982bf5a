---Runs a model's likelihood on plain arrays, and lists the laws that it applies.
local Distribution = require("sgbl.native.laws").metatable
local check = require("sgbl.check")
local fitted = require("sgbl.array.fitted")
local native = require("sgbl.native.model")
local parameters = require("sgbl.model.parameters")
local plain = require("sgbl.model.plain")
local record = require("sgbl.model.record")
local trace = require("sgbl.trace")

---@class (private) sgbl.LawUse
---@field law any a distribution, or a Stan program's table that stands for one
---@field method string
---@field outcome any
---@field high? any the second argument of `log_censored`
---@field value any
---@field name? string of the outcome
---@field rows? sgbl.Array those that it is of, if it is known to have only some
---@field statement? table the same for all the turns of a loop

local METHODS = { "log_pdf", "log_cdf", "log_survival", "log_censored" }

---@param uses sgbl.LawUse[] filled until the result is closed
---@param names table<any, string> of the columns
---@return table closer
local function watch(uses, names)
  local originals = {}
  for _, method in ipairs(METHODS) do
    originals[method] = Distribution[method]
    Distribution[method] = function(law, outcome, high)
      local use = { law = law, method = method, outcome = outcome, high = high }
      use.value, use.name = originals[method](law, outcome, high), names[outcome]
      uses[#uses + 1] = use
      return use.value
    end
  end
  return setmetatable({}, {
    __close = function()
      for method, original in pairs(originals) do
        Distribution[method] = original
      end
    end,
  })
end

---@param definition sgbl.ModelDefinition
---@param model sgbl.Model
---@param x sgbl.Array
---@param rows? sgbl.Array
---@return sgbl.LawUse[]
return function(definition, model, x, rows)
  local all, values, data, names, uses = native.constrain(model, x), {}, {}, {}, {}
  for _, block in ipairs(definition.blocks) do
    values[block.name] = all[block.name]
  end
  values = definition.reporting and definition.reporting.restore(values) or values
  for name, column in pairs(record.data_rows(definition, definition.data and rows) or {}) do
    data[name] = check.is_array(column) and column.storage == "float" and column:to("double")
      or column
    names[data[name]] = name
  end
  local _ <close> = fitted.use(definition.fitted_on, true)
  local _ <close> = trace.open("sgbl.model", 0) -- so that laws allow missing values
  local _ <close> = watch(uses, names)
  plain.call(
    definition.log_likelihood,
    parameters.strict(values, "parameter"),
    parameters.strict(data, "column")
  )
  return uses
end
