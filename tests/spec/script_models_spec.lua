local files = require("support.files")
local program = require("support.program")
local scripts = require("support.model_scripts")

local FITS = {
  bnn = "--target kind --columns size,town --hidden 2 --iterations 8",
  lda = "--column note --topics 2 --methods svi --epochs 2",
  mixture = "--columns size,price --components 2",
  rbm = "--columns size,town,kind --bins 3 --hidden 2 --iterations 4",
  recommend = "--columns 1,2,3 --rank 1 --epochs 6 --test 0.3",
  sparse_regression = "--target price --columns size,town --draws 5 --test 0.2",
}

-- The last rows have only one town and kind, so a file of them alone has other codes.
local ROWS, NEW_ROWS = 30, { 30, 27 }
local NAMES = { "who", "what", "stars", "size", "town", "kind", "note", "price" }
local OTHER_ORDER = { "price", "note", "extra", "kind", "town", "size", "what", "stars", "who" }

local function record(row)
  row = math.tointeger(row)
  local size, town = row * 37 % 50 + 0.5, ({ "Lund", "Bergen", "Cork" })[row % 3 + 1]
  return {
    who = "u" .. row % 4,
    what = "i" .. row % 9,
    stars = row * 7 % 5 + 1,
    size = size,
    town = town,
    kind = town == "Lund" and "owl" or "bat",
    note = row % 2 == 0 and "Ant bee ant" or "Cod eel, cod and eel",
    price = 3 * size + row % 7,
    extra = 1,
  }
end

