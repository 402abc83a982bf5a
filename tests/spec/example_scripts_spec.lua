-- Every program in examples/ runs in an empty folder, and support/example_results.lua checks it.
local lfs = require("lfs")
local program = require("support.program")

local names = {}
for name in lfs.dir("examples") do
  names[#names + 1] = name:match("(.*)%.lua$")
end
table.sort(names)

describe("the example", function()
  for _, name in ipairs(names) do
    it(name .. " gives the right result", function()
      local scratch <close> = program.scratch_folder()
      local child = program.run({ program.absolute("tests/support/example_results.lua") }, {
        folder = scratch.path,
        env = {
          EXAMPLE = program.absolute("examples/" .. name .. ".lua"),
          DISPLAY = "",
          WAYLAND_DISPLAY = "",
        },
      })
      assert.equal(0, child.status, child.stderr)
      assert.matches("checked\n$", child.stdout)
    end)
  end

  it("leaves a file alone that has the name of its output", function()
    local scratch <close> = program.scratch_folder()
    for name, output in pairs({
      gallery = "gallery.png",
      protein_family = "samples.fasta",
      rbm_inpainting = "inpainting.png",
    }) do
      program.write_file(scratch.path .. "/" .. output, "mine")
      local path = program.absolute("examples/" .. name .. ".lua")
      assert.matches(output .. " exists", program.run({ path }, { folder = scratch.path }).stderr)
      assert.equal("mine", program.read_file(scratch.path .. "/" .. output))
    end
  end)
end)
