-- Runs the help's examples under a hook, and keeps each call that they make into sgbl: functions,
-- methods and metamethods, with arguments that are known to be valid.
local arguments_of_callee = require("support.hook_arguments")
local catalog = require("sgbl.help.catalog")
local check = require("sgbl.check")
local index = require("sgbl.help.index")
local lfs = require("lfs")
local tools = require("sgbl.prompt.tools")
local values = require("support.misuse.values")

local CHUNK = "=example"
local MOST_CALLS = 4 -- of one function, and as many again from its own example
local CALLEE, CALLER = 2, 3 -- levels of the stack, seen from the hook

local is_standard = { [ipairs({})] = true }
for _, library in ipairs({ _G, coroutine, io, math, os, string, table, utf8 }) do
  for _, member in pairs(library) do
    is_standard[member] = true
  end
end

local function topic_of(frame, self, shown_topic)
  if frame.namewhat == "method" and shown_topic.name:match(":(.*)") == frame.name then
    return shown_topic
  end
  local class = values.class_of(self)
  local methods = class and frame.namewhat == "method" and catalog.methods_of(class.__name or "")
  return methods and methods[frame.name] or catalog.by_value[frame.func] or catalog.by_value[self]
end

-- For each argument that is a table of options, the fields that the help lists.
local function options_of(topic)
  local options = {}
  local offset = topic and topic.name:find(":") and 1 or 0
  for _, parameter in ipairs(topic and topic.comment and topic.comment.parameters or {}) do
    offset = offset + (parameter.name == "self" and 0 or 1)
    for _, field in ipairs(parameter.name == "options" and index.fields_in(parameter.type) or {}) do
      table.insert(options, { position = offset, name = field.name, type = field.type })
    end
  end
  return options
end

local function metamethod_name(callee, object)
  local class = values.class_of(object) or {}
  for _, key in ipairs(values.keys(class)) do
    if class[key] == callee and key:find("^__") then
      return ("%s.%s"):format(class.__name, key)
    end
  end
  return nil
end

local function new_target(frame, self, topic)
  local metamethod = metamethod_name(frame.func, self)
  return {
    name = topic and topic.name or metamethod or frame.name or "a function",
    is_metamethod = metamethod ~= nil,
    options = options_of(topic),
    calls = {},
  }
end

-- Returns a list of { name, is_metamethod, options, calls }. A call is a packed list of
-- arguments, with its `callee` and the `folder` that its example ran in.
return function(on_example)
  local targets, known, shown_topic = {}, {}, nil
  local function hook(event)
    local caller = event == "call" and debug.getinfo(CALLER, "S")
    if not caller or caller.source ~= CHUNK then
      return
    end
    local frame = debug.getinfo(CALLEE, "fnrS")
    local is_ours = frame.source ~= CHUNK and not is_standard[frame.func]
    if not is_ours and not catalog.by_value[frame.func] then
      return
    end
    local arguments = arguments_of_callee(frame)
    local looks_up_method = frame.name == "index" and type(arguments[2]) == "string"
    if io.type(arguments[1]) or (looks_up_method and check.is_array(arguments[1])) then
      return
    end
    local topic = topic_of(frame, arguments[1], shown_topic)
    local target = known[topic or frame.func]
    if not target then
      target = new_target(frame, arguments[1], topic)
      known[topic or frame.func] = target
      table.insert(targets, target)
    end
    arguments.folder = lfs.currentdir()
    if #target.calls < MOST_CALLS * (topic == shown_topic and 2 or 1) then
      arguments.callee = frame.func
      table.insert(target.calls, values.copy(arguments))
    end
  end

  local home = lfs.currentdir()
  for number, topic in ipairs(catalog.topics) do
    for _, code in ipairs(topic.comment and topic.comment.examples or {}) do
      lfs.mkdir(home .. "/" .. number)
      assert(lfs.chdir(home .. "/" .. number))
      local variables = { arg = {}, who = tools.who, time = tools.time }
      local example = assert(load(code, CHUNK, "t", setmetatable(variables, { __index = _G })))
      shown_topic = topic
      on_example(topic.name)
      debug.sethook(hook, "c")
      pcall(example) -- documentation_spec reports an example that fails
      debug.sethook()
    end
  end
  assert(lfs.chdir(home))
  return targets
end
