local installation = require("support.installation")
local program = require("support.program")

local output = installation.output

-- Stands in for the compiler where the build under test has the object, which saves minutes.
-- Configuring, linking and installing are the rockspec's own.
local REUSE_OBJECTS = [[
#!/bin/bash
object=${*: -3:1}
[ -f "$BUILD/$object" ] || exec "$@"
cp "$BUILD/$object" "$object"
]]

-- A pkg-config that knows nothing of readline.
local HIDE_READLINE = [[
#!/bin/sh
case "$*" in *readline*) exit 1 ;; esac
exec pkg-config "$@"
]]

describe("the rockspec", function()
  it("installs a module that needs no readline, as this version, and removes it", function()
    local folder <close> = program.scratch_folder()
    program.write_file(folder.path .. "/reuse", REUSE_OBJECTS)
    program.write_file(folder.path .. "/hide", HIDE_READLINE)
    local luarocks = 'luarocks --lua-version 5.4 --tree "$TOP/tree" '
    local function run(command)
      return output(folder.path, "TOP=$PWD\n" .. command)
    end

    run([[
      chmod +x reuse hide && mkdir checkout && cd "$SOURCE"
      cp -r CMakeLists.txt LICENSE NOTICE *.rockspec cmake docs examples include lua scripts src \
        "$TOP/checkout"
      cd "$TOP/checkout"
      CMAKE_C_COMPILER_LAUNCHER=$TOP/reuse PKG_CONFIG=$TOP/hide ]] .. luarocks .. "make")
    run("rm -r checkout")

    installation.check_module(folder.path, folder.path .. "/tree/lib/lua/5.4")
    assert.equal(sgbl.version, run(luarocks .. "list --porcelain"):match("^sgbl\t([%d.]+)%-"))
    run(luarocks .. "remove sgbl")
    assert.equal("", run("find tree -name 'sgbl*'"))
  end)
end)
