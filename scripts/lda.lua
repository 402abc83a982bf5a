-- Fits a topic model by batch VB, SVI and Riemannian SGLD. Prints the topics, and plots held-out
-- perplexity against the documents seen.
local argparse = require("argparse")
local flags = require("lib.flags")
local inputs = require("lib.inputs")
local open_corpus = require("lib.corpus_file")
local report = require("lib.report")
local themed_text = require("lib.themed_text")

local LABELS = { vb = "batch VB", svi = "SVI", sgrld = "SGRLD" }
local TEST_SHARE, MOST_TEST_DOCUMENTS = 0.1, 2000

---A streamed corpus holds out whole blocks, which would be too much of a smaller one.
local FEWEST_STREAMED = 2 * require("sgbl.native.corpus").BLOCK

---@return table
local function parse_flags()
  local parser = argparse("sgbl scripts/lda.lua", "Finds the topics of a corpus in three ways.")
  parser:help_max_width(80)
  local function whole(flag, help, default)
    parser:option(flag, help, default):argname("N"):convert(flags.integer_from(flag, 1))
  end
  parser
    :argument(
      "file",
      "Text with one document a line, a table with a column of texts, or counts: LDA-C, UCI bag "
        .. "of words, or a matrix of documents x words. (default: generated text)"
    )
    :args("?")
  parser
    :option("--format", "Of the file. (default: from its name; ldac for .dat; else documents)")
    :choices({ "ldac", "uci", "documents" })
  parser:option("--column", "Of a table's texts. (default: the one with the most text)")
  parser:option("--vocabulary", "The words, one a line."):argname("FILE")
  parser:option("--stop-words", "Words to leave out of a text, one a line."):argname("FILE")
  whole("--min-documents", "Of a text, keep words in at least so many documents. (default: 2)")
  parser
    :option(
      "--max-share",
      "And in at most this share of them. (default: 0.1 for over 1,000 words, else 1)"
    )
    :convert(tonumber)
  parser:flag("--stream", "Leave the corpus in its file, for one larger than memory.")
  whole("--topics", "How many. (default: 20, or as many as were generated)")
  whole("--epochs", "Passes over the documents.", "20")
  parser
    :option("--methods", "Separated by commas.", "vb,svi,sgrld")
    :convert(flags.list_of(function(text)
      local problem = ("--methods takes vb, svi and sgrld, not '%s'"):format(text)
      return LABELS[text:lower()] and text:lower(), problem
    end))
  whole("--top", "Words to print of each topic.", "8")
  return inputs.parse(parser, "lda")
end

---@param corpus any a matrix or an sgbl.Corpus
---@param seed integer
---@return sgbl.Array|sgbl.Corpus train
---@return sgbl.Array test
local function split(corpus, seed)
  if corpus.rows < 2 then
    inputs.refuse("the file has one line, and each document needs a line of its own")
  end
  local count = math.min(math.ceil(TEST_SHARE * corpus.rows), MOST_TEST_DOCUMENTS)
  if corpus.path and corpus.rows >= FEWEST_STREAMED then
    return corpus:hold_out(count)
  end
  corpus = corpus.path and corpus:read(1) or corpus
  local order = sgbl.rng(seed):permutation(corpus.rows)
  return corpus:take(order:slice(count + 1)), corpus:take(order:slice(1, count))
end

local options = parse_flags()
local corpus, topics, first_id
if options.file then
  corpus, first_id = open_corpus(options)
else
  corpus, topics = themed_text(1000, 40, options.seed)
  print(("No file was given, so this runs on text generated from %d topics."):format(topics))
end
topics = options.topics or topics or 20
local train, test = split(corpus, options.seed)
print(
  ("%d documents to learn from, %d held out, %d words."):format(train.rows, test.rows, train.cols)
)

local columns = { "method", "iteration", "documents", "seconds", "perplexity", "stderr" }
local results <close> = report.new(options, columns, #options.methods)
local series, best = {}, { perplexity = math.huge }
for _, method in ipairs(options.methods) do
  results:announce(LABELS[method])
  local lda = sgbl.models.lda({ topics = topics, words = train.cols, seed = options.seed })
  local stem = ("%s/lda_%s"):format(options.out, method)
  local fit = lda:fit(train, {
    method = method,
    epochs = options.epochs,
    validation = test,
    evaluate_every = method ~= "vb" and math.max(train.rows // 400, 1) or nil,
    seed = options.seed,
    checkpoint = inputs.checkpoint(options, method),
  })
  sgbl.save(stem .. ".npz", lda)

  local curve, rows = { x = {}, y = {}, label = LABELS[method] }, {}
  for index, entry in ipairs(fit.history) do
    curve.x[index], curve.y[index] = entry.documents, entry.perplexity
    rows[index] = { method = method }
    for name, value in pairs(entry) do
      rows[index][name] = value
    end
  end
  series[#series + 1] = curve
  results:add({ rows = rows })
  if not best.lda or curve.y[#rows] < best.perplexity then
    best = { perplexity = curve.y[#rows], lda = lda, method = method }
  end
end

print(("\nTopics by %s, which predicts best:"):format(LABELS[best.method]))
local shares = best.lda:transform(test):mean({ over = "rows" })
local words = best.lda:top_words(options.top)
for _, topic in ipairs(shares:argsort({ descending = true })) do
  for rank, word in ipairs(best.lda.vocabulary and {} or words[topic]) do
    words[topic][rank] = word - 1 + first_id
  end
  local text = inputs.printable(table.concat(words[topic], " "))
  print(("%4d %5.1f%%  %s"):format(topic, 100 * shares[topic], text))
end
print()
results:print_last_rows()
print(("Models: %s/lda_METHOD.npz"):format(options.out))
results:plot({ { "lines", series } }, {
  title = ("%s, %d topics"):format(
    options.file and options.file:match("[^/]*$") or "Generated text",
    topics
  ),
  xlabel = "documents seen",
  ylabel = "held-out perplexity",
  logx = true,
})
