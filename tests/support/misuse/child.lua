-- The child process of misuse_spec: sgbl child.lua SEED TRIALS, in a folder of its own. It writes
-- each call to the file "journal" before making it, and what it finds to the file "findings".
local root = assert(arg[0]:match("^(/.*)/support/misuse/"))
package.path = root .. "/?.lua;" .. package.path

-- Drivers put Ctrl-C off until the end of a step, and a step of a huge size has no end.
local interrupt = require("sgbl.native.interrupt")
local defer_signals = interrupt.defer
function interrupt.defer()
  return false
end

require("sgbl.native.runtime").fresh_seed = function()
  return 1
end

local catalog = require("sgbl.help.catalog")
local lfs = require("lfs")
local members = require("sgbl.prompt.members")
local mutate = require("support.misuse.mutate")
local program = require("support.program")
local record = require("support.misuse.record")
local sgbl = require("sgbl")
local values = require("support.misuse.values")

local SEED, TRIALS = math.tointeger(arg[1]), math.tointeger(arg[2])
local THREADS = 2
local pick = mutate.pick

local download = sgbl.datasets.download
function sgbl.datasets.download(name, options)
  local url = values.is_plain(options) and options.url
  if type(url) == "string" and url:find("^file:///") then
    return download(name, options)
  end
end

local journal, findings = assert(io.open("journal", "w")), assert(io.open("findings", "w"))
journal:setvbuf("line")
findings:setvbuf("line")
local function report(kind, ...)
  findings:write(("%s(%s)\n"):format(kind, ("%q"):rep(select("#", ...), ", "):format(...)))
end

local targets = record(function(name)
  journal:write("the example of ", name, "\n")
end)

-- The one function whose example cannot run, since it would need the network.
local mirror = { url = "file://" .. program.absolute("mnist"), dir = "downloads" }
table.insert(targets, {
  name = "sgbl.datasets.download",
  options = {},
  calls = { { "mnist", mirror, n = 2, callee = sgbl.datasets.download } },
})

local script = program.quote(root .. "/support/misuse/watchdog.sh")
local watchdog = assert(io.popen("exec bash " .. script .. " $PPID", "w"))
watchdog:setvbuf("no")
defer_signals(true) -- only interrupt.catch lets the watchdog's signal through

-- "file:line: Class:method: cause", where the line is the caller's and not one of sgbl's own.
local function is_well_formed(message)
  local is_foreign = message:find("the callback failed$") or message:find("example:%d+: ")
  if is_foreign or message:find("interrupted$") or message:find("^not enough memory") then
    return true
  end
  local is_bare = message:find("%[sgbl%]")
    or message:find("attempt to")
    or message:find("bad argument")
  return not is_bare and message:find("^[^:]+:%d+: .-: ") ~= nil
end

local is_strict = true

-- Returns the packed results, or nil after an error.
local function attempt(name, callee, arguments, may_fail_anyhow)
  local texts = {}
  for position = 1, arguments.n do
    texts[position] = values.describe(arguments[position])
  end
  local call = ("%s(%s)"):format(name, table.concat(texts, ", "))
  journal:write(call, "\n")
  watchdog:write("\n")
  if arguments.folder then
    assert(lfs.chdir(arguments.folder))
  end
  -- The inner pcall spares the traceback, which would cost more than most calls.
  local results
  local has_ended = interrupt.catch(function()
    results = table.pack(pcall(callee, table.unpack(arguments, 1, arguments.n)))
  end)
  if not has_ended then
    journal:write("  interrupted\n")
    return nil
  elseif results[1] then
    return table.pack(table.unpack(results, 2, results.n))
  end
  local message = tostring(results[2])
  journal:write("  failed: ", message:match("[^\n]*"), "\n")
  if is_strict and not may_fail_anyhow and not is_well_formed(message) then
    report("badly_worded", message, call)
  end
  return nil
end

-- For each class, the recorded calls that take one of its objects, and where they take it. A call
-- joins once its own trials are over, since this may ruin its other arguments.
local uses = {}
local function add_uses(target)
  for _, call in ipairs(target.calls) do
    for position = 1, call.n do
      local class = values.class_of(call[position])
      if class then
        uses[class] = uses[class] or {}
        table.insert(uses[class], { target = target, call = call, position = position })
      end
    end
  end
end

