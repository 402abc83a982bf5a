---Reads an option that chooses a method: "sgd", `{ "sgd", momentum = 0.9 }` or
---`{ method = "sgd", momentum = 0.9 }`.
local check = require("sgbl.check")
local join = require("sgbl.base.join")

---@param caller string
---@param option string its name
---@param given any
---@return any method nil if none is named
---@return table settings a copy of the rest
return function(caller, option, given)
  local settings = type(given) == "table" and join(given) or { given }
  if settings[1] ~= nil and settings.method ~= nil then
    check.fail(caller, 'option "%s" names its method twice', option)
  end
  local method = settings[1] or settings.method
  settings[1], settings.method = nil, nil
  return method, settings
end
