---Word counts as Blei's LDA-C has them.
local check = require("sgbl.check")
local native = require("sgbl.native.array_files")
local values = require("sgbl.files.values")
local vocabulary = require("sgbl.corpus.vocabulary")

---@type sgbl.Format
return {
  patterns = { "%.lda%-?c$" },
  load_options = {
    cols = values.cols_option,
    encoding = values.encoding_option,
    vocabulary = { vocabulary.rule },
  },
  found_rules = { cols = { check.size }, vocabulary = { vocabulary.list_rule } },
  options_of_one_file = { cols = true, vocabulary = true },
  load = function(path, options, like)
    local words = vocabulary.given("sgbl.load", options) or like.vocabulary
    local cols = vocabulary.columns(options.cols, words, like.cols)
    local counts = native.read_ldac(values.source(path, options), cols)
    return vocabulary.label(path, counts, words), { cols = counts.cols, vocabulary = words }
  end,
  save = function(path, value)
    native.write_ldac(path, values.sparse(value))
  end,
}
