---sgbl as the guest of Python: it answers the host's requests, and calls the host's functions.
local errors = require("sgbl.errors")
local operations = require("sgbl.guest.operations")
local values = require("sgbl.guest.values")
local wire = require("sgbl.guest.wire")

---See src/guest/guest.h.
local REQUEST, RESULT, FAILURE = "q", "r", "f"

local MOST_STAND_INS = 1000

---Every message starts with the ids of what its sender has let go of.
---@param kind string
---@param ... any
---@return string
local function write(kind, ...)
  return wire.write(kind, table.pack(values.take_returned(), ...), values.export)
end

---@param message string
---@return any ...
local function read(message)
  local parts = wire.read(message, values.builders)
  values.release(parts[1])
  return table.unpack(parts, 2, parts.n)
end

local stand_ins, stand_in_count = {}, 0 ---@type table<string, function>, integer

---A function that stands at the host's line, so that errors and a model's nodes name that line.
---@param file string
---@param line integer
---@return function
local function stand_in_at(file, line)
  local place = file .. ":" .. line
  if not stand_ins[place] then
    if stand_in_count == MOST_STAND_INS then
      stand_ins, stand_in_count = {}, 0
    end
    local code = "local pass, action = ... return pass(action(select(3, ...)))"
    stand_ins[place] = load(("\n"):rep(line - 1) .. code, "@" .. file, "t", { select = select })
    stand_in_count = stand_in_count + 1
  end
  return stand_ins[place]
end

---@param ... any
---@return any ...
local function pass(...)
  return ...
end

---@param file? string of the host's call, if that is inside a callback
---@param line integer
---@param name string
---@param ... any
---@return any ...
local function perform(file, line, name, ...)
  if file then
    return stand_in_at(file, line)(pass, operations[name], ...)
  end
  return operations[name](...)
end

---@param request string
---@return string
local function answer(request)
  return write(RESULT, perform(read(request)))
end

---@param problem string with a traceback
---@return string
local function explain(problem)
  local message = problem:match("^(.*)\nstack traceback:") or problem
  local record = errors.record(message) or { kind = "invalid", cause = message }
  return write(FAILURE, message, record, problem:sub(#message + 2))
end

---@param native table<string, function> those of src/guest/
---@return function answer
---@return function explain
return function(native)
  values.native = native

  function native.call_host(id, ...)
    local reply = native.ask(write(REQUEST, id, ...))
    if reply:sub(1, 1) == RESULT then
      return read(reply)
    end
    local kind, text = read(reply)
    if kind == "interrupted" then
      require("sgbl.native.interrupt").raise()
    end
    errors.raise_with(kind, "", nil, text)
  end

  return answer, explain
end
