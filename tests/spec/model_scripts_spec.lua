local files = require("support.files")
local program = require("support.program")
local scripts = require("support.model_scripts")

describe("the scripts that fit a user's file", function()
  local scratch

  local function output(script, flags)
    return scripts.output(scratch, script, flags)
  end

  local function assert_refused(text, script, flags)
    scripts.assert_refused(scratch, text, script, flags)
  end

  local function topics(flags)
    return (output("lda", flags .. " --topics 2 --methods svi --epochs 20 --count 2"))
  end

  setup(function()
    scratch = files.scratch()
    local lines = { "Id,Gap,Size,Price" }
    for row = 1, 40 do
      lines[row + 1] = ("%d,%s,%d,%d"):format(row, row == 3 and "?" or row % 7, row % 9, row * 13)
    end
    scratch.write("homes.csv", table.concat(lines, "\n"))
    scratch.write("counts.txt", ("2 10:2 11:1\n2 12:2 13:1\n"):rep(20))
  end)

  teardown(function()
    scratch.remove()
  end)

  local READ = [[homes.csv --read 'missing = { "?" }' ]]

  for script, flags in pairs({
    mixture = "--components 1",
    rbm = "--hidden 2 --iterations 4",
    sparse_regression = "--draws 10",
    bnn = "--regression --iterations 8 --hidden 2 --test 0.5",
  }) do
    it(script .. " takes the shared flags, and refuses a file in one line", function()
      assert_refused("options go in --read", script, "homes.csv")
      assert_refused('did you mean "Gap"', script, READ .. "--drop gap")
      local command = READ .. "--drop Id,Gap --checkpoint " .. flags
      assert.not_matches("Gap", (output(script, command)))
      assert.matches("checkpoint.npz", select(2, output(script, command)))
    end)
  end

  it("bnn does not take prices for classes, and says what it predicts", function()
    assert_refused("40 values in 40 rows", "bnn", READ .. "--drop Gap")
    local printed = output("bnn", READ .. "--drop 2 --target 3 --test 0.25 --iterations 4")
    assert.matches("30 rows to train on, 10 to score\nTarget: Size, with 9 classes: 0, 1,", printed)
  end)

  it("lda does not take counts for text, and prints a file's own ids", function()
    assert_refused("holds numbers, not text", "lda", "counts.txt")
    local printed = topics("counts.txt --format ldac --stream")
    assert.matches("  10 11\n", printed)
    assert.matches("  12 13\n", printed)
  end)

  it("lda reads a table of texts or of counts, and gensim's Matrix Market", function()
    scratch.write("texts.csv", "by,text\n" .. ('Al,"Ant bee,\nant"\nAl,Cod eel cod\n'):rep(20))
    scratch.write("table.csv", "ant,bee,cod,eel\n" .. ("2,1,0,0\n0,0,2,1\n"):rep(20))
    sgbl.save(scratch.path("corpus.mm"), sgbl.load(scratch.path("table.csv")):to("sparse"))
    scratch.write("words", "ant\nbee\ncod\neel\n")
    for _, flags in ipairs({ "texts.csv", "table.csv", "corpus.mm --vocabulary words" }) do
      local printed = topics(flags)
      assert.matches("4 words", printed)
      assert.matches("  ant bee\n", printed)
      assert.matches("  cod eel\n", printed)
    end
  end)

  it("lda takes a folder, and names each document's file", function()
    assert(os.execute("mkdir -p " .. program.quote(scratch.path("pages/inner"))))
    assert_refused("has no files", "lda", "pages")
    scratch.write("pages/.hidden", "\0")
    for page = 10, 29 do
      scratch.write("pages/" .. page, page < 20 and "Ant\r\n\r\nbée ant" or "Cod\neel cod\n")
    end
    assert.matches("  ant bée\n", topics("pages/"))
    output("lda", "pages --load results/lda.npz")
    for _, name in ipairs({ "rows", "applied" }) do
      local rows = sgbl.load(scratch.path("results/lda_" .. name .. ".csv"), { text = {} })
      assert.same(sgbl.range(10, 29):totable(), rows:column("file"):totable())
      local shares = rows:column("topic_1")
      assert.equal(10, shares:slice(1, 10):gt(0.5):ne(shares:slice(11):gt(0.5)):sum())
    end
    scratch.write("pages/old", "b\233e")
    assert.matches("^sgbl: pages/old", scripts.run(scratch, "lda", "pages").stderr)
  end)

  it("lda tries several numbers of topics, and gives shares of all but blank lines", function()
    scratch.write("notes.txt", (("ant bee\n"):rep(3) .. "\ncod eel\n"):rep(10))
    local printed = output("lda", "notes.txt --topics 1,2 --methods vb --test 0.3")
    assert.matches("VB, 2 topics (the best fit)", printed, 1, true)
    assert.matches("10 of 50 documents are blank", printed)
    local rows = sgbl.load(scratch.path("results/lda_rows.csv"))
    local share = rows:column("topic_1"):take((sgbl.range(50) % 5):ne(4)):mean()
    assert.matches(("   1 %5.1f%%"):format(100 * share), printed, 1, true)
    local tried = sgbl.load(scratch.path("results/lda.csv")):column("topics")
    assert.same({ 1, 2 }, tried:unique():totable())
  end)

  it("lda says which words it leaves out as too common", function()
    local lines = {}
    for word = 1, 1100 do
      lines[word % 50 + 1] = (lines[word % 50 + 1] or "the") .. " w" .. word
    end
    scratch.write("wide.txt", (table.concat(lines, "\n") .. "\n"):rep(2))
    local flags = "wide.txt --topics 2 --methods svi --epochs 1"
    assert.matches("too common, such as: the.", output("lda", flags), 1, true)
    assert.not_matches("too common", (output("lda", flags .. " --max-share 0.5")))
  end)
end)
