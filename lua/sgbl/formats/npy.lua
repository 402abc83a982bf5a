---NumPy's file of one array.
local native = require("sgbl.native.array_files")
local numpy = require("sgbl.native.numpy")
local records = require("sgbl.files.records")
local values = require("sgbl.files.values")

---@type sgbl.Format
return {
  patterns = { "%.npy$" },
  load = numpy.read_npy,
  save = function(path, value)
    native.write_npy(path, values.array(records.without_text("NPY", value)))
  end,
}
