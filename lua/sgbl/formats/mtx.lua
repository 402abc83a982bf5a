---Matrix Market.
local native = require("sgbl.native.array_files")
local values = require("sgbl.files.values")

---@type sgbl.Format
return {
  patterns = { "%.mtx$", "%.mm$" },
  load = native.read_mtx,
  save = function(path, value)
    native.write_mtx(path, values.array(value))
  end,
}
