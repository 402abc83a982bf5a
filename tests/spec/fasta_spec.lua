local log = require("sgbl.log")
local program = require("support.program")

local sequences = sgbl.sequences

describe("FASTA and A2M files", function()
  local folder, messages
  before_each(function()
    folder, messages = program.scratch_folder(), {}
    stub(log, "info", function(format, ...)
      table.insert(messages, format:format(...))
    end)
  end)
  after_each(function()
    log.info:revert()
    local _ <close> = folder
  end)

  local function load(name, text, options)
    program.write_file(folder.path .. "/" .. name, text)
    return sgbl.load(folder.path .. "/" .. name, options)
  end

  it("give codes with the gap first, however the lines are laid out", function()
    for _, text in ipairs({
      ">one two\nAC-WY\n>b\nMK-LE\n",
      ">one two\r\nAC-\r\nWY\r\n\r\n>b\r\nMK-LE",
      "\239\187\191; comment\n> one two \nac.wy\n>b\n  MK- le\t\n\n",
    }) do
      local codes = load("a.fasta", text)
      assert.same({ { 2, 3, 1, 20, 21 }, { 12, 10, 1, 11, 5 } }, codes:totable())
      assert.same({ "one two", "b" }, codes:labels().row_names)
      assert.equal("-ACDEFGHIKLMNPQRSTVWY", sequences.alphabet(codes))
    end
    assert.same({}, messages)
  end)

  it("tell DNA from RNA, unless the alphabet is given", function()
    assert.equal("-ACGT", sequences.alphabet(load("a.fa", ">a\nACGT-N\n")))
    assert.equal("-ACGU", sequences.alphabet(load("a.fa", ">a\nacgu\n")))
    assert.same({ { 2, 3, 7, 18 } }, load("a.fa", ">a\nACGT\n", { alphabet = "protein" }):totable())
    assert.same({ { 2, 1, 2 } }, load("a.fa", ">a\n101\n", { alphabet = "01" }):totable())
  end)

  it("leave out the insertions of A2M and A3M", function()
    local expected = { "AC-EF", "MKLE-" }
    assert.same(expected, sequences.decode(load("a.a2m", ">a\nAC..-EF\n>b\nMKwyLE-\n")))
    assert.same(expected, sequences.decode(load("a.a3m", "#5\t1\n>a\nAC-EF\n>b\nMKwyLE-\n")))
  end)

  it("turn unknown letters into gaps and say so, or drop or refuse them", function()
    local text = ">a\nMXLB\n>b\nMKLE\n>c\nMKL*\n"
    assert.same({ "M-L-", "MKLE", "MKL-" }, sequences.decode(load("a.fa", text)))
    assert.matches("count as gaps: %* B X %(3 of 12%)", messages[1])
    local kept = load("a.fa", text, { unknown = "drop" })
    assert.same({ { "MKLE" }, { "b" } }, { sequences.decode(kept), kept:labels().row_names })
    assert.error_matches(function()
      load("a.fa", text, { unknown = "error" })
    end, 'a.fa: sequence 3 %("c"%) has "%*" in column 4')
  end)

  it("name the place of a fault", function()
    for text, pattern in pairs({
      [""] = "there are no sequences",
      ["MKLE\n"] = 'line 1: expected a header that starts with ">"',
      [">a\nMKLE\n>b\nMKL\n"] = 'line 3: the sequence "b" has 3 columns, but the first has 4',
      [">a\nMKLE\n>b\nMKwLE\n"] = 'give format = "a2m"',
      [">a\n>b\nMKLE\n"] = 'line 1: the sequence "a" is empty',
      [">a\nMKLE>b\nMKLE\n"] = "line 2: a header must start on a line of its own",
      [">a\nMK\195\169E\n"] = "line 2: the byte 0xC3",
      [">a\nMK1E\n"] = 'sequence 1 %("a"%) has "1" in column 3',
    }) do
      assert.error_matches(function()
        load("bad.fasta", text)
      end, "bad.fasta.*" .. pattern)
    end
  end)

  it("come back the same, gzipped or through an archive", function()
    local codes = load("a.fa", ">first α\nACGU-\n>first α\nUU-GA\n")
    for _, name in ipairs({ "b.fasta", "b.a2m.gz", "b.npz" }) do
      sgbl.save(folder.path .. "/" .. name, codes)
      local copy = sgbl.load(folder.path .. "/" .. name)
      assert.same({ "ACGU-", "UU-GA" }, sequences.decode(copy))
      assert.same(codes:labels().row_names, copy:labels().row_names)
    end
    assert.same({ "UU-GA" }, sequences.decode(codes:take({ 2 })))
  end)

  it("are written from bare codes only if the alphabet is clear", function()
    local path = folder.path .. "/out.fasta"
    sgbl.save(path, { { 2, 21 }, { 1, 3 } })
    assert.equal(">sequence_1\nAY\n>sequence_2\n-C\n", program.read_file(path))
    sgbl.save(path, { { 2, 5 } }, { alphabet = "rna", names = { "two\n>lines" } })
    for codes, pattern in pairs({
      [{ { 2, 5 } }] = "carry no alphabet",
      [{ { 2, 22 } }] = "from 1 to 21 at row 1, column 2, got 22",
    }) do
      assert.error_matches(function()
        sgbl.save(path, codes)
      end, pattern)
    end
    assert.equal(">two >lines\nAU\n", program.read_file(path))
  end)
end)
