---Opens a user's corpus, whether it holds text, counts or a table of either.
local corpus_table = require("lib.corpus_table")
local inputs = require("lib.inputs")
local outputs = require("lib.outputs")

local corpus_file = {}

---@class CorpusSource
---@field first_id? integer of a file that numbers its words: the number of the first
---@field column? string of a table's texts
---@field format? string that --format gave
---@field named_format? string that the file's name told
---@field encoding? string
---@field reading? table of a table
---@field dropped? string[] its columns that --drop left out

local IS_MATRIX = { csv = true, tsv = true, mtx = true, npy = true, npz = true }
local MANY_WORDS, SHARE_AMONG_MANY = 1000, 0.1
local MOST_WORDS_SHOWN = 8

---@param path string
---@return string
local function format_by_name(path)
  local named = sgbl.fs.format_of(path) or ""
  if named == "ldac" or named == "uci" or IS_MATRIX[named] then
    return named
  end
  return path:lower():gsub("%.gz$", ""):find("%.dat$") and "ldac" or "documents"
end

---@param format string
---@param options table
---@return table
local function word_options(format, options)
  return {
    format = format,
    vocabulary = options.vocabulary,
    stop_words = options.stop_words,
    min_documents = options.min_documents,
    max_share = options.max_share,
  }
end

---@param words string[]
---@return boolean
local function are_mostly_numbers(words)
  local numbers = 0
  for _, word in ipairs(words) do
    numbers = numbers + (word:find("^%d+$") and 1 or 0)
  end
  return numbers > #words / 2
end

