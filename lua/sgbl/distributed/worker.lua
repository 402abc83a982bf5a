---The class of the workers of a posterior or parameter server. What differs between the two is in
---their `kind`.
local check = require("sgbl.check")
local coerce = require("sgbl.array.coerce")
local deep_copy = require("sgbl.base.deep_copy")
local errors = require("sgbl.errors")
local is_member = require("sgbl.family.store").is_member
local native = require("sgbl.native.server_workers")
local parallel = require("sgbl.native.parallel")
local sorted_keys = require("sgbl.base.sorted_keys")
local strict = require("sgbl.base.strict")

---Named arrays: `precision` and `shift` for SNEP, `position` for Downpour.
---@alias sgbl.Shared table<string, sgbl.Array>

---@class (private) sgbl.WorkerKind
---@field name string
---@field stored string[] the parts that make up a state: arrays, or tables of them
---@field change fun(parts: table): sgbl.Shared
---@field sync fun(parts: table, shared: sgbl.Shared)
---@field rewind fun(parts: table, shared: sgbl.Shared)
---@field before_run fun(parts: table) sets what follows a schedule

---Takes steps on one shard, and trades changes with a server. `sgbl.parallel` runs it on a thread.
---@class sgbl.ServerWorker
---@field steps integer taken so far
---@field package kind sgbl.WorkerKind
---@field package parts table what C reads at each run
---@field handle userdata (internal)
local ServerWorker = { __name = "sgbl.ServerWorker" }

local is_worker = check.instance_of(ServerWorker)

---@param caller string
---@param self any
---@return table parts
local function idle_parts(caller, self)
  check.argument(caller, "self", self, is_worker)
  if not parallel.is_worker(self.handle) then
    check.fail(caller, "this worker is running; wait for it with sgbl.parallel.wait_any")
  end
  return self.parts
end

---@param key any
---@return any
function ServerWorker:__index(key)
  if key == "steps" then
    return idle_parts("sgbl.ServerWorker", self).steps
  end
  return ServerWorker[key]
end
strict.guard(ServerWorker)

---@return userdata
function ServerWorker:__worker()
  if parallel.is_worker(self.handle) then
    self.kind.before_run(self.parts)
  end
  return self.handle
end

---@return string
function ServerWorker:__tostring()
  local stage = parallel.is_worker(self.handle) and self.steps .. " steps" or "running"
  return ("sgbl.ServerWorker (%s): %s"):format(self.kind.name, stage)
end

---`value` as arrays with the names and shapes of `like`, or an error.
---@param caller string
---@param name string
---@param value any
---@param like sgbl.Array|sgbl.Shared
---@return any
local function shaped_like(caller, name, value, like)
  if not check.is_array(like) then
    local checked = {}
    check.argument(caller, name, value, check.table)
    for _, key in ipairs(sorted_keys(like)) do
      checked[key] = shaped_like(caller, name .. "." .. key, value[key], like[key])
    end
    return checked
  end
  value = coerce(check.argument(caller, name, value, check.array))
  if value.rows ~= like.rows or value.cols ~= like.cols or value.is_vector ~= like.is_vector then
    check.fail(
      caller,
      "expected %s as %s, got %s",
      check.describe(like),
      name,
      check.describe(value)
    )
  end
  return value
end

---@param caller string
---@param self any
---@param shared any
---@return sgbl.Shared
local function check_shared(caller, self, shared)
  local like = idle_parts(caller, self).change
  return shaped_like(
    caller,
    "shared",
    is_member.accepts(shared) and shared:natural() or shared,
    like
  )
end

---@param part any an array, or a table of them
---@param source any of the same shape
local function assign(part, source)
  if check.is_array(part) then
    part:assign(source)
    return
  end
  for name, values in pairs(part) do
    values:assign(source[name])
  end
end

