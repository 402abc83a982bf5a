---Documents in any form that `Lda` takes, as sparse matrices in the model's own word numbers.
local array_argument = require("sgbl.array.argument")
local arrays = require("sgbl.array")
local call_as = require("sgbl.base.call_as")
local check = require("sgbl.check")
local corpus_class = require("sgbl.corpus.class")
local corpus_native = require("sgbl.native.corpus")
local deep_copy = require("sgbl.base.deep_copy")
local native = require("sgbl.native.lda")
local sorted_keys = require("sgbl.base.sorted_keys")
local word_list_rule = require("sgbl.corpus.vocabulary").list_rule

local source = {}

---Blocks that are in memory at once.
source.WINDOW_BLOCKS = 32
local WINDOW_ROWS = source.WINDOW_BLOCKS * corpus_native.BLOCK

---Either `matrix` or `corpus` is set.
---@class (private) sgbl.LdaSource
---@field caller string
---@field rows integer
---@field filled integer documents that are not empty
---@field tokens number
---@field unknown_tokens number left out so far, since the model lacks their words
---@field names? string[]
---@field reading? table of their file
---@field numbers? sgbl.Array the model's number for each word, or 0, if they differ
---@field words integer in the model
---@field matrix? sgbl.Array
---@field corpus? sgbl.CorpusParts

source.rule = check.rule(
  "a matrix of word counts, a list of texts or an sgbl.Corpus",
  function(value)
    return corpus_class.parts_of[value] ~= nil or check.array.accepts(value)
  end
)