describe("a model that a script stored", function()
  local scratch
  local printed = {}

  local function write(name, rows, names, changes)
    local records = {}
    for index, row in ipairs(rows) do
      records[index] = record(row)
    end
    for column, value in pairs(changes or {}) do
      records[2][column] = value
    end
    sgbl.save(scratch.path(name), records, { columns = names })
  end

  local function apply(script, file, model)
    local path = model or "results/" .. script .. ".npz"
    local stdout = scripts.output(scratch, script, ("%s --load %s"):format(file, path))
    return sgbl.load(scratch.path("results/" .. script .. "_applied.csv"), { text = {} }), stdout
  end

  local function assert_refused(text, script, file)
    scripts.assert_refused(scratch, text, script, ("%s --load results/%s.npz"):format(file, script))
  end

  local function assert_alike(expected, got, tolerance)
    for col = 2, got.cols do
      local wanted, values = expected:column(got.names[col]), got:column(col)
      for row = 1, got.rows do
        if values:levels() then
          assert.equal(wanted:levels()[wanted[row]], values:levels()[values[row]])
        else
          assert.near(wanted[row], values[row], tolerance * (1 + math.abs(wanted[row])))
        end
      end
    end
  end

  setup(function()
    scratch = files.scratch()
    write("all.csv", sgbl.range(ROWS):totable(), NAMES)
    write("new.csv", NEW_ROWS, OTHER_ORDER)
    for script, flags in pairs(FITS) do
      printed[script] = scripts.output(scratch, script, "all.csv " .. flags)
    end
  end)

  teardown(function()
    scratch.remove()
  end)

  it("has its script's name, as has every other file in the folder", function()
    local count = 0
    for name in require("lfs").dir(scratch.path("results")) do
      local script = name:gsub("_rows", ""):match("^(.+)%.%a+$")
      assert(FITS[script] or name:find("^%."), name)
      count = count + (name:find("%.npz$") and 1 or 0)
    end
    assert.equal(6, count)
  end)

  for script in pairs(FITS) do
    if script ~= "recommend" then
      it(script .. " gives the fit's numbers, whatever the order of rows and columns", function()
        local fitted = sgbl.load(scratch.path("results/" .. script .. "_rows.csv"))
        assert_alike(fitted, apply(script, "all.csv"), 0)
        -- A net computes in floats, whose rounding depends on the size of a product.
        local tolerance = script == "bnn" and 1e-6 or 1e-12
        assert_alike(fitted:take(NEW_ROWS), apply(script, "new.csv"), tolerance)
      end)
    end
  end

  it("recommend lists what the fit did, and finds columns that the fit took by place", function()
    local lists = program.read_file(scratch.path("results/recommend.csv"))
    apply("recommend", "")
    assert.equal(lists, program.read_file(scratch.path("results/recommend_applied.csv")))
    local all = apply("recommend", "all.csv")
    assert_alike(all:take(NEW_ROWS), apply("recommend", "new.csv"), 0)

    scripts.output(scratch, "recommend", "all.csv --rank 1 --epochs 6 --test 0.3 --out plain")
    write("swapped.csv", NEW_ROWS, { "what", "who", "stars" })
    assert_alike(all:take(NEW_ROWS), apply("recommend", "swapped.csv", "plain/recommend.npz"), 0)
  end)

  it("scores a new file that has the target, and predicts one that has not", function()
    local rows = sgbl.load(scratch.path("results/sparse_regression_rows.csv"))
    write("held.csv", rows:column("held_out"):find():totable(), NAMES)
    local _, stdout = apply("sparse_regression", "held.csv")
    assert.equal(
      printed.sparse_regression:match("6 rows. RMSE[^\n]*"),
      stdout:match("6 rows[^\n]*")
    )
    write("bare.csv", NEW_ROWS, { "town", "size" })
    assert.equal(2, apply("sparse_regression", "bare.csv").rows)
    write("cat.csv", NEW_ROWS, NAMES, { kind = "cat" })
    assert.matches("1 rows are not scored", select(2, apply("bnn", "cat.csv")))
  end)

  it("refuses a file that it would misread", function()
    write("short.csv", NEW_ROWS, { "town", "price" })
    assert_refused('no column "size"', "mixture", "short.csv")
    assert_refused('no column "note"', "lda", "short.csv")
    write("oslo.csv", NEW_ROWS, NAMES, { town = "Oslo" })
    assert_refused('row 2 has "Oslo" in column "town"', "bnn", "oslo.csv")
    scratch.write("words.csv", "size,price\nbig,1\nsmall,2\n")
    assert_refused('numbers of column "size"', "mixture", "words.csv")
    scratch.write("headless.csv", "1,2\n3,4\n")
    assert_refused("has no header", "mixture", "headless.csv")
    scratch.write("counts.ldac", "1 0:2\n")
    assert_refused("give its --vocabulary", "lda", "counts.ldac")
    scratch.write("foreign.txt", "Yak gnu\n")
    assert_refused("none of the model's words", "lda", "foreign.txt")
  end)

  it("takes columns without names by place, from a file of the same width", function()
    scratch.write("plain.csv", "1,5,2\n2,3,4\n3,4,7\n4,1,8\n")
    scripts.output(scratch, "sparse_regression", "plain.csv --draws 5 --out plain")
    local fitted = sgbl.load(scratch.path("plain/sparse_regression_rows.csv"))
    local model = "plain/sparse_regression.npz"
    scratch.write("two.csv", "2,3\n3,4\n")
    assert_alike(fitted:slice(2, 3), apply("sparse_regression", "two.csv", model), 1e-12)
    scratch.write("four.csv", "0,2,3,4\n")
    scripts.assert_refused(
      scratch,
      "rows of 3 values",
      "sparse_regression",
      "four.csv --load " .. model
    )
  end)

  it("lda reads a text as its fit did, and refuses counts of another width", function()
    scratch.write("words", "Ant\nbee\n")
    scratch.write("notes.txt", ("Ant bee ant\nbee yak\n"):rep(4))
    scratch.write("wide.ldac", ("1 2:1\n1 0:2\n"):rep(4))
    scratch.write("narrow.uci", "1\n2\n1\n1 1 3\n")
    local fit = " --topics 2 --methods svi --epochs 1 --out plain"
    scripts.output(scratch, "lda", "notes.txt --vocabulary words" .. fit)
    local got, stdout = apply("lda", "notes.txt", "plain/lda.npz")
    assert_alike(sgbl.load(scratch.path("plain/lda_rows.csv")), got, 0)
    assert.matches("Left out %d+ tokens", stdout)
    scripts.output(scratch, "lda", "wide.ldac" .. fit)
    scripts.assert_refused(scratch, "has 2 words", "lda", "narrow.uci --load plain/lda.npz")
  end)

  it("is refused if it is newer or another script's, or beside a flag for fitting", function()
    local stored = sgbl.load(scratch.path("results/rbm.npz"))
    sgbl.save(scratch.path("bare.npz"), stored.model)
    stored.format = 99
    sgbl.save(scratch.path("newer.npz"), stored)
    for flags, text in pairs({
      ["newer.npz"] = "needs a newer sgbl: it has format 99",
      ["bare.npz"] = "is not a model that rbm.lua wrote",
      ["results/bnn.npz"] = "a model of bnn.lua, not of rbm.lua",
      ["results/rbm.npz --hidden 3"] = "--hidden is for fitting",
    }) do
      scripts.assert_refused(scratch, text, "rbm", "new.csv --load " .. flags)
    end
  end)

  it("never replaces the file that it is fitted to", function()
    write("mixture.csv", NEW_ROWS, NAMES)
    scripts.assert_refused(
      scratch,
      "mixture.csv, which is an input",
      "mixture",
      "mixture.csv --out ."
    )
  end)
end)
