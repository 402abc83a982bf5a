local program = require("support.program")

describe("alignments from other tools", function()
  local function load(name, text)
    local folder <close> = program.scratch_folder()
    program.write_file(folder.path .. "/" .. name, text)
    local codes = sgbl.load(folder.path .. "/" .. name, { alphabet = "protein" })
    return table.concat(sgbl.sequences.decode(codes), " "), table.concat(codes.row_names, " ")
  end

  local function assert_refused(name, text, message)
    assert.error_matches(function()
      load(name, text)
    end, message, 1, true)
  end

  local FAMILY = ">query\nMKDLV\n>hit\nMRkkD-I\n"

  it("lose HH-suite's structure and consensus, wherever they stand", function()
    for _, text in ipairs({
      ">ss_dssp\nCCHHE\n>sa_dssp\nABCDE\n" .. FAMILY,
      "#name\n>ss_pred PSIPRED\nCCH\nHE\n>ss_conf\n98765\n>query_consensus\nMxDLV\n" .. FAMILY,
      ">Consensus\nmKxLv\n" .. FAMILY,
      FAMILY .. ">ss_pred\nCCHHE\n#\n",
    }) do
      assert.same({ "MKDLV MRD-I", "query hit" }, { load("a.a3m", text) })
    end
    assert.same({ "MK MR", "ss_predator sa_1" }, { load("a.a3m", ">ss_predator\nMK\n>sa_1\nMR\n") })
  end)

  it("join MMseqs2's entries for one query, and refuse those of another", function()
    assert.same({ "MKDLV MRD-I", "query hit" }, { load("a.a3m", FAMILY .. "\0") })
    local twice = FAMILY .. "\0>query\nMKDLV\n>other\n--DaLV\n\0"
    assert.same({ "MKDLV MRD-I --DLV", "query hit other" }, { load("a.a3m", twice) })
    assert_refused("a.a3m", FAMILY .. "\0>second\nWWWWW\n\0", "line 5: the alignment of another")
  end)

  it("give a Stockholm file the columns of its A2M twin, in any blocks", function()
    local rng, letters = sgbl.rng(1), "ACDEFGHIKLMNPQRSTVWY"
    for _ = 1, 20 do
      local is_match, rows, reference = rng:bernoulli(0.6, 12), { "", "", "" }, ""
      for column = 1, 12 do
        local matches = column == 1 or is_match[column] == 1
        reference = reference .. (matches and "x" or ".")
        for row = 1, 3 do
          local place = rng:integer(1, column == 1 and 20 or 30)
          local letter = letters:sub(place, place)
          letter = letter == "" and (matches and "-" or ".") or letter
          rows[row] = rows[row] .. (matches and letter or letter:lower())
        end
      end
      local width, has_reference = rng:integer(1, 12), rng:uniform() < 0.5
      local text = "# STOCKHOLM 1.0\r\n#=GF ID family\r\n#=GS s1 AC P1\r\n"
      for first = 1, 12, width do
        for row = 1, 3 do
          local part = rows[row]:sub(first, first + width - 1)
          text = text .. ("s%d   %s\r\n#=GR s%d PP %s\r\n"):format(row, part, row, ("9"):rep(#part))
        end
        local marks = "#=GC RF " .. reference:sub(first, first + width - 1) .. "\r\n"
        text = text .. (has_reference and marks or "") .. "\r\n"
      end
      local twin = (">s1\n%s\n>s2\n%s\n>s3\n%s\n"):format(table.unpack(rows))
      assert.same({ load("a.a2m", twin) }, { load("PF1.alignment.full", text .. "//") })
    end
  end)

  it("keep every column of a seed alignment, whose dots are gaps", function()
    assert.equal("MK-V MRDI", (load("a.sto", "# STOCKHOLM 1.0\na MK.V\nb MRDI\n//\n")))
    assert.equal("MK-V MRDI", (load("a.sto", "# STOCKHOLM 1.0\na mk-v\nb mrdi\n//\n")))
  end)

  it("take the alphabet of an earlier one in any format, and guess no other", function()
    local folder <close> = program.scratch_folder()
    program.write_file(folder.path .. "/a.a3m", FAMILY)
    program.write_file(folder.path .. "/b.fasta", ">b\nGACTN\n")
    local like = sgbl.load(folder.path .. "/a.a3m")
    local peptide = sgbl.load(folder.path .. "/b.fasta", { like = like })
    assert.same({ "GACTN" }, sgbl.sequences.decode(peptide))
  end)

  it("refuse a Stockholm file that is not one whole alignment", function()
    local start = "# STOCKHOLM 1.0\na MKV\n"
    assert_refused("a.sto", start, "cut short")
    assert_refused("a.sto", start .. "//\n" .. start .. "//\n", "line 4: more follows")
    assert_refused("a.sto", start .. "b MK\n//\n", '"b" has 2 columns')
    assert_refused("a.sto", start .. "a MRI\n//\n", 'line 3: the name "a" occurs twice')
    assert_refused("a.sto", start .. "#=GC RF xx\n//\n", "has 2 columns")
    assert_refused("a.sto", FAMILY, "line 1: expected")
  end)
end)
