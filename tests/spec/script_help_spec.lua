local fs = require("sgbl.native.fs")
local program = require("support.program")

describe("--help", function()
  for _, name in ipairs(fs.list("scripts")) do
    if name:find("%.lua$") then
      it("describes " .. name .. " in the common form, and writes nothing", function()
        local folder <close> = program.scratch_folder()
        local script = program.absolute("scripts/" .. name)
        local child = program.run({ script, "--help" }, { folder = folder.path })
        assert.equal(0, child.status, child.stderr)
        assert.matches("^Usage: sgbl " .. name .. " .-\n\n%u[^\n]+%.\n\n", child.stdout)
        assert.not_matches("<%l", child.stdout)
        assert.same({}, fs.list(folder.path))
      end)
    end
  end
end)
