-- Writes the product's names to tests/api/lua.txt. It drops only those that the changelog covers.
--   build/sgbl tests/api/record_lua.lua
package.path = "tests/?.lua;" .. package.path
local api = require("support.api.record")
local program = require("support.program")

local HEADER = [[
# The released Lua names, flags and environment variables. One may go only with an upgrade step in
# CHANGELOG.md. To bring this up to date: build/sgbl tests/api/record_lua.lua
# "Symbolic" is what stands for an array inside a model's functions.
]]

local lines, problems = api.survey()
for advice, list in pairs({ ["Mend these first:"] = problems, [api.ADVICE] = api.lost(lines) }) do
  if #list > 0 then
    io.stderr:write(advice, "\n  ", table.concat(list, "\n  "), "\n")
    os.exit(1)
  end
end
local recorded = api.recorded()
table.sort(lines)
program.write_file(api.RECORD, HEADER .. table.concat(lines, "\n") .. "\n")
local added, dropped = api.missing(lines, recorded), api.missing(recorded, lines)
print(("%d lines added, %d dropped"):format(#added, #dropped))
