-- The child process of support.api.record, in a folder of its own. It runs the example of each
-- function up to the call of that function, and examines the call. It writes the record's lines to
-- the file "lines", and where the code and its help differ to the file "problems".
local root = assert(arg[0]:match("^(/.*)/support/api/"))
package.path = root .. "/?.lua;" .. package.path

local accepted = require("support.api.accepted")
local arguments_of_callee = require("support.hook_arguments")
local catalog = require("sgbl.help.catalog")
local findings = require("support.api.findings")()
local lfs = require("lfs")
local program = require("support.program")
local reached = require("support.api.reached")
local sgbl = require("sgbl")
local tools = require("sgbl.prompt.tools")
local values = require("support.misuse.values")

local CHUNK = "=example"
local CALLEE, CALLER = 2, 3 -- levels of the stack, seen from the hook

-- Its own example would need the network.
local EXAMPLES = {
  ["sgbl.datasets.download"] = ("sgbl.datasets.download('mnist', { url = %q, dir = 'a' })"):format(
    "file://" .. program.absolute("mnist")
  ),
}

-- The second result counts the arguments before those that the help lists: `self`, if any.
local function is_call_of(topic, frame, first)
  local method = topic.name:match(":(.*)")
  if not method then
    local value =
      assert(load("return " .. topic.name, "=name", "t", { sgbl = sgbl, prompt = tools }))()
    return frame.func == value or rawequal(first, value), rawequal(first, value) and 1 or 0
  elseif frame.namewhat ~= "method" or frame.name ~= method then
    return false
  end
  local other = catalog.methods_of((values.class_of(first) or {}).__name or "")[method]
  return other == nil or other == topic, 1
end

-- The first call that the example makes of the topic's function, which is not carried out.
local function find_call(topic)
  local found, offset
  local function hook()
    local caller = debug.getinfo(CALLER, "S")
    if caller and caller.source == CHUNK and not found then
      local frame = debug.getinfo(CALLEE, "fnr")
      local call = arguments_of_callee(frame)
      local is_wanted, skipped = is_call_of(topic, frame, call[1])
      if is_wanted then
        found, offset, call.callee = call, skipped, frame.func
        error("found")
      end
    end
  end
  local code = EXAMPLES[topic.name] or table.concat(topic.comment.examples, "\n")
  local variables = setmetatable({ arg = {}, who = tools.who, time = tools.time }, { __index = _G })
  local example = coroutine.create(assert(load(code, CHUNK, "t", variables)))
  debug.sethook(example, hook, "c")
  coroutine.resume(example)
  return found, offset
end

local function examine(topic)
  local call, offset = find_call(topic)
  if not call then
    return findings.complain("the example of %s does not call it", topic.name)
  end
  local calls = accepted.compare(findings, topic, call, offset)
  table.insert(calls, 1, call)
  for _, each in ipairs(calls) do
    local results = table.pack(pcall(each.callee, table.unpack(each, 1, each.n)))
    for position, result in ipairs(results[1] and topic.comment.results or {}) do
      local place = ("result %d of %s"):format(position, topic.name)
      reached.value(findings, place, results[position + 1], result.type)
    end
  end
end

require("support.api.documented")(findings)
require("support.api.nested")(findings)
local home = lfs.currentdir()
for number, topic in ipairs(catalog.topics) do
  if topic.kind == "function" then
    assert(lfs.mkdir(home .. "/" .. number) and lfs.chdir(home .. "/" .. number))
    examine(topic)
  end
end
for value, topic in pairs(catalog.by_value) do
  if topic.kind == "module" then
    reached.module(findings, topic, value)
  end
end
sgbl.model({
  parameters = { x = sgbl.real(2) },
  log_prior = function(p)
    if not require("sgbl.check").is_array(p.x) then
      reached.symbolic(findings, p.x)
    end
    return 0
  end,
})

program.write_file(home .. "/lines", table.concat(findings.lines(), "\n"))
program.write_file(home .. "/problems", table.concat(findings.problems(), "\n"))
