---The bag of words of the UCI repository, whose files are named like "docword.kos.txt".
local native = require("sgbl.native.array_files")
local values = require("sgbl.files.values")
local vocabulary = require("sgbl.corpus.vocabulary")

---@type sgbl.Format
return {
  patterns = { "^docword%..*txt$", "%.uci$" },
  load_options = { encoding = values.encoding_option, vocabulary = { vocabulary.rule } },
  found_rules = { vocabulary = { vocabulary.list_rule } },
  options_of_one_file = { vocabulary = true },
  load = function(path, options, like)
    local words = vocabulary.given("sgbl.load", options) or like.vocabulary
    local counts = native.read_uci(values.source(path, options))
    return vocabulary.label(path, counts, words), { vocabulary = words }
  end,
  save = function(path, value)
    native.write_uci(path, values.sparse(value))
  end,
}