---Takes steps on this thread, and returns the worker.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.distributed.downpour_worker(model, { seed = 1 }):run(10))
---```
---@param steps integer
---@return sgbl.ServerWorker self
function ServerWorker:run(steps)
  local caller = "ServerWorker:run"
  idle_parts(caller, self)
  local kind, cause =
    parallel.run_here(self:__worker(), check.argument(caller, "steps", steps, check.size))
  if kind then
    errors.raise(kind, caller, "%s", cause)
  end
  return self
end

---What the server should add: how far the site's `precision` and `shift`, or the `position`, have
---moved since `sync`. These are the worker's own arrays, which its next call overwrites.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.distributed.downpour_worker(model, { seed = 1 }):run(10):change().position)
---```
---@return table<string, sgbl.Array>
function ServerWorker:change()
  local parts = idle_parts("ServerWorker:change", self)
  return self.kind.change(parts)
end

---Takes what the server holds once it has added the change, and returns the worker.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---local worker = sgbl.distributed.downpour_worker(model, { init = { 0 }, seed = 1 }):run(10)
---worker:sync({ position = worker:change().position })
---```
---@param shared table<string, sgbl.Array>|sgbl.Member named like the change, or q itself
---@return sgbl.ServerWorker self
function ServerWorker:sync(shared)
  shared = check_shared("ServerWorker:sync", self, shared)
  self.kind.sync(self.parts, shared)
  return self
end

---Like `sync`, for a change that the server refused: the worker goes back to what the server has.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---local worker = sgbl.distributed.downpour_worker(model, { init = { 0 }, seed = 1 }):run(10)
---print(worker:rewind({ position = { 0 } }):change().position)
---```
---@param shared table<string, sgbl.Array>|sgbl.Member
---@return sgbl.ServerWorker self
function ServerWorker:rewind(shared)
  shared = check_shared("ServerWorker:rewind", self, shared)
  self.kind.rewind(self.parts, shared)
  return self
end

---Everything that a worker with the same model and options needs to continue exactly.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.distributed.downpour_worker(model, { seed = 1 }):run(10):state().steps)
---```
---@return table
function ServerWorker:state()
  local parts = idle_parts("ServerWorker:state", self)
  local state = { method = self.kind.name:lower(), steps = parts.steps }
  for _, name in ipairs(self.kind.stored) do
    state[name] = deep_copy(parts[name])
  end
  state.inner = parts.inner and parts.inner:state()
  return state
end

---Continues from a state, and returns the worker. One that does not fit changes nothing.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---local worker = sgbl.distributed.downpour_worker(model, { seed = 1 })
---local start = worker:state()
---print(worker:run(10):restore(start))
---```
---@param state table
---@return sgbl.ServerWorker self
function ServerWorker:restore(state)
  local caller = "ServerWorker:restore"
  local parts = idle_parts(caller, self)
  if check.argument(caller, "state", state, check.table).method ~= self.kind.name:lower() then
    local problem = 'expected the state of worker "%s", got that of %s'
    check.fail(caller, problem, self.kind.name:lower(), check.describe(state.method))
  end
  local steps, checked = check.argument(caller, "state.steps", state.steps, check.size), {}
  for _, name in ipairs(self.kind.stored) do
    checked[name] = shaped_like(caller, "state." .. name, state[name], parts[name])
  end
  if parts.inner then
    parts.inner:restore(check.argument(caller, "state.inner", state.inner, check.table))
  end
  for name, source in pairs(checked) do
    assign(parts[name], source)
  end
  parts.steps = steps
  return self
end

local worker = { assign = assign }

---@param kind sgbl.WorkerKind
---@param factor sgbl.Model
---@param parts table with `change`, the `engine` and `power` for C, and any `inner` stateful object
---@return sgbl.ServerWorker
function worker.new(kind, factor, parts)
  parts.steps = 0
  local handle = native.new(factor, parts, parts.engine, parts.power or 1)
  return setmetatable({ kind = kind, parts = parts, handle = handle }, ServerWorker)
end

return worker
