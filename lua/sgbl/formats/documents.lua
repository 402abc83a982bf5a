---Plain text with one document a line, as word counts.
local call_as = require("sgbl.base.call_as")
local native = require("sgbl.native.corpus")
local vocabulary = require("sgbl.corpus.vocabulary")

---@type sgbl.Format
return {
  patterns = {},
  load_options = vocabulary.text_rules,
  load = function(path, options)
    local words = vocabulary.of_text("sgbl.load", path, options)
    return vocabulary.label(path, call_as("sgbl.load", native.count_file, path, words), words)
  end,
}
