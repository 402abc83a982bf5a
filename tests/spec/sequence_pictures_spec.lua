local glyphs = require("sgbl.plot.glyphs")
local logo = require("sgbl.plot.logo")
local program = require("support.program")

local sequences = sgbl.sequences

local function drawn(draw)
  local path = os.tmpname()
  local result = draw(path .. ".txt")
  local picture = program.read_file(path .. ".txt")
  os.remove(path)
  os.remove(path .. ".txt")
  return picture, result
end

describe("a logo", function()
  it("stacks its letters away from zero, the largest outermost", function()
    local chart = logo.chart("test", { { 3, -2, 1, 0, -0.5 } }, { letters = "ACGT-" })
    assert.same({
      { site = 1, code = 5, low = -0.5, high = 0 },
      { site = 1, code = 3, low = 0, high = 1 },
      { site = 1, code = 2, low = -2.5, high = -0.5 },
      { site = 1, code = 1, low = 1, high = 4 },
    }, chart.layers[1].spans)
  end)

  it("has letters that fill the height of their box, and stay inside it", function()
    for letter in ("-ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789*"):gmatch(".") do
      local corners = {}
      for _, polygon in ipairs(glyphs.of(letter)) do
        table.move(polygon, 1, #polygon, #corners + 1, corners)
      end
      local all = sgbl.matrix(corners)
      assert.is_true(all:min() > -1e-9 and all:max() < 1 + 1e-9, letter)
      assert.is_true(all:column(2):min() < 0.01 and all:column(2):max() > 0.99, letter)
    end
  end)

  it("refuses heights that are not finite, and columns without letters", function()
    assert.error_matches(function()
      sgbl.plot.logo({ { 1, 0 / 0 } }, { letters = "AC" })
    end, "a finite height at row 1, column 2")
    assert.error_matches(function()
      sgbl.plot.logo({ { 1, 2 } })
    end, "a letter for each of the 2 columns")
  end)
end)

describe("the motifs of sequences", function()
  it("count close relatives once", function()
    local shares = sequences.frequencies({ "AAAAA", "AAAAC", "GGGGC" })
    assert.same({ 0, 0.5, 0, 0.5, 0 }, shares[1]:totable())
    assert.same({ 0.25, 0.75 }, { shares:column("A")[5], shares:column("C")[5] })
  end)

  it("show first the unit that letters move most, and pass over one for gaps", function()
    local weights = sgbl.zeros(10, 3)
    weights[1][1], weights[2][2], weights[9][3] = 9, 0.5, 3
    local rbm = sgbl.rbm.new({ weights = weights, visible_units = "categorical", categories = 5 })
    local motif = sequences.motif(rbm, 3, { alphabet = "dna" })
    assert.near(0, (motif[2] - sgbl.vector({ -0.6, -0.6, -0.6, 2.4, -0.6 })):norm("max"), 1e-12)
    local picture, units = drawn(function(file)
      return sequences.plot_logos(rbm, { "AG", "-T", "CG", "AC" }, { count = 2, file = file })
    end)
    assert.same({ 3, 2 }, units:totable())
    assert.matches("unit 3.*G.*unit 2.*A", picture)
  end)
end)

describe("a contact map", function()
  local scores = sgbl.zeros(12, 12):set(1, 2, 9):set(1, 9, 3):set(3, 10, 2):set(2, 12, 1)

  it("counts the top pairs that are known, in either order", function()
    local picture, top = drawn(function(file)
      local known = { { 9, 1 }, { 2, 12 }, { 1, 2 } }
      return sequences.plot_contacts(scores, { count = 2, known = known, file = file })
    end)
    assert.same({ { 1, 9, 3 }, { 3, 10, 2 } }, top:totable())
    assert.matches("top 2 pairs, 5 or more sites apart: 1 known", picture)
  end)

  it("refuses a known site that is not there", function()
    assert.error_matches(function()
      sequences.plot_contacts(scores, { known = { { 1, 9 }, { 0, 5 } } })
    end, 'row 2 of option "known"')
  end)
end)
