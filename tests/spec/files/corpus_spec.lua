local files = require("support.files")
local program = require("support.program")

local TEXT = { format = "documents" }

describe("corpora", function()
  local scratch

  before_each(function()
    scratch = files.scratch()
  end)

  after_each(function()
    local _ <close> = scratch
  end)

  local function words_of(text, options)
    options.format = "documents"
    return scratch.load("a.txt", text, options).names
  end

  it("counts the words of each line of a text, and keeps blank lines as documents", function()
    local counts = scratch.load("a.txt", "\u{FEFF}The cat; THE dog's 42\r\n\r\ndog-cat a", TEXT)
    assert.same({ "42", "cat", "dog", "the" }, counts.names)
    assert.same({ { 1, 1, 1, 2 }, { 0, 0, 0, 0 }, { 0, 1, 1, 0 } }, counts:totable())
  end)

  it("knows letters beyond ASCII, and refuses what is not UTF-8", function()
    local text = "Ärger\u{A0}ÄRGER\u{2014}«ΓΆΤΑ» cafe\u{301} हिन्दी "
      .. ("x"):rep(201)
    assert.same({ "café", "ärger", "γάτα", "हिन्दी" }, words_of(text, {}))
    scratch.refuses(
      "a.txt, line 2: these bytes are not text in UTF-8",
      "a.txt",
      "fine\ncaf\xE9 au lait",
      TEXT
    )
    scratch.refuses("line 1: these bytes are not text", "a.txt", "cut \xC3", TEXT)
    scratch.refuses('prose, give format = "documents"', "a.txt", "one two\nthree\nfour five\n")
    scratch.refuses("a.txt holds no words", "a.txt", "\n-- ?\n", TEXT)
  end)

  it("keeps a word whole across invisible marks, and cuts scripts that have no spaces", function()
    local sri = "\u{DC1}\u{DCA}\u{200D}\u{DBB}\u{DD3}"
    local text = "in\u{AD}for\u{AD}ma\u{2060}tion Information \u{FB01}ne\u{200B}day l\u{2019}homme "
    assert.same({ "day", "fine", "homme", "information", sri }, words_of(text .. sri, {}))
    assert.same({ "中国", "喜欢", "我们" }, words_of("我们喜欢中国。", {}))
  end)

  it("finds the entries of a vocabulary that was cut or spelled otherwise", function()
    local options = { format = "documents", vocabulary = { "我们喜欢", "cafe\u{301}", "don" } }
    local counts = scratch.load("a.txt", "我们喜欢 CAFÉ café don't", options)
    files.assert_values({ { 1, 2, 1 } }, counts)
  end)

  it("streams a text with the words of an earlier one", function()
    local earlier = sgbl.corpus(scratch.write("a.txt", "ant bee\n"), TEXT)
    local corpus = sgbl.corpus(scratch.write("b.txt", "cod bee\n"), { like = earlier:read(1) })
    files.assert_values({ { 0, 1 } }, corpus:read(1))
  end)

  it("reads a stop list as it reads a text", function()
    local text = "The ant don't mind ÄRGER\n"
    local file = scratch.write("stop", "\u{FEFF}The, Don't\r\nÄrger\r\n")
    assert.same({ "ant", "mind" }, words_of(text, { stop_words = file }))
    assert.same({ "ant", "mind" }, words_of(text, { stop_words = { "THE", "don't", "Ärger" } }))
    files.assert_fails("absent.txt", words_of, text, { stop_words = "absent.txt" })
  end)

  it("chooses words by length, documents and a stop list", function()
    local text = "a all all two one\nall two\n\nall big big big\n"
    assert.same({ "a", "all", "big", "one", "two" }, words_of(text, { min_length = 1 }))
    assert.same({ "all", "two" }, words_of(text, { min_documents = 2 }))
    assert.same({ "big", "one", "two" }, words_of(text, { max_share = 0.9 }))
    assert.same({ "all", "big", "two" }, words_of(text, { max_words = 3 }))
    local stop_words = scratch.write("stop", "all \r\nbig\r\n")
    assert.same({ "one", "two" }, words_of(text, { stop_words = stop_words }))
    files.assert_fails("that the options keep", words_of, text, { min_documents = 4 })
    files.assert_fails(
      "a vocabulary is given",
      words_of,
      text,
      { max_words = 1, vocabulary = { "a" } }
    )
  end)

  it("counts a text in a given vocabulary", function()
    local options = { format = "documents", vocabulary = { "new_york", "Paris", "new" } }
    local path = scratch.write("a.txt", "paris new york\n")
    assert.same({ { 0, 1, 1 } }, sgbl.load(path, options):totable())
    assert.equal(1, sgbl.corpus(path, options).unknown_tokens)
  end)

  it("names the words of LDA-C and UCI, and refuses ids past them", function()
    local options = { vocabulary = scratch.write("words", "ant\nbee\ncod\n\n") }
    assert.same({ "ant", "bee", "cod" }, scratch.load("a.ldac", "1 0:2\n", options).names)
    assert.same({ "ant", "bee", "cod" }, scratch.load("a.uci", "1\n3\n1\n1 1 2\n", options).names)
    for _, open in ipairs({ sgbl.load, sgbl.corpus }) do
      files.assert_fails(
        "line 2: expected an index from 0 to 2",
        open,
        scratch.write("a.ldac", "0\n1 3:1\n"),
        options
      )
      files.assert_fails(
        "has 4 words, but the vocabulary has 3",
        open,
        scratch.write("a.uci", "1\n4\n0\n"),
        options
      )
      files.assert_fails(
        "line 4: expected a column from 1 to 3",
        open,
        scratch.write("a.uci", "1\n3\n1\n1 4 1\n")
      )
      files.assert_fails(
        "promises 2 entries, but there are 1",
        open,
        scratch.write("a.uci", "1\n3\n2\n1 1 1\n")
      )
    end
  end)

  it("streams what it would load, in any order and format", function()
    local rng = sgbl.rng(1)
    local counts = rng:poisson(0.3, 800, 4)
    counts:slice(250, 520):fill(0)
    local names, lines = { "ant", "bee", "cod", "doe" }, {}
    for row, values in ipairs(counts:totable()) do
      lines[row] = ""
      for word, count in ipairs(values) do
        lines[row] = lines[row] .. (names[word] .. " "):rep(count // 1)
      end
    end
    local corpora =
      { sgbl.corpus(scratch.write("a.txt", table.concat(lines, "\r\n") .. "\r\n"), TEXT) }
    for _, name in ipairs({ "a.ldac", "a.ldac.gz", "a.uci", "a.uci.gz" }) do
      sgbl.save(scratch.path(name), counts)
      corpora[#corpora + 1] = sgbl.corpus(scratch.path(name))
    end
    for _, corpus in ipairs(corpora) do
      assert.same({ 800, 4, counts:sum() }, { corpus.rows, corpus.cols, corpus.tokens })
      local ranges = { { 769, 800 }, { 1, 256 }, { 257, 513 }, { 256, 257 }, { 1, 800 } }
      for _, range in ipairs(ranges) do
        local gap = corpus:read(range[1], range[2]):to("double") - counts:slice(range[1], range[2])
        assert.equal(0, gap:norm("max"))
      end
      local rest, held_out = corpus:hold_out(300)
      local rows = sgbl.concat({ counts:slice(257, 512), counts:slice(769) })
      assert.same({ 512, rows:sum() }, { held_out.rows, rest.tokens })
      assert.equal(counts:sum(), rest.tokens + held_out:sum())
      assert.equal(0, (rest:read(1):to("double") - rows):norm("max"))
      files.assert_fails("at most 768 of the 800", corpus.hold_out, corpus, 769)
      corpus:close()
      files.assert_fails("the corpus is closed", rest.read, rest, 1)
    end
  end)

  it("refuses to stream a file that is out of order, empty, or has changed", function()
    local unsorted = scratch.write("a.uci", "2\n2\n2\n2 1 1\n1 1 1\n")
    files.assert_fails("line 5: document 1 comes after document 2", sgbl.corpus, unsorted)
    files.assert_fails("holds no documents", sgbl.corpus, scratch.write("a.ldac", "\n"))
    files.assert_fails(
      "too many for a file",
      sgbl.corpus,
      scratch.write("a.uci", "2000000000\n1\n0\n")
    )
    files.assert_fails("tells no format of a corpus", sgbl.corpus, scratch.write("a.txt", "words"))
    local path = scratch.write("a.ldac", "1 0:2\n1 1:1\n")
    local corpus <close> = sgbl.corpus(path)
    program.write_file(path, "1 0:3\n1 1:1\n")
    files.assert_fails("has changed since it was opened", corpus.read, corpus, 1)
  end)
end)
