---Sparse features with a label for each row, as LIBSVM has them.
local check = require("sgbl.check")
local native = require("sgbl.native.array_files")
local values = require("sgbl.files.values")

---@type sgbl.Format
return {
  patterns = { "%.libsvm$", "%.svm$", "%.svmlight$" },
  load_options = { cols = values.cols_option, zero_based = { check.boolean } },
  load = function(path, options)
    local X, y = native.read_libsvm(path, options.cols, options.zero_based)
    return { X = X, y = y }
  end,
  save = function(path, value)
    check.argument("sgbl.save", "value", value, values.labeled_rule)
    native.write_libsvm(path, values.sparse(value.X, "X"), values.array(value.y, "y"))
  end,
}
