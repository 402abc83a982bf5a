-- Fits a topic model by collapsed Gibbs sampling, batch VB, SVI and Riemannian SGLD. Prints the
-- topics, and plots held-out perplexity against the documents seen.
local Report = require("lib.report")
local corpus_file = require("lib.corpus_file")
local flags = require("lib.flags")
local inputs = require("lib.inputs")
local model_file = require("lib.model_file")
local themed_text = require("lib.themed_text")

local FORMAT = 2
local LABELS = { gibbs = "Gibbs", vb = "batch VB", svi = "SVI", sgrld = "SGRLD" }
local USUAL_EPOCHS, SWEEPS_BETWEEN_SCORES = 20, 8
local USUAL_SHARE, MOST_TEST_DOCUMENTS = 0.1, 2000

---A streamed corpus holds out whole blocks of 256, which would be too much of a smaller one.
local FEWEST_STREAMED = 512

local UP_TO_ONE = flags.number("SHARE", "a number above 0 and up to 1", function(value)
  return value > 0 and value <= 1
end)

local options = inputs.parse("lda", "Finds the topics of a corpus in four ways.", {
  inputs.file_flag(
    "Text with one document a line, a folder with one in each file, a table with a column of "
      .. "texts, or counts: LDA-C, UCI bag of words, or a matrix of documents x words."
  ),
  {
    "--column",
    flags.COLUMN,
    "A table's column of texts, by name or number.",
    otherwise = "the one with the most text",
    with_load = true,
  },
  {
    "--drop",
    flags.list_of(flags.COLUMN),
    "A table's columns to leave out, such as ids beside counts.",
    otherwise = "none, or those of the fit",
    with_load = true,
  },
  {
    "--test",
    flags.SHARE,
    "The share of the documents to hold out.",
    otherwise = "0.1, up to 2000 documents",
  },
  {
    "--vocabulary",
    flags.FILE,
    "The words of counts, or those to keep of a text; one a line.",
    with_load = true,
  },
  { "--stop-words", flags.FILE, "Words to leave out of a text, one a line." },
  {
    "--min-documents",
    flags.COUNT,
    "Keep a text's words that are in at least so many documents.",
    otherwise = "2",
  },
  {
    "--max-share",
    UP_TO_ONE,
    "Keep a text's words that are in at most this share of the documents.",
    otherwise = "0.1 for over 1000 words, else 1",
  },
  {
    "--topics",
    flags.COUNTS,
    "The numbers of topics to try.",
    otherwise = "20, or as many as were generated",
  },
  {
    "--methods",
    flags.list_of(flags.one_of("gibbs", "vb", "svi", "sgrld")),
    "The methods to compare. The best one's model is kept.",
    otherwise = "all; with --stream, all but gibbs",
  },
  { "--epochs", flags.COUNT, "Passes over the documents.", otherwise = "20; 200 for gibbs" },
  { "--count", flags.COUNT, "Words in each topic's list.", default = 8, with_load = true },
  {
    "--stream",
    false,
    "Leave the corpus in its file, for one larger than memory.",
    with_load = true,
  },
  {
    "--format",
    flags.text("NAME"),
    "The format of the file, such as ldac, uci, csv or documents.",
    otherwise = "as in the fit, or from its name; ldac for .dat; else documents",
    with_load = true,
  },
})
local methods = options.methods
  or options.stream and { "vb", "svi", "sgrld" }
  or { "gibbs", "vb", "svi", "sgrld" }
