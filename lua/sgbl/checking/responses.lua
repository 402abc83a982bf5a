---Cuts and joins responses. Their vectors are left out where they hold only their default.
local array = require("sgbl.array")
local full = require("sgbl.array.axes").full
local join = require("sgbl.base.join")

local responses = {}

local DEFAULTS = { weights = 1, offsets = 0, censored = 0 }
local VECTORS = { "values", "weights", "offsets", "censored", "low", "high" }

---@param response sgbl.Response changed in place
---@return sgbl.Response
function responses.trim(response)
  for field, default in pairs(DEFAULTS) do
    local own = response[field]
    response[field] = own and not (own - default):abs():le(1e-9):all() and own or nil
  end
  if not response.censored then
    response.low, response.high = nil, nil
  end
  return response
end

---@generic T: table
---@param response T
---@param rows sgbl.Array
---@return T
function responses.take(response, rows)
  local part = join(response)
  for _, field in ipairs(VECTORS) do
    part[field] = response[field] and response[field]:take(rows)
  end
  return part
end

---@param list sgbl.Response[] of consecutive rows
---@return sgbl.Response
function responses.join(list)
  if #list == 1 then
    return list[1]
  end
  local whole = join(list[1])
  for _, field in ipairs(VECTORS) do
    local parts, is_needed = {}, false
    for _, part in ipairs(list) do
      is_needed = is_needed or part[field] ~= nil
    end
    for index, part in ipairs(is_needed and list or {}) do
      parts[index] = part[field]
        or DEFAULTS[field] and full({ #part.values }, DEFAULTS[field])
        or part.values
    end
    whole[field] = is_needed and array.concat(parts) or nil
  end
  for _, part in ipairs(list) do
    whole.can_replicate = whole.can_replicate and part.can_replicate
  end
  return whole
end

return responses
