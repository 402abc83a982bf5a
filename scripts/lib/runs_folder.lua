---runs/ in the --out folder, where --paper keeps checkpoints and finished runs for later commands.
local fs = require("sgbl.native.fs")
local identity = require("sgbl.loop.identity")
local inputs = require("lib.inputs")

local runs_folder = {}

---@param options { out: string }
---@param name string
---@return string
function runs_folder.path(options, name)
  fs.make_directories(options.out .. "/runs")
  return ("%s/runs/%s.npz"):format(options.out, name)
end

---Ties the runs whose names start with `name` to their data, which those names do not tell.
---@param options { out: string, seed: integer, paper: boolean? }
---@param name string
---@param data table of arrays
function runs_folder.claim(options, name, data)
  if not options.paper then
    return
  end
  local path = runs_folder.path(options, ("%s-seed%d-data"):format(name, options.seed))
  local checksums = identity.of(name, data)
  if not fs.exists(path) then
    sgbl.save(path, checksums)
  elseif identity.differences(inputs.load(path), checksums) then
    inputs.refuse("%s/runs holds runs on other data: choose another --out", options.out)
  end
end

return runs_folder
