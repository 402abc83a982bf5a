-- No sequence of Lua calls crashes the process. The calls of the help's examples are replayed with
-- wrong types, sizes, storages and objects, and their results are used in turn.
-- For a longer search, set SGBL_MISUSE_SEED and SGBL_MISUSE_TRIALS.
local program = require("support.program")
local sorted_keys = require("sgbl.base.sorted_keys")
local write_data = require("support.example_data")

local SEED = os.getenv("SGBL_MISUSE_SEED") or "1"
local TRIALS = os.getenv("SGBL_MISUSE_TRIALS") or "12"

-- A sanitized program cannot start under ulimit -v, and has options to the same effect.
local ASAN_LIMITS = "allocator_may_return_null=1:max_allocation_size_mb=200:soft_rss_limit_mb=2000"
local ADDRESS_LIMIT, FILE_LIMIT = "ulimit -v 2000000", "ulimit -f 500000"

local function run_child(folder)
  local can_limit = program.shell(ADDRESS_LIMIT .. ' && "$SGBL" -e ""').status == 0
  local script = program.quote(program.absolute("tests/support/misuse/child.lua"))
  local command = ('%s; %s; "$SGBL" %s %d %d >/dev/null'):format(
    can_limit and ADDRESS_LIMIT or ":",
    FILE_LIMIT,
    script,
    SEED,
    TRIALS
  )
  return program.shell(command, {
    folder = folder,
    env = {
      ASAN_OPTIONS = (os.getenv("ASAN_OPTIONS") or "") .. ":" .. ASAN_LIMITS,
      HOME = folder,
      TMPDIR = folder,
      SGBL_DATA = folder,
      XDG_CACHE_HOME = folder,
      DISPLAY = "",
      WAYLAND_DISPLAY = "",
    },
  })
end

describe("misuse of the public API", function()
  local child, last_calls, has_finished
  local messages, tried, untried, trials, accepted = {}, {}, {}, 0, 0

  setup(function()
    local scratch <close> = program.scratch_folder()
    write_data(scratch.path)
    child = run_child(scratch.path)
    last_calls = program.shell("tail -n 6 journal", { folder = scratch.path }).stdout

    local events = {}
    function events.badly_worded(message, call)
      messages[message] = messages[message] or call
    end
    function events.tried(name, count, successes)
      tried[name] = true
      trials, accepted = trials + count, accepted + successes
    end
    function events.public(name)
      table.insert(untried, not tried[name] and name or nil)
    end
    function events.finished()
      has_finished = true
    end
    assert(loadfile(scratch.path .. "/findings", "t", events))()
  end)

  it("never crashes or hangs the process", function()
    local format = "status %d after these calls:\n%s\n%s"
    local report = format:format(child.status, last_calls, child.stderr:sub(-6000))
    assert(has_finished and child.status == 0, report)
  end)

  it("gives errors that name the function and the caller's line", function()
    local lines = {}
    for _, message in ipairs(sorted_keys(messages)) do
      table.insert(lines, ("%s\n    from %s"):format(message, messages[message]))
    end
    assert(#lines == 0, "\n" .. table.concat(lines, "\n"))
  end)

  it("reaches every public function, and often gets past its checks", function()
    assert(#untried == 0, "no example of the help calls " .. table.concat(untried, ", "))
    assert(accepted > trials / 5 and accepted < trials * 4 / 5, accepted .. " of " .. trials)
  end)
end)