---Says which words the default of --max-share took, since the name of a theme may be among them.
---@param all string[]
---@param kept string[]
local function describe_common(all, kept)
  local is_kept, common, shown = {}, {}, {}
  for _, word in ipairs(kept) do
    is_kept[word] = true
  end
  for _, word in ipairs(all) do
    common[#common + 1] = not is_kept[word] and word or nil
  end
  local count = math.min(#common, MOST_WORDS_SHOWN)
  for index = 1, count do
    shown[index] = common[index * #common // count]
  end
  if count > 0 then
    local text = "Left out %d words as too common, such as: %s. --max-share 1 keeps them."
    print(text:format(#common, table.concat(shown, " ")))
  end
end

---@param path string
---@param options table
---@param given? table
---@param words? string[] those of a fitted model
---@return sgbl.Array|sgbl.Corpus
local function open_text(path, options, given, words)
  local chosen, all_words = word_options("documents", options), nil
  if words then
    return inputs.load(path, { format = "documents", vocabulary = words }, given, sgbl.corpus)
  elseif not chosen.vocabulary then
    chosen.min_documents = chosen.min_documents or 2
    local filters = sgbl.merge(chosen, { max_share = 1 })
    local all <close> = inputs.load(path, filters, given, sgbl.corpus)
    if not options.format and are_mostly_numbers(all.names) then
      inputs.refuse(
        "%s holds numbers, not text: give --format ldac, uci or documents",
        options.file
      )
    end
    -- Without a stop list, words such as "the" would top every topic of a real text.
    if not chosen.max_share and all.cols > MANY_WORDS then
      chosen.max_share, all_words = SHARE_AMONG_MANY, all.names
    end
  end
  local corpus = inputs.load(path, chosen, given, options.stream and sgbl.corpus or nil)
  describe_common(all_words or {}, corpus.names)
  return corpus
end

---Writes texts as a file with one document a line, and opens that.
---@param texts string[]
---@param options table
---@param given? table
---@param words? string[]
---@return sgbl.Array|sgbl.Corpus
local function open_texts(texts, options, given, words)
  local path, lines = outputs.temporary("texts.txt"), {}
  for row, text in ipairs(texts) do
    lines[row] = text:gsub("%c", " ") .. "\n"
  end
  sgbl.fs.write(path, table.concat(lines))
  -- That file is in UTF-8, whatever the user's are in.
  local decoded, filters = sgbl.merge(options), sgbl.merge(given or {})
  filters.encoding = nil
  for _, list in ipairs({ "vocabulary", "stop_words" }) do
    decoded[list] = options[list] and corpus_table.read_words(options[list], options)
  end
  return open_text(path, decoded, filters, words)
end

---Each file of a folder is a document. Hidden files and inner folders are passed over.
---@param options table
---@param words? string[]
---@return sgbl.Array|sgbl.Corpus
---@return CorpusSource
---@return string[] files their names, in the order of the documents
local function open_folder(options, words)
  local folder, files, texts = options.file:gsub("/*$", "/", 1), {}, {}
  if sgbl.fs.is_same(folder, options.out) then
    inputs.refuse("the results would lie among the documents in %s: choose another --out", folder)
  end
  local names = inputs.load(folder, nil, nil, sgbl.fs.list)
  for _, name in ipairs(names) do
    if not name:find("^%.") and not sgbl.fs.is_directory(folder .. name) then
      files[#files + 1] = name
      texts[#files] = inputs.load(
        folder .. name,
        { encoding = options.read.encoding },
        {},
        sgbl.fs.read_text
      )
    end
  end
  if #files == 0 then
    inputs.refuse("the folder %s has no files; inner folders are not read", options.file)
  end
  return open_texts(texts, options, options.read, words), {}, files
end

---@param format string
---@param options table
---@param fitted CorpusSource|{ words?: string[] } empty unless a model is applied
---@return sgbl.Array|sgbl.Corpus
---@return CorpusSource
---@return string[]? files of a folder
local function open_as(format, options, fitted)
  local is_folder = sgbl.fs.is_directory(options.file)
  if IS_MATRIX[format] then
    local documents, source = corpus_table.read(format, options, fitted)
    ---@cast documents any
    return source.column and open_texts(documents, options, nil, fitted.words) or documents, source
  elseif options.column or options.drop then
    inputs.refuse("--column and --drop are for a table, such as a .csv file")
  elseif format == "documents" and is_folder then
    return open_folder(options, fitted.words)
  elseif format == "documents" then
    return open_text(options.file, options, options.read, fitted.words), {}
  end
  local reader = options.stream and sgbl.corpus or nil
  local corpus = inputs.load(options.file, word_options(format, options), options.read, reader)
  return corpus, { first_id = format == "ldac" and 0 or 1 }
end

---What the fit was told of its file holds for a new one, unless that is of another kind.
---@param options table
---@param fitted CorpusSource|{ words?: string[] } empty unless a model is applied
---@return sgbl.Array|sgbl.Corpus
---@return CorpusSource
---@return string[]? files of a folder
function corpus_file.open(options, fitted)
  local named = format_by_name(options.file)
  local is_alike = named == fitted.named_format and not sgbl.fs.is_directory(options.file)
  local told = options.format or options.read.format or is_alike and fitted.format or nil
  local format = told or named
  options = sgbl.merge(options, { format = told, read = sgbl.merge(options.read) })
  if format ~= "npy" and format ~= "npz" then
    options.read.encoding = options.read.encoding or fitted.encoding
  end
  local corpus, source, files = open_as(format, options, fitted)
  source.format, source.named_format, source.encoding = told, named, options.read.encoding
  return corpus, source, files
end

---@param path string
---@param corpus sgbl.Array|sgbl.Corpus whose words have names
---@param words string[] the model's
local function describe_overlap(path, corpus, words)
  local is_known, unknown = {}, 0
  for _, word in ipairs(words) do
    is_known[word] = true
  end
  for _, word in ipairs(corpus.names) do
    unknown = unknown + (is_known[word] and 0 or 1)
  end
  local unknown_tokens = not sgbl.is_array(corpus) and corpus.unknown_tokens or 0
  if unknown == corpus.cols or not sgbl.is_array(corpus) and corpus.tokens == 0 then
    inputs.refuse("%s has none of the model's words", path)
  elseif unknown > 0 then
    print(("Left out %d of %d words, which the model lacks."):format(unknown, corpus.cols))
  elseif unknown_tokens > 0 then
    print(("Left out %d tokens, whose words the model lacks."):format(unknown_tokens))
  end
end

---Opens a corpus for a fitted model, which finds its words by name if both have names.
---@param options table
---@param lda sgbl.Lda
---@param fitted CorpusSource
---@return sgbl.Array|sgbl.Corpus
---@return string[]? files of a folder
function corpus_file.open_like(options, lda, fitted)
  local path = inputs.file_to_apply(options)
  local corpus, source, files =
    corpus_file.open(options, sgbl.merge(fitted, { words = lda.vocabulary }))
  local words = lda.weights.rows
  if corpus.names and not lda.vocabulary then
    inputs.refuse("%s has words, but the model knows only numbers: fit it with --vocabulary", path)
  elseif corpus.names then
    describe_overlap(path, corpus, lda.vocabulary)
  elseif not fitted.first_id then
    inputs.refuse("%s numbers its words, but the model names them: give its --vocabulary", path)
  elseif corpus.cols > words or corpus.cols < words and source.first_id ~= 0 then
    -- Only LDA-C may be narrower, since it does not state its width.
    inputs.refuse("%s has %d words, but the model has %d", path, corpus.cols, words)
  end
  return corpus, files
end

return corpus_file
