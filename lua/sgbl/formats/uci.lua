---The bag of words of the UCI repository, whose files are named like "docword.kos.txt".
local native = require("sgbl.native.array_files")
local values = require("sgbl.files.values")

---@type sgbl.Format
return {
  patterns = { "^docword%..*txt$", "%.uci$" },
  load = native.read_uci,
  save = function(path, value)
    native.write_uci(path, values.sparse(value))
  end,
}
