-- Files and states that are well formed, but whose parts do not fit together.
local cases = require("support.stored.cases")
local files = require("support.files")
local fixtures = require("support.stored.fixtures")
local json = require("sgbl.native.json")
local numpy = require("sgbl.native.numpy")

local scratch = files.scratch()
teardown(scratch.remove)

-- Loads a fixture after `change(meta)`.
local function load_changed(name, change)
  local arrays, _, meta = numpy.read_npz(fixtures.path("kinds", name))
  change(meta)
  local entries = { { "meta.json", json.encode(meta, true) } }
  for entry, array in pairs(arrays) do
    entries[#entries + 1] = { entry .. ".npy", array }
  end
  numpy.write_npz(scratch.path("changed.npz"), entries)
  return sgbl.load(scratch.path("changed.npz"))
end

describe("a stored object", function()
  it("has a table as its state", function()
    files.assert_fails(
      "changed.npz: meta.json gives no state",
      load_changed,
      "family",
      function(meta)
        meta.state = { ["$"] = "number", value = "nan" }
      end
    )
  end)

  it("that is draws has values or moments", function()
    files.assert_fails("either the values or", load_changed, "draws_moments", function(meta)
      meta.state.running, meta.state.names = nil, {}
    end)
  end)

  it("that is draws has whole estimates", function()
    local cause = "changed.npz: cannot restore the draws: expected a mean, sd, mcse and rhat"
    for part, value in pairs({ mean = 1, sd = { 1, 2 }, rhat = true }) do
      files.assert_fails(cause, load_changed, "draws_moments", function(meta)
        meta.state.running[part] = value
      end)
    end
    files.assert_fails(cause, load_changed, "draws", function(meta)
      meta.state.tracked = { first = 1 }
    end)
  end)
end)

describe("Predictions:restore", function()
  it("refuses sums with a part that is missing or of another shape", function()
    local net = cases.net()
    local predictions = net:predictions(cases.X, cases.y):add(sgbl.ones(net.dimension))
    local copy = require("sgbl.base.deep_copy")
    for _, name in ipairs({ "mean", "noise_variance", "rank" }) do
      for part, value in pairs({ weight = "1", squared_weight = false, mean = sgbl.zeros(7) }) do
        local state = copy(predictions:state())
        state.sums[name][part] = value
        files.assert_fails("of other predictions", predictions.restore, predictions, state)
      end
    end
    assert.equal(1, predictions:restore(copy(predictions:state())).count)
  end)
end)

describe("Stan CSV", function()
  it("names the file whose columns or settings make no draws", function()
    local start = "a.stan.csv: cannot restore the draws: "
    scratch.refuses(start .. 'the name "x" is given twice', "a.stan.csv", "x,x\n1,2\n")
    scratch.refuses(start .. "the weights must be positive", "a.stan.csv", "x,weight__\n1,0\n")
    local endless = "# save_warmup = 1\n# num_warmup = 1e999\n# thin = 1e999\nx\n1\n"
    scratch.refuses("a.stan.csv: num_warmup and thin do not tell", "a.stan.csv", endless)
  end)
end)

describe("a vocabulary", function()
  it("is named if its file is empty", function()
    local options = { vocabulary = scratch.write("words.txt", "\n") }
    scratch.refuses("words.txt has no words", "a.ldac", "1 0:1\n", options)
  end)
end)

describe("a table", function()
  it("keeps text that starts like a byte order mark or is the end mark of DOS", function()
    local X = sgbl.matrix({ { 1 }, { 2 } })
    X:set_labels({ names = { "\u{FEFF}k" }, levels = { ["\u{FEFF}k"] = { "\x1A", "a" } } })
    local back = scratch.round_trip("marks.csv", X)
    assert.same(X:labels(), back:labels())
    files.assert_values(X, back)
  end)

  it("is not left without columns by its row names", function()
    scratch.refuses("row_names = true leaves none", "a.csv", "a:1\nb:2\n", { row_names = true })
  end)
end)
