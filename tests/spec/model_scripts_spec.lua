local files = require("support.files")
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
end)
