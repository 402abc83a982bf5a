---Matrix Market.
local native = require("sgbl.native.array_files")
local records = require("sgbl.files.records")
local values = require("sgbl.files.values")

---@type sgbl.Format
return {
  patterns = { "%.mtx$", "%.mm$" },
  load_options = { encoding = values.encoding_option },
  load = function(path, options)
    return native.read_mtx(values.source(path, options))
  end,
  save = function(path, value)
    native.write_mtx(path, values.array(records.without_text("Matrix Market", value)))
  end,
}