local function pass_on(object)
  local choices = uses[values.class_of(object)]
  if choices then
    local use = pick(choices)
    local arguments = values.copy(use.call)
    arguments[use.position] = object
    attempt(use.target.name, arguments.callee, arguments)
  end
end

-- Reaches the methods and metamethods that no example calls.
local function call_any_member(object)
  local class = values.class_of(object)
  local names = members.of_class(class)
  for _, key in ipairs(values.keys(class)) do
    local ends_object = key == "__gc" or key == "__close"
    if tostring(key):find("^__") and type(class[key]) == "function" and not ends_object then
      table.insert(names, key)
    end
  end
  local name = #names > 0 and pick(names)
  local found, method = pcall(function()
    return rawget(class, name) or object[name]
  end)
  if name and found and type(method) == "function" then
    local other = math.random() < 0.3 and object or mutate.any_value()
    local arguments =
      { object, other, mutate.any_value(), n = name:find("^__") and 3 or math.random(3) }
    attempt(("%s.%s"):format(class.__name, name), method, arguments)
  end
end

local function use(result)
  if type(result) == "function" then
    attempt("a returned function", result, { n = 0 })
  elseif values.class_of(result) then
    attempt("tostring", tostring, { result, n = 1 })
    pass_on(result)
    call_any_member(result)
  end
end

local function close(object, metamethod)
  local class = values.class_of(object)
  if class and class[metamethod] then
    attempt(metamethod, class[metamethod], { object, n = 1 })
    return true
  end
  return false
end

-- Objects go back to their recorded state for each trial, or one NaN would spoil all that follow.
local states = {}
for _, target in ipairs(targets) do
  for _, call in ipairs(target.calls) do
    local object = call[1]
    if values.class_of(object) and not states[object] then
      pcall(function()
        states[object] = object.restore and object:state()
      end)
    end
  end
end

local function misuse(target)
  local arguments = values.copy(pick(target.calls))
  local state = values.class_of(arguments[1]) and states[arguments[1]]
  if state then
    pcall(arguments[1].restore, arguments[1], state)
  end
  local class = values.class_of(arguments[1])
  for _ = 1, pick({ 1, 1, 1, 2 }) do
    mutate.arguments(arguments, target.options)
  end
  -- No operator would hand a metamethod another class's object.
  local is_contrived = target.is_metamethod and values.class_of(arguments[1]) ~= class
  local results = attempt(target.name, arguments.callee, arguments, is_contrived)
  for position = 1, results and results.n or 0 do
    local result = results[position]
    use(result)
    if not rawequal(result, arguments[1]) and close(result, "__close") then
      use(result)
    end
  end
  return results ~= nil
end

-- Finalizes a userdata by hand, or changes a private field of an object.
local function tamper(target)
  local arguments = values.copy(pick(target.calls))
  for position = 1, arguments.n do
    local object = arguments[position]
    if type(object) == "table" and values.class_of(object) then
      arguments[position] = mutate.tampered(object)
    elseif math.random() < 0.2 then
      local _ = close(object, "__close") or close(object, "__gc")
    end
  end
  local results = attempt(target.name, arguments.callee, arguments)
  use(results and results[1])
end

local function run_trials(target, count, action)
  local accepted = 0
  for trial = 1, count do
    -- A trial's choices depend on no other trial, so new examples leave them as they are.
    local key = trial
    for position = 1, #target.name do
      key = key * 1000003 + target.name:byte(position)
    end
    math.randomseed(SEED, key)
    pcall(sgbl.threads, THREADS)
    accepted = accepted + (action(target) and 1 or 0)
  end
  return accepted
end

for _, target in ipairs(targets) do
  -- Functions written in C are the quickest to call, and the ones that can crash.
  local is_native = debug.getinfo(target.calls[1].callee, "S").what == "C"
  local count = TRIALS * (is_native and 6 or 1) + TRIALS * #target.options // 20
  report("tried", target.name, count, run_trials(target, count, misuse))
  add_uses(target)
end

-- A broken object may fail in any words, but still may not crash the process.
is_strict = false
for _, target in ipairs(targets) do
  local class = values.class_of(target.calls[1][1])
  if class and class.__name ~= "sgbl.Array" then
    run_trials(target, TRIALS // 2, tamper)
  end
end

for _, topic in ipairs(catalog.topics) do
  if topic.kind == "function" then
    report("public", topic.name)
  end
end
watchdog:write(".\n") -- gnuplot has inherited the pipe, so closing it would not be seen
watchdog:close()
report("finished")
