-- The scripts that fit a table read every later file as they read the first.
local files = require("support.files")
local gradients = require("support.gradients")
local scripts = require("support.model_scripts")
local tables = require("support.tables")

local FITS = {
  bnn = "--columns area,town,rooms --target grade --hidden 2 --iterations 8",
  mixture = "--columns area,price --components 2",
  rbm = "--columns area,town,rooms --bins 3 --hidden 2 --iterations 4",
  sparse_regression = "--columns area,town,rooms --target price --draws 5",
}

local function results(scratch, name)
  return sgbl.load(scratch.path("results/" .. name .. ".csv"))
end

describe("reordering, subsetting or respelling a new file's rows changes no prediction", function()
  for script, flags in pairs(FITS) do
    it("of " .. script, function()
      local scratch <close> = files.scratch()
      local homes = tables.homes(2)
      scratch.write("fit.csv", tables.plain(homes))
      scripts.output(scratch, script, [[fit.csv --read 'text = { "rooms" }' ]] .. flags)
      local fitted = results(scratch, script .. "_rows")
      for seed = 1, 4 do
        local text, rows = tables.variant(homes, seed)
        scratch.write("new.csv", text)
        scripts.output(scratch, script, ("new.csv --load results/%s.npz"):format(script))
        local applied = results(scratch, script .. "_applied")
        for _, name in ipairs(applied.names) do
          if name ~= "row" and name ~= "class" then
            gradients.assert_close(fitted:column(name):take(rows), applied:column(name), 1e-6)
          end
        end
      end
    end)
  end
end)

describe("empty rows count in a script's row numbers, and change nothing else", function()
  for script, flags in pairs(FITS) do
    it("in " .. script, function()
      local scratch <close> = files.scratch()
      local clean = tables.plain(tables.homes(2))
      flags = [[--read 'text = { "rooms" }' ]] .. flags
      scratch.write("fit.csv", clean)
      scripts.output(scratch, script, "fit.csv " .. flags)
      local expected = results(scratch, script .. "_rows")
      expected:set_column("row", expected:column("row") + expected:column("row"):gt(1))
      scratch.write("fit.csv", (clean:gsub("^(.-\n.-\n)", "%1,,,\n\n")))
      scripts.output(scratch, script, "fit.csv " .. flags)
      files.assert_values(expected, results(scratch, script .. "_rows"))
    end)
  end

  it("where they are blank lines in one column", function()
    local scratch <close> = files.scratch()
    scratch.write("fit.csv", "text\nant bee\n\nbee cow\ncow ant\n\n\nant bee cow\n")
    scripts.output(scratch, "lda", "fit.csv --topics 2 --epochs 1 --test 0.25")
    assert.same({ 1, 3, 4, 7 }, results(scratch, "lda_rows"):column("row"):totable())
  end)
end)

describe("a script's model remembers", function()
  it("the options of --read", function()
    local scratch <close> = files.scratch()
    scratch.write("fit.csv", "area;price\n" .. ("900;9\n1.200;12\n2.000;21\n-9;5\n"):rep(5))
    local reading = [[--read 'thousands = ".", missing = { "-9" }']]
    scripts.output(scratch, "mixture", "fit.csv --components 1 " .. reading)
    scratch.write("new.csv", "area;price\n-9;5\n1.200;12\n")
    scripts.output(scratch, "mixture", "new.csv --load results/mixture.npz")
    files.assert_values(
      results(scratch, "mixture_rows"):slice(2, 2),
      results(scratch, "mixture_applied")
    )
  end)

  it("where a LIBSVM file's indices start, and how many there are", function()
    local scratch <close> = files.scratch()
    scratch.write("fit.svm", ("1 0:1 2:3\n-1 1:2\n"):rep(5))
    scripts.output(scratch, "bnn", "fit.svm --hidden 2 --iterations 8")
    scratch.write("new.svm", "-1 1:2\n")
    scripts.output(scratch, "bnn", "new.svm --load results/bnn.npz")
    local expected = results(scratch, "bnn_rows"):column("probability_1")[2]
    assert.near(expected, results(scratch, "bnn_applied"):column("probability_1")[1], 1e-6)
  end)
end)
