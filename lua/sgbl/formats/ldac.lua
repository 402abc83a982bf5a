---Word counts as Blei's LDA-C has them.
local native = require("sgbl.native.array_files")
local values = require("sgbl.files.values")
local vocabulary = require("sgbl.corpus.vocabulary")

---@type sgbl.Format
return {
  patterns = { "%.lda%-?c$" },
  load_options = { cols = values.cols_option, vocabulary = { vocabulary.rule } },
  load = function(path, options)
    local words = vocabulary.given("sgbl.load", options)
    local counts = native.read_ldac(path, vocabulary.columns(options.cols, words))
    return vocabulary.label(path, counts, words)
  end,
  save = function(path, value)
    native.write_ldac(path, values.sparse(value))
  end,
}
