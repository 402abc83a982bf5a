-- Usage: sgbl scripts/validate/mpi_signals.lua
-- Signals the mpirun of the PATH, with its default settings, in a job whose steps take a second.
-- The checkpoint must hold every finished step, and resume to the result of an unbroken run.
package.path = arg[0]:gsub("[^/]*$", "") .. "../../tests/?.lua;" .. package.path
local mpi = require("support.mpi")
local program = require("support.program")

local SIGNALED_STEP = 4

local JOB = [[
local signal, signaled_step = arg[1], tonumber(arg[2])
local launcher = io.open("/proc/self/stat"):read("a"):match("^%d+ %b() . (%d+)")
local rng = sgbl.rng(1)
sgbl.loop({
  collective = true,
  iterations = 12,
  checkpoint = "run.npz",
  objects = { rng = rng },
  step = function(iteration)
    if iteration == signaled_step and sgbl.cluster.is_root then
      io.popen(("kill -%s %s"):format(signal, launcher)):close()
    end
    local step_end = sgbl.clock() + (signal and 1 or 0)
    repeat sgbl.cluster.receive({ timeout = 0.02 }) until sgbl.clock() >= step_end
    rng:normal()
  end,
})
print(rng:normal())
]]

print(program.shell("mpirun --version").stdout:match("[^\n]*"))
local unbroken, is_right = mpi.output(1, JOB), true
for ranks = 1, 2 do
  for _, signal in ipairs({ "TERM", "INT", "USR1" }) do
    local folder <close> = program.scratch_folder()
    mpi.run(ranks, JOB, {
      folder = folder.path,
      arguments = { signal, tostring(SIGNALED_STEP) },
      env = { OMPI_MCA_odls_base_sigkill_timeout = "1" }, -- the default of Open MPI 4
    })
    local is_there, checkpoint = pcall(sgbl.load, folder.path .. "/run.npz")
    local held = is_there and checkpoint.iterations or 0
    local resumes = mpi.output(1, JOB, { folder = folder.path }) == unbroken
    -- Only after SIGUSR1 does mpirun wait for the step under way.
    local is_kept = resumes and held >= SIGNALED_STEP - (signal == "USR1" and 0 or 1)
    local format = "%s: SIG%s in step %d, with -n %d, leaves %d steps"
    print(format:format(is_kept and "right" or "WRONG", signal, SIGNALED_STEP, ranks, held))
    is_right = is_right and is_kept
  end
end
os.exit(is_right)
