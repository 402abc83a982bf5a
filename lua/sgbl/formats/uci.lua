---The bag of words of the UCI repository, whose files are named like "docword.kos.txt".
local native = require("sgbl.native.array_files")
local values = require("sgbl.files.values")
local vocabulary = require("sgbl.corpus.vocabulary")

---@type sgbl.Format
return {
  patterns = { "^docword%..*txt$", "%.uci$" },
  load_options = { encoding = values.encoding_option, vocabulary = { vocabulary.rule } },
  load = function(path, options)
    local words = vocabulary.given("sgbl.load", options)
    return vocabulary.label(path, native.read_uci(values.source(path, options)), words)
  end,
  save = function(path, value)
    native.write_uci(path, values.sparse(value))
  end,
}
