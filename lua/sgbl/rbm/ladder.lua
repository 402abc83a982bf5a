---The ladder: earlier models of a fit, which lead from independent units to the RBM without an
---abrupt change. It only guides annealing, so a poor one costs time and never biases a result.
local check = require("sgbl.check")
local checksum = require("sgbl.native.checksum")
local deep_copy = require("sgbl.base.deep_copy")
local join = require("sgbl.base.join")
local model = require("sgbl.rbm.model")

local ladder = {}

---@class sgbl.RbmRung: sgbl.RbmParameters
---@field visible_sd? sgbl.Array

---@class sgbl.RbmLadder
---@field rungs sgbl.RbmRung[] from the earliest on
---@field checksum string of the parameters that it leads to

local MOST_RUNGS = 40

---@param own sgbl.RbmModel
---@return string
local function checksum_of(own)
  local parts = {}
  for index, name in ipairs(model.parameter_names(own)) do
    parts[index] = ("%08x"):format(checksum(own.parameters[name]))
  end
  return table.concat(parts) .. (own.visible_sd and ("%08x"):format(checksum(own.visible_sd)) or "")
end

---The model's ladder. Its arrays are live, so a change to them can only be noticed here.
---@param own sgbl.RbmModel
---@return sgbl.RbmLadder?
function ladder.of(own)
  if own.ladder and own.ladder.checksum ~= checksum_of(own) then
    own.ladder = nil
  end
  return own.ladder
end

---@param own sgbl.RbmModel
---@param rungs? sgbl.RbmRung[] which nothing may write to afterward
function ladder.attach(own, rungs)
  own.ladder = rungs and { rungs = { table.unpack(rungs) }, checksum = checksum_of(own) }
end

---The model's own, live arrays as a rung.
---@param own sgbl.RbmModel
---@return sgbl.RbmRung
function ladder.view(own)
  return join(own.parameters, { visible_sd = own.visible_sd })
end

---@param own sgbl.RbmModel
---@return sgbl.RbmRung
function ladder.rung(own)
  return deep_copy(ladder.view(own))
end

---@param from sgbl.RbmRung
---@param to sgbl.RbmRung
function ladder.copy(from, to)
  for name, array in pairs(to) do
    array:assign(from[name])
  end
end

---Adds the model as it is now. A full ladder loses a rung of its later half, where they are alike.
---@param rungs sgbl.RbmRung[]
---@param own sgbl.RbmModel
function ladder.extend(rungs, own)
  table.insert(rungs, ladder.rung(own))
  if #rungs > MOST_RUNGS then
    table.remove(rungs, 3 * MOST_RUNGS // 4)
  end
end

---A model like `own` on the rung's arrays.
---@param own sgbl.RbmModel
---@param rung sgbl.RbmRung
---@return sgbl.RbmModel
function ladder.model(own, rung)
  return join(own, { parameters = rung, visible_sd = rung.visible_sd })
end

---The models on the way to `own`, which is the last.
---@param own sgbl.RbmModel
---@param rungs? sgbl.RbmRung[] (default: those of its ladder, if any)
---@return sgbl.RbmModel[]
function ladder.models(own, rungs)
  local models = {}
  for index, rung in ipairs(rungs or ladder.of(own) and own.ladder.rungs or {}) do
    models[index] = ladder.model(own, rung)
  end
  table.insert(models, own)
  return models
end

---A copy of a stored rung, once its shapes are checked.
---@param caller string
---@param name string
---@param own sgbl.RbmModel
---@param stored any
---@return sgbl.RbmRung
function ladder.read_rung(caller, name, own, stored)
  check.argument(caller, name, stored, check.table)
  local rung = ladder.rung(own)
  for key, array in pairs(rung) do
    array:assign(model.check_like(caller, ("%s.%s"):format(name, key), array, stored[key]))
  end
  return rung
end

---@param caller string
---@param name string
---@param own sgbl.RbmModel
---@param stored any
---@return sgbl.RbmRung[]
function ladder.read_rungs(caller, name, own, stored)
  local rungs = {}
  for index, rung in ipairs(check.argument(caller, name, stored, check.table)) do
    rungs[index] = ladder.read_rung(caller, ("%s[%d]"):format(name, index), own, rung)
  end
  return rungs
end

---Takes over a stored ladder, unless the parameters were changed after it was stored.
---@param caller string
---@param own sgbl.RbmModel
---@param stored? table
function ladder.adopt(caller, own, stored)
  if stored and stored.checksum == checksum_of(own) then
    ladder.attach(own, ladder.read_rungs(caller, "ladder.rungs", own, stored.rungs))
  end
end

return ladder
