---IDX, the format of MNIST.
local check = require("sgbl.check")
local native = require("sgbl.native.idx")

---@type sgbl.Format
return {
  patterns = { "%.idx%d?$", "[-.]ubyte$" },
  load = native.read,
  save = function(path, value)
    native.write(path, check.argument("sgbl.save", "value", value, check.array))
  end,
}