local columns = { "topics", "method", "iteration", "documents", "seconds", "perplexity", "stderr" }
local sizes_tried = options.topics and #options.topics or 1
local results <close> = Report.new(options, columns, sizes_tried * #methods)

---@param corpus any a matrix or an sgbl.Corpus
---@return sgbl.Array|sgbl.Corpus train
---@return sgbl.Array test
---@return sgbl.Array? is_held_out unless the corpus stays in its file
local function split(corpus)
  if corpus.rows < 2 then
    inputs.refuse("there is one document; each needs a line of its own, or a file in a folder")
  end
  local count = math.ceil((options.test or USUAL_SHARE) * corpus.rows)
  count = math.min(count, options.test and corpus.rows - 1 or MOST_TEST_DOCUMENTS)
  if not sgbl.is_array(corpus) and corpus.rows >= FEWEST_STREAMED then
    return corpus:hold_out(count)
  end
  corpus = sgbl.is_array(corpus) and corpus or corpus:read(1)
  local order = sgbl.rng(options.seed):permutation(corpus.rows)
  local is_held_out = order:argsort():le(count)
  return corpus:take(order:slice(count + 1)), corpus:take(order:slice(1, count)), is_held_out
end

---A document without any of the model's words gets the same share of each topic.
---@param proportions sgbl.Array
---@return sgbl.Array
local function without_empty(proportions)
  local is_even = proportions:max({ over = "columns" }):eq(proportions:min({ over = "columns" }))
  if is_even:all() or not is_even:any() then
    return proportions
  end
  local text = "%d of %d documents are blank or favor no topic. The shares below leave them out."
  print(text:format(is_even:sum(), #is_even))
  return proportions:take(is_even:eq(0))
end

---The columns of the results that tell which document a row is.
---@param count integer
---@param files? string[]
---@return table[]
local function identify(count, files)
  local rows = sgbl.range(count)
  return { { "row", rows }, files and { "file", rows, levels = files } }
end

---@param lda sgbl.Lda
---@param proportions sgbl.Array of some documents, which order the topics
---@param title string
---@param first_id integer the file's own number for its first word
local function print_topics(lda, proportions, title, first_id)
  local shares = without_empty(proportions):mean({ over = "rows" })
  local words = lda:top_words(options.count)
  print(("\n%s, with their mean share of a document:"):format(title))
  for _, topic in ipairs(shares:argsort({ descending = true })) do
    for rank, word in ipairs(lda.vocabulary and {} or words[topic]) do
      words[topic][rank] = word - 1 + first_id
    end
    local text = inputs.printable(table.concat(words[topic], " "))
    print(("%4d %5.1f%%  %s"):format(topic, 100 * shares[topic], text))
  end
  print()
end

if options.load then
  local stored = model_file.load(options, { model = "sgbl.Lda", source = "table" }, FORMAT)
  local corpus, files = corpus_file.open_like(options, stored.model, stored.source)
  local proportions, parts = stored.model:transform(corpus), identify(corpus.rows, files)
  print_topics(stored.model, proportions, "Topics", stored.source.first_id or 1)
  table.insert(parts, { "topic", proportions })
  results:save_rows(parts)
  return
end

local source = {}
local corpus, files, planted
if options.file then
  corpus, source, files = corpus_file.open(options, {})
else
  corpus, planted = themed_text(1000, 40, options.seed)
  print(("No file was given, so this runs on text generated from %d topics."):format(planted))
end
local sizes = options.topics or { planted or 20 }
local train, test, is_held_out = split(corpus)
print(
  ("%d documents to learn from, %d held out, %d words."):format(train.rows, test.rows, train.cols)
)

local series, best = {}, { perplexity = math.huge }
local scores_every = { gibbs = SWEEPS_BETWEEN_SCORES, vb = 1 }

---@param topics integer
---@param method string
local function run(topics, method)
  local label = #sizes > 1 and ("%s, %d topics"):format(LABELS[method], topics) or LABELS[method]
  results:announce(label)
  local lda = sgbl.models.lda({ topics = topics, words = train.cols, seed = options.seed })
  local fit = lda:fit(train, {
    method = method,
    epochs = options.epochs or method ~= "gibbs" and USUAL_EPOCHS or nil,
    validation = test,
    evaluate_every = scores_every[method] or math.max(train.rows // 400, 1),
    seed = options.seed,
    checkpoint = inputs.checkpoint(options, ("%s_%d"):format(method, topics)),
  })

  local curve, rows = { x = {}, y = {}, label = label }, {}
  for index, entry in ipairs(fit.history) do
    curve.x[index], curve.y[index] = entry.documents, entry.perplexity
    rows[index] = { topics = topics, method = method }
    for name, value in pairs(entry) do
      rows[index][name] = value
    end
  end
  series[#series + 1] = curve
  results:add({ rows = rows })
  if not best.lda or curve.y[#rows] < best.perplexity then
    best = { perplexity = curve.y[#rows], lda = lda, label = label }
  end
end

for _, topics in ipairs(sizes) do
  for _, method in ipairs(methods) do
    run(topics, method)
  end
end

local proportions = best.lda:transform(is_held_out and corpus or test)
local title = ("Topics by %s%s"):format(best.label, #series > 1 and " (the best fit)" or "")
print_topics(best.lda, proportions, title, source.first_id or 1)
results:print_last_rows()
model_file.save(options, { model = best.lda, source = source }, FORMAT)
if is_held_out then
  local parts = identify(corpus.rows, files)
  table.insert(parts, { "held_out", is_held_out })
  table.insert(parts, { "topic", proportions })
  results:save_rows(parts)
end
results:plot({ { "lines", series } }, {
  title = ("%s, %s topics"):format(
    options.file and options.file:match("([^/]*)/*$") or "Generated text",
    table.concat(sizes, ", ")
  ),
  xlabel = "documents seen",
  ylabel = "held-out perplexity",
  logx = true,
})
