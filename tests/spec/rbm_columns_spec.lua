-- An RBM remembers its columns and their texts, and matches new data by them.
local checks = require("support.rbm_checks")
local program = require("support.program")

local sequences = sgbl.sequences

describe("an RBM fitted to texts", function()
  local folder
  setup(function()
    folder = program.scratch_folder()
  end)
  teardown(function()
    local _ <close> = folder
  end)

  local function load(header, lines)
    program.write_file(folder.path .. "/rows.csv", header .. "\n" .. table.concat(lines, "\n"))
    return sgbl.load(folder.path .. "/rows.csv")
  end

  local function reloaded(value)
    sgbl.save(folder.path .. "/model.npz", value)
    return sgbl.load(folder.path .. "/model.npz")
  end

  local SETTINGS = { visible = 2, visible_units = "categorical", categories = 3, seed = 1 }
  local function new(maker, hidden)
    SETTINGS.hidden = hidden
    return maker(SETTINGS)
  end

  local PAIRS = { { "a", "x" }, { "a", "y" }, { "b", "y" }, { "c", "x" }, { "c", "y" } }
  local function training_rows()
    local lines = {}
    for index, pair in ipairs(PAIRS) do
      lines[index] = table.concat(pair, ",")
    end
    return load("letter,side", lines)
  end

  it("scores any file's rows as it did those of the fit, however it was trained", function()
    local rows, rng = training_rows(), sgbl.rng(1)
    local fitted, by_hand = new(sgbl.rbm.new, 2), new(sgbl.rbm.new, 2)
    local deep = new(sgbl.dbn.new, { 2, 2 })
    fitted:fit(rows, { iterations = 30, seed = 1 })
    deep:fit(rows, { iterations = 30, seed = 1 })
    sgbl.optim.ssd(by_hand.parameters):step(sgbl.rbm.exact(by_hand):gradient(rows))
    for _, model in ipairs({ fitted, by_hand, deep }) do
      local expected, stored = model:transform(rows:codes():set_labels({})), reloaded(model)
      for _ = 1, 10 do
        local places, lines = rng:permutation(#PAIRS, rng:integer(1, 3)), {}
        for index, place in ipairs(places) do
          lines[index] = ("%s;%d;%s"):format(PAIRS[place][2], index, PAIRS[place][1])
        end
        checks.near(expected:take(places), stored:transform(load("side;id;letter", lines)), 1e-12)
      end
    end
  end)

  it("names a text or a column that it never saw, and remembers no refused data", function()
    local rbm = new(sgbl.rbm.new, 2)
    assert.error(function()
      rbm:fit(load("p,q", { "a,x", "b,x", "c,y", "d,y" }), { iterations = 1, seed = 1 })
    end)
    rbm:fit(training_rows(), { iterations = 1, seed = 1 })
    assert.error_matches(function()
      rbm:free_energy(load("letter,side", { "a,x", "d,x" }))
    end, 'row 2 has "d" in column "letter"')
    assert.error_matches(function()
      rbm:free_energy(load("letter,other", { "a,x" }))
    end, 'no column "side"')
  end)

  it("gives samples as texts, and takes them back even in a category with no text", function()
    local rbm = new(sgbl.rbm.new, 2)
    rbm:fit(training_rows(), { iterations = 0, seed = 1 })
    local samples = rbm:sample({ count = 200, seed = 1 })
    assert.same({ "a", "b", "c" }, samples:levels("letter"))
    assert.is_true(samples:column("side"):eq("(unused 3)"):any())
    checks.near(rbm:free_energy(samples:codes():set_labels({})), rbm:free_energy(samples), 0)
  end)

  it("keeps the alphabet of an alignment", function()
    local strings, alphabet = { "AC-T", "GCAT", "TTAA" }, "TGCA-"
    local own = sequences.encode(strings, { alphabet = alphabet })
    local settings = { visible = 4, hidden = 2, visible_units = "categorical", categories = 5 }
    settings.seed = 1
    local rbm = sgbl.rbm.new(settings)
    rbm:fit(own, { iterations = 20, seed = 1 })
    local expected = -rbm:free_energy(own:codes():set_labels({}))
    rbm = reloaded(rbm)
    checks.near(expected, sequences.score(rbm, strings), 1e-12)
    checks.near(expected, sequences.score(rbm, sequences.encode(strings)), 1e-12)
    checks.near(expected, -rbm:free_energy(sequences.encode(strings)), 1e-12)
    local change = sequences.score(rbm, "TCAT") - expected[2]
    assert.near(change, sequences.mutations(rbm, "GCAT"):column("T")[1], 1e-12)
    assert.equal(alphabet, sequences.alphabet(rbm:sample({ count = 2, seed = 1 })))
    assert.error_matches(function()
      sequences.score(rbm, strings, { alphabet = "dna" })
    end, 'fitted with the alphabet "TGCA%-"')
  end)
end)
