---A corpus that stays in its file.
local arrays = require("sgbl.array")
local call_as = require("sgbl.base.call_as")
local check = require("sgbl.check")
local deep_copy = require("sgbl.base.deep_copy")
local join = require("sgbl.base.join")
local labels = require("sgbl.array.labels")
local native = require("sgbl.native.corpus")
local strict = require("sgbl.base.strict")

---Documents in a file, read a few blocks at a time. `Lda` takes one wherever it takes a matrix.
---@class sgbl.Corpus
---@field path string
---@field rows integer documents
---@field cols integer words
---@field tokens number the sum of the counts
---@field unknown_tokens number tokens of a text that are not in the vocabulary, and are left out
---@field names? string[] the vocabulary
---@field reading table how the file was read, for the option `like`
local Corpus = { __name = "sgbl.Corpus" }
Corpus.__index = Corpus
strict.guard(Corpus)

---What the fitting relies on, out of the user's reach.
---@class (private) sgbl.CorpusParts
---@field file userdata
---@field blocks sgbl.Array the numbers of its blocks in the file, ascending
---@field rows integer
---@field cols integer
---@field filled integer documents that are not empty
---@field tokens number
---@field unknown_tokens number
---@field checksum integer
---@field is_gzipped boolean
---@field names? string[]
---@field path string
---@field reading sgbl.Reading

---@type table<any, sgbl.CorpusParts>
local parts_of = setmetatable({}, { __mode = "k" })

local IS_CORPUS = check.rule("sgbl.Corpus", function(value)
  return parts_of[value] ~= nil
end)

---@param parts sgbl.CorpusParts
---@return sgbl.Corpus
local function new(parts)
  local corpus = setmetatable({
    path = parts.path,
    rows = parts.rows,
    cols = parts.cols,
    tokens = parts.tokens,
    unknown_tokens = parts.unknown_tokens,
    names = parts.names and table.move(parts.names, 1, #parts.names, 1, {}),
    reading = deep_copy(parts.reading),
  }, Corpus)
  parts_of[corpus] = parts
  return corpus
end

---@param caller string
---@param self any
---@return sgbl.CorpusParts
local function own(caller, self)
  return parts_of[check.argument(caller, "self", self, IS_CORPUS)]
end

---@param parts sgbl.CorpusParts
---@param counts sgbl.Array
---@return sgbl.Array
local function labeled(parts, counts)
  return labels.set(counts, { names = parts.names, reading = parts.reading })
end

---@return string
function Corpus:__tostring()
  local parts = own("tostring", self)
  local format = "corpus of %d documents, %d words and %.0f tokens in %s"
  return format:format(parts.rows, parts.cols, parts.tokens, parts.path)
end

---Loads consecutive documents as a sparse matrix, documents x words.
---```lua
---sgbl.save("counts.ldac", { { 1, 0, 2 }, { 0, 3, 0 }, { 1, 1, 0 } })
---print(sgbl.corpus("counts.ldac"):read(2, 3))
---```
---@param first integer
---@param last? integer included (default: the last document)
---@return sgbl.Array
function Corpus:read(first, last)
  local caller = "Corpus:read"
  local parts = own(caller, self)
  first = check.argument(caller, "first", first, check.integer_from(1, parts.rows))
  last = check.argument(caller, "last", last or parts.rows, check.integer_from(first, parts.rows))
  local before = (first - 1) // native.BLOCK
  local blocks = parts.blocks:slice(before + 1, (last - 1) // native.BLOCK + 1)
  local counts, skipped = call_as(caller, native.read, parts.file, blocks), before * native.BLOCK
  return labeled(parts, counts:slice(first - skipped, last - skipped))
end

---Sets documents aside for testing: whole blocks of 256, spread evenly over the file.
---```lua
---sgbl.save("counts.ldac", sgbl.rng(1):poisson(1, 300, 2))
---local train, test = sgbl.corpus("counts.ldac"):hold_out(100)
---print(train.rows, test.rows) --> 44  256
---```
---@param count integer documents, rounded up to whole blocks
---@return sgbl.Corpus rest which shares the open file
---@return sgbl.Array held_out as a sparse matrix
function Corpus:hold_out(count)
  local caller = "Corpus:hold_out"
  local parts = own(caller, self)
  local wanted = (check.argument(caller, "count", count, check.count) - 1) // native.BLOCK + 1
  local full_blocks = #parts.blocks - 1
  if wanted > full_blocks then
    local format = "at most %d of the %d documents can be held out in blocks of %d, not %d"
    check.fail(caller, format, full_blocks * native.BLOCK, parts.rows, native.BLOCK, count)
  end
  local is_held = arrays.zeros(#parts.blocks)
  for index = 1, wanted do
    is_held[(2 * index - 1) * full_blocks // (2 * wanted) + 1] = 1
  end
  local held_out = call_as(caller, native.read, parts.file, parts.blocks:take(is_held:gt(0)))
  local tokens, rest = held_out:sum({ over = "columns" }), join(parts)
  rest.blocks = parts.blocks:take(is_held:eq(0))
  rest.rows, rest.tokens = parts.rows - held_out.rows, parts.tokens - tokens:sum()
  rest.filled = parts.filled - tokens:count_nonzero()
  return new(rest), labeled(parts, held_out)
end

---Closes the file, as the collector and a `<close>` variable also do.
---```lua
---sgbl.save("counts.ldac", { { 1, 0, 2 } })
---sgbl.corpus("counts.ldac"):close()
---```
function Corpus:close()
  native.close(own("Corpus:close", self).file)
end

Corpus.__close = Corpus.close

return { new = new, parts_of = parts_of }
