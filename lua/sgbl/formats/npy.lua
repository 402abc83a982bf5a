---NumPy's file of one array.
local check = require("sgbl.check")
local native = require("sgbl.native.numpy")

---@type sgbl.Format
return {
  patterns = { "%.npy$" },
  load = native.read_npy,
  save = function(path, value)
    native.write_npy(path, check.argument("sgbl.save", "value", value, check.array))
  end,
}
