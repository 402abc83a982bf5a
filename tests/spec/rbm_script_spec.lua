local files = require("support.files")
local program = require("support.program")
local scripts = require("support.model_scripts")

describe("scripts/rbm.lua", function()
  local scratch

  local function fit(columns, flags)
    sgbl.save(scratch.path("own.csv"), columns)
    local printed = scripts.output(scratch, "rbm", "own.csv --hidden 2 " .. flags)
    local scores = sgbl.load(scratch.path("results/rbm.csv"))
    return scores, sgbl.load(scratch.path("results/rbm_rows.csv")), printed
  end

  local function likelihoods(columns)
    sgbl.save(scratch.path("new.csv"), columns)
    scripts.output(scratch, "rbm", "new.csv --load results/rbm.npz")
    return sgbl.load(scratch.path("results/rbm_applied.csv")):column("log_likelihood"):exp()
  end

  setup(function()
    scratch = files.scratch()
  end)

  teardown(function()
    scratch.remove()
  end)

  it("says that it generates data, and beats independent columns on it", function()
    assert.matches("generated", (scripts.output(scratch, "rbm", "--hidden 4 --iterations 100")))
    local gain = sgbl.load(scratch.path("results/rbm.csv"))[3]
    assert.is_true(gain[3] > 4 * gain[4])
  end)

  it("gains most of the bit that a text and a number with two values share", function()
    local bits, words = sgbl.rng(1):bernoulli(0.5, 200) + 0, {}
    for row, bit in ipairs(bits) do
      words[row] = bit == 1 and "yes" or "no"
    end
    local scores, rows, printed = fit({ a = 3 + 4 * bits, b = words }, "--iterations 300")
    assert.matches("2 binary visible units", printed)
    local is_held_out = rows:column("held_out"):eq(1)
    local on, held_on = (bits:take(~is_held_out):sum() + 0.5) / 161, bits:take(is_held_out):mean()
    local baseline = 2 * (held_on * math.log(on) + (1 - held_on) * math.log(1 - on))
    assert.near(baseline, scores:column("test_ll")[1], 1e-12)
    assert.is_true(scores:column("test_ll")[3] > 0.8 * math.log(2))
    assert.near(
      1,
      likelihoods({ a = { 3, 3, 7, 7 }, b = { "no", "yes", "no", "yes" } }):sum(),
      1e-9
    )
    scratch.write("five.csv", "a,b\n5,no\n")
    scripts.assert_refused(scratch, "has the value 5", "rbm", "five.csv --load results/rbm.npz")
  end)

  it("gives real numbers a density in their own units", function()
    local x = 100 + 20 * sgbl.rng(2):normal(100)
    local scores, rows = fit({ x = x }, "--iterations 50 --visible-sd 0.7")
    local is_held_out = rows:column("held_out"):eq(1)
    local train, test = x:take(~is_held_out), x:take(is_held_out)
    local baseline = sgbl.dist.normal(train:mean(), train:sd()):log_pdf(test):mean()
    assert.near(baseline, scores:column("test_ll")[1], 1e-12)
    assert.near(1, 2 * likelihoods({ x = sgbl.range(-100, 300, 2) }):sum(), 1e-6)
  end)

  it("takes numbers beside text only in ranges", function()
    local columns = { size = sgbl.range(30), town = {} }
    for row = 1, 30 do
      columns.town[row] = ({ "Lund", "Cork", "Oslo" })[row % 3 + 1]
    end
    assert.matches("2 categorical", select(3, fit(columns, "--bins 3 --iterations 20")))
    local every_state = { size = {}, town = table.move(columns.town, 1, 9, 1, {}) }
    for row = 1, 9 do
      every_state.size[row] = ({ -50, 15, 50 })[(row + 2) // 3]
    end
    assert.near(1, likelihoods(every_state):sum(), 1e-9)
    scripts.assert_refused(scratch, "--bins", "rbm", "own.csv")
  end)

  it("points out an id, and an answer with two spellings", function()
    local columns = { id = 100 + sgbl.rng(1):permutation(30), pay = 7 * sgbl.range(30), car = {} }
    for row = 1, 30 do
      columns.car[row] = ({ "no", "yes", "Yes" })[row % 3 + 1]
    end
    sgbl.save(scratch.path("own.csv"), columns)
    local notes = scripts.run(scratch, "rbm", "own.csv").stderr
    assert.matches('"id" seems to number the rows', notes)
    assert.not_matches('"pay" seems', notes)
    assert.matches('"car" has both "Yes" and "yes"', notes)
    assert.not_matches("seems", scripts.run(scratch, "rbm", "own.csv --columns id,car").stderr)
  end)

  it("merges values only if there are more of them than bins", function()
    local path = package.path
    package.path = program.absolute("scripts") .. "/?.lua;" .. path
    local rbm_data = require("lib.rbm_data")
    package.path = path
    for seed = 1, 30 do
      local rng = sgbl.rng(seed)
      local values, bins = (3 * rng:normal(40) ^ 3):round():clamp(0, seed % 6 + 2), seed % 4 + 3
      local X = values:as_column():set_labels({ names = { "dose" } })
      local V = rbm_data.encode(X, rbm_data.choose_coding(X, sgbl.range(30), bins))
      assert.equal(math.min(bins, #values:unique()), #V:unique())
    end
  end)

  it("names each row of the weights that it draws", function()
    scratch.write("own.csv", "car,age\nno,10\nyes,20\nno,30\nyes,40\n")
    scratch.write(
      "names.lua",
      [[
      local rbm_data, X = require("lib.rbm_data"), sgbl.load("own.csv")
      for bins = 2, 3 do
        local coding = rbm_data.choose_coding(X, sgbl.range(4), bins)
        local named = rbm_data.named_weights(sgbl.range(6):as_column(), X, coding)
        print(table.concat(named.row_names, "; "), named:sum())
      end]]
    )
    local path = ("package.path = %q .. package.path"):format(
      program.absolute("scripts") .. "/?.lua;"
    )
    local command = ("$SGBL -e %s names.lua"):format(program.quote(path))
    assert.equal(
      "car = yes; age > 25\t3.0\ncar = no; car = yes; age ≤ 25; 25 < age ≤ 35; age > 35\t18.0\n",
      program.shell(command, { folder = scratch.folder }).stdout
    )
  end)

  it("draws a baseline that has not seen the validation rows", function()
    sgbl.save(scratch.path("noise.npy"), sgbl.rng(1):bernoulli(0.5, 60, 400) + 0)
    local watch = [[sgbl.plot.panels = function(panels)
      local curves = panels[1][2]
      print("gap " .. curves[3].y[1] - curves[2].y[1])
    end]]
    local script = program.quote(program.absolute("scripts/rbm.lua"))
    local command = "$SGBL -e %s %s noise.npy --hidden 1 --iterations 1"
    local child =
      program.shell(command:format(program.quote(watch), script), { folder = scratch.folder })
    -- An untrained RBM is independent columns. Seeing a row would gain 400 / 48 nats on it.
    assert.near(0, tonumber(child.stdout:match("gap (%S+)")), 2)
  end)
end)
