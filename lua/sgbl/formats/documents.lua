---Plain text with one document a line, as word counts.
local call_as = require("sgbl.base.call_as")
local native = require("sgbl.native.corpus")
local values = require("sgbl.files.values")
local vocabulary = require("sgbl.corpus.vocabulary")

---@type sgbl.Format
return {
  patterns = {},
  load_options = vocabulary.text_rules,
  found_rules = { vocabulary = { vocabulary.list_rule } },
  options_of_one_file = vocabulary.choice_rules,
  load = function(path, options, like)
    options.vocabulary = options.vocabulary or like.vocabulary
    local words = vocabulary.of_text("sgbl.load", path, options)
    local counts = call_as("sgbl.load", native.count_file, values.source(path, options), words)
    return vocabulary.label(path, counts, words), { vocabulary = words }
  end,
}
