local program = require("support.program")

-- A run that sends itself $SIGNAL at iteration 7, from the place $PLACE, between two changes of its
-- state. It prints all that it has recorded.
local JOB = [[
local pid = io.open("/proc/self/stat"):read("n")
local function maybe_signal(place, iteration)
  if iteration ~= 7 or place ~= os.getenv("PLACE") then
    return false
  end
  if place == "quick on_step" then -- which a wait for another process would make slow
    require("sgbl.native.interrupt").adopt("SIG" .. os.getenv("SIGNAL"))
  else
    io.popen(("kill -%s %d"):format(os.getenv("SIGNAL"), pid)):close()
  end
  return true
end

local rng, record = sgbl.rng(1), { sum = 0, reports = "" }
function record:state() return { sum = self.sum, reports = self.reports } end
function record:restore(state) self.sum, self.reports = state.sum, state.reports end

local function step(iteration)
  local draw = rng:normal()
  maybe_signal("step", iteration)
  record.sum = record.sum + draw
end
local function on_step(iteration)
  if maybe_signal("slow on_step", iteration) then
    while true do end
  elseif maybe_signal("inner loop", iteration) then
    sgbl.loop({ iterations = math.maxinteger, step = function() end })
  end
  record.reports = record.reports .. " " .. iteration
  maybe_signal("quick on_step", iteration)
  record.reports = record.reports .. ";"
end
sgbl.loop({
  iterations = tonumber(os.getenv("TOTAL") or 12),
  step = step,
  on_step = on_step,
  objects = { rng = rng, record = record },
  checkpoint = os.getenv("CHECKPOINT") or "run.npz",
  checkpoint_every = tonumber(os.getenv("EVERY") or 5),
})
print(("%a"):format(record.sum), record.reports)
]]

describe("sgbl.loop under a signal", function()
  local function run(folder, env)
    return program.run({ "-e", JOB }, { folder = folder.path, env = env })
  end

  local unbroken
  setup(function()
    local folder <close> = program.scratch_folder()
    unbroken = run(folder).stdout
    assert.matches(" 11; 12;\n$", unbroken)
  end)

  for _, case in ipairs({
    { signal = "INT", place = "step", status = 130, holds = 7 },
    { signal = "TERM", place = "step", status = 143, holds = 7 },
    { signal = "TERM", place = "quick on_step", status = 143, holds = 7 },
    { signal = "INT", place = "slow on_step", status = 130, holds = 7 },
    { signal = "TERM", place = "inner loop", status = 143, holds = 7 },
    { signal = "KILL", place = "step", status = 137, holds = 5 },
  }) do
    it(("resumes exactly after SIG%s in %s"):format(case.signal, case.place), function()
      local folder <close> = program.scratch_folder()
      local broken = run(folder, { SIGNAL = case.signal, PLACE = case.place })
      assert.same({ case.status, "" }, { broken.status, broken.stdout })
      assert.equal(case.holds, sgbl.load(folder.path .. "/run.npz").iterations)
      assert.equal(unbroken, run(folder).stdout)
    end)
  end

  it("resumes exactly after kills that come while it is mostly writing checkpoints", function()
    local folder <close> = program.scratch_folder()
    local script = [[
      for pause in 0.011 0.023 0.037; do
        TOTAL=1000000 EVERY=1 "$SGBL" -e "$JOB" & job=$!
        until [ -e run.npz ] && [ -e run.npz.lock ]; do sleep 0.01; done
        sleep $pause; kill -KILL $job; wait $job; rm run.npz.lock
      done]]
    program.shell(script, { folder = folder.path, env = { JOB = JOB } })
    local env = { TOTAL = sgbl.load(folder.path .. "/run.npz").iterations + 3, EVERY = 1000000 }
    local resumed = run(folder, env).stdout
    env.CHECKPOINT = "other.npz"
    assert.matches(env.TOTAL .. ";\n$", resumed)
    assert.equal(run(folder, env).stdout, resumed)
  end)
end)
