-- Every program in examples/ runs in an empty folder, with small stand-ins for the data sets.
local lfs = require("lfs")
local program = require("support.program")
local write_data = require("support.example_data")

local names = {}
for name in lfs.dir("examples") do
  names[#names + 1] = name:match(".*%.lua$")
end
table.sort(names)

describe("the example", function()
  for _, name in ipairs(names) do
    it(name .. " runs", function()
      local data <close> = program.scratch_folder()
      local scratch <close> = program.scratch_folder()
      write_data(data.path)
      local child = program.run({ program.absolute("examples/" .. name) }, {
        folder = scratch.path,
        env = { SGBL_DATA = data.path, DISPLAY = "", WAYLAND_DISPLAY = "" },
      })
      assert.equal(0, child.status, child.stderr)
    end)
  end
end)
