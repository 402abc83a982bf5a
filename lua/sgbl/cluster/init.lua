---The processes of a job: 8 ranks under `mpirun -n 8 sgbl job.lua`, and one without a launcher.
---Values are numbers, strings, booleans, arrays, tables and whatever else `sgbl.save` stores, and
---what comes back is a copy. Every rank must make the same collective calls in the same order.
local check = require("sgbl.check")
local link = require("sgbl.cluster.link")
local reduce = require("sgbl.cluster.reduce")

---@class sgbl.cluster
---@field rank integer this process, from 0
---@field size integer how many processes the job has
---@field is_root boolean whether this is rank 0
local cluster = { rank = link.rank, size = link.size, is_root = link.rank == 0 }

local is_rank = check.integer_from(0, link.size - 1)
local is_tag = check.integer_from(0, link.MAX_TAG)
local is_operation = check.one_of("sum", "min", "max")

---Iterates over this rank's shards. They are dealt out in turn: rank 0 has 1, 1 + size, and so on.
---```lua
---for j in sgbl.cluster.shards(3) do
---  print(j)
---end
---```
---@param shards integer how many there are in all
---@return fun(): integer?
function cluster.shards(shards)
  shards = check.argument("sgbl.cluster.shards", "shards", shards, check.count)
  local shard = link.rank + 1 - link.size
  return function()
    shard = shard + link.size
    return shard <= shards and shard or nil
  end
end

---The rank that has a shard.
---```lua
---print(sgbl.cluster.owner(2, 10))
---```
---@param shard integer from 1
---@param shards integer how many there are in all
---@return integer
function cluster.owner(shard, shards)
  local caller = "sgbl.cluster.owner"
  shards = check.argument(caller, "shards", shards, check.count)
  return (check.argument(caller, "shard", shard, check.integer_from(1, shards)) - 1) % link.size
end

---Gives every rank the value of rank 0. Collective.
---```lua
---local seed = sgbl.cluster.broadcast(os.time())
---print(seed)
---```
---@param value? any ignored on the other ranks
---@return any
function cluster.broadcast(value)
  if link.rank ~= 0 then
    value = nil
  end
  return link.exchange("sgbl.cluster.broadcast", value, function(values)
    return values[1]
  end)
end

---Gives rank 0 the list of all ranks' values, and the others nil. Collective.
---```lua
---local losses = sgbl.cluster.gather(0.25)
---if sgbl.cluster.is_root then
---  print(#losses, losses[1])
---end
---```
---@param value any
---@return any[]? values that of rank r at position r + 1
function cluster.gather(value)
  return link.gather("sgbl.cluster.gather", value)
end

---Gives every rank the list of all ranks' values. Collective.
---```lua
---local all = sgbl.cluster.allgather({ rank = sgbl.cluster.rank, x = sgbl.ones(2) })
---print(all[1].x)
---```
---@param value any
---@return any[] values that of rank r at position r + 1
function cluster.allgather(value)
  return link.exchange("sgbl.cluster.allgather", value, function(values)
    return values
  end)
end

---Gives every rank the elementwise sum, minimum or maximum of all ranks' values, taken in the order
---of the ranks. Collective.
---```lua
---local total = sgbl.cluster.allreduce({ rows = 100, sums = sgbl.ones(3) }, "sum")
---print(total.sums / total.rows)
---```
---@param value number|sgbl.Array|table numbers and arrays, with the same shapes on every rank
---@param operation? "sum"|"min"|"max" (default "sum")
---@return any
function cluster.allreduce(value, operation)
  local caller = "sgbl.cluster.allreduce"
  operation = check.argument(caller, "operation", operation or "sum", is_operation)
  return link.exchange(caller, value, function(values)
    return reduce(values, link.size, operation, "value")
  end, operation)
end

---Waits until every rank has come here. Collective.
---```lua
---sgbl.cluster.barrier()
---```
function cluster.barrier()
  link.exchange("sgbl.cluster.barrier", nil, function() end)
end

---@class sgbl.SendOptions
---@field tag? integer from 0 to 30000, for `receive` to choose by (default 0)

local SEND_RULES = { tag = { is_tag, default = 0 } }

---Sends a value to a rank, which may be this one. It never waits for the receiver, and the value
---may be changed at once. Messages from one rank to another arrive in order.
---```lua
---sgbl.cluster.send(0, { step = 3, change = sgbl.ones(2) }, { tag = 1 })
---print(sgbl.cluster.receive({ tag = 1 }).change)
---```
---@param rank integer
---@param value any but nil
---@param options? sgbl.SendOptions
function cluster.send(rank, value, options)
  local caller = "sgbl.cluster.send"
  rank = check.argument(caller, "rank", rank, is_rank)
  if value == nil then
    check.fail(caller, "expected a value to send, got nil")
  end
  link.send(caller, rank, check.options(caller, options, SEND_RULES).tag, value)
end

---@class sgbl.ReceiveOptions
---@field from? integer the sender's rank (default: any)
---@field tag? integer (default: any)
---@field timeout? number the most seconds to wait; 0 only looks (default: no limit)

local RECEIVE_RULES = { from = { is_rank }, tag = { is_tag }, timeout = { check.nonnegative } }

---Takes the earliest message that fits, sleeping until there is one. It is an error to wait for a
---message that can never come.
---```lua
---sgbl.cluster.send(0, "ready")
---local value, rank = sgbl.cluster.receive({ timeout = 0.01 })
---print(value, rank)
---```
---@param options? sgbl.ReceiveOptions
---@return any value nil at the timeout
---@return integer? rank the sender
---@return integer? tag
function cluster.receive(options)
  local caller = "sgbl.cluster.receive"
  local wanted = check.options(caller, options, RECEIVE_RULES)
  return link.receive(caller, wanted.from, wanted.tag, wanted.timeout)
end

return cluster
