---`sgbl.corpus`: documents that are streamed from their file.
local arrays = require("sgbl.array")
local call_as = require("sgbl.base.call_as")
local check = require("sgbl.check")
local class = require("sgbl.corpus.class")
local join = require("sgbl.base.join")
local native = require("sgbl.native.corpus")
local reading = require("sgbl.files.reading")
local registry = require("sgbl.files.registry")
local values = require("sgbl.files.values")
local vocabulary = require("sgbl.corpus.vocabulary")

local CALLER = "sgbl.corpus"
local FORMAT = check.one_of("ldac", "uci", "documents")

---@class sgbl.CorpusOptions: sgbl.TextOptions
---@field format? "ldac"|"uci"|"documents" the last is text (default: from the file's name)
---@field cols? integer the number of words, for LDA-C (default: the vocabulary's, or those used)
---@field like? any counts, a corpus or a model, for its format, words and encoding (default: none)

local RULES = join(
  { format = { FORMAT }, cols = values.cols_option, like = { check.any } },
  vocabulary.text_rules
)

---@class sgbl
local sgbl = {}

---Opens a corpus without loading it: LDA-C, UCI's bag of words, or text with one document a line,
---gzipped or not. It reads the file once to check it, and text once more to choose its words. The
---file must then stay as it is.
---```lua
---sgbl.save("counts.ldac", { { 1, 0, 2 }, { 0, 3, 0 } })
---local corpus = sgbl.corpus("counts.ldac", { vocabulary = { "ant", "bee", "cod" } })
---print(corpus, corpus.names[2])
---```
---@param path string
---@param options? sgbl.CorpusOptions
---@return sgbl.Corpus
function sgbl.corpus(path, options)
  path = check.argument(CALLER, "path", path, registry.path_rule)
  local chosen = check.options(CALLER, options, RULES)
  local earlier = reading.of(CALLER, chosen.like)
  local format = chosen.format
    or earlier and registry.name_like(path, earlier.format)
    or registry.name_of(path)
  if not FORMAT.accepts(format) then
    check.fail(
      CALLER,
      "the name %s tells no format of a corpus; give format = %s",
      path,
      FORMAT.expected
    )
  elseif chosen.cols > 0 and format ~= "ldac" then
    check.fail(CALLER, 'option "cols" is only for LDA-C')
  end
  local name, reader = registry.choose(CALLER, path, format, "load")
  local told, like = reading.recall(CALLER, name, reader, earlier)
  chosen.encoding = chosen.encoding or told.encoding
  chosen.vocabulary = chosen.vocabulary or like.vocabulary
  local words
  if format == "documents" then
    words = vocabulary.of_text(CALLER, path, chosen)
  else
    vocabulary.refuse_filters(CALLER, chosen, "the file holds counts")
    words = vocabulary.given(CALLER, chosen)
  end
  local cols = vocabulary.columns(chosen.cols, words, like.cols)
  local file, parts = call_as(CALLER, native.open, values.source(path, chosen), format, cols, words)
  vocabulary.check_size(CALLER, path, words, parts.cols)
  parts.file, parts.path, parts.names, parts.blocks = file, path, words, arrays.range(parts.blocks)
  parts.reading = reading.new(name, reader, chosen, { cols = parts.cols, vocabulary = words })
  return class.new(parts)
end

return sgbl
