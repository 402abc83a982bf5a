---What `sgbl.loop{ collective = true }` adds: the ranks agree on when to save and to stop, and
---rank 0 keeps one checkpoint of all their objects, which does not depend on who had which.
local check = require("sgbl.check")
local checkpoint = require("sgbl.loop.checkpoint")
local identity = require("sgbl.loop.identity")
local link = require("sgbl.cluster.link")

---@class (private) sgbl.InStep
---@field options table those of the loop
---@field stores table<string, boolean> the objects whose states this rank gives
---@field lock any
---@field duty table
local InStep = {}
InStep.__index = InStep

---Stands for an object of any rank while rank 0 reads or writes the checkpoint.
---@param state? table
---@return table
local function stand_in(state)
  return {
    state = function()
      return state
    end,
    restore = function(_, stored)
      state = stored
    end,
  }
end

---@param options table
---@return sgbl.Identity
local function pace_of(options)
  return identity.of(options.name, {
    iterations = options.iterations,
    stride = options.stride,
    checkpoint_every = options.checkpoint_every,
    checkpoint = options.checkpoint and "a path",
  })
end

---@param name string the driver's
---@param path string
---@param texts any[] those of the two ranks
---@param ranks integer[]
local function disagree(name, path, texts, ranks)
  local format = "the ranks disagree: %s is %s on rank %d but %s on rank %d"
  local first, second = texts[1] or "not given", texts[2] or "not given"
  check.fail(name, format, path, first, ranks[1], second, ranks[2])
end

---@param name string
---@param members table[] what each rank said of itself
---@return sgbl.Identity merged
local function merge_identities(name, members)
  local merged, source = {}, {}
  for index, member in ipairs(members) do
    for _, key in ipairs({ "iterations", "stride", "checkpoint", "checkpoint_every" }) do
      if member.pace[key] ~= members[1].pace[key] then
        disagree(name, key, { members[1].pace[key], member.pace[key] }, { 0, index - 1 })
      end
    end
    for path, text in pairs(member.identity) do
      if not merged[path] then
        merged[path], source[path] = text, index - 1
      elseif not identity.agree(merged[path], text) then
        disagree(name, path, { merged[path], text }, { source[path], index - 1 })
      end
    end
  end
  return merged
end

---On rank 0: reads the checkpoint, and says what each rank stores and restores.
---@param record sgbl.Checkpoint
---@param members table[]
---@return table[] orders by rank
function InStep:give_orders(record, members)
  local name, path = self.options.name, self.options.checkpoint
  record.identity = merge_identities(name, members)
  local objects, orders = {}, {}
  for index, member in ipairs(members) do
    orders[index] = { stores = {}, states = {} }
    for _, key in ipairs(member.names) do
      orders[index].stores[key] = not objects[key] or nil
      objects[key] = stand_in()
    end
  end

  self.lock = checkpoint.lock(name, path)
  local stored = path and checkpoint.read(name, path)
  if stored then
    checkpoint.resume(path, stored, record, objects, self.options.defaults)
    stored.objects = {}
    for index, member in ipairs(members) do
      orders[index].stored = stored
      for _, key in ipairs(member.names) do
        orders[index].states[key] = objects[key]:state()
      end
    end
  end
  return orders
end

---Restores this rank's objects if there is a checkpoint, and then returns its record.
---@param record sgbl.Checkpoint that of a fresh run
---@return sgbl.Checkpoint?
function InStep:begin(record)
  local options = self.options
  local member = { pace = pace_of(options), identity = record.identity, names = {} }
  for key in pairs(options.objects) do
    table.insert(member.names, key)
  end
  local order = link.scatter(options.name, member, function(members)
    return self:give_orders(record, members)
  end, "starting")

  self.stores = order.stores
  if order.stored then
    for _, key in ipairs(member.names) do
      options.objects[key]:restore(order.states[key])
    end
  end
  return order.stored
end

---Returns on every rank only once the file is whole.
---@param record sgbl.Checkpoint
function InStep:write(record)
  local options, states = self.options, {}
  for key in pairs(self.stores) do
    states[key] = checkpoint.state_of(options.name, key, options.objects[key])
  end
  link.exchange(options.name, states, function(all)
    local objects = {}
    for _, of_rank in ipairs(all) do
      for key, state in pairs(of_rank) do
        objects[key] = stand_in(state)
      end
    end
    checkpoint.write(options.checkpoint, record, objects)
  end, "saving")
end

---What any rank wants, all do. Of several reasons or signals, that of the lowest rank counts.
---@param wishes sgbl.LoopWishes
---@return sgbl.LoopWishes
function InStep:agree(wishes)
  return link.exchange(self.options.name, wishes, function(all)
    local agreed = {}
    for _, of_rank in ipairs(all) do
      for key, wish in pairs(of_rank) do
        agreed[key] = agreed[key] or wish
      end
    end
    return agreed
  end, "after a step")
end

function InStep:__close()
  local _ <close> = self.duty
  local _ <close> = self.lock
end

---@param options table those of the loop
---@return sgbl.InStep
return function(options)
  return setmetatable({ options = options, duty = link.duty(options.name) }, InStep)
end
