local class = require("sgbl.model.class")
local dealing = require("sgbl.shards.groups")
local deriving = require("sgbl.model.deriving")
local factors = require("sgbl.shards.factors")
local groups = require("sgbl.model.groups")
local native = require("sgbl.native.shards")
local sharded = require("sgbl.model.sharded")

---@param job sgbl.ShardJob
---@return userdata handle
local function pool(job)
  local is_whole = not sharded.rule.accepts(job.source)
  local dealt = is_whole and dealing.in_memory(job)
  local own, indices = {}, {}
  for place, j in ipairs(job.numbers) do
    own[place] = dealt and dealt.parts[j] or job.models[j]
  end
  if is_whole then
    for index in ipairs(groups.of(job.model).factors) do
      indices[index] = index
    end
  else
    for place, signature in ipairs(factors.common(job)) do
      indices[place] = factors.find(job.model, signature)
    end
  end
  return native.pooled(job.model, own, job.sizes, indices, is_whole)
end

---The model of all the rows of a job, with their groups. Its likelihood is collective, and so is
---the first call of this.
---@param job sgbl.ShardJob
---@return sgbl.Model
return function(job)
  if not job.pooled then
    local kind = setmetatable({ shards = job }, { __index = deriving.kind_from(job.model) })
    kind.fitted_on = class.kind_of(job.model).fitted_on
    job.pooled = class.wrap(pool(job), kind)
  end
  return job.pooled
end
