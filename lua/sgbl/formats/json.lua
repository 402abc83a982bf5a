---JSON, as Stan's data files are written.
local fs = require("sgbl.native.fs")
local native = require("sgbl.native.json")
local values = require("sgbl.files.values")

---@type sgbl.Format
return {
  patterns = { "%.json$" },
  load_options = { encoding = values.encoding_option },
  load = function(path, options)
    return (native.read(values.source(path, options)))
  end,
  save = function(path, value)
    fs.write_atomically(path, native.encode(value) .. "\n")
  end,
}
