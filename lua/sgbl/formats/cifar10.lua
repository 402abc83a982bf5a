---The binary batches of CIFAR-10.
local check = require("sgbl.check")
local native = require("sgbl.native.array_files")
local values = require("sgbl.files.values")

---@type sgbl.Format
return {
  patterns = { "%.bin$" },
  load_options = { storage = values.storage_option },
  load = function(path, options)
    local X, y = native.read_cifar10(path, options.storage)
    return { X = X, y = y }
  end,
  save = function(path, value)
    check.argument("sgbl.save", "value", value, values.labeled_rule)
    native.write_cifar10(path, values.array(value.X, "X"), values.array(value.y, "y"))
  end,
}
