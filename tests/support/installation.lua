-- What the tests of the ways to install share. They all start from the build under test.
local example_data = require("support.example_data")
local mpi = require("support.mpi")
local program = require("support.program")

local installation = {}

installation.build = program.path:match("^(.*)/")

-- Runs a shell command in a folder and returns its output, or fails with it. $BUILD is the build
-- under test and $SOURCE the checkout.
function installation.output(folder, command)
  local env = { BUILD = installation.build, SOURCE = program.absolute(".") }
  local result = program.shell("set -e -o pipefail\n" .. command, { folder = folder, env = env })
  assert(result.status == 0, command .. "\nfailed:\n" .. result.stdout .. result.stderr)
  return result.stdout
end

-- The libraries that a binary loads, directly or not.
function installation.libraries(path)
  return installation.output("/", "ldd " .. program.quote(path))
end

-- Checks that two ranks join one job. `interpreter` is a shell command that takes -e.
function installation.check_mpi(folder, interpreter)
  local code = [[ -e 'local c = require("sgbl").cluster print(#c.allgather(c.rank))']]
  local result = mpi.shell(2, "$MPIRUN " .. interpreter .. code, { folder = folder })
  assert(result.stdout == "2\n2\n" and result.stderr == "", result.stdout .. result.stderr)
end

-- Checks that stock Lua computes with the module in `modules`, alone and under mpirun.
function installation.check_module(folder, modules)
  local lua = ("env %s lua5.4"):format(program.quote("LUA_CPATH_5_4=" .. modules .. "/?.so"))
  local code = [[ -e 'local sgbl = require("sgbl") print(sgbl.version, sgbl.eye(3):sum())']]
  local output = installation.output(folder, lua .. code)
  assert(output == sgbl.version .. "\t3.0\n", output)
  installation.check_mpi(folder, lua)
  assert(not installation.libraries(modules .. "/sgbl.so"):find("readline"), "it links readline")
end

-- Checks that a program runs the script of the main figure, on a few made-up images.
function installation.check_main_job(folder, binary, script)
  example_data(folder)
  installation.output(
    folder,
    ("%s %s --data mnist --hidden 2 --iterations 3 --optimizers ssd"):format(
      program.quote(binary),
      program.quote(script)
    )
  )
  assert(program.read_file(folder .. "/results/fig2.png"):sub(2, 4) == "PNG")
  assert(program.read_file(folder .. "/results/fig2.csv"):find("ssd"))
end

return installation
