---`sgbl.model` and the declarations of its parameters.
local callback = require("sgbl.native.callback_model")
local check = require("sgbl.check")
local class = require("sgbl.model.class")

local sgbl = {}

local OPTIONS = {
  log_density = { check.callback, required = true },
  dimension = { check.count, required = true },
}

---@param options table
---@return sgbl.Model
function sgbl.model(options)
  options = check.options("sgbl.model", options, OPTIONS)
  local blocks = { { name = "x", rank = 1, rows = options.dimension } }
  local handle = callback.model({ log_likelihood = options.log_density }, blocks)
  return class.wrap(handle, { label = "hand-written gradient" })
end

return sgbl
