-- Adds the product's new names to tests/api/lua.txt. It never drops a line.
--   build/sgbl tests/api/record_lua.lua
package.path = "tests/?.lua;" .. package.path
local api = require("support.api.record")
local program = require("support.program")

local HEADER = [[
# The released Lua names, flags and environment variables. Each is kept for good, so never remove
# a line. To add new ones: build/sgbl tests/api/record_lua.lua
# "Symbolic" is what stands for an array inside a model's functions.
]]

local lines, problems = api.survey()
if #problems > 0 then
  io.stderr:write("Mend these first:\n  ", table.concat(problems, "\n  "), "\n")
  os.exit(1)
end
local recorded = api.recorded()
local added = api.missing(lines, recorded)
table.move(added, 1, #added, #recorded + 1, recorded)
table.sort(recorded)
program.write_file(api.RECORD, HEADER .. table.concat(recorded, "\n") .. "\n")
print(("%d lines added"):format(#added))