---@param names? string[]
---@param vocabulary? string[]
---@return sgbl.Array?
local function renumbering(names, vocabulary)
  if not names or not vocabulary or table.concat(names, "\0") == table.concat(vocabulary, "\0") then
    return nil
  end
  local number_of, numbers = {}, arrays.zeros(#names)
  for number, word in ipairs(vocabulary) do
    number_of[word] = number_of[word] or number
  end
  for column, word in ipairs(names) do
    numbers[column] = number_of[word] or 0
  end
  return numbers
end

---@param self sgbl.LdaSource
---@param counts sgbl.Array
---@return sgbl.Array
function source.renumber(self, counts)
  if not self.numbers then
    return counts
  end
  local rows, cols, values = native.entries(counts)
  local numbers = self.numbers:take(cols)
  local known = numbers:gt(0)
  self.unknown_tokens = self.unknown_tokens + values:take(numbers:eq(0)):sum()
  return arrays.sparse(counts.rows, self.words, rows[known], numbers[known], values[known])
end

---Whether the first document that is not empty is a list of words.
---@param value any
---@return boolean
local function holds_word_lists(value)
  for _, document in ipairs(type(value) == "table" and value or {}) do
    if type(document) ~= "table" or document[1] ~= nil then
      return type(document) == "table" and type(document[1]) == "string"
    end
  end
  return false
end

---Words that the user has split are taken as they are, so that "new_york" stays one.
---@param caller string
---@param lists any[]
---@return sgbl.Array counts with the words as names
local function count_word_lists(caller, lists)
  local names, number_of, rows, cols = {}, {}, {}, {}
  for row = 1, #lists do
    for _, word in ipairs(check.argument(caller, "document " .. row, lists[row], word_list_rule)) do
      number_of[word] = number_of[word] or #names + 1
      names[number_of[word]] = word
      rows[#rows + 1], cols[#cols + 1] = row, number_of[word]
    end
  end
  return arrays.sparse(#lists, #names, rows, cols, arrays.ones(#rows)):set_labels({ names = names })
end

---@param caller string
---@param texts any[]
---@param vocabulary string[]
---@return sgbl.Array, number unknown_tokens
local function count_texts(caller, texts, vocabulary)
  local lines = {}
  for index = 1, #texts do
    local text = check.argument(caller, "document " .. index, texts[index], check.string)
    lines[index] = text:gsub("[\0\r\n]", " ") .. "\n"
  end
  return call_as(caller, corpus_native.count_text, table.concat(lines), vocabulary)
end

---@param caller string
---@param name string
---@param value any
---@return sgbl.Array
local function as_sparse(caller, name, value)
  local counts = array_argument(caller, name, value)
  if counts.is_vector then
    counts =
      counts:copy():set_labels({}):reshape(1, #counts):set_labels({ names = counts.row_names })
  end
  return counts.storage == "sparse" and counts or counts:to("sparse")
end

---Only sparse counts may be narrower than the model, since their file ends at the last word used.
---@param value any
---@return boolean
local function is_dense(value)
  return not corpus_class.parts_of[value] and value.storage ~= "sparse"
end

---A text column stands for its texts. A table that has one holds no counts.
---@param caller string
---@param value any
---@return any
local function without_codes(caller, value)
  if not check.is_array(value) then
    return value
  end
  local levels = value:labels().levels
  if levels and value.is_vector then
    local texts = {}
    for row, code in ipairs(value) do
      texts[row] = value:levels()[code] or ""
    end
    return texts
  elseif levels and next(levels) then
    check.fail(caller, 'the column "%s" holds text, not counts', sorted_keys(levels)[1])
  end
  return value
end

---Documents to learn from, whose names a model without a vocabulary will take.
---@param caller string
---@param name string of the argument
---@param lda sgbl.Lda
---@param value any
---@return sgbl.LdaSource
function source.to_learn(caller, name, lda, value)
  value = without_codes(caller, check.argument(caller, name, value, source.rule))
  local corpus, counts = corpus_class.parts_of[value], nil
  local self = { caller = caller, corpus = corpus, words = lda.weights.rows, unknown_tokens = 0 }
  local is_texts = not corpus and type(value) == "table" and type(value[1]) == "string"
  local is_word_lists = not corpus and holds_word_lists(value)
  if (is_texts or is_word_lists) and not lda.vocabulary then
    local problem = 'texts need a model with a vocabulary: give it the option "vocabulary", or fit '
      .. 'it to a file with a text on each line, read by sgbl.load(path, { format = "documents" })'
    check.fail(caller, problem)
  end
  if corpus then
    self.names, self.rows = corpus.names, corpus.rows
    self.filled, self.tokens = corpus.filled, corpus.tokens
  elseif is_texts then
    counts, self.unknown_tokens = count_texts(caller, value, lda.vocabulary)
  else
    counts = is_word_lists and count_word_lists(caller, value) or as_sparse(caller, name, value)
    self.names, self.rows = counts.names, counts.rows
    call_as(caller, native.tokens, counts)
  end
  self.reading = value.reading
  local is_from_text = lda.reading and lda.reading.format == "documents"
  if is_from_text and not self.names and (corpus or self.reading) then
    local format = "the file of %s numbers its words, but the model's came from a text: load it "
      .. 'with its option "vocabulary"'
    check.fail(caller, format, name)
  end
  self.numbers = renumbering(self.names, lda.vocabulary)
  local cols = (corpus or counts).cols
  if not self.numbers and cols > self.words then
    local format = "expected at most the model's %d words in %s, got %d"
    check.fail(caller, format, self.words, name, cols)
  elseif not self.numbers and cols < self.words and is_dense(value) then
    local format = "expected a column for each of the model's %d words in %s, got %d"
    check.fail(caller, format, self.words, name, cols)
  end
  if counts then
    self.matrix = source.renumber(self, counts)
    local tokens = call_as(caller, native.tokens, self.matrix)
    self.rows, self.filled, self.tokens = #tokens, tokens:count_nonzero(), tokens:sum()
  end
  return self
end

---Documents to apply a model to.
---@param caller string
---@param name string of the argument
---@param lda sgbl.Lda
---@param value any
---@return sgbl.LdaSource
function source.of(caller, name, lda, value)
  local self = source.to_learn(caller, name, lda, value)
  if self.names and not lda.vocabulary and not lda.is_new then
    local format = "the columns of %s are words, but the model knows only numbers, which may stand "
      .. "for other words: set its `vocabulary`"
    check.fail(caller, format, name)
  end
  return self
end

---Gives a model without a vocabulary that of its documents. Words past theirs stay blank.
---@param lda { vocabulary: string[]?, reading: table? }
---@param documents sgbl.LdaSource
function source.name_words(lda, documents)
  if documents.names and not lda.vocabulary then
    lda.vocabulary = {}
    for word = 1, documents.words do
      lda.vocabulary[word] = documents.names[word] or ""
    end
  end
  lda.reading = lda.reading or deep_copy(documents.reading)
end

---Blocks of a streamed corpus, with the file's own word numbers.
---@param self sgbl.LdaSource
---@param blocks sgbl.Array
---@return sgbl.Array
function source.read(self, blocks)
  -- The window before is as large, and the collector would let several pile up.
  if self.rows > WINDOW_ROWS then
    collectgarbage()
  end
  return (call_as(self.caller, corpus_native.read, self.corpus.file, blocks))
end

---Iterates over all the documents in order, giving a matrix and the number of its first row.
---@param self sgbl.LdaSource
---@return fun(): sgbl.Array?, integer
function source.chunks(self)
  local done = 0
  return function()
    local first, last = done + 1, math.min(done + WINDOW_ROWS, self.rows)
    done = last
    if first > last then
      return nil, first
    elseif self.matrix then
      return self.matrix:slice(first, last), first
    end
    local block = corpus_native.BLOCK
    local blocks = self.corpus.blocks:slice(first // block + 1, (last - 1) // block + 1)
    return source.renumber(self, source.read(self, blocks)), first
  end
end

---What a resumed run must find again.
---@param self sgbl.LdaSource
---@return any
function source.identity(self)
  local corpus = self.corpus
  return self.matrix
    or corpus and { rows = corpus.rows, checksum = corpus.checksum, blocks = corpus.blocks }
end

return source
