-- The flags of the program and of the installed scripts, and the environment variables.
local program = require("support.program")

local commands = {}

-- These serve the manual, and are not installed.
local NOT_INSTALLED = { ["scripts/pictures.lua"] = true, ["scripts/reference.lua"] = true }

-- Stops a script where it would read its command line, and prints what its parser would take.
local SHOW_PARSER = [[
local argparse = require("argparse")
package.loaded.argparse = function(...)
  local parser = argparse(...)
  function parser.parse()
    local function show(kind, name, element)
      print(kind .. " " .. name)
      for choice in (tostring(element._argname):match("{(.*)}") or ""):gmatch("[^|]+") do
        print(("%s %s = %q"):format(kind, name, choice))
      end
    end
    for position, argument in ipairs(parser._arguments) do
      show("argument", position, argument)
    end
    for _, option in ipairs(parser._options) do
      for _, name in ipairs(option._aliases) do
        show("flag", name, option)
      end
    end
    os.exit(0)
  end
  return parser
end
]]

local function lines_of(command)
  return program.shell(command).stdout:gmatch("[^\n]+")
end

function commands.scripts(findings)
  for path in lines_of("ls scripts/*.lua") do
    if not NOT_INSTALLED[path] then
      local shown = program.run({ "-e", SHOW_PARSER, path })
      if not shown.stdout:find("flag --help", 1, true) then
        findings.complain("%s has no parser of argparse: %s", path, shown.stderr)
      end
      for line in shown.stdout:gmatch("[^\n]+") do
        findings.add(path .. " " .. line)
      end
    end
  end
end

-- What getopt is told of must be what --help shows.
function commands.program(findings)
  local source, accepted, shown = program.read_file("src/cli/options.c"), { ["-"] = true }, {}
  for name in source:gmatch('{"([%w-]+)", %a+_argument') do
    accepted["--" .. name] = true
  end
  for letter in source:match('getopt_long%(argc, argv, "(.-)"'):gmatch("%a") do
    accepted["-" .. letter] = true
  end
  for flags in program.run({ "--help" }).stdout:gmatch("\n  (%-.-)  ") do
    for flag in flags:gmatch("%-[%l-]*") do
      shown[flag] = true
      findings.add("program flag " .. flag)
      if not accepted[flag] then
        findings.complain("sgbl --help shows %s, which it does not accept", flag)
      end
    end
  end
  for flag in pairs(accepted) do
    if not shown[flag] then
      findings.complain("sgbl accepts %s, which --help does not show", flag)
    end
  end
end

-- Those that are sgbl's own, or that it reads to find its files or choose its colors.
function commands.environment(findings)
  local manual = program.shell("cat README.md docs/*.md").stdout
  local search = [[grep -rhoE '"(SGBL|XDG)_[A-Z_]+"|"NO_COLOR"' src lua scripts/lib scripts/*.lua]]
  for name in lines_of(search .. [[ | tr -d '"']]) do
    findings.add("environment " .. name)
    if not manual:find(name .. "%f[^%w_]") then
      findings.complain("the variable %s is read, but the manual does not mention it", name)
    end
  end
end

return commands
