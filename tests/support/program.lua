-- Runs the sgbl program, or any command, as a user would.
local lfs = require("lfs")

local program = {}

function program.quote(text)
  return "'" .. text:gsub("'", "'\\''") .. "'"
end

function program.absolute(path)
  return path:find("^/") and path or lfs.currentdir() .. "/" .. path
end

-- The program comes first on its command line, before any options and the script.
local function running_program()
  local first = 0
  while arg[first - 1] do
    first = first - 1
  end
  return arg[first]
end

program.path = program.absolute(os.getenv("SGBL_PROGRAM") or running_program())

function program.read_file(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

function program.write_file(path, text)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
end

-- A new, empty folder at `.path`, removed when its `<close>` variable goes.
function program.scratch_folder()
  local pipe <close> = assert(io.popen("mktemp -d"))
  local path = assert(pipe:read("l"))
  return setmetatable({ path = path }, {
    __close = function()
      assert(os.execute("rm -r " .. program.quote(path)))
    end,
  })
end

-- Runs a shell command, in which $SGBL is the program. Returns { status, stdout, stderr }; a signal
-- gives 128 plus its number. Options: input (text), env (a table), folder (to run in).
function program.shell(command, options)
  options = options or {}
  local scratch <close> = program.scratch_folder()
  program.write_file(scratch.path .. "/in", options.input or "")
  local words = { "env", program.quote("SGBL=" .. program.path) }
  for name, value in pairs(options.env or {}) do
    table.insert(words, program.quote(name .. "=" .. value))
  end
  local folder = program.quote(scratch.path)
  local _, _, status = os.execute(
    ("cd %s && %s timeout -k 5 300 bash -c %s <%s/in >%s/out 2>%s/err"):format(
      program.quote(options.folder or "."),
      table.concat(words, " "),
      program.quote(command .. "\nexit $?"),
      folder,
      folder,
      folder
    )
  )
  return {
    status = status,
    stdout = program.read_file(scratch.path .. "/out"),
    stderr = program.read_file(scratch.path .. "/err"),
  }
end

-- `shell` for a command that runs lua5.4, which finds sgbl.so beside the program. If that was built
-- with a sanitizer, the sanitizer has to be loaded first.
function program.stock_shell(command, options)
  local prelude = [[
    export LUA_CPATH_5_4="${SGBL%/*}/?.so;;" ASAN_OPTIONS=detect_leaks=0
    export LD_PRELOAD=$(ldd "$SGBL" | awk '/lib[at]san/ { print $3 }')
  ]]
  return program.shell(prelude .. command, options)
end

-- Runs sgbl with a list of arguments. Options and result are those of `shell`.
function program.run(arguments, options)
  local words = { '"$SGBL"' }
  for _, argument in ipairs(arguments) do
    table.insert(words, program.quote(argument))
  end
  return program.shell(table.concat(words, " "), options)
end

return program
