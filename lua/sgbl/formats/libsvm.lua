---Sparse features with a label for each row, as LIBSVM has them.
local check = require("sgbl.check")
local native = require("sgbl.native.array_files")
local records = require("sgbl.files.records")
local values = require("sgbl.files.values")

---@type sgbl.Format
return {
  patterns = { "%.libsvm$", "%.svm$", "%.svmlight$" },
  load_options = {
    cols = values.cols_option,
    encoding = values.encoding_option,
    zero_based = { check.boolean },
  },
  found_rules = { cols = { check.size }, zero_based = { check.boolean } },
  load = function(path, options, like)
    local cols, zero_based = options.cols > 0 and options.cols or like.cols, options.zero_based
    if zero_based == nil then
      zero_based = like.zero_based
    end
    local source = values.source(path, options)
    local from_zero, X, y, qid = native.read_libsvm(source, cols or 0, zero_based)
    return { X = X, y = y, qid = qid }, { cols = X.cols, zero_based = from_zero }
  end,
  options_of_one_file = { zero_based = true },
  save = function(path, value)
    check.argument("sgbl.save", "value", value, values.labeled_rule)
    for _, part in ipairs({ value.X, value.y, value.qid }) do
      records.without_text("LIBSVM", part)
    end
    local qid = value.qid and values.array(value.qid, "qid")
    native.write_libsvm(path, values.sparse(value.X, "X"), values.array(value.y, "y"), qid)
  end,
}
