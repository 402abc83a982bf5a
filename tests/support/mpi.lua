-- Runs real mpirun jobs on this machine, over shared memory and loopback, with a time limit.
local program = require("support.program")

local mpi = {}

local DEFAULT_SECONDS = 240

local ENVIRONMENT = {
  OMPI_ALLOW_RUN_AS_ROOT = "1",
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = "1",
  OMPI_MCA_btl = "self,vader",
  OMPI_MCA_btl_tcp_if_include = "lo",
  -- Not looking for fast networks saves most of the start-up.
  OMPI_MCA_pml = "ob1",
  -- Open MPI leaks from modules that it has unloaded, which no suppression can name.
  ASAN_OPTIONS = "detect_leaks=0",
}

-- Open MPI 5 refuses these. On one host it starts no daemons, so nothing uses their network.
if program.shell("mpirun --version").stdout:find("%) [1-4]%.") then
  ENVIRONMENT.OMPI_MCA_oob_tcp_if_include, ENVIRONMENT.OMPI_MCA_plm = "lo", "isolated"
  -- Otherwise mpirun takes a second or two to end a job that has failed.
  ENVIRONMENT.OMPI_MCA_odls_base_sigkill_timeout = "0"
end

-- The environment that mpirun needs here, and any more in a table, as arguments of `env`.
function mpi.variables(more)
  local words = {}
  for _, variables in ipairs({ ENVIRONMENT, more or {} }) do
    for name, value in pairs(variables) do
      table.insert(words, program.quote(name .. "=" .. value))
    end
  end
  return table.concat(words, " ")
end

-- The start of a shell command, to which the program and its arguments are added. It becomes mpirun
-- under `timeout`, which passes signals on. Options: seconds, env (a table).
function mpi.command(ranks, options)
  options = options or {}
  local format = "env %s timeout --foreground -k 5 %d mpirun --oversubscribe --bind-to none -n %d"
  return format:format(mpi.variables(options.env), options.seconds or DEFAULT_SECONDS, ranks)
end

-- Runs a shell command in which $MPIRUN stands for `mpi.command` and $SGBL for the program. Returns
-- { status, stdout, stderr }, and fails if the time runs out. Options: those above, and folder.
function mpi.shell(ranks, command, options)
  local launcher = mpi.command(ranks, options)
  local expanded = command:gsub("%$MPIRUN", function()
    return launcher
  end)
  local result = program.shell(expanded, { folder = options and options.folder })
  assert(result.status ~= 124, "the job ran out of time:\n" .. result.stdout .. result.stderr)
  return result
end

-- Runs Lua source as job.lua on `ranks` processes. Options and result are those of `mpi.shell`, and
-- also `arguments`, a list for the script. Without a folder it runs in an empty one.
function mpi.run(ranks, source, options)
  options = options or {}
  local scratch <close> = program.scratch_folder()
  program.write_file(scratch.path .. "/job.lua", source)
  local words =
    { '$MPIRUN "$SGBL"', options.folder and program.quote(scratch.path .. "/job.lua") or "job.lua" }
  for _, argument in ipairs(options.arguments or {}) do
    table.insert(words, program.quote(argument))
  end
  local shell_options =
    { seconds = options.seconds, env = options.env, folder = options.folder or scratch.path }
  return mpi.shell(ranks, table.concat(words, " "), shell_options)
end

-- The same, but fails unless the job succeeds. Returns its stdout and its stderr.
function mpi.output(ranks, source, options)
  local result = mpi.run(ranks, source, options)
  assert(
    result.status == 0,
    ("the job ended with status %d:\n%s"):format(result.status, result.stderr)
  )
  return result.stdout, result.stderr
end

return mpi
