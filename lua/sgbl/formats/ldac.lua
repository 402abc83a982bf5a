---Word counts as Blei's LDA-C has them.
local native = require("sgbl.native.array_files")
local values = require("sgbl.files.values")

---@type sgbl.Format
return {
  patterns = { "%.lda%-?c$" },
  load_options = { cols = values.cols_option },
  load = function(path, options)
    return native.read_ldac(path, options.cols)
  end,
  save = function(path, value)
    native.write_ldac(path, values.sparse(value))
  end,
}
