---JSON, as Stan's data files are written.
local fs = require("sgbl.native.fs")
local native = require("sgbl.native.json")

---@type sgbl.Format
return {
  patterns = { "%.json$" },
  load = native.read,
  save = function(path, value)
    fs.write_atomically(path, native.encode(value) .. "\n")
  end,
}
