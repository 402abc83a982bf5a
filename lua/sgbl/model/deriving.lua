---The kinds and the priors of models that are made from another.
local check = require("sgbl.check")
local join = require("sgbl.base.join")
local native = require("sgbl.native.derived")

local deriving = {}

---A derived model is of its base's kind, and the kind's own methods work on the base, unless
---it has `methods_take_derived`.
---@param model sgbl.Model
---@return sgbl.ModelKind
function deriving.kind_from(model)
  if model.kind.base then
    return model.kind
  end
  local kind = { base = model, label = "from " .. model.kind.label, methods = {} }
  for name, method in pairs(model.kind.methods or {}) do
    kind.methods[name] = model.kind.methods_take_derived and method
      or function(_, ...)
        return method(model, ...)
      end
  end
  if (model.kind.fitted_on or {}).formula then
    kind.fitted_on = join(model.kind.fitted_on, { is_derived = true })
  end
  return setmetatable(kind, { __index = model.kind })
end

---@param values any
---@return any
local function as_array(values)
  return type(values) == "number" and { values } or values
end

---@param name "with_prior"|"with_prior_times"
---@param model sgbl.Model
---@param member any
---@return userdata handle
function deriving.with_member(name, model, member)
  local caller = "Model:" .. name
  local is_member = require("sgbl.family.store").is_member.accepts(member)
  if is_member and member.family ~= "normal" then
    local family_prior = require("sgbl.model.family_prior")
    family_prior.check_fit(caller, model, member)
    local factor = family_prior.factor(model.dimension, member)
    local handle, cause = native.with_factor(model, factor, name == "with_prior_times")
    if not handle then
      check.fail(caller, "%s", cause)
    end
    return handle
  end
  local natural = is_member and member:natural() or member
  if type(natural) ~= "table" or natural.precision == nil or natural.shift == nil then
    local expected = "a member of sgbl.family, or a normal's `precision` and `shift`"
    check.fail(caller, "expected %s, got %s", expected, check.describe(member))
  end
  return native[name](model, as_array(natural.precision), as_array(natural.shift))
end

return deriving
